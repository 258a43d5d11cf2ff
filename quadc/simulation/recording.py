"""Takes the rows that the runner records, and keeps them in memory or passes them to a file."""

from __future__ import annotations

import re
from fnmatch import translate
from typing import Any

import numpy as np

from quadc.binding.records import Memory
from quadc.files import limits
from quadc.simulation.scenario.scenario import Scenario
from quadc.simulation.signals import Wire, Wires, unpublished
from quadc.support.arguments import Floats
from quadc.support.errors import InputError, shown
from quadc.trace.formats.writer import Writer

_BLOCK_VALUES = 1 << 19


def pattern_of(glob: str) -> re.Pattern[str]:
    """A recorder's glob matches a signal, or a group of them."""
    return re.compile(f"{translate(glob)}|{translate(glob + '/*')}")


def chosen_wires(scenario: Scenario, wires: Wires) -> list[Wire]:
    """`time`, and what the recorder's globs match. A glob may leave out the vehicle's id."""
    recorder, several = scenario.recorder, scenario.prefix_of(scenario.members[0])
    short = {name: name.partition("/")[2] if several else name for name in wires}
    chosen = {"time"}
    for index, glob in enumerate(recorder.settings.signals):
        pattern = pattern_of(glob)
        matches = {name for name in wires if pattern.match(name) or pattern.match(short[name])}
        if not matches:
            known = dict.fromkeys([*short.values(), *wires])
            raise recorder.document.error(("signals", index), unpublished(glob, known))
        if not (numbers := {name for name in matches if not wires[name].picture}):
            message = f"{shown(glob)} is a picture, which a trace does not hold. Record the pose."
            raise recorder.document.error(("signals", index), message)
        chosen |= numbers
    return [wire for name, wire in wires.items() if name in chosen]


class Recording:
    """Rows are handed on by their number, so that an interrupt can neither lose nor repeat one."""

    def __init__(self, wires: list[Wire], memory: Memory) -> None:
        self.signals = {wire.name: wire.signal for wire in wires}
        self.columns = np.concatenate([np.arange(w.where.start, w.where.stop) for w in wires])
        self.block = np.empty((max(1, _BLOCK_VALUES // len(self.columns)), len(self.columns)))
        self._memory = memory
        self._kept: dict[int, Floats] = {}
        self._writer: Writer | None = None
        self._first_in_file = 0
        self._last_time = -1.0
        self.has_failed = False

    def check_room(self, rows: int) -> None:
        """Refuse to keep this many more rows, unless they go to a file."""
        if not self._writer and (size := rows * self.columns.nbytes) > limits.RECORDED_BYTES:
            raise InputError(
                f"this trace would take {size / 1e9:.3g} GB of memory. Use record(path), or a "
                "recorder/signals with a lower rate or fewer signals."
            )

    def drain(self, run: Any) -> None:
        """Empty the runner's block."""
        first, end = int(run["block_start"]), int(run["rows"])
        if end == first:
            return
        rows = self.block[: end - first]
        if self._writer:
            try:
                self._writer.append(first - self._first_in_file, rows)
            except InputError:
                self.has_failed = True
                raise
        else:
            self._kept[first] = rows.copy()
        self._last_time = rows[-1, 0]
        run["block_start"] = end

    def _present_row(self) -> Floats:
        """The last step has a row, whether or not one is due."""
        row: Floats = self._memory.words[self.columns][None]
        return row[: int(row[0, 0] > self._last_time)]

    def arrays(self) -> dict[str, Floats]:
        """What is in memory, signal by signal."""
        blocks, arrays, column = [*self._kept.values(), self._present_row()], {}, 0
        for name, signal in self.signals.items():
            where = slice(column, column + signal.size) if signal.components else column
            arrays[name] = np.concatenate([block[:, where] for block in blocks])
            column += signal.size
        return arrays

    def take(self, run: Any, with_present: bool) -> Floats:
        """The rows in memory, which then forgets them."""
        self.drain(run)
        present = self._present_row()
        blocks, self._kept = [*self._kept.values(), present[: int(with_present)]], {}
        return np.concatenate(blocks)

    def rows_in_memory(self, run: Any) -> int:
        return int(run["rows"] - run["block_start"]) + sum(map(len, self._kept.values()))

    def holds_one_row(self, run: Any) -> bool:
        self.drain(run)
        return self.rows_in_memory(run) + len(self._present_row()) == 1

    def send_to(self, writer: Writer, run: Any) -> None:
        """From now on rows go to the file, starting with those in memory."""
        self.drain(run)
        written = 0
        for rows in self._kept.values():
            writer.append(written, rows)
            written += len(rows)
        self._first_in_file = int(run["rows"]) - written
        self._writer = writer
        run["block_rows"] = np.clip(writer.block_values // len(self.columns), 1, len(self.block))

    def close_file(self, run: Any) -> None:
        """Give the file its last rows."""
        assert self._writer
        self.drain(run)
        if len(last := self._present_row()):
            self._writer.append(int(run["rows"]) - self._first_in_file, last)

    def abandon_file(self) -> None:
        """The file is not wanted after all."""
        self.has_failed = True

    def keep_in_memory(self, run: Any, is_saved: bool) -> None:
        """Rows that were in memory stay there unless the file has them."""
        self._kept = {} if is_saved else self._kept
        self._writer, self.has_failed = None, False
        self._last_time = max((rows[-1, 0] for rows in self._kept.values()), default=-1.0)
        run["block_start"], run["block_rows"] = run["rows"], len(self.block)
