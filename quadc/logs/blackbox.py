"""The raw blackbox container.

Each flight is a header of text and then frames, which begin with a letter. An I frame stands alone,
and the P frames after it hold differences from a prediction. The others hold events and slow data.
"""

import re
from array import array
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from quadc.logs import limits
from quadc.logs.blackbox_encodings import Stream, unpackers
from quadc.support.arguments import Floats
from quadc.support.errors import InputError, counted

MAGIC = b"H Product:Blackbox flight data recorder"

_HEADER_LINE = re.compile(rb"H ([^:\n]{1,100}):([^\n]{0,5000})\n")
_END = b"E\xffEnd of log"
_LETTERS = b"IPESGH"
_ADJUSTMENT, _RESUME = 13, 14
_EVENT_NUMBERS = {0: 1, _RESUME: 2, 15: 1, 30: 2}  # how many follow each kind of event
_PREVIOUS, _STRAIGHT_LINE, _AVERAGE, _FIRST_MOTOR = 1, 2, 3, 5  # predictors
_CONSTANTS = {4: "minthrottle", 9: "vbatref", 11: "motorOutput"}  # predictors from the header
_WRAP = 1 << 32  # us
_LONGEST_STEP = 250_000  # us, between frames that belong together


@dataclass
class Flight:
    """One arming: its header, and its fields as they were logged. `units` are a CSV file's."""

    settings: dict[str, str]
    fields: dict[str, Floats]
    units: dict[str, str] = field(default_factory=dict)
    lines: Floats | None = None


def read_flights(
    path: Path, wanted: re.Pattern[str], check: Callable[[dict[str, str]], object]
) -> tuple[list[Flight], list[str]]:
    """The flights that have frames, and notes of damage. `check` may refuse a flight's header."""
    if path.stat().st_size > limits.MAX_BLACKBOX_BYTES:
        raise InputError(
            f"{path}: is larger than the limit of {limits.MAX_BLACKBOX_BYTES >> 20} MB for a raw "
            "blackbox log. Convert it with blackbox_decode --save-headers, and give one flight."
        )
    parts = path.read_bytes().split(MAGIC, limits.MAX_BLACKBOX_FLIGHTS + 1)[1:]
    if len(parts) > limits.MAX_BLACKBOX_FLIGHTS:
        raise InputError(f"{path}: has more than {limits.MAX_BLACKBOX_FLIGHTS:,} flights")
    flights, breaks, unreadable, cut_off = [], 0, 0, 0
    for part in parts:
        settings, at = {}, part.find(b"\n") + 1
        while line := _HEADER_LINE.match(part, at):
            key, value = (text.decode(errors="replace") for text in line.groups())
            settings[key], at = value, line.end()
        check(settings)
        try:
            decoder = _Decoder(settings, wanted)
        except (LookupError, ValueError):
            unreadable += 1
            continue
        frames, has_end, _ = part[at:].partition(_END)
        decoder.read(path, frames if has_end else frames.rstrip(b"\xff"))  # as erased flash is
        breaks += decoder.breaks
        if decoder.kept:
            flights.append(Flight(settings, decoder.fields()))
            cut_off += not has_end
    if not flights:
        fault = "is cut off or corrupt in its header" if unreadable else "has no whole frames"
        raise InputError(f"{path}: this blackbox log {fault}")
    notes = {
        f"left out {counted(unreadable, 'flight')} with a cut-off or corrupt header": unreadable,
        f"is corrupt in {counted(breaks, 'place')}, where frames were left out": breaks,
        f"has {counted(cut_off, 'flight')} cut off before disarming": cut_off,
    }
    return flights, [note for note, count in notes.items() if count]


