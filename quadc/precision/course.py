"""One scenario of a study, which can be flown in any type, variant, time step and start."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from quadc.control import Design
from quadc.model import State
from quadc.precision.flights import STATE, Flown, finish
from quadc.precision.formats import FORMATS, PROBE, probing
from quadc.precision.variants import PLAIN, STACK, Variant
from quadc.simulation import Flight, Member, Scenario, flight_recording, load_scenario
from quadc.support.errors import InputError
from quadc.vehicle import Vehicle, with_rotors

STACK_SIGNALS = (
    *("estimate/position", "estimate/velocity", "estimate/attitude", "estimate/gyro_bias"),
    *("setpoint/position", "cmd/throttle"),
)

OPEN_TOLERANCE, CLOSED_TOLERANCE = 0.01, 0.1  # m
MAX_STEPS = 1_200_000  # a flight; a study has some hundreds of each

_NUDGES = 2.0 ** np.array([[-7], [-7], [-10], [-13]])  # at most; in m, m/s, rad and rad/s
_OF_ONE_FLIGHT = ("truth", "from", "until", "fence_radius", "fence_height")
_WITHOUT_FEEDBACK = ("controller/schedule", "controller/hover_thrust", "controller/external")


@dataclass(frozen=True, eq=False)
class Course:
    """`scenario` is as it was checked; `vehicle` and `law` replace its own."""

    source: Any
    vehicle: Vehicle | None
    scenario: Scenario
    tolerance: float
    law: Any = None
    most_rows: int = 20_000  # of a flight, that are compared

    @property
    def name(self) -> str:
        return self.scenario.file.name

    @property
    def member(self) -> Member:
        return self.scenario.members[0]

    @property
    def steps(self) -> int:
        return self.scenario.steps_in(self.scenario.file.duration)

    @property
    def is_long(self) -> bool:
        """Whether it is worth flying fewer times."""
        return self.steps > 5000

    @cached_property
    def _plugins(self) -> set[str]:
        return {component.plugin.name for component in self.member.components}

    @property
    def has_stack(self) -> bool:
        return bool(self.member.stack)

    @property
    def is_closed(self) -> bool:
        """Whether any controller may read the state."""
        others = self._plugins.difference(_WITHOUT_FEEDBACK)
        return any(name.startswith("controller/") for name in others)

    @property
    def has_noise(self) -> bool:
        """Whether noise moves the vehicle. Another dt draws other noise."""
        has_sensors = any(name.startswith("sensor/") for name in self._plugins)
        return bool(self.scenario.world.turbulence) or (has_sensors and self.is_closed)

    @property
    def every(self) -> int:
        """Steps from one compared row to the next."""
        return math.ceil(self.steps / self.most_rows)

    @property
    def has_estimator(self) -> bool:
        return self.has_stack and not self._stack_keys.get("truth")

    @property
    def _stack_keys(self) -> dict[str, Any]:
        assert self.member.stack
        return dict(self.member.stack.keys())

    @cached_property
    def design(self) -> Design:
        """Of its flight stack, in float64."""
        design = self.ready(self.load("float64", STACK)).parts.plants[0].design
        assert design
        return design

    def with_its_stack(self, mission: list[Any], start: Any, duration: float) -> dict[str, Any]:
        """Another flight of this vehicle, law and settings, from an IMU and motion capture."""
        own = {key: value for key, value in self._stack_keys.items() if key not in _OF_ONE_FLIGHT}
        stack = own | {
            "in_flight": True,
            "mission": mission,
            "low_battery": 0,
            "critical_battery": 0,
        }
        keys = {"vehicle": self.member.model.vehicle, "dt": self.scenario.dt, "duration": duration}
        sensors = "sensor/imu", "sensor/mocap", "sensor/battery"
        return keys | {"start": start, "components": [*sensors, stack]}

    def starts(self, is_quick: bool = False) -> range:
        """Those of an ensemble. Noisy sensors keep nudging a flight stack, so it needs only one."""
        if self.has_stack:
            return range(1 if is_quick or self.has_noise else 2)
        return range(2 if is_quick else 3 if self.is_long else 5)

    def load(
        self, scalar: str, variant: Variant, start: int = 0, dt: float | None = None
    ) -> Scenario:
        """Start 0 is the scenario's own. The others are nudged, and have seeds of their own."""
        keys = {"vehicle": self.vehicle, "dt": dt or self.scenario.dt, "scalar": "float64"}
        keys |= {"duration": self.scenario.file.duration}
        keys |= {"scaled": variant.scaled, "compensated": variant.compensated}
        keys["seed"] = (self.scenario.file.seed + start) % 2**64
        keys |= {} if self.law is None else {"law": self.law}
        types = {"scalar": scalar if variant.in_plant else "float64"}
        if self.has_stack:
            types["controller"] = variant.stack_types(scalar)
        scenario = load_scenario(self.source, keys, types, run_code=self.scenario.names_code)
        (member,) = scenario.members
        if start == 0:
            return scenario
        return replace(scenario, members=[replace(member, start=self._nudged(member, start))])

    def _nudged(self, member: Member, start: int) -> State:
        """By numbers of few bits, so that every type can begin from nearly the same state."""
        place, speed, turn, rate = (
            _NUDGES / 8 * np.random.default_rng(start).integers(-8, 9, (4, 3))
        )
        state = self.member.start
        nudged = state.replace(
            position=state.position + place * (1, 1, 0),
            velocity=state.velocity + speed,
            attitude=state.attitude + np.append(0, turn / 2),
            body_rates=state.body_rates + rate,
        )
        vector = member.model.state(nudged.vector, normalize=True)
        return vector.replace(rotor_speeds=member.start.rotor_speeds)

    def ready(self, scenario: Scenario, every: int | None = None) -> Flight:
        names = STATE + STACK_SIGNALS * self.has_stack
        return flight_recording(scenario, names, every or self.every, "the study")

    def fly(self, scalar: str = "float64", variant: Variant = PLAIN, start: int = 0) -> Flown:
        """By default the reference."""
        if not variant.wide_inputs:
            return finish(self.ready(self.load(scalar, variant, start)))
        with probing(FORMATS[scalar], rounds_inputs=False, is_stochastic=variant.stochastic):
            return finish(self.ready(self.load(PROBE, variant, start)))


