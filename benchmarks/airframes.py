"""Vehicles that nothing was tuned for."""

from typing import Any

import numpy as np

from quadc import Vehicle, load_vehicle

_MOTOR = {"motor_kv": 1200, "motor_resistance": 0.1, "nominal_voltage": 16.8}
_PACK = {"battery_cells": 4, "battery_mah": 3000, "battery_resistance": 0.02}
_EFFECTS: tuple[dict[str, Any], ...] = (
    {"drag_linear": 0.1},
    {"drag_linear": [0.1, 0.15, 0.2]},
    {"drag_quadratic": [0.01, 0.01, 0.02]},
    {"rotor_drag": [4e-5, 2e-5]},
    {"translational_lift": 0.002},
    {"flapping": 1e-6},
    {"rotor_inertia": 5e-6},
    {"motor_time_constant_down": 0.04},
    {"ground_effect": True},
    {"thrust_curve": [2e-6, 1e-4, -0.01], "torque_curve": [3e-8, 1e-6, 0]},
    {"center_of_mass": [0.01, -0.005, 0.02]},
    {"command_delay": 0.004},
    {"power_coefficient": 3e-8},
    {"avionics_power": 5},
    _MOTOR,
)


def random_airframe(rng: np.random.Generator) -> Vehicle:
    """3 to 12 rotors in a rough ring, perhaps tilted, with each effect at even odds."""
    count = int(rng.integers(3, 13))
    tilt, scatter = rng.integers(2, size=2) * 0.1
    rotors = []
    for index in range(count):
        angle, arm = 2 * np.pi * index / count, rng.uniform(0.15, 0.2)
        rotors.append(
            {
                "position": [arm * np.cos(angle), arm * np.sin(angle), 0],
                "axis": [*tilt * rng.uniform(-1, 1, 2), 1],
                "spin": ("cw", "ccw")[index % 2],
                "motor_time_constant": 0.03 * (1 + scatter * rng.uniform(-1, 1)),
            }
        )
    keys: dict[str, Any] = {"name": f"{count} random rotors", "rotors": rotors}
    keys |= {"mass": 0.25 * count, "inertia": "estimate", "rotor_radius": 0.04, "max_thrust": 8}
    for effect in _EFFECTS:
        keys |= effect if rng.integers(2) else {}
    if "thrust_curve" not in keys:
        keys |= {"thrust_coefficient": 2e-6, "torque_coefficient": 0.015}
    if rng.integers(2):
        keys |= _PACK if "motor_kv" in keys else {"battery_sag": 0.1}
    return load_vehicle("rp1", **keys)
