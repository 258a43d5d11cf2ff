"""Writes `quadc_jacobians.h` and `quadc_jacobians.c`, by differentiating the kernels' tape."""

from collections import defaultdict

from quadc.binding import fields
from quadc.export import literals
from quadc.export.assembling import kernels, rendered
from quadc.export.sources import needs_full_export
from quadc.model import Model
from quadc.tape import MASK_OPERATIONS, Node, Tape, record, with_slopes

_TRANSLATION = 6  # the columns of position and velocity, on which little depends
_ARRAYS = {
    "constants": "model->constants",
    "extras": "model->extras",
    "wind": "model->wind",
    "timestep": "weights",
}
_EXPRESSIONS = {
    "add": "{} + {}",
    "subtract": "{} - {}",
    "multiply": "{} * {}",
    "divide": "{} / {}",
    "sqrt": "real_sqrt({})",
    "negate": "-({})",
    "abs": "real_abs({})",
    "less": "{} < {}",
    "less_equal": "{} <= {}",
    "equal": "{} == {}",
    "is_finite": "real_is_finite({})",
    "both": "{} & {}",
    "either": "{} | {}",
    "opposite": "!{}",
    "select": "{} ? {} : {}",
}


def jacobian_sources(model: Model, full: bool = False) -> dict[str, str]:
    """The files, by name. They go beside the model's `quadc.h`."""
    size, full = model._format.size, full or needs_full_export(model.vehicle)
    header = rendered("quadc_jacobians.h.j2", scalar=model.scalar, size=size, full=full)
    source = rendered(
        "quadc_jacobians.c.j2",
        scalar_header=kernels(model.scalar)["scalar_header"],
        effects=(effects := int(model._prepared.effects[0]) | _allowances(model) | fields.DELAY),
        optional=effects & ~fields.PACK,  # zeros switch off any other
        full=full,
        derivative=_body(model, "derivative", "rate"),
        step=_body(model, "step", "state"),
    )
    return {"quadc_jacobians.h": header, "quadc_jacobians.c": source}


def _allowances(model: Model) -> int:
    """Flags that spare work for some values, which `quadc_set_parameters` may then change."""
    has_drag = bool(model._prepared.effects[0] & fields.DRAG)
    return int(fields.WIND | fields.UNEQUAL_LAGS | fields.SIDEWAYS_DRAG * has_drag)


def _body(model: Model, function: str, output: str) -> str:
    """What every column shares is worked out once. A loop over the columns does the rest."""
    form = model._format
    columns = [("state", i) for i in range(form.size)] + [
        ("command", i) for i in range(form.rotors)
    ]
    spans = {"light": range(_TRANSLATION), "heavy": range(_TRANSLATION, len(columns))}
    directions = {name: columns[span.start : span.stop] for name, span in spans.items()}
    tape = with_slopes(
        record(model, function, delays=False, also=_allowances(model)), output, directions
    )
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
    names: list[str] = []
    loops: list[str | None] = []
    statements: dict[str | None, list[str]] = defaultdict(list)
    for at, node in enumerate(tape.nodes):
        inner = (loops[operand] for operand in node.operands if loops[operand])
        loops.append(node.array if node.array in spans else next(inner, None))
        if node.operation == "literal":
            names.append(f"REAL({literals.number(node.literal, 'float64')})")
            continue
        names.append(f"t{at}")
        kind = "int" if node.operation in MASK_OPERATIONS else "real"
        statements[loops[at]].append(f"const {kind} t{at} = {_expression(node, names, spans)};")
    return names, statements


def _expression(node: Node, names: list[str], spans: dict[str, range]) -> str:
    if node.array in spans:
        return f"unit[QUADC_COLUMNS - {spans[node.array][node.entry]} + k]"
    if node.array:
        return f"{_ARRAYS.get(node.array, node.array)}[{node.entry}]"
    return _EXPRESSIONS[node.operation].format(*(names[operand] for operand in node.operands))
