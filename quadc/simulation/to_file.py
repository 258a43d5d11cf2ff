"""Sends a stretch of a flight to a trace file, and keeps what was flown if it fails."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from quadc.files.ownership import inputs_among
from quadc.simulation.flight import Flight
from quadc.support.errors import InputError
from quadc.trace.files import UNFINISHED, check_one_row_replaces_nothing, open_writer
from quadc.trace.formats.writer import Writer
from quadc.trace.origin import with_code_folders

_log = logging.getLogger("quadc")


@contextmanager
def recorded_to_file(
    flight: Flight, path: Path, last: int, is_result: Callable[[], bool] = lambda: True
) -> Iterator[None]:
    """The steps taken inside go to the file. `last` is the furthest that they should go."""
    place = path.absolute()
    recording, run = flight.parts.recording, flight.parts.run
    planned = recording.rows_in_memory(run) + flight.rows_until(last)
    if last == flight.parts.step and recording.holds_one_row(run):
        check_one_row_replaces_nothing(path, flight.protected)
    writer = open_writer(path, recording.signals, planned, flight.protected)
    flight.recorded_to, has_ended_well = None, False
    try:
        recording.send_to(writer, run)
        try:
            yield
            has_ended_well = flight.outcome not in UNFINISHED and is_result()
        finally:
            if not recording.has_failed:
                try:
                    _finish(flight, writer, place, has_ended_well)
                except KeyboardInterrupt:  # too late to save any time
                    _finish(flight, writer, place, has_ended_well)
                flight.recorded_to = writer.kept_in if writer.diversion else path
                why = f"an earlier part of this flight is only in {flight.recorded_to}"
                flight.protected.update(dict.fromkeys(inputs_among(place, writer.kept_in), why))
                if writer.diversion and has_ended_well:
                    raise InputError(writer.diversion)
                if writer.diversion:
                    _log.warning("%s", writer.diversion)
    finally:
        writer.discard()
        recording.keep_in_memory(run, is_saved=flight.recorded_to is not None)


def _finish(flight: Flight, writer: Writer, path: Path, is_result: bool) -> None:
    parts = flight.parts
    parts.runner.observe()
    parts.recording.close_file(parts.run)
    about = with_code_folders(flight.about(), flight.scenario.source.code, path)
    writer.finish(about, is_result)
