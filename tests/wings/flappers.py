"""Flappers of other sizes, and ways to fly one."""

import numpy as np
import yaml

import quadc
from quadc.simulation.scenario.sources import bundled_scenarios

DENSITY = 1.225
PLAIN = {"length": 0.1, "chord": 0.03, "hinge": [0, 0.01, 0.03], "amplitude": 1.0}

SERVOS = [
    {"use": "actuator/servo", "name": name, "tilt": {"wings": wings, "about": about}}
    for name, wings, about in (
        ("roll", ["left", "right"], [1, 0, 0]),
        ("left", "left", [0, 1, 0]),
        ("right", "right", [0, 1, 0]),
    )
]


def flapper(**wings):
    keys = PLAIN | {"max_frequency": 45} | wings
    return {"mass": 0.02, "inertia": [1e-5, 1e-5, 5e-6], "wings": keys}


def on_a_stand(*components, vehicle="flapper", duration=1.0, **keys):
    listed = [*components, "force/wings"]
    keys = {"fixed": True, "vehicle": vehicle, "duration": duration} | keys
    return quadc.Simulation(components=listed, **keys).run()


def stroke(**settings):
    return {"use": "actuator/sinusoidal_stroke", **settings}


def crank(**settings):
    return {"use": "actuator/dc_motor_crank", **settings}


def course(*more, drive=None, pid=None, **keys):
    """The bundled scenario, changed."""
    scenario = yaml.safe_load(bundled_scenarios()["flapper"].read_text())
    scenario["components"][0] |= pid or {}
    scenario["components"][1] = drive or stroke()
    scenario["components"] += more
    return quadc.Simulation(scenario | keys)


def stroke_averaged_error(trace):
    """The distance from the reference at each sample, over a window centred on it."""
    beating = trace["stroke/frequency"]
    window = round(1 / np.median(beating[beating > 0]) / trace["time"][1])
    errors = (trace["position"] - trace["setpoint/position"]).T
    means = [np.convolve(axis, np.full(window, 1 / window), "same") for axis in errors]
    return np.linalg.norm(means, axis=0)


def random_flapper(seed):
    """Of a gram or a hundred, with any outline, and a centre of mass that is a little off."""
    draw = np.random.default_rng(seed).uniform
    length = float(np.exp(draw(np.log(0.02), np.log(0.2))))
    mass, gyration = 0.0125 * (length / 0.07) ** 2.6 * draw(0.5, 1.5), length * draw(0.2, 0.35)
    wings = {
        "length": length,
        "chord": (length * draw([0.25, 0.25, 0.1], [0.45, 0.45, 0.3])).tolist(),
        "hinge": (length * draw([0, 0.05, 0.2], [0, 0.25, 0.5])).tolist(),
        "amplitude": draw(0.7, 1.35),
        "angle_of_attack": draw(0.55, 0.9),
    }
    hover = np.sqrt(mass * 9.81 / mean_lift(wings, 1.0))
    return {
        "mass": mass,
        "inertia": (mass * gyration**2 * draw([1, 0.85, 0.3], [1, 1, 0.7])).tolist(),
        "center_of_mass": (0.015 * length * draw([-1, -1, 0], [1, 1, 0])).tolist(),
        "wings": wings | {"max_frequency": 1.4 * hover},
    }


def area_moment(wings, power):
    """The integral of chord r^power along the span."""
    chords, radii = np.atleast_1d(wings["chord"]), np.linspace(0, wings["length"], 4001)
    outline = np.interp(radii, np.linspace(0, wings["length"], len(chords)), chords)
    return np.trapezoid(outline * radii**power, radii)


def mean_lift(wings, frequency):
    """Of both wings: rho C_L (A w)^2 / 2 times the second moment of one's area."""
    lift_coefficient = 1.8 * np.sin(2 * wings.get("angle_of_attack", np.pi / 4))
    peak_rate = wings["amplitude"] * 2 * np.pi * frequency
    return DENSITY * lift_coefficient * peak_rate**2 / 2 * area_moment(wings, 2)
