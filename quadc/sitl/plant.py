"""A simulation as an autopilot meets it: motors in, sensors out, in its frames."""

import itertools
import math
import warnings
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from quadc import frames
from quadc.simulation import (
    Component,
    GpsKeys,
    Scenario,
    Simulation,
    flight_of,
    load_scenario,
    recorded_to_file,
    scenario_document,
    steps_of,
)
from quadc.sitl.geomagnetism import earth_field
from quadc.support.arguments import MAX_STEPS
from quadc.support.errors import InputError
from quadc.vehicle import Vehicle, load_vehicle, with_rotors

TRUE_PLACE = "true_place"  # an ideal GPS

# The conversions as matrices, since `frames` checks its arguments at every call.
TO_FRD = frames.flu_to_frd(np.eye(3))
TO_NED = frames.enu_to_ned(np.eye(3))
_MOTION_TO_NED_FRD = np.zeros((25, 25))
_MOTION_TO_NED_FRD[:12, :12] = np.kron(np.eye(4), TO_FRD)
_MOTION_TO_NED_FRD[12:21, 12:21] = np.kron(np.eye(3), TO_NED)
_MOTION_TO_NED_FRD[21:, 21:] = frames.attitude_to_ned_frd(np.eye(4))
_MOTION_PARTS = [*(slice(i, i + 3) for i in range(0, 21, 3)), slice(21, 25)]

_FACING_NORTH = {"state": "rest", "euler": [0, 0, math.pi / 2]}
_NO_RECORDING = {"use": "recorder/signals", "signals": ["time"], "rate": 1e-9}


class Needs(NamedTuple):
    """What an autopilot asks of the simulation: a time step, the IMU's period, and other sensors.

    `why` starts the refusal of a longer step. `gps_noise` takes the place of the usual noise.
    It makes up its `own_sensors` from the true state.
    """

    dt: float
    period: float
    sensors: tuple[str, ...] = ()
    true_place: bool = False
    longest_step: float = 0.0025
    why: str = "an autopilot"
    gps_noise: tuple[float, float, float] | None = None
    own_sensors: tuple[str, ...] = ()


class Motion(NamedTuple):
    """The IMU's two readings, then true signals: forward-right-down, and north-east-down."""

    gyro: list[float]
    accel: list[float]
    body_rates: list[float]
    specific_force: list[float]
    position: list[float]
    velocity: list[float]
    wind: list[float]
    attitude: list[float]


class Sensor:
    """One of the scenario's sensors."""

    def __init__(self, component: Component, simulation: Simulation) -> None:
        self.settings, self._simulation = component.settings, simulation
        self.name = self.settings.name or component.plugin.name.partition("/")[2]
        self._period = component.period(simulation.dt) * simulation.dt
        self._seen = -1
        self._silences = [
            steps_of(fault, flight_of(simulation).scenario)
            for fault in flight_of(simulation).scenario.members[0].keys.faults
            if fault.part == self.name and fault.kind == "silent" and not fault.output
        ]

    def __getitem__(self, output: str) -> Any:
        return self._simulation.signals[f"{self.name}/{output}"]

    @property
    def works(self) -> bool:
        step = flight_of(self._simulation).parts.step
        if any(start <= step < end for start, end in self._silences):
            return False
        return self.settings.until is None or self._simulation.time < self.settings.until

    def has_news(self) -> bool:
        """Whether it has had a turn since this was last asked."""
        seen, self._seen = self._seen, math.floor(self._simulation.time / self._period + 1e-9)
        return self._seen != seen and self.works


