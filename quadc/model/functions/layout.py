"""What a function's x holds, and the time steps and worlds that it can take."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from quadc.binding import _native
from quadc.binding._native import Format, State
from quadc.model.options import Options
from quadc.support import arguments
from quadc.support.arguments import Bits
from quadc.support.errors import InputError, shown
from quadc.vehicle import Vehicle
from quadc.vehicle.limits import Limits

_SLOWEST_RATE_LOOP = 0.02  # s
_TOO_LONG = " Longer steps would be unstable, for its motors' lag or its drag."


@dataclass(frozen=True)
class Layout:
    """x is the vector and any remainders, then `queue_rows` rows of speeds, then a rate loop."""

    form: Format
    kind: str
    dt: float | None
    queue_rows: int

    @classmethod
    def of(
        cls, vehicle: Vehicle, options: Options, form: Format, limits: Limits, dt: Any, kind: str
    ) -> "Layout":
        _require_a_tape(options)
        if refusal := limits.refusal(
            arguments.choice("kind of command", kind, (*_native.KINDS, "rates"))
        ):
            raise InputError(refusal)
        if dt is None:
            if kind == "rates":
                raise InputError(
                    "kind='rates' needs a dt: the rate loop runs in steps, and has no derivative"
                )
            return cls(form, kind, None, 0)
        longest = _native.longest_prediction(options.parameters([vehicle])[0], form.rotors)
        why = _TOO_LONG
        if kind == "rates" and longest > _SLOWEST_RATE_LOOP:
            longest, why = _SLOWEST_RATE_LOOP, " The rate loop must run at 50 Hz or more."
        step = arguments.time_step(dt, longest, vehicle.name, why)
        return cls(form, kind, step, int(_native.delays_in_steps(limits.delays, step)[0]))

    @property
    def sizes(self) -> dict[str, int]:
        stored = self.form.size if self.dt is None else self.form.crash_index
        loop = _native.LOOP_SIZE * (self.kind == "rates")
        return {"state": stored, "queue": self.queue_rows * self.form.rotors, "loop": loop}

    def pack(self, states: Any) -> Bits:
        """One State's x, or a row for each of several."""
        if isinstance(states, list | tuple) and states:
            return np.array([self._packed(state) for state in states])
        return self._packed(states)

    def _packed(self, given: Any) -> Bits:
        form, engine = self.form, self.form.engine
        if not isinstance(given, State):
            raise InputError(
                f"pack takes a quadc.State or a list of them, got {shown(given)}. "
                "model.state(vector) makes one from a vector."
            )
        if (state := form.adopt(given)) is None:
            advice = " model.state(state) converts it." * (given._format.size == form.size)
            raise InputError(f"the state is {given._format} but the model is {form}.{advice}")
        if self.dt is None:
            return state.vector.astype(engine.scalar)
        _, waiting, old_dt = state._history
        speeds = state._stored[None, form.fields["rotor_speeds"]]
        old = np.array(waiting or (), engine.bits_type).reshape(1, -1, form.rotors)
        queue = _native.fitted_queues(
            old, [old.shape[1]], [old_dt], self.queue_rows, self.dt, speeds
        )
        loop = np.zeros(self.sizes["loop"], engine.bits_type)  # which starts afresh
        return np.concatenate([state._stored[: form.crash_index], queue.ravel(), loop]).view(
            engine.scalar
        )


def _require_a_tape(options: Options) -> None:
    world = options.world
    if options.engine.is_software:
        raise InputError(
            f"a function is in float32 or float64, and this model is in {options.engine.scalar}"
        )
    present = {name: getattr(world, name) for name in ("boxes", "water", "gusts", "turbulence")}
    present["impulse contact"] = world.contact == "impulse"
    if names := [name for name, value in present.items() if value]:
        raise InputError(
            f"a function cannot hold this world's {' or '.join(names)}: it has only a steady wind, "
            "and the stop at flat ground. For air that changes, make the wind a parameter."
        )
