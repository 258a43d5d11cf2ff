"""A learned policy as a law, and as the plain data that a trace holds of it.

`core/laws/policy.c` is the law.
"""

import base64
import math
import warnings
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from quadc.binding import fields
from quadc.control.laws.law import ANY_RATE, Derived, Law, own_text
from quadc.control.laws.policy_interface import PolicyInterface
from quadc.files import limits
from quadc.model import Model
from quadc.support import arguments
from quadc.support.arguments import Floats
from quadc.support.errors import InputError, shown
from quadc.vehicle import Vehicle
from quadc.vehicle.rotor import SPINS

FORMAT = 1
ACTIVATIONS = ("none", "relu", "leaky_relu", "tanh", "sigmoid", "elu", "clip")

_WIDE, _NARROW = 16, 4  # as in `network.h`


@dataclass(frozen=True)
class Layer:
    """activation(weights x + biases). `constants` are the activation's alpha, or its bounds."""

    weights: Floats
    biases: Floats
    activation: str = "none"
    constants: tuple[float, float] = (0.0, 0.0)


@dataclass(frozen=True, eq=False)
class Policy(Law):
    """`gates` has a row of x, y, z and yaw for each gate of its course. `vehicle` is the
    `outline_of` the one that it was trained for, if that is known."""

    _: KW_ONLY
    interface: PolicyInterface
    layers: tuple[Layer, ...]
    gates: Floats
    vehicle: Mapping[str, Any] | None

    @property
    def labels(self) -> dict[str, Any]:
        return labels_of(self.interface, self.gates, self.vehicle)

    def derive(self, model: Model, stack: Mapping[str, Any], given: Mapping[str, Any]) -> Derived:
        interface, vehicle = self.interface, model.vehicle
        rotors, gates = len(vehicle.rotors), self._gates_to_fly(given.get("gates"))
        self.check_fits(vehicle.name, rotors)
        self._check_vehicle(vehicle)
        self._check_rate(stack["rate"])
        nominal = Model(vehicle, world=model.options.world)
        ranges, actions = interface.action_ranges(nominal), interface.action_size(rotors)
        if is_by_rotor := interface.action == "rotors":
            ranges = ranges / vehicle.max_speed[:, None]
        network = np.concatenate([_laid_out(layer) for layer in self.layers])
        ways = np.column_stack(
            [gates[:, :3], np.cos(gates[:, 3]), np.sin(gates[:, 3]), 0 * gates[:, 3]]
        )
        tables = ranges, _share_curves(nominal), np.resize(ways, (len(gates) + 2, 6)), network
        signals = [*(f"action_{i}" for i in range(actions)), *["gate"] * bool(len(gates))]
        shapes = ((*layer.weights.shape[::-1], layer.activation.upper()) for layer in self.layers)
        macros = {
            "OBSERVATIONS(X)": " ".join(f"X({name})" for name in interface.observation),
            "LAYERS(X)": " ".join("X({}, {}, {})".format(*shape) for shape in shapes),
            "SIGNALS(X)": " ".join(f'X(real, {name}, "")' for name in signals),
            "RATE": repr(interface.rate),
            "ACTIONS": actions,
            "IS_BY_ROTOR": int(is_by_rotor),
            "GATES": len(gates),
            "WIDEST": max(max(layer.weights.shape) for layer in self.layers),
            "NUMBERS": len(network),
        }
        settings = {"gates": gates.tolist()} if len(gates) else {}
        named = {f"POLICY_{name}": value for name, value in macros.items()}
        return Derived(named, np.concatenate(tables, axis=None), settings)

    def _gates_to_fly(self, given: Any) -> Floats:
        if "gates" not in self.interface.observation:
            return np.zeros((0, 4))
        gates = self.gates if given is None else checked_gates(given)
        if not len(gates):
            raise InputError(
                f"{self.name} observes gates, and has none. Label it with a course, or give "
                "law_settings: {gates: [[x, y, z, yaw], ...]}"
            )
        return gates

    def check_fits(self, vehicle: str, rotors: int) -> None:
        """That the stack has what it observes, and that its two ends suit so many rotors."""
        name, interface = self.name, self.interface
        if "rotor_speeds" in interface.observation:
            raise InputError(
                f"{name} observes rotor_speeds, which the flight stack does not have. Train it "
                "on past_actions in their place."
            )
        sizes, actions = interface.sizes(rotors), interface.action_size(rotors)
        if (gives := len(self.layers[-1].biases)) != actions:
            raise InputError(
                f"{name} gives {gives} numbers, and the action '{interface.action}' has {actions} "
                f"for {vehicle}"
            )
        if (takes := self.layers[0].weights.shape[1]) != sum(sizes.values()):
            parts = ", ".join(f"{size} for {part}" for part, size in sizes.items())
            raise InputError(
                f"{name} takes {takes} numbers, and its observation has {sum(sizes.values())}: "
                f"{parts}"
            )

    def _check_vehicle(self, vehicle: Vehicle) -> None:
        if not self.vehicle:
            return
        name, ours = self.vehicle["name"], outline_of(vehicle)
        if self.interface.action == "rotors" and not _are_alike(self.vehicle, ours):
            raise InputError(
                f"{self.name} commands the rotors of {name}, and those of {vehicle.name} are in "
                "another order or spin another way"
            )
        if name != ours["name"]:
            words = f"{self.name} was trained for {name}, and is given {vehicle.name} to fly"
            warnings.warn(words, stacklevel=1)

    def _check_rate(self, stack_rate: float) -> None:
        interface = self.interface
        ticks = max(1, round(stack_rate / interface.rate))
        if stack_rate != ANY_RATE and abs(stack_rate / ticks / interface.rate - 1) > 0.1:
            raise InputError(
                f"{self.name} acts at {interface.rate:g} Hz, and a stack at {stack_rate:g} Hz can "
                f"come no nearer than {stack_rate / ticks:.4g} Hz. Give the stack another rate."
            )

    def stored(self) -> dict[str, Any]:
        """Weights are little-endian float32, row by row, in Base64."""

        def encoded(values: Floats) -> str:
            return base64.b64encode(values.astype("<f4").tobytes()).decode()

        layers = [
            {
                "weights": encoded(x.weights),
                "biases": encoded(x.biases),
                "activation": x.activation,
                "constants": list(x.constants),
            }
            for x in self.layers
        ]
        return {"name": self.name, **self.labels, "layers": layers}