class Plant:
    """Each start of the autopilot is one flight, and has one trace."""

    def __init__(
        self,
        needs: Needs,
        scenario: str | dict[str, Any] | None,
        overrides: Mapping[str, Any],
        home: Sequence[float] | None,
        out: Path | None,
        run_code: bool = False,
    ) -> None:
        if "start" not in scenario_document(scenario)[0].data:
            overrides = {"start": _FACING_NORTH, **overrides}
        given = load_scenario(scenario, overrides, run_code=run_code)
        with_rotors(given.members[0].model.vehicle, "an autopilot")
        keys = _keys_for_autopilot(given, needs, home, is_recorded=out is not None)
        self.simulation = Simulation(scenario, run_code=run_code, **{**overrides, **keys})
        self.has_own_field = "earth" in _as_written(given, "magnetometer")
        self.flights, self.traces = 1, list[Path]()
        self._out, self._recording = out, ExitStack()
        self._rotor_count = len(self.simulation.vehicle().rotors)
        self._motors_ran, self._trace_number = False, 1
        self._find_sensors()

    def _find_sensors(self) -> None:
        """The first of each kind."""
        self.sensors: dict[str, Sensor] = {}
        for one in flight_of(self.simulation).scenario.members[0].components:
            if one.plugin.kind == "sensor":
                kind = one.plugin.name.partition("/")[2]
                key = TRUE_PLACE if one.settings.name == TRUE_PLACE else kind
                self.sensors.setdefault(key, Sensor(one, self.simulation))
        imu, wires = self.sensors["imu"].name, flight_of(self.simulation).parts.wires
        names = (f"{imu}/gyro", f"{imu}/accel", *Motion._fields[2:])
        self._motion_places = np.r_[tuple(wires[name].where for name in names)]

    @property
    def vehicle(self) -> Vehicle:
        """With the world's gravity."""
        vehicle, gravity = (
            self.simulation.vehicle(),
            flight_of(self.simulation).scenario.world.gravity,
        )
        return vehicle if gravity is None else load_vehicle(vehicle, gravity=gravity)

    @property
    def home(self) -> tuple[float, float, float]:
        """The latitude, longitude and altitude of the world's origin."""
        latitude, longitude, altitude = self.sensors["gps"].settings.origin
        return latitude, longitude, altitude

    def start_recording(self) -> None:
        if self._out:
            path, number = self._out, self._trace_number
            if number <= len(self.traces):
                path = self.traces[number - 1]
            elif number > 1:  # the user named no such file, so none is replaced
                names = (self._out.with_stem(f"{self._out.stem}-{n}") for n in itertools.count(2))
                path = next(name for name in names if not name.exists())
            has_end = flight_of(self.simulation).scenario.file.duration is not None
            last = flight_of(self.simulation).last_step(None) if has_end else MAX_STEPS
            self._recording.enter_context(
                recorded_to_file(flight_of(self.simulation), path, last, self._has_flown)
            )
            self.traces[number - 1 :] = [path]

    def _has_flown(self) -> bool:
        """A wait for an autopilot that never came is no result, and replaces no earlier trace."""
        return self._motors_ran or self.simulation.finished

    def finish_recording(self) -> None:
        self._recording.close()
        if self.traces and (kept_in := flight_of(self.simulation).recorded_to):
            self.traces[-1] = kept_in

    def restart(self) -> None:
        """A flight in which no motor ran gives its file to the next."""
        if self.traces and not self._motors_ran:
            flight_of(self.simulation).parts.recording.abandon_file()
        self.finish_recording()
        self.simulation.reset()
        self._find_sensors()
        self.flights += 1
        self._trace_number += self._motors_ran
        self._motors_ran = False
        self.start_recording()

    def drive(self, rotors: Sequence[int], throttles: Sequence[float]) -> None:
        """Finite throttles, clamped to 0 to 1. Other rotors get none."""
        command = [0.0] * self._rotor_count
        for rotor, throttle in zip(rotors, throttles, strict=False):
            if throttle > 0:
                command[rotor], self._motors_ran = min(throttle, 1.0), True
        flight_of(self.simulation).send("cmd/throttle", command)

    def stop_motors(self) -> None:
        self.drive((), ())

    def advance(self, seconds: float) -> None:
        """The nearest whole number of steps, and at least one."""
        self.simulation.step(max(1, round(seconds / self.simulation.dt)))

    def motion(self) -> Motion:
        """In one gather and one product, since lockstep asks at every frame."""
        parts = flight_of(self.simulation).parts
        parts.runner.observe()
        numbers = (parts.memory.words[self._motion_places] @ _MOTION_TO_NED_FRD).tolist()
        return Motion(*[numbers[part] for part in _MOTION_PARTS])


