"""Traces to replay."""

from dataclasses import asdict

import numpy as np

import quadc
from quadc.trace.events import Event

HOSTILE = "</script><img src=x onerror=alert(1)><!-- $\\frac{$ ${title} \"' 日本 \ud800"


def trace_of(contents, **about):
    """Unlike `load_trace`, this lets any text name a signal."""
    signals = dict(contents)
    about = signals.pop("about") | about
    return quadc.Trace(signals, about)


def extended(trace, signals=None, without=(), events=(), **about):
    """`trace` with more signals, each given as (values, unit, components)."""
    contents = {name: values for name, values in trace.to_dict().items() if name not in without}
    for name, (values, unit, components) in (signals or {}).items():
        contents[name] = values
        contents["about"]["signals"][name] = {"unit": unit, "components": list(components)}
    contents["about"]["events"] += [asdict(Event(*event)) for event in events]
    return trace_of(contents, **about)


def commanded(model, commands, dt=1e-3, position=(0, 0, 1)):
    trace = model.rollout(model.hover(position=position), commands, dt)
    held = np.vstack([commands, commands[-1:]])
    return extended(trace, {"cmd/rotor_speeds": (held, "rad/s", map(str, range(held.shape[1])))})


def full_throttle_roll(scalar="float64", excess=20):
    vehicle = quadc.load_vehicle("rp1")
    commands = np.tile(vehicle.max_speed, (800, 1))
    commands[:100] = vehicle.hover_speed
    commands[500:] += excess * np.array([-1, 1, 1, -1])
    trace = commanded(quadc.Model(vehicle, scalar), commands)
    return extended(trace, name="full_throttle_roll")


def wobble(vehicle="rp1", scalar="float64", seconds=3, dt=2e-3, world=None, position=(0, 0, 1)):
    """A rocking climb, with no controller."""
    vehicle = quadc.load_vehicle(vehicle)
    time = np.arange(round(seconds / dt))[:, None] * dt
    sides = np.sign([rotor.position[1] for rotor in vehicle.rotors])
    commands = vehicle.hover_speed * (1.04 + 0.01 * np.cos(5 * time) * sides)
    return commanded(quadc.Model(vehicle, scalar, world=world), commands, dt, position)


def swarm(count, scalar="float64"):
    """One trace of several vehicles, side by side."""
    one = wobble(scalar=scalar, seconds=1, dt=0.01)
    ids, contents = [f"v{index}" for index in range(count)], {"time": one["time"]}
    about = one.to_dict()["about"]
    for index, id in enumerate(ids):
        for name in list(one)[1:]:
            shift = np.array([index // 6, index % 6, 0]) if name == "position" else 0
            contents[f"{id}/{name}"] = one[name] + shift
            about["signals"][f"{id}/{name}"] = about["signals"][name]
    about["vehicles"] = [about["vehicles"][0] | {"id": id} for id in ids]
    about["events"] = [asdict(Event(0.5, "crash", "impact", "hit something", ids[-1]))]
    return trace_of(contents | {"about": about})


def diverged():
    contents = wobble(seconds=1).to_dict()
    for name in ("position", "velocity", "attitude", "body_rates", "rotor_speeds"):
        contents[name][400:410] *= np.logspace(1, 300, 10)[:, None]
        contents[name][410], contents[name][411:] = np.inf, np.nan
    return extended(trace_of(contents), events=[(0.82, "divergence", "I4", "not finite")])


def unlike(name):
    """Overlays, by label, in which a value is easily taken from the wrong row."""
    rng, usual = np.random.default_rng(3), wobble(seconds=2, dt=1e-3)
    rough = rng.normal(size=(2001, 3)) * [1e-60, 1, 3e6]
    events = [(time, "guard", "", "a bump") for time in (0.3004, 1.111, 1.9)]
    first = extended(usual, {"rough": (rough, "", "xyz")}, events=events)
    if name == "rates":
        slow, long = wobble("whoop", seconds=1, dt=0.0025), wobble("octo_x8", seconds=3, dt=0.004)
        return {"first": first, "slow": slow, "long": long}
    if name == "irregular":
        time = (0.4 + np.cumsum(rng.uniform(0.002, 0.02, 100))).round(6)
        position = rng.normal(size=(100, 3))
        position[40:60] = np.nan
        return {"first": first, "log": quadc.load_trace({"time": time, "position": position})}
    contents = wobble(seconds=1).to_dict()
    contents["velocity"][-9:] *= np.logspace(1, 90, 9)[:, None]
    return {"first": first, "finite": trace_of(contents), "diverged": diverged()}


def hostile():
    """Every text that a user can choose is an attack on the page."""
    trace = wobble(seconds=0.2)
    signals = {"cmd/throttle": (trace["position"][:, :2], HOSTILE, ("<b>$x^$", "</script>"))}
    signals["<i>$_$"] = (trace["time"], "", ())
    return extended(trace, signals, events=[(0.1, "<u>", "", HOSTILE)], name=HOSTILE)


def awkward():
    """Traces and sets of traces that are valid, and far from the usual."""
    usual = wobble(seconds=0.5)
    rows = {name: values[:1] for name, values in usual.items()}
    time = np.cumsum(np.random.default_rng(1).uniform(0.001, 0.1, 50))
    world = quadc.World(
        boxes=[quadc.Box((1, 0, 1), (0.5, 3, 2), 0.4)], water=[quadc.Box((0, 0, 0), (900, 9, 0.1))]
    )
    tilting = {
        "rotor_axes": (np.tile([0.6, 0, 0.8], (251, 4)), "", map(str, range(12))),
        "rotor_thrusts": (np.full((251, 4), 6.0), "N", "0123"),
        "setpoint/position": (usual["position"] * 1.2, "m", "xyz"),
        "setpoint/attitude": (np.full((251, 4), np.nan), "", "wxyz"),
        "estimate/position": (usual["position"] + 0.01, "m", "xyz"),
    }
    return {
        "one row": trace_of(rows | {"about": usual.about}),
        "foreign": quadc.load_trace({"time": 1.7e9 + time, "altitude": np.sin(time)}),
        "only time": quadc.load_trace({"time": time}),
        "no position": extended(usual, without=("position", "rotor_speeds")),
        "diverged": [usual, diverged()],
        "rates": [usual, wobble("whoop", seconds=0.2, dt=0.005), wobble("octo_x8", seconds=1)],
        "scenery": extended(wobble(seconds=0.5, world=world), tilting),
        "swarm": swarm(12),
        "hostile": hostile(),
    }
