"""Writes a tape as C with no branch: one statement for each operation."""

from collections.abc import Callable, Sequence

from quadc.binding._native import find_engine
from quadc.compiler.backends import literals
from quadc.compiler.graph import Node, Tape
from quadc.compiler.operations import OPERATIONS


def _entry(node: Node) -> str:
    return f"{node.array}[{node.entry}]"


class CPrinter:
    """`names` has each node's value in C, and `statements` those that work them out, by node.

    By default each value is a `const real`, made with C's operators. `in_calls_of` names a number
    type: its functions then do each operation, and the entries of two local arrays are used again
    once their values are dead, which keeps the stack small. `read` spells an input.
    """

    def __init__(
        self, tape: Tape, in_calls_of: str | None = None, read: Callable[[Node], str] = _entry
    ) -> None:
        self.names: list[str] = []
        self.statements: dict[int, str] = {}
        self._read = read
        self._sizes = {"t": 0, "m": 0}  # of the arrays of numbers and of truth values
        self._free: dict[str, list[str]] = {"t": [], "m": []}
        self._last_use = {each: at for at, node in enumerate(tape.nodes) for each in node.operands}
        self._last_use |= {at: len(tape.nodes) for places in tape.outputs.values() for at in places}
        for at, node in enumerate(tape.nodes):
            name = self._as_call(at, node, in_calls_of) if in_calls_of else self._as_const(at, node)
            self.names.append(name)

    def declarations(self) -> list[str]:
        types = {"t": "quadc_real", "m": "int"}
        return [f"{types[array]} {array}[{size}];" for array, size in self._sizes.items() if size]

    def _as_const(self, at: int, node: Node) -> str:
        if node.operation == "literal":
            return f"REAL({literals.number(node.literal, 'float64')})"
        operation, operands = OPERATIONS.get(node.operation), (self.names[i] for i in node.operands)
        value = operation.c.format(*operands) if operation else self._read(node)
        kind = "mask" if operation and operation.gives_truth else "real"
        self.statements[at] = f"const {kind} t{at} = {value};"
        return f"t{at}"

    def _as_call(self, at: int, node: Node, scalar: str) -> str:
        if node.operation == "input":
            return self._read(node)
        if node.operation == "literal":
            return literals.stored(find_engine(scalar).narrow([node.literal]), scalar)[0]
        for place in dict.fromkeys(node.operands):
            if place in self.statements and self._last_use[place] == at:
                self._free[self.names[place][0]].append(self.names[place])
        operation = OPERATIONS[node.operation]
        array = "m" if operation.gives_truth else "t"
        name = self._free[array].pop() if self._free[array] else self._new_entry(array)
        value = operation.c_calls.format(*(self.names[i] for i in node.operands), T=scalar)
        self.statements[at] = f"{name} = {value};"
        return name

    def _new_entry(self, array: str) -> str:
        self._sizes[array] += 1
        return f"{array}[{self._sizes[array] - 1}]"


def c_function(name: str, tape: Tape, scalar: str, reads: Sequence[str]) -> str:
    """A static function of the arrays in `reads`, and then of one array for each output.

    Every output is written last, so it may be an input's own array.
    """
    printer, used = CPrinter(tape, scalar), {node.array for node in tape.nodes}
    parameters = [f"const quadc_real *{array}" for array in reads]
    lines = [*printer.declarations(), *(f"(void){array};" for array in reads if array not in used)]
    lines += printer.statements.values()
    for array, places in tape.outputs.items():
        operation = OPERATIONS.get(tape.nodes[places[0]].operation)
        parameters.append(
            f"{'int' if operation and operation.gives_truth else 'quadc_real'} *new_{array}"
        )
        lines += [f"new_{array}[{i}] = {printer.names[at]};" for i, at in enumerate(places)]
    body = "".join(f"  {line}\n" for line in lines)
    return f"static void {name}(\n    " + ",\n    ".join(parameters) + f") {{\n{body}}}\n"
