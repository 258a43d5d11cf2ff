"""The scenarios that the page flies: the pilot's, and each computer pilot's."""

from quadc.compiler import ENGINES
from quadc.simulation import RACING_HEIGHT, Course, Keys
from quadc.vehicle import Vehicle

DT = 0.001  # s
STACK_SCALARS = ("float32", *(name for name in ENGINES if name != "float32"))
_CLIMB_SPEED = 1.5  # m/s, at which 2 s of full throttle end inside a usual gate's opening

# Each computer pilot's vehicle, top speed in m/s and acceleration in m/s^2.
RIVALS = (
    ("freestyle_5in", 11.0, 6.0),
    ("racer_5in", 18.0, 11.0),
    ("whoop", 8.0, 5.0),
    ("long_range_7in", 13.0, 7.0),
    ("racer_5in", 15.0, 9.0),
    ("freestyle_5in", 16.0, 10.0),
    ("whoop", 6.0, 4.0),
)

_RECORDED = (
    "position",
    "velocity",
    "attitude",
    "body_rates",
    "rotor_speeds",
    "energy_used",
    "charge",
    "pilot/sticks",
    "stack/state",
    "cmd/throttle",
    "laps",
)


def pilots_scenario(course: Course, vehicle: Vehicle, scalar: str, law: str | None = None) -> Keys:
    """The page writes into the schedule's one row, and makes the requests."""
    sticks = {"use": "controller/schedule", "signal": "pilot/sticks", "at": {0: [0, 0, 0, 0]}}
    stack = {"scalar": scalar, "max_speed": 8, "climb_speed": _CLIMB_SPEED, "acceleration": 6}
    stack |= {"low_battery": 0, "critical_battery": 0}  # the pilot watches the gauge
    signals = [*_RECORDED, *["voltage"] * bool(vehicle.nominal_voltage)]
    recorder = {"signals": signals + ["law/*"] * bool(law), "rate": 100}
    return _scenario(course, vehicle, 0, [sticks], stack | ({"law": law} if law else {}), recorder)


def rivals_scenario(
    course: Course, vehicle: Vehicle, slot: int, speed: float, acceleration: float
) -> Keys:
    racer: Keys = {"use": "controller/racer", "gates": course.gates}
    racer |= {"speed": speed, "acceleration": acceleration}
    stack = {"mission": ["arm", "angle"], "max_angle": 1.15}
    return _scenario(course, vehicle, slot, [racer], stack, {"signals": ["position"], "rate": 1})


def policys_scenario(course: Course, vehicle: Vehicle, slot: int, law: str) -> Keys:
    """A policy that was trained to race sets off once the cascade has lifted it."""
    stack: Keys = {"law": law, "law_settings": {"gates": course.gate_poses.tolist()}}
    stack |= {
        "mission": ["arm", {"take_off": RACING_HEIGHT}],
        "low_battery": 0,
        "critical_battery": 0,
    }
    return _scenario(course, vehicle, slot, [], stack, {"signals": ["position"], "rate": 1})


def _scenario(
    course: Course, vehicle: Vehicle, slot: int, sticks: list[Keys], stack: Keys, recorder: Keys
) -> Keys:
    last = {"use": "controller/flight_stack", **stack}, {"use": "recorder/signals", **recorder}
    return course.scenario(vehicle, slot, *sticks, *last) | {"dt": DT}
