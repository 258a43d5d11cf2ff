"""A function as CasADi's SX."""

from typing import Any

import casadi as ca

from quadc.compiler.evaluating import Primitives, evaluate
from quadc.compiler.function import Function


def build(function: Function) -> Any:
    logic = ca.logic_and, ca.logic_or, ca.logic_not
    primitives = Primitives(
        ca.SX, ca.sqrt, ca.fabs, ca.eq, lambda a: ca.fabs(a) < ca.inf, *logic, ca.if_else
    ).with_a_flat_root()
    given = {name: ca.SX.sym(name, width) for name, width in function.widths.items()}
    x, u, *p = map(ca.vertsplit, given.values())
    varying, tape = function.varying(p[0] if p else [], primitives), function.folded_step()
    after = evaluate(tape, {"x": x, "u": u, "varying": varying}, primitives)["x"]

    one = ca.Function("quadc", list(given.values()), [ca.vertcat(*after)])
    result, *others = given.values()
    for _ in range(function.steps):
        result = one(result, *others)
    result = ca.cse(result) if function.steps > 1 else result  # what no state changes
    return ca.Function("quadc", list(given.values()), [result], list(given), ["result"])