def outline_of(vehicle: Vehicle) -> dict[str, Any]:
    """Its name, and each rotor's bearing in rad and its spin."""
    rotors = [
        [
            round(math.atan2(rotor.position[1], rotor.position[0]), 2),
            SPINS[rotor.spin],
        ]
        for rotor in vehicle.rotors
    ]
    return {"name": _printable(vehicle.name), "rotors": rotors}


def _printable(name: str) -> str:
    return "".join(filter(str.isprintable, name[:200]))


def _are_alike(first: Mapping[str, Any], second: Mapping[str, Any]) -> bool:
    return len(first["rotors"]) == len(second["rotors"]) and all(
        math.cos(bearing - other) > 0.85 and spin == other_spin
        for (bearing, spin), (other, other_spin) in zip(
            first["rotors"], second["rotors"], strict=True
        )
    )


def labels_of(
    interface: PolicyInterface, gates: Floats, vehicle: Mapping[str, Any] | None
) -> dict[str, Any]:
    """What a policy's file says of it, beside its network."""
    labels = {
        "format": FORMAT,
        "observation": list(interface.observation),
        "action": interface.action,
        "rate": interface.rate,
    }
    labels |= {"action_span": interface.span} if interface.span else {}
    labels |= {"vehicle": dict(vehicle)} if vehicle else {}
    return labels | ({"gates": gates.tolist()} if len(gates) else {})


