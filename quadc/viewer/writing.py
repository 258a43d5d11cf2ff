"""Checks what a replay is asked for, and writes it in the format of its ending."""

import html
import os
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from quadc.files.kinds import Kind
from quadc.files.output import output_file
from quadc.support import arguments
from quadc.support.errors import InputError, shown
from quadc.viewer.flight import Logged
from quadc.viewer.replay import Replay, Traces
from quadc.viewer.unmarked import is_evident
from quadc.viewer.webpage import page

REPLAY = Kind("replay", is_evident)

_PAGE_BYTES = 9_000_000
_NOTEBOOK_BYTES = 1_500_000
_OPTIONS = {".html": ("time", "speed"), ".png": ("time",), ".gif": ("speed",), ".mp4": ("speed",)}


def write_replay(
    traces: Traces,
    path: str | os.PathLike[str],
    *,
    time: float | None = None,
    speed: float | None = None,
) -> None:
    """Write a replay of one trace, a list of them, or a dict of them by label.

    The ending of `path` picks the format: .html, .gif, .mp4 or .png. `time` is the moment that a
    still shows or a page opens at, in s. `speed` is seconds of flight to a second of playing.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must be a file name, got {shown(path)}")
    write_with_progress(traces, Path(path), time, speed, lambda what, done, total: None)


def notebook_html(traces: Traces) -> str:
    """A smaller replay page, in a frame that keeps it apart from the notebook."""
    with np.errstate(all="ignore"):
        return page(Replay(traces), _NOTEBOOK_BYTES, wrapped=_framed)


def _framed(text: str) -> str:
    return (
        '<iframe title="Flight replay" sandbox="allow-scripts" '
        f'style="width:100%;height:620px;border:0" srcdoc="{html.escape(text)}"></iframe>'
    )


def checked_ending(path: Path, time: float | None, speed: float | None) -> str:
    """The format that `path` asks for, if the options suit it."""
    ending = path.suffix.lower()
    if ending not in _OPTIONS:
        raise InputError(f"cannot write {path}: a replay must end in one of {', '.join(_OPTIONS)}")
    for name, value in (("time", time), ("speed", speed)):
        if value is not None and name not in _OPTIONS[ending]:
            suited = ", ".join(key for key, names in _OPTIONS.items() if name in names)
            raise InputError(f"{name} has no meaning for {ending}; it is for {suited}")
    if speed is not None and arguments.number("speed", speed) <= 0:
        raise InputError(f"speed must be above 0, got {speed:g}")
    return ending


def write_with_progress(
    traces: Traces,
    path: Path,
    time: float | None,
    speed: float | None,
    progress: Callable[[str, int, int], None],
    logs: Mapping[str, Logged] | None = None,
) -> None:
    """As `write_replay`. A film calls `progress(what, done, total)` as it is drawn."""
    ending = checked_ending(path, time, speed)
    speed = None if speed is None else float(speed)
    with np.errstate(all="ignore"):  # a diverged flight is worth seeing
        replay = Replay(traces, logs)
        time = None if time is None else replay.checked_time(time)
        with output_file(path, REPLAY, {}) as draft:
            if ending == ".html":
                draft.write_bytes(page(replay, _PAGE_BYTES, time, speed).encode())
            else:
                from quadc.viewer import film  # matplotlib is slow to import

                film.write(replay, draft, ending, time, speed, progress)
