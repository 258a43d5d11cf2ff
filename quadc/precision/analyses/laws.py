"""Whether a scenario's control law can be varied."""

from dataclasses import dataclass

from quadc.precision.analyses.cost import StackCost
from quadc.precision.course import Course


@dataclass(frozen=True)
class LawResult:
    """`plain_at` is where it computes in C's own types, which keeps it in float32.

    `costs` are by the stack's type.
    """

    name: str
    scenarios: list[str]
    plain_at: str | None
    costs: dict[str, StackCost]

    columns = (
        "Instructions: the law's worst call",
        "The worst tick",
        "Flash [bytes]",
        "RAM [bytes]",
    )


def plain_place(course: Course) -> str | None:
    return course.design.law.plain if course.design.law else None