def labelled_policy(name: str, labels: Mapping[str, Any], layers: list[Layer]) -> Policy:
    """Checks all that does not depend on the vehicle."""
    if (version := labels.get("format")) != FORMAT:
        raise InputError(
            f"its format is {shown(version)}, and this release of quadc reads {FORMAT}"
        )
    interface = PolicyInterface.checked(
        *map(labels.get, ("observation", "action", "rate", "action_span"))
    )
    gates = checked_gates(labels["gates"]) if labels.get("gates") else np.zeros((0, 4))
    for count, limit, words in (
        (len(layers), limits.POLICY_LAYERS, "layers"),
        (
            max((max(x.weights.shape) for x in layers), default=0),
            limits.POLICY_WIDTH,
            "numbers in a layer",
        ),
        (sum(x.weights.size for x in layers), limits.POLICY_WEIGHTS, "weights"),
    ):
        if not 0 < count <= limit:
            raise InputError(f"it has {count:,} {words}, and a policy has from 1 to {limit:,}")
    rounded: list[Layer] = []
    for number, layer in enumerate(layers, 1):
        with np.errstate(over="ignore"):
            parts = [
                np.array(x, np.float32).astype(float)
                for x in (layer.weights, layer.biases, layer.constants)
            ]
        if not all(np.isfinite(part).all() for part in parts):
            raise InputError(f"its layer {number} has a number that is not finite in float32")
        if rounded and len(rounded[-1].biases) != layer.weights.shape[1]:
            raise InputError(f"its layer {number} does not fit the one before")
        rounded.append(Layer(parts[0], parts[1], layer.activation, (*parts[2].tolist(),)))
    if vehicle := labels.get("vehicle") or None:
        rotors = arguments.array("its vehicle's rotors", vehicle["rotors"], (None, 2))
        vehicle = {"name": _printable(vehicle["name"]), "rotors": rotors.tolist()}
    text = own_text("policy.c")
    return Policy(
        name, text, interface=interface, layers=tuple(rounded), gates=gates, vehicle=vehicle
    )


def stored_policy(keys: Mapping[str, Any]) -> Policy:
    """The inverse of `Policy.stored`."""

    def decoded(text: Any) -> Floats:
        return np.frombuffer(base64.b64decode(text, validate=True), "<f4").astype(float)

    try:
        layers = [
            Layer(
                decoded(x["weights"]).reshape(len(biases := decoded(x["biases"])), -1),
                biases,
                arguments.choice("activation", x["activation"], ACTIVATIONS),
                (*arguments.array("constants", x["constants"], (2,)).tolist(),),
            )
            for x in keys["layers"]
        ]
        return labelled_policy(_printable(keys["name"]), keys, layers)
    except InputError as error:
        raise InputError(f"the stored policy cannot be used: {error}") from None
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"the stored policy is damaged: {error!r:.200}") from None


def checked_gates(given: Any) -> Floats:
    gates = arguments.array("gates", given, (None, 4), hint="x, y, z and yaw")
    if not 2 <= len(gates) <= limits.GATES:
        raise InputError(f"gates must be 2 to {limits.GATES} gates, got {len(gates)}")
    return gates


def _laid_out(layer: Layer) -> Floats:
    """In blocks of outputs, as `dense` of `network.h` reads them."""
    outputs = len(layer.biases)
    columns = np.pad(np.vstack([layer.biases, layer.weights.T]), ((0, 0), (0, -outputs % _NARROW)))
    wide = outputs // _WIDE * _WIDE
    starts = [*range(0, wide, _WIDE), *range(wide, outputs, _NARROW)]
    return np.concatenate([*np.split(columns, starts[1:], axis=1), layer.constants], axis=None)


def _share_curves(nominal: Model) -> Floats:
    """The mixer has  speed = sqrt(A share + B) - C.  These are the share's terms in speed / top."""
    names, top = fields.extra_names(len(nominal.vehicle.rotors)), nominal.vehicle.max_speed
    values = nominal.options.engine.widen(nominal.constants.effect_bits)
    a, b, c = values[np.char.find(names, ".speed_curve") >= 0].reshape(-1, 3).T
    return np.column_stack([top**2 / a, 2 * top * c / a, (c**2 - b) / a])
