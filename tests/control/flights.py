"""Short ways to fly the stack."""

import numpy as np

from tests.simulation.helpers import schedule, use
from tests.support import ROOT

PD_LAW = str(ROOT / "examples/pd_law.c")
BREAKABLE, IN_FLOAT, IN_INTEGERS = (
    str(ROOT / f"tests/control/laws/{name}.c") for name in ("breakable", "in_float", "in_integers")
)
FPV = ("whoop", "freestyle_5in", "racer_5in", "long_range_7in")
OUTDOORS = ("sensor/imu", "sensor/barometer", "sensor/magnetometer", "sensor/gps", "sensor/battery")
INDOORS = ("sensor/imu", "sensor/mocap", "sensor/battery")


def stack(*mission, **settings):
    return use("controller/flight_stack", mission=list(mission), **settings)


def sticks(at, **settings):
    return schedule(at, signal="pilot/sticks", **settings)


def setpoints(at, **settings):
    return schedule(at, signal="pilot/setpoint", **settings)


def fault(time, part, kind, **keys):
    return {"time": time, "part": part, "kind": kind, **keys}


def rates(at):
    return schedule(at, signal="pilot/rates")


def news(trace, *kinds):
    kinds = kinds or ("stack", "failsafe", "refusal", "crash")
    return [event.detail for event in trace.events if event.kind in kinds]


def tilt(trace):
    _, x, y, _ = trace["attitude"].T
    return np.degrees(np.arccos(np.clip(1 - 2 * (x * x + y * y), -1, 1)))


def distance(trace, first="position", second="setpoint/position"):
    return np.linalg.norm(trace[first] - trace[second], axis=1)


def rms_after(seconds, trace):
    return np.sqrt(np.mean(distance(trace)[trace["time"] >= seconds] ** 2))


def attitude_error(trace):
    """In degrees."""
    agreement = np.abs((trace["attitude"] * trace["estimate/attitude"]).sum(axis=1))
    return np.degrees(2 * np.arccos(agreement.clip(max=1)))


def motors_stop_in_the_air(trace):
    return (~trace["cmd/throttle"].any(axis=1) & (trace["velocity"][:, 2] < -0.5)).any()


def landing_speed(trace):
    """The fastest descent on any step that ends on the ground."""
    height = trace["position"][:, 2]
    return -trace["velocity"][:-1][(height[:-1] > 0) & (height[1:] == 0), 2].min()
