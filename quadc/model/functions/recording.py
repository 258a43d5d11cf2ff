"""Joins the recorded kernels into one function of x, u and the parameters."""

import importlib
from typing import Any

import numpy as np

from quadc.compiler.evaluating import evaluate
from quadc.compiler.function import Function
from quadc.compiler.graph import Tape
from quadc.compiler.program import Program
from quadc.compiler.recording import record
from quadc.compiler.symbols import Symbol, Tracer
from quadc.model.functions.layout import Layout
from quadc.model.functions.preparation import Preparation
from quadc.model.options import Options
from quadc.support import arguments
from quadc.support.errors import InputError
from quadc.support.optional import import_extra
from quadc.vehicle import Vehicle
from quadc.vehicle.limits import HINTS

MAX_STEPS = {"torch": 100_000, "jax": 100_000, "casadi": 200}  # CasADi writes each step out


def function_for(
    library: str, vehicle: Vehicle, options: Options, layout: Layout, steps: int, parameters: Any
) -> Any:
    """For `Model.function`."""
    count = arguments.whole_number(
        "steps", steps, 1, MAX_STEPS[arguments.choice("library", library, MAX_STEPS)]
    )
    if layout.dt is None and count != 1:
        raise InputError("steps goes only with dt: without it, the function is the derivative")
    if library == "casadi" and options.engine.scalar != "float64":
        raise InputError(f"CasADi works in float64, and this model is in {options.engine.scalar}")
    import_extra(library, library, f"Model.function({library!r})")
    backend = importlib.import_module(f"quadc.compiler.backends.{library}")
    return backend.build(
        _recorded(Preparation(vehicle, options, layout, parameters), layout, count)
    )


def _recorded(preparation: Preparation, layout: Layout, steps: int) -> Function:
    program, zeros = Program(layout.form, preparation.effects), preparation.zero_terms
    speeds = "commanded_speeds" if layout.kind == "speed" else f"speeds_for_{layout.kind}"
    motion = "derivative_at" if layout.dt is None else "step_at"
    tapes = [record(program, name, delays=False, also=zeros) for name in (speeds, motion)]

    # Only what the tapes read becomes an input, and equal constants that vary become one.
    places = sorted(
        {(n.array, n.entry) for t in tapes for n in t.nodes if n.array in preparation.arrays}
    )
    constants = {place: preparation.arrays[place[0]][place[1]] for place in places}
    varying = {each.place: each for each in constants.values() if isinstance(each, Symbol)}
    fixed = {place: each for place, each in constants.items() if not isinstance(each, Symbol)}

    tracer, width = Tracer(), 4 if layout.kind in ("wrench", "rates") else layout.form.rotors
    sizes = {
        "x": sum(layout.sizes.values()),
        "u": width,
        "varying": len(varying),
        "fixed": len(fixed),
    }
    x, u, own, shared = (tracer.inputs(name, [1.0] * size) for name, size in sizes.items())
    inputs = dict(zip([*varying, *fixed], [*own, *shared], strict=True))
    arrays: dict[str, Any] = {name: {} for name in preparation.arrays}
    for (name, entry), each in constants.items():
        arrays[name][entry] = inputs[each.place if isinstance(each, Symbol) else (name, entry)]

    hints = {"x": "model.pack gives them, for the same dt and kind", "u": HINTS[layout.kind]}
    if preparation.sizes:
        hints["p"] = ", ".join(f"{size} for {key}" for key, size in preparation.sizes.items())
    return Function(
        preparation.tracer.tape({"varying": list(varying.values())}),
        _joined(tracer, tapes, layout, arrays, x, u),
        np.array(list(fixed.values()), float),
        steps,
        layout.form.engine.scalar,
        hints,
    )


def _joined(
    tracer: Tracer,
    tapes: list[Tape],
    layout: Layout,
    arrays: dict[str, Any],
    x: list[Symbol],
    u: list[Symbol],
) -> Tape:
    """The command sets speeds, which go through the queue, newest first, and then to the motion."""
    state, queue = layout.sizes["state"], layout.sizes["queue"]
    primitives, rotors = tracer.primitives(folds=False), layout.form.rotors
    arrays = arrays | {"state": x[:state], "loop": x[state + queue :]}
    commanded = evaluate(
        tapes[0], arrays | dict.fromkeys(("command", "wrench", "rates"), u), primitives
    )
    waiting = commanded["speeds"] + x[state : state + queue]
    after = evaluate(tapes[1], arrays | {"command": waiting[-rotors:]}, primitives)["state"]
    return tracer.tape({"x": after + waiting[:-rotors] + commanded.get("loop", [])})
