"""Reads racing-drone's nested `VehicleConfig` files."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from quadc.files.document import Document, Key
from quadc.files.schema import ABSENT, Positive, Schema, Text, to_number, validate
from quadc.vehicle.schema import Drag, Inertia

_LAYOUTS = {4: "quad_x", 6: "hex_x", 8: "octo_x"}

_KEYS: dict[str, Key] = {
    "name": ("name",),
    "mass": ("mass_kg",),
    "inertia": ("inertia_kgm2",),
    "arm_length": ("arm_length_m",),
    "layout": ("rotor_count",),
    "thrust_coefficient": ("rotor", "thrust_coefficient"),
    "torque_coefficient": ("rotor", "torque_coefficient"),
    "max_thrust": ("rotor", "max_thrust_n"),
    "motor_time_constant": ("rotor", "time_constant_s"),
    "drag_linear": ("drag", "linear"),
    "drag_quadratic": ("drag", "quadratic"),
}


def _to_layout(value: Any) -> str:
    if (count := to_number(value)) not in _LAYOUTS:
        raise ValueError("must be 4, 6 or 8|For other airframes, write a quadc file with 'rotors'.")
    return _LAYOUTS[int(count)]


class _Rotor(Schema):
    thrust_coefficient: Positive
    torque_coefficient: Positive
    max_thrust_n: Positive
    time_constant_s: Positive


class _Drag(Schema):
    linear: Drag = (0.0, 0.0, 0.0)
    quadratic: Drag = (0.0, 0.0, 0.0)


class _VehicleConfig(Schema):
    name: Text = ABSENT
    mass_kg: Positive
    inertia_kgm2: Inertia
    arm_length_m: Positive
    rotor_count: Annotated[str, BeforeValidator(_to_layout)] = "quad_x"
    rotor: _Rotor
    drag: _Drag = _Drag()
    imu: Any = Field(default=None, description="sensors are no part of a vehicle here")
    camera: Any = None


def flattened(document: Document) -> Document:
    """The same vehicle in quadc's keys, with the lines of the nested ones."""
    config = validate(_VehicleConfig, document)
    data, lines = {}, dict[Key, int]()
    for name, path in _KEYS.items():
        value: Any = config
        for part in path:
            value = getattr(value, str(part))
        if value is not None:
            data[name] = value
        if line := document.line_of(path):
            lines[(name,)] = line
    return replace(document, data=data, lines=lines)
