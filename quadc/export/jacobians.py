"""Writes `quadc_jacobians.h` and `quadc_jacobians.c`, by differentiating the kernels' tape."""

from collections import defaultdict

from quadc.binding import fields
from quadc.compiler import CPrinter, Node, Tape, jvp, record
from quadc.export.assembling import header_and_source, vehicle_effects
from quadc.export.sections import sections_of
from quadc.export.stack_use import of_the_jacobians
from quadc.model import Model

_TRANSLATION = 6  # the columns of position and velocity, on which little depends
_ARRAYS = {
    "constants": "model->constants",
    "extras": "model->extras",
    "wind": "model->wind",
    "timestep": "h->weights",
}


def jacobian_sources(model: Model, full: bool = False) -> dict[str, str]:
    """The files, by name. They go beside the model's `quadc.h`. A vector has no remainders."""
    model = Model(model.vehicle, model.scalar, compensated=False)
    derivative, step = (
        record(model.program, function, delays=False, also=_allowances(model))
        for function in ("derivative", "step")
    )
    return header_and_source(
        "quadc_jacobians",
        of_the_jacobians(model.scalar, derivative, step),
        scalar=model.scalar,
        size=model.program.format.size,
        effects=(effects := vehicle_effects(model) | _allowances(model) | fields.DELAY),
        optional=effects & ~fields.PACK,  # zeros switch off any other
        full=sections_of(model, full).full,
        derivative=_body(model, derivative, "rate"),
        step=_body(model, step, "state"),
    )


def _allowances(model: Model) -> int:
    """Flags that spare work for some values, which `quadc_set_parameters` may then change."""
    has_drag = bool(model.program.effects & fields.DRAG)
    return int(fields.WIND | fields.UNEQUAL_LAGS | fields.SIDEWAYS_DRAG * has_drag)


def _body(model: Model, function: Tape, output: str) -> str:
    """What every column shares is worked out once. A loop over the columns does the rest."""
    form = model.program.format
    columns = [("state", i) for i in range(form.size)] + [
        ("command", i) for i in range(form.rotors)
    ]
    spans = {"light": range(_TRANSLATION), "heavy": range(_TRANSLATION, len(columns))}
    directions = {name: columns[span.start : span.stop] for name, span in spans.items()}
    tape = jvp(function, output, directions)
    names, statements = _statements(tape, spans)

    lines = statements[None]
    lines += [f"value[{row}] = {names[at]};" for row, at in enumerate(tape.outputs[output])]
    for name, span in spans.items():
        stores = [f"jacobian[{row}][k] = {names[at]};" for row, at in enumerate(tape.outputs[name])]
        lines += [f"for (int k = {span.start}; k < {span.stop}; k++) {{"]
        lines += [f"  {line}" for line in statements[name] + stores] + ["}"]
    return "\n".join(f"  {line}" for line in lines)


def _statements(
    tape: Tape, spans: dict[str, range]
) -> tuple[list[str], dict[str | None, list[str]]]:
    """Each node's name in C, and the statements of each direction's loop, or of none."""

    def read(node: Node) -> str:
        if node.array in spans:
            return f"unit[QUADC_COLUMNS - {spans[node.array][node.entry]} + k]"
        return f"{_ARRAYS.get(node.array, node.array)}[{node.entry}]"

    printer = CPrinter(tape, read=read)
    loops: list[str | None] = []
    statements: dict[str | None, list[str]] = defaultdict(list)
    for at, node in enumerate(tape.nodes):
        inner = (loops[operand] for operand in node.operands if loops[operand])
        loops.append(node.array if node.array in spans else next(inner, None))
        if at in printer.statements:
            statements[loops[at]].append(printer.statements[at])
    return printer.names, statements
