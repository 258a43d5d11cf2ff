"""A vehicle as clients know it: its state, its commands and its services."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from quadc.files import limits
from quadc.files.document import Document
from quadc.files.schema import validate
from quadc.service import requests
from quadc.service.conventions import AIRFRAME, FRAMES, MOUNTING, OF_A_VEHICLE_FILE, SIGNALS, Frame
from quadc.service.state import StateReader
from quadc.simulation import COMMANDS, Component, LiveVehicle, LiveWorld, read_camera
from quadc.support.errors import InputError, shown, suggestion
from quadc.vehicle import RotorDefaults

Reply = dict[str, Any]

_STEREO = {
    name: read_camera({"name": name, "width": 1280, "height": 720, "mount": [0.1, y, 0.05]}, name)
    for name, y in (("front_left", 0.03), ("front_right", -0.03))
}
_ROTOR_DEFAULTS = {key: field.default for key, field in RotorDefaults.model_fields.items()}


def start_from(given: Any, frame: Frame) -> Any:
    """A scenario's `start`. It is at rest, with the frame's own zero heading, unless it says."""
    keys = {"state": given} if isinstance(given, str) else given
    if not isinstance(keys, Mapping):
        return keys
    facing = {} if keys.keys() & {"attitude", "euler"} else {"euler": [0, 0, 0]}
    return frame.keys_into({"state": "rest", **facing, **keys}, SIGNALS, "start.")


def sensors_from(items: list[Any], frame: Frame) -> list[Any]:
    """Items of a scenario's `components`."""
    for index, item in enumerate(items) if frame is not FRAMES["enu"] else ():
        _check_intervals(item, f"sensors[{index}]")
    return [
        _with_noises(frame.keys_into(item, MOUNTING, f"sensors[{index}]."), frame.into)
        for index, item in enumerate(items)
    ]


def _check_intervals(sensor: Any, where: str) -> None:
    """One interval serves all of an output's axes, so it cannot follow those that change sign."""
    for name in sensor.keys() & SIGNALS.keys() if isinstance(sensor, Mapping) else ():
        for key in ("bias", "limits") if isinstance(sensor[name], Mapping) else ():
            ends = sensor[name].get(key)
            if isinstance(ends, list) and len(ends) == 2 and not _are_opposite(*ends):
                raise InputError(
                    f"{where}.{name}.{key} is for quadc's own axes unless it is symmetric about "
                    "0. Send this request with the frame enu."
                )


def _are_opposite(low: Any, high: Any) -> bool:
    return isinstance(high, int | float) and bool(low == -high)


def _with_noises(sensor: Any, convert: Callable[[str, Any, str], Any]) -> Any:
    """A noise for each axis follows its axes. That of an attitude is in angles."""
    if not isinstance(sensor, Mapping):
        return sensor
    own = dict(sensor)
    for name in own.keys() & SIGNALS.keys():
        if isinstance(own[name], Mapping) and isinstance(noise := own[name].get("noise"), list):
            kind = SIGNALS[name].replace("attitude", "turn")
            own[name] = {**own[name], "noise": convert(f"{kind}_sizes", noise, f"{name}.noise")}
    return own


