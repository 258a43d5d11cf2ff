"""Checks the points at which a model is to be linearised, and has the core do it."""

from __future__ import annotations

from typing import Any

import numpy as np

from quadc.binding import _native
from quadc.binding._native import Format, State, Stepper
from quadc.support import arguments
from quadc.support.arguments import Bits, Floats
from quadc.support.errors import InputError

MAX_STEPS = 100_000  # which take a second or so, and cannot be interrupted
_STEPS_A_CALL = 10_000


def jacobians(
    model: Stepper,
    wide: Stepper,
    state: Any,
    command: Any,
    dt: float | None,
    steps: int,
    kind: str,
    voltage: Any,
    attitude_error: bool,
) -> tuple[Floats, ...]:
    """A, B and the value, for `Model.linearize`. `wide` is the model in plain float64."""
    limits, as_error = wide.limits, arguments.flag("attitude_error", attitude_error)
    stored, clocks, shape = _points(model, wide._format, state)
    if refusal := limits.refusal(arguments.choice("kind of command", kind, _native.KINDS)):
        raise InputError(refusal)
    commands = limits.checked("command", command, kind, shape, False)
    commands = commands.reshape(len(stored), commands.shape[-1])
    voltages = None if voltage is None else limits.checked_voltage(voltage, kind, shape).ravel()
    count = arguments.whole_number("steps", steps, 0, MAX_STEPS)
    if dt is None and count != 1:
        raise InputError("steps goes only with dt: without it, the Jacobians are of the derivative")
    step = 0.0 if dt is None else limits.checked_dt(dt)
    needs_a_turn = as_error or dt is not None
    if needs_a_turn and not stored[:, wide._format.fields["attitude"]].any(axis=1).all():
        raise InputError("an attitude of all zeros can be neither stepped nor turned")

    def part(rows: slice) -> tuple[Floats, Floats, Floats]:
        counts = None if dt is None else np.full(len(stored[rows]), count, np.int64)
        volts = None if voltages is None else voltages[rows]
        given = stored[rows], clocks[rows], commands[rows], kind, volts, step, counts
        return _native.linearize(wide, *given, as_error, True)

    stride = max(1, _STEPS_A_CALL // max(count, 1))  # Ctrl-C is noticed between calls
    parts = [part(slice(at, at + stride)) for at in range(0, max(len(stored), 1), stride)]
    whole = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
    return tuple(each if shape else each[0] for each in whole)


def require_no_waiting(
    model: Stepper,
    name: str,
    state: Any,
    command: Any,
    dt: float,
    steps: int,
    kind: str,
    voltage: Any,
) -> None:
    """Refuse States whose step differs from one in which the command acts at once.

    Requires arguments that `jacobians` has taken.
    """
    states, delay = _states_in(state), model.limits.delays[0]
    if not (states and steps and _native.delays_in_steps(model.limits.delays, dt)[0]):
        return
    commands = np.reshape(np.asarray(command, float), (len(states), -1))
    voltages = [None] * len(states) if voltage is None else np.broadcast_to(voltage, len(states))
    for index, given in enumerate(zip(states, commands, voltages, strict=True)):
        if not _is_held(model, *given, dt, steps, kind):
            which = "state" if isinstance(state, State) else f"state[{index}]"
            raise InputError(
                f"with_value would not give the result of step: {name} has a "
                f"command_delay of {delay:g} s, and other commands still wait in {which}. Use step "
                "for the next state, or pass state.vector for a command that acts at once."
            )


def _is_held(
    model: Stepper, state: State, command: Floats, voltage: Any, dt: float, steps: int, kind: str
) -> bool:
    """Whether the speeds that wait before the steps, and after them, are all the same."""
    try:
        ends = [model.step(state, command, dt, n, kind=kind, voltage=voltage) for n in (0, steps)]
    except InputError:  # no step of it can be compared
        return False
    engine = model._format.engine
    waiting = engine.widen(np.vstack([np.array(end._history[1], engine.bits_type) for end in ends]))
    return np.allclose(waiting, waiting[0], rtol=8 * engine.epsilon, atol=0)


def _states_in(given: Any) -> list[State]:
    is_list = isinstance(given, list | tuple) and any(isinstance(each, State) for each in given)
    return [given] if isinstance(given, State) else list(given) if is_list else []


def _points(model: Stepper, wide: Format, given: Any) -> tuple[Floats, Bits, tuple[int, ...]]:
    """As float64 stores them, with their clocks; and () for one point, or else (count,)."""
    form = model._format
    states = _states_in(given)
    for state in states:
        model._broken_invariant(state)  # which refuses another model's
    if states:
        given = given.vector if isinstance(given, State) else [state.vector for state in states]

    values = arguments.numbers_of_any_shape("state", given)
    shape = values.shape[:1] * (values.ndim > 1)
    values = arguments.array("state", values, (*shape, form.size), hint="see state_names")
    stored = np.zeros((*(shape or (1,)), wide.stored_size))
    stored[:, : form.size] = values
    clocks = np.zeros((len(stored), 2), np.uint64)
    for row, state in enumerate(states if form.has_memory else ()):
        memory = state._stored[state._format.crash_index :]
        stored[row, form.size :], clocks[row] = form.engine.widen(memory), state._history[0]
    return stored, clocks, shape