def course_of(
    source: Any,
    vehicle: Vehicle | None,
    dt: float | None,
    tolerance: float | None,
    run_code: bool = False,
    law: Any = None,
    duration: float | None = None,
) -> Course:
    """With no tolerance, it has the usual one for its kind of loop."""
    keys = {"vehicle": vehicle, "scalar": "float64", "compensated": False}
    changes = {"law": law, "dt": dt, "duration": duration}
    keys |= {key: value for key, value in changes.items() if value is not None}
    if vehicle:
        with_rotors(vehicle, "the precision study")
    scenario = load_scenario(source, keys, run_code=run_code)
    with_rotors(scenario.members[0].model.vehicle, "the precision study")
    name, duration = scenario.file.name, scenario.file.duration
    if len(scenario.members) > 1 or not duration or duration < scenario.dt:
        raise InputError(f"{name}: the study needs one vehicle, and a duration of some steps")
    if scenario.members[0].keys.fixed:
        raise InputError(f"{name}: the vehicle is fixed, so its position cannot drift")
    if (shortest := duration / MAX_STEPS) > scenario.dt:
        advice = f"dt must be at least {shortest * 1.005:.3g} s for {name}, got {scenario.dt:g}"
        raise InputError(f"{advice}. A shorter flight may have a shorter step.")
    course = Course(source, vehicle, scenario, OPEN_TOLERANCE, law)
    return replace(
        course, tolerance=tolerance or (CLOSED_TOLERANCE if course.is_closed else OPEN_TOLERANCE)
    )