class ServedVehicle:
    """`frame` is that of its states, its wrench, and any request that names none."""

    def __init__(
        self, id: int | str, live: LiveVehicle, world: LiveWorld, frame: Frame, state_rate: float
    ) -> None:
        self.id, self.live, self.frame, self._world = id, live, frame, world
        self._state_rate = state_rate
        self.cameras = _STEREO | {camera.name: camera for camera in live.cameras}
        self._rejected, self._rejection = 0, ""
        self._readers: dict[str, StateReader] = {}

    def state(self, frame: Frame | None = None) -> Reply:
        live, frame = self.live, frame or self.frame
        reader = self._readers.get(frame.name)
        if reader is None or reader.words is not live.words:
            reader = self._readers[frame.name] = StateReader(live, frame)
        state: Reply = {"id": self.id, "time": live.time, "frame": frame.name}
        reader.read_into(state)
        state.setdefault("sensors", {})
        state["pulses"] = live.pulses().tolist()
        state["crash"], state["stopped"] = live.crash, live.flight.ending
        state["rejected"], state["rejection"] = self._rejected, self._rejection or None
        return state

    def reject(self, reason: str) -> None:
        self._rejected, self._rejection = self._rejected + 1, reason

    def command(self, kind: str, payload: bytes) -> None:
        """Latch it whole, or count it as rejected."""
        try:
            if (name := f"cmd/{kind}") not in COMMANDS:
                raise InputError(f"there is no command {shown(name)}. {suggestion(name, COMMANDS)}")
            values = requests.decoded(payload)
            if type(values) is not list or not {int, float}.issuperset(map(type, values)):
                raise InputError(f"{name} is a list of numbers, got {shown(values)}")
            if kind == "wrench" and len(values) == 4:
                values[1:] = self.frame.into("turn", values[1:], f"{name}'s torque")
            self._world.send(self.live, name, values)
        except InputError as error:
            self.reject(str(error))

    def serve(self, service: str, document: Document) -> Reply:
        """Set what the request gives, and read back what is in force."""
        schema, handler = self.SERVICES[service]
        request = validate(schema, document)
        frame = FRAMES[request.frame] if request.frame else self.frame
        keys = {key: getattr(request, key) for key in request.model_fields_set - {"frame"}}
        return {"frame": frame.name} | handler(self, keys, frame, document.source)

    def _reset(self, keys: Reply, frame: Frame, source: str) -> Reply:
        start = Document({key: start_from(value, frame) for key, value in keys.items()}, source)
        group = self._world.reset(self.live, start)
        self.frame = frame
        return {"state": self.state(), "with": [one.name for one in group if one is not self.live]}

    def _change(self, keys: Reply, source: str) -> None:
        """From quadc's body frame to that of the vehicle's file."""
        own = OF_A_VEHICLE_FILE[self.live.vehicle.frame]
        if "rotors" in keys:
            keys = {"rotors": [own.keys_out(rotor, AIRFRAME) for rotor in keys["rotors"]]}
        self._world.change(self.live, own.keys_out(keys, AIRFRAME), source)

    def _physical_params(self, keys: Reply, frame: Frame, source: str) -> Reply:
        if keys.get("mass", 1) is None:
            raise InputError(f"{source}: mass must be a number, got nothing")
        if keys:
            self._change(frame.keys_into(keys, AIRFRAME, ""), source)
        vehicle = self.live.vehicle
        names = ("mass", "inertia", "center_of_mass")
        return frame.keys_out({name: getattr(vehicle, name) for name in names}, AIRFRAME)

    def _rotors(self, keys: Reply, frame: Frame, source: str) -> Reply:
        if not self.live.vehicle.rotors:
            raise InputError(f"{source}: {self.live.vehicle.name} has no rotors")
        if keys:
            given = enumerate(keys["rotors"])
            rotors = [frame.keys_into(one, AIRFRAME, f"rotors[{i}].") for i, one in given]
            self._change({"rotors": rotors}, source)
        vehicle = self.live.vehicle
        listed = [
            {
                key: value
                for key, value in vars(rotor).items()
                if value is not None
                and not value == _ROTOR_DEFAULTS.get(key) == getattr(vehicle, key, None)
            }
            for rotor in vehicle.rotors
        ]
        return {
            "rotors": [frame.keys_out(rotor, AIRFRAME) for rotor in listed],
            "max_speeds": vehicle.max_speed.tolist(),
            "hover_speeds": vehicle.hover_speed.tolist(),
        }

    def _sensors(self, keys: Reply, frame: Frame, source: str) -> Reply:
        if keys:
            self._world.set_sensors(self.live, sensors_from(keys["sensors"], frame), source)
        listed = (frame.keys_out(self._settings_of(one), MOUNTING) for one in self.live.sensors)
        return {"sensors": [_with_noises(one, lambda *at: frame.out(*at[:2])) for one in listed]}

    def _settings_of(self, component: Component) -> Reply:
        rate = min(component.plugin.rate or np.inf, 1 / self._world.dt)
        return {"rate": rate} | component.keys()

    def _camera(self, keys: Reply, frame: Frame, source: str) -> Reply:
        cameras = dict(self.cameras)
        for name, given in keys.get("cameras", {}).items():
            where = f"{source}: cameras.{name}"
            if given is None and name in _STEREO:
                raise InputError(f"{where}: every vehicle keeps this camera")
            if given is None and cameras.pop(name, None) is None:
                raise InputError(f"{where}: there is no such camera to remove")
            if given is not None:
                known = cameras[name].keys() if name in cameras else {}
                own = frame.keys_into(given, MOUNTING, f"{where}.")
                cameras[name] = self._checked_camera(known, own, name, where)
        if len(cameras) > max(limits.CAMERAS, len(self.cameras)):
            raise InputError(f"{source}: a vehicle may have {limits.CAMERAS} cameras")
        self.cameras = cameras
        listed = {
            name: {k: v for k, v in self._settings_of(one).items() if k not in ("use", "name")}
            for name, one in cameras.items()
        }
        for settings in listed.values():
            settings["rate"] = min(settings["rate"], self._state_rate)
        return {"cameras": {name: frame.keys_out(one, MOUNTING) for name, one in listed.items()}}

    def _checked_camera(self, known: Reply, own: Reply, name: str, where: str) -> Component:
        for key in own.keys() & {"use", "name", "until"}:
            raise InputError(f"{where}: unknown key '{key}'")
        camera = read_camera(known | own | {"name": name}, where)
        if "rate" in own and camera.settings.rate > self._state_rate * (1 + 1e-9):
            most = f"{self._state_rate:g} Hz"
            raise InputError(f"{where}: rate must be at most that of the states, which is {most}")
        if (pixels := camera.settings.width * camera.settings.height) > limits.PIXELS:
            raise InputError(
                f"{where}: a picture may have {limits.PIXELS:,} pixels, got {pixels:,}"
            )
        return camera

    def _skin(self, keys: Reply, frame: Frame, source: str) -> Reply:
        if keys:
            self._world.paint(self.live, keys["skin"])
        return {"skin": self.live.skin}

    SERVICES: ClassVar[dict[str, tuple[type[requests.Request], Callable[..., Reply]]]] = {
        "reset": (requests.Reset, _reset),
        "physical_params": (requests.PhysicalParams, _physical_params),
        "rotors": (requests.Rotors, _rotors),
        "sensors": (requests.Sensors, _sensors),
        "camera": (requests.Cameras, _camera),
        "skin": (requests.Paint, _skin),
    }
