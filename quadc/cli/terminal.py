"""Tables and progress bars."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.markup import escape
from rich.progress import Progress
from rich.table import Table
from rich.text import Text

COMPENSATED_HELP = (
    "carry all of each step's rounding on, or none (default: float32's position and energy)"
)

_SECONDS_BETWEEN_LINES = 4


def print_table(
    title: str, headings: Sequence[str], rows: Iterable[Sequence[str | Text]], prose: bool = False
) -> None:
    """Columns are set right, but for the first and a last one of `prose`. No text is markup."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for index, heading in enumerate(headings):
        is_left = index == 0 or (prose and index == len(headings) - 1)
        table.add_column(heading, justify="left" if is_left else "right", overflow="fold")
    for row in rows:
        table.add_row(*row)
    console = Console(markup=False, emoji=False, highlight=False)
    console.print(title, soft_wrap=True)
    if console.is_terminal:
        console.print(table)
        return
    console.width = 200
    with console.capture() as captured:
        console.print(table)
    print(*map(str.rstrip, captured.get().splitlines()), sep="\n")  # a file needs no padding


@contextmanager
def progress_bar(in_logs: bool = False) -> Iterator[Callable[[str, int, int], None]]:
    """Yields a function of (what is being done, parts done, parts in all).

    It shows in terminals. Elsewhere, `in_logs` prints a line now and then.
    """
    console, next_line = Console(stderr=True), 0.0

    def show(what: str, done: int, total: int) -> None:
        nonlocal next_line
        bar.update(task, description=escape(what), completed=done, total=total)
        if in_logs and not console.is_terminal and time.monotonic() >= next_line:
            print(f"{what}: {done} of {total}", file=sys.stderr, flush=True)
            next_line = time.monotonic() + _SECONDS_BETWEEN_LINES

    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=None)
        yield show