class _Decoder:
    """Frames have no checksum. So a run, which is an I frame and its P frames, is kept only if each
    frame ends where another begins, and its clock leads on to the next run's."""

    def __init__(self, settings: dict[str, str], wanted: re.Pattern[str]) -> None:
        def integers(key: str) -> list[int]:
            return [int(number) for number in settings[key].split(",")]

        names = settings["Field I name"].split(",")
        self._unpackers = {}
        for letter in "IPSGH":
            if letter in "IP" or f"Field {letter} encoding" in settings:
                encodings = integers(f"Field {letter} encoding")
                is_misfit = letter in "IP" and len(encodings) != len(names)
                if is_misfit or len(encodings) > limits.MAX_BLACKBOX_FIELDS:
                    raise ValueError
                self._unpackers[ord(letter)] = list(unpackers(encodings))

        self._names = ["time", *(name for name in names if wanted.fullmatch(name))]
        self._places = [names.index(name) for name in self._names]
        first, later = (
            [predictors[place] for place in self._places]
            for predictors in (integers("Field I predictor"), integers("Field P predictor"))
        )
        if not {0, _PREVIOUS, _STRAIGHT_LINE, _AVERAGE} >= set(later):
            raise ValueError
        self._predictors = later
        self._offsets = [
            0 if kind in (0, _FIRST_MOTOR) else integers(_CONSTANTS[kind])[0] % _WRAP
            for kind in first
        ]
        self._followers = [index for index, kind in enumerate(first) if kind == _FIRST_MOTOR]
        self._leader = self._names.index("motor[0]") if self._followers else 0
        self.kept, self.breaks = array("d"), 0

    def fields(self) -> dict[str, Floats]:
        """The time goes on where its 32 bits wrap."""
        columns = np.frombuffer(self.kept).reshape(-1, len(self._names)).T
        fields = dict(zip(self._names, columns, strict=True))
        return fields | {"time": np.unwrap(fields["time"] % _WRAP, period=_WRAP)}

    def read(self, path: Path, raw: bytes) -> None:
        stream, run, bad_frames, is_lost = Stream(raw, 0), list[list[int]](), 0, False
        while 0 <= (start := stream.at) < len(raw):
            try:
                letter, values = self._frame(stream)
                if letter == ord("I"):
                    row = self._first_row(values)
                    if run and _follows(row, run[-1]):
                        self._keep(run)
                        is_lost = False
                    elif run:
                        self.breaks += not is_lost
                        is_lost = True
                    run = [row]
                elif letter == ord("P") and run:
                    if not _follows(row := self._next_row(values, run), run[-1]):
                        raise ValueError
                    run.append(row)
                elif letter == ord("E") and values == [_RESUME] and not is_lost:
                    self._keep(run)
                    run = []
            except IndexError:  # the last frame is cut off
                break
            except (KeyError, ValueError):
                if (bad_frames := bad_frames + 1) > limits.MAX_BLACKBOX_BAD_FRAMES:
                    most = f"{limits.MAX_BLACKBOX_BAD_FRAMES:,}"
                    raise InputError(f"{path}: has more than {most} corrupt frames") from None
                self.breaks += not is_lost
                run, is_lost, stream.at = [], True, raw.find(b"I", start + 1)
        if not is_lost:
            self._keep(run)

    def _keep(self, run: list[list[int]]) -> None:
        for row in run:
            self.kept.extend(row)

    def _frame(self, stream: Stream) -> tuple[int, list[int]]:
        """Its letter and its numbers. An event gives only its kind."""
        letter, values = stream.byte(), []
        if letter != ord("E"):
            for unpack in self._unpackers[letter]:
                values += unpack(stream)
        elif (values := [stream.byte()]) != [_ADJUSTMENT]:
            stream.unsigned(_EVENT_NUMBERS[values[0]])
        elif stream.byte() > 127:  # its value is a float
            stream.take(4)
        else:
            stream.unsigned(1)
        if stream.raw[stream.at : stream.at + 1] not in _LETTERS:
            raise ValueError
        return letter, values

    def _first_row(self, values: list[int]) -> list[int]:
        row = [values[at] + offset for at, offset in zip(self._places, self._offsets, strict=True)]
        for index in self._followers:
            row[index] += row[self._leader]
        return row

    def _next_row(self, values: list[int], run: list[list[int]]) -> list[int]:
        row = []
        for at, kind, last, before in zip(
            self._places, self._predictors, run[-1], run[-2 if run[1:2] else -1], strict=True
        ):
            if kind == _AVERAGE:
                row.append(values[at] + int((last + before) / 2))  # towards zero, as in C
            elif kind == _STRAIGHT_LINE:
                row.append(values[at] + 2 * last - before)
            else:
                row.append(values[at] + last * (kind == _PREVIOUS))
        return row


def _follows(row: list[int], last: list[int]) -> bool:
    return 0 < (row[0] - last[0]) % _WRAP < _LONGEST_STEP
