"""From the keys that a function takes as parameters to the kernels' constants, as a tape."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from quadc.binding import _native, fields
from quadc.compiler.evaluating import evaluate
from quadc.compiler.recording import record_preparation
from quadc.compiler.symbols import Symbol, Tracer, value_of
from quadc.model.functions.layout import Layout
from quadc.model.options import Options
from quadc.support.arguments import Floats
from quadc.support.errors import InputError, shown
from quadc.vehicle import Vehicle, VehicleFile, geometry, given_keys
from quadc.vehicle.assembly import described, fill_in_torque_ratios
from quadc.vehicle.rotor_list import PLACING
from quadc.vehicle.variation import Column, columns_for, has_per_rotor, varied_file

_WHOLE_NUMBERS = {
    "command_delay": "it sets how many commands wait in x",
    "battery_cells": "it is a whole number",
}


class Preparation:
    """`arrays` are what the step reads besides x and u: floats, or symbols of the input "p".

    `effects` is a shape that flies any values of the parameters.
    """

    def __init__(self, vehicle: Vehicle, options: Options, layout: Layout, keys: Any) -> None:
        self._vehicle, self._options, self._layout = vehicle, options, layout
        self.tracer = Tracer()
        values = {key: self._typical(key) for key in _checked_keys(keys)}
        self.sizes = {key: each.size for key, each in values.items()}
        flat = self.tracer.inputs("p", [x for each in values.values() for x in each.ravel()])
        given = iter(flat)
        symbols = {key: _nested(given, each.shape) for key, each in values.items()}

        wind, dt = symbols.pop("wind", options.world.wind), symbols.pop("dt", layout.dt or 1.0)
        parameters = self._parameters({key: values[key] for key in symbols}, symbols, dt)
        self.arrays = self._prepared(parameters, dt, layout.kind == "rates") | {"wind": list(wind)}

        both = np.array([list(map(value_of, parameters)), options.parameters([vehicle])[0]])
        effects, zero_terms = (
            _native.prepare(both, len(vehicle.rotors), False)[3][:, [0, 7]].astype(int).T
        )
        self.effects = int(effects[0] | effects[1]) | options.effects | fields.WIND * any(wind)
        self.zero_terms = int(zero_terms[0] & zero_terms[1])

    def _typical(self, key: str) -> Floats:
        """Near the vehicle's own value, but with no number zero or equal to another."""
        own = np.array(self._own(key), float)
        shares = 1 + np.arange(own.size).reshape(own.shape) / own.size
        if key == "inertia" and own.ndim == 2:
            shares = shares + shares.T
        size = np.abs(own).max() if key not in ("center_of_mass", *PLACING) else 1
        typical: Floats = np.where(own == 0, 1e-5 * (size or 1) * shares, own * (1 - 1e-9 * shares))
        return typical

    def _own(self, key: str) -> Any:
        """In the form and the frame of the vehicle's file."""
        vehicle, world, layout = self._vehicle, self._options.world, self._layout
        if key == "wind":
            return world.wind
        if key == "dt":
            if layout.dt is None:
                raise InputError(
                    "dt as a parameter needs the argument dt too: give a typical value"
                )
            if layout.kind == "rates" or vehicle.command_delay:
                raise InputError(
                    "dt can be a parameter only of a step with no command_delay and no rate loop"
                )
            return layout.dt
        columns_for(key, len(vehicle.rotors))
        is_the_worlds = key in ("gravity", "ground_z") and getattr(world, key) is not None
        if reason := "the world sets it" if is_the_worlds else _WHOLE_NUMBERS.get(key):
            raise InputError(f"{key} cannot be a parameter, since {reason}")

        if key in PLACING or has_per_rotor(vehicle, key):
            values = [getattr(rotor, key) for rotor in vehicle.rotors]
            own: Any = None if None in values else values
            own = (
                [geometry.in_file_frame(vehicle.frame, x) for x in values]
                if key in PLACING
                else own
            )
        elif key == "inertia" and given_keys(vehicle)[key] == "estimate":
            turn = np.array(
                [geometry.in_file_frame(vehicle.frame, tuple(row)) for row in np.eye(3)]
            )
            tensor = turn.T @ geometry.tensor(vehicle.inertia) @ turn
            own = tensor if np.ndim(vehicle.inertia) == 2 else np.diag(tensor)
        else:
            own = given_keys(vehicle).get(key, VehicleFile.model_fields[key].default)
        if own is None:
            raise InputError(
                f"{vehicle.name} has no {key} to vary. Give it one with load_vehicle first."
            )
        return own

    def _parameters(self, values: dict[str, Floats], symbols: dict[str, Any], dt: Any) -> list[Any]:
        vehicle, world = self._vehicle, self._options.world
        columns = {
            Column(key, each.shape, key in PLACING or has_per_rotor(vehicle, key)): each[None]
            for key, each in values.items()
        }
        file, document, per_rotor = varied_file(
            vehicle, columns, {c: symbols[c.key] for c in columns}
        )
        attributes, body, rotors = described(file, document, per_rotor)
        is_guessed = any(rotor.rotor_radius is None for rotor in attributes["rotors"])
        if is_guessed and file.inertia == "estimate" and values.keys() & {"arm_length", "position"}:
            raise InputError(
                f"{vehicle.name}'s inertia is estimated from a rotor_radius that is guessed from "
                "where its rotors are. To vary that, give it a rotor_radius or an inertia."
            )
        body |= {
            k: getattr(world, k) for k in ("gravity", "ground_z") if getattr(world, k) is not None
        }
        if not all(rotor["torque_coefficient"] for rotor in rotors):
            fill_in_torque_ratios(
                rotors,
                self._prepared(fields.flat_parameters(body, rotors), dt, False)["top_speeds"],
            )
        return fields.flat_parameters(body, rotors)

    def _prepared(
        self, parameters: list[Any], dt: Any, has_rate_loop: bool
    ) -> dict[str, list[Any]]:
        given = [*parameters, dt]
        varies = np.array([isinstance(each, Symbol) for each in given])
        values, form = np.array(list(map(value_of, given)), float), self._layout.form
        tape = record_preparation(values, varies, form.rotors, form.compensated, has_rate_loop)
        symbols = [each for each in given if isinstance(each, Symbol)]
        return evaluate(tape, {"parameters": symbols}, self.tracer.primitives())


def _nested(symbols: Iterator[Symbol], shape: tuple[int, ...]) -> Any:
    """The next of them, as the tuples that a file's lists become."""
    return tuple(_nested(symbols, shape[1:]) for _ in range(shape[0])) if shape else next(symbols)


def _checked_keys(keys: Any) -> Sequence[str]:
    if (
        isinstance(keys, str)
        or not isinstance(keys, Sequence)
        or not all(isinstance(key, str) for key in keys)
    ):
        raise InputError(f"parameters must be a list of keys, such as ['mass'], got {shown(keys)}")
    if repeated := [key for index, key in enumerate(keys) if key in keys[:index]]:
        raise InputError(f"parameters has {shown(repeated[0])} twice")
    return keys
