"""A policy's flights as three tapes: observe, act and step. All are composed of the core's own."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from quadc import frames
from quadc.batch import LOOP_SIZE, RecordedFleet
from quadc.compiler import Rollouts, Tape, Tracer, evaluate
from quadc.control import Layer, PolicyInterface
from quadc.learning.training.ability import Ability
from quadc.learning.training.objectives import Objective
from quadc.learning.training.terms import Vector, dot, excess, length, plus
from quadc.support.arguments import Bits, Floats

_HIDDEN = 32
_TILT = 0.95  # rad, beyond which tilt costs
# The factor on each observation, as the network's input. The rest have 1.
_SCALES = {
    "position": 2.0,
    "velocity": 0.8,
    "up": 2.0,
    "body_rates": 0.3,
    "target_velocity": 0.3,
    "target_acceleration": 0.2,
    "target_jerk": 0.08,
    "gates": np.tile([0.4, 0.4, 0.4, 1, 1, 1], 2) * np.repeat([1, 0.3], 6),
}

Arrays = dict[str, Floats]


class ClosedLoop:
    """`x`, `z` and `c` are as `Rollouts` takes them, with a column for each episode.

    A table of noise has the noise on each of the network's inputs, and then a push.
    """

    def __init__(
        self,
        fleet: RecordedFleet,
        interface: PolicyInterface,
        ability: Ability,
        objective: Objective,
        rng: np.random.Generator,
    ) -> None:
        self._fleet, self._interface, self._ability = fleet, interface, ability
        self.objective, (self._rotors, count) = objective, fleet.hover_speeds.shape
        self._ranges = interface.action_ranges(fleet.model)
        self._inputs, self._offsets = self._input_scaling(objective)
        euler, own = objective.start(rng, count)
        self._parts = {
            "x": self._start(euler),
            "z": own,
            "c": self._constants(),
        }
        self.x, self.z, self.c = (
            np.vstack([*self._parts[name].values()]).astype(np.float32) for name in "xzc"
        )
        tapes = self._observe(), self._act(), self._step()
        self.rollouts = Rollouts(*tapes, fleet.substeps, _HIDDEN)

    def named(self, name: str, array: Any) -> dict[str, Any]:
        """The parts of x, z or c."""
        ends = np.cumsum([0, *map(len, self._parts[name].values())])
        return {
            key: array[a:b] for key, a, b in zip(self._parts[name], ends, ends[1:], strict=False)
        }

    def noise_on_inputs(self, sizes: Mapping[str, float]) -> Floats:
        """From the standard deviation of each observation."""
        each = self._interface.sizes(self._rotors)
        spread = np.repeat([sizes.get(name, 0.0) for name in each], list(each.values()))
        on_inputs: Floats = np.linalg.norm(self._inputs * spread, axis=1)
        return on_inputs

    def layers(self, weights: Bits) -> list[Layer]:
        """With the scaling of the inputs and the modes folded in."""
        shapes = self.rollouts.shapes
        parts = np.split(weights.astype(float), np.cumsum([a * b for a, b in shapes])[:-1])
        first, second, last = (x.reshape(shape) for x, shape in zip(parts, shapes, strict=True))
        last = self._ability.modes @ last
        return [
            Layer(first[:, :-1] @ self._inputs, first @ [*self._offsets, 1], "tanh"),
            Layer(second[:, :-1], second[:, -1], "tanh"),
            Layer(last[:, :-1], last[:, -1]),
        ]

    def _input_scaling(self, objective: Objective) -> tuple[Floats, Floats]:
        """inputs = matrix observation + offsets.  Past actions enter as the modes that they are."""
        scales = _SCALES | ({"velocity": 0.25} if len(objective.gates) else {})
        sizes = self._interface.sizes(self._rotors)
        rows, offsets, start = [], [], 0
        for name, size in sizes.items():
            block = np.eye(size) * scales.get(name, 1.0)
            if name == "past_actions":
                block = np.kron(np.eye(3), np.linalg.pinv(self._ability.modes))
            rows.append(np.pad(block, ((0, 0), (start, sum(sizes.values()) - start - size))))
            offsets.append(-block @ {"up": [0, 0, 1], "heading": [1, 0]}.get(name, np.zeros(size)))
            start += size
        return np.vstack(rows), np.concatenate(offsets)

    def _start(self, euler: Floats) -> Arrays:
        fleet, count, actions = self._fleet, euler.shape[1], len(self._ranges)
        motion = frames.from_euler_state(euler.T)
        state = np.zeros((fleet.size, count))
        names = "position", "velocity", "attitude", "body_rates"
        state[: 13 + self._rotors] = np.vstack([*(motion[x].T for x in names), fleet.hover_speeds])
        waiting = math.ceil(fleet.delays.max() / fleet.dt - 1e-3)
        sizes = {"past": 3 * actions, "command": actions}
        sizes |= {"loop": LOOP_SIZE * (self._interface.action == "rates"), "cost": 1}
        queue = np.tile(fleet.hover_speeds, (waiting, 1))
        return {"state": state, "queue": queue} | {
            k: np.zeros((n, count)) for k, n in sizes.items()
        }

    def _constants(self) -> Arrays:
        """Those that differ between vehicles. A delay shares a command between two queued steps."""
        fleet = self._fleet
        steps = np.arange(math.ceil(fleet.delays.max() / fleet.dt - 1e-3) + 1)[:, None]
        taps = np.maximum(1 - np.abs(np.minimum(fleet.delays / fleet.dt, steps[-1]) - steps), 0)
        return {name: rows[_varies(rows)] for name, rows in fleet.arrays.items()} | {"taps": taps}

    def _symbols(self, tracer: Tracer, name: str) -> dict[str, Any]:
        array = {"x": self.x, "z": self.z, "c": self.c}[name]
        return self.named(name, tracer.inputs(name, array[:, 0].tolist()))

    def _run(self, tracer: Tracer, function: str, **inputs: Any) -> dict[str, list[Any]]:
        return evaluate(self._fleet.tape(function), inputs, tracer.primitives())

    def _seen(
        self, tracer: Tracer, x: Mapping[str, Vector], z: Mapping[str, Vector]
    ) -> dict[str, Any]:
        function = f"observations_for_{self._interface.action}"
        given = {"state": x["state"], "past": x["past"], "over_hover": np.ones(self._rotors)}
        seen = self._run(tracer, function, **given, **self.objective.targets(z))
        return seen | {"place": x["state"][:3]}

    def _observe(self) -> Tape:
        tracer = Tracer()
        seen = self._seen(tracer, self._symbols(tracer, "x"), self._symbols(tracer, "z"))
        noise = tracer.inputs("e", [0.0] * (len(self._inputs) + 6))[:-6]
        observation = [x for name in self._interface.observation for x in seen[name]]
        scaled = [dot(observation, row) for row in self._inputs.tolist()]
        return tracer.tape({"observed": plus(plus(scaled, self._offsets.tolist()), noise)})

    def _act(self) -> Tape:
        tracer = Tracer()
        x, z, _ = (self._symbols(tracer, name) for name in "xzc")
        u, push = (
            tracer.inputs("u", [0.0] * 4),
            tracer.inputs("e", [0.0] * (len(self._inputs) + 6))[-6:],
        )
        seen, actions = (
            self._seen(tracer, x, z),
            [dot(u, row) for row in self._ability.modes.tolist()],
        )

        def passes(gate: Vector, move: Vector) -> Any:
            return self._run(tracer, "passing", gate=gate, move=move)["passes"][0]

        cost, changes = self.objective.advance(z, seen, passes)
        cost += self._manners(seen, u, actions)
        done = [
            self._run(tracer, "action", action=[a], past=x["past"][i :: len(actions)], range=ends)
            for i, (a, ends) in enumerate(zip(actions, self._ranges, strict=True))
        ]
        state = list(x["state"])
        state[3:6], state[10:13] = plus(state[3:6], push[:3]), plus(state[10:13], push[3:])
        x |= {"state": state, "command": [each["command"][0] for each in done]}
        x |= {
            "past": [each["past"][k] for k in range(3) for each in done],
            "cost": [x["cost"][0] + cost],
        }
        return tracer.tape({"x": _joined(x), "z": _joined(z | changes)})

    def _manners(self, seen: Mapping[str, Vector], u: Vector, actions: Vector) -> Any:
        """What every objective charges for: turning, tilting far, and actions that jump or clip."""
        rates, modes = seen["body_rates"], np.linalg.pinv(self._ability.modes).tolist()
        jump = plus(u, [dot(seen["past_actions"][: len(actions)], row) for row in modes], -1.0)
        cost = 0.02 * length(rates, 0.5) + 0.5 * dot(jump, jump)
        cost += 0.1 * sum(map(excess, map(abs, rates), self._ability.rates.tolist()))
        cost += 10 * excess(-seen["up"][2], -math.cos(_TILT))
        return cost + sum(excess(abs(a), 0.9) for a in actions)

    def _step(self) -> Tape:
        tracer, fleet = Tracer(), self._fleet
        x, c = self._symbols(tracer, "x"), self._symbols(tracer, "c")
        own = {"state": x["state"]}
        for name, rows in fleet.arrays.items():
            varying = iter(c[name])
            own[name] = [
                next(varying) if v else np.float64(row[0])
                for row, v in zip(rows, _varies(rows), strict=True)
            ]
        command = x["command"]
        if self._interface.action == "rates":  # that loop believes the nominal vehicle
            given = own | fleet.nominal | {"rates": command, "loop": x["loop"]}
            done = self._run(tracer, "speeds_for_rates", **given)
            command, x["loop"] = done["speeds"], done["loop"]
        queue = [
            *self._run(tracer, "commanded_speeds", **own, command=command)["speeds"],
            *x["queue"],
        ]
        speeds = [dot(queue[i :: self._rotors], c["taps"]) for i in range(self._rotors)]
        x |= self._run(tracer, "step_at", **own, command=speeds) | {"queue": queue[: -self._rotors]}
        return tracer.tape({"x": _joined(x)})


def _varies(rows: Floats) -> Bits:
    varies: Bits = (rows != rows[:, :1]).any(axis=1)
    return varies


def _joined(parts: Mapping[str, Vector]) -> list[Any]:
    return [x for part in parts.values() for x in part]