def _keys_for_autopilot(
    given: Scenario, needs: Needs, home: Sequence[float] | None, is_recorded: bool
) -> dict[str, Any]:
    """Overrides that put the autopilot in command, and add the sensors that the scenario lacks."""
    file, document = given.file, given.document
    if file.vehicles is not None:
        raise document.error(("vehicles",), "an autopilot flies one vehicle: use 'vehicle'")
    dt = file.dt or needs.dt / math.ceil(needs.dt / given.dt)
    if dt > needs.longest_step:
        message = f"{needs.why} needs a dt of at most {needs.longest_step:g} s, got {dt:g}"
        raise document.error(("dt",), message)

    for index, fault in enumerate(file.faults):
        if (sensor_name := fault.part.partition("/")[0]) in needs.own_sensors:
            message = (
                f"this autopilot makes up its own {sensor_name}, which no fault here can reach"
            )
            raise document.error(("faults", index), message)

    components = []
    for one in given.members[0].components:
        if one.plugin.kind == "controller" and _is_a_command(one):
            warnings.warn(f"the autopilot takes the place of {one.label}", stacklevel=1)
        else:
            components.append(one.keys())

    def sensor(kind: str, **defaults: Any) -> dict[str, Any]:
        if not any(keys["use"] == f"sensor/{kind}" for keys in components):
            components.append({"use": f"sensor/{kind}", **defaults})
        return next(keys for keys in components if keys["use"] == f"sensor/{kind}")

    sensor("imu", rate=1 / (dt * max(1, round(needs.period / dt))))
    gps = sensor("gps")
    if home is not None:
        gps["origin"] = _checked_home(home)
    origin = {"origin": gps["origin"]} if "origin" in gps else {}
    for kind in needs.sensors:
        keys = sensor(kind)
        if kind == "barometer" and origin and (home is not None or not keys.get("elevation")):
            keys["elevation"] = gps["origin"][2]
    written = _as_written(given, "gps")
    if needs.gps_noise and not gps.get("ideal") and "noise" not in written.get("position", {}):
        gps["position"] = gps.get("position", {}) | {"noise": list(needs.gps_noise)}
    compass = next((keys for keys in components if keys["use"] == "sensor/magnetometer"), None)
    if compass and "earth" not in _as_written(given, "magnetometer"):
        place = gps.get("origin", GpsKeys.model_fields["origin"].default)
        compass["earth"] = earth_field(place).round(9).tolist()  # to 1 nT: the same on any machine
    if needs.true_place:
        components.append(
            {"use": "sensor/gps", "name": TRUE_PLACE, "ideal": True, "rate": 50, **origin}
        )
    components.append({"use": "controller/external", "signal": "cmd/throttle"})
    components.append(given.recorder.keys() if is_recorded else _NO_RECORDING)
    return {"dt": dt, "components": components, "controller": None}


def _as_written(given: Scenario, kind: str) -> Mapping[str, Any]:
    """The keys of the scenario's first sensor of a kind, without their defaults."""
    sensors = (one for one in given.members[0].components if one.plugin.name == f"sensor/{kind}")
    return next((one.document.data for one in sensors), {})


def _is_a_command(controller: Component) -> bool:
    return str(getattr(controller.settings, "signal", "cmd/")).startswith("cmd/")


def _checked_home(home: Sequence[float]) -> list[float]:
    latitude, longitude, altitude = home
    if not (abs(latitude) <= 89 and abs(longitude) <= 180 and -1000 <= altitude <= 11000):
        raise InputError(
            "home must be a latitude within 89 degrees, a longitude within 180, and an altitude "
            f"from -1000 to 11000 m, got {latitude:g} {longitude:g} {altitude:g}"
        )
    return [latitude, longitude, altitude]
