"""Stills and films, made with no display and no browser."""

import math
import shutil
import subprocess
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import matplotlib.style
import numpy as np
from PIL import Image

from quadc.support.arguments import Floats
from quadc.support.errors import InputError
from quadc.viewer.picture import STYLE, Picture
from quadc.viewer.replay import Replay

_WIDTH = {".png": 1600, ".mp4": 1280, ".gif": 960}  # pixels, at 16:9
_FRAME_RATE = {".mp4": 30, ".gif": 20}
_LONGEST = {".mp4": 120, ".gif": 30}  # s. Pillow holds all of a gif's frames in memory.
_USUAL_LENGTH = (3.0, 12.0)  # s
_LAST_FRAME_MS = 1000  # a pause, so that a gif's loop is seen to end


def write(
    replay: Replay,
    path: Path,
    ending: str,
    time: float | None,
    speed: float | None,
    progress: Callable[[str, int, int], None],
) -> None:
    """Write `path` in the format that `ending` names."""
    is_still = ending == ".png"
    if is_still:
        times = np.array([replay.end if time is None else time])
    else:
        times = _frame_times(replay, ending, speed)

    def frames(picture: Picture) -> Iterator[Image.Image]:
        for done, moment in enumerate(times):
            progress("Drawing frames", done, len(times))
            yield picture.at(moment)

    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        picture = Picture(replay, _WIDTH[ending])
        if is_still:
            picture.at(times[0]).save(path, "PNG")
        elif ending == ".gif":
            _write_gif(path, frames(picture), len(times), picture.at(replay.end))
        else:
            _write_mp4(path, frames(picture), picture.size)


def _frame_times(replay: Replay, ending: str, speed: float | None) -> Floats:
    duration, longest = replay.end - replay.start, _LONGEST[ending]
    length = duration / speed if speed else float(np.clip(duration, *_USUAL_LENGTH))
    if length > longest * (1 + 1e-9):
        raise InputError(
            f"at speed {speed:g} the film would last {length:.4g} s, and a {ending} may last "
            f"{longest} s. Use a speed of at least {1.005 * duration / longest:.3g}."
        )
    count = math.ceil(length * _FRAME_RATE[ending]) + 1 if duration else 1
    return np.linspace(replay.start, replay.end, count)


def _write_gif(path: Path, frames: Iterable[Image.Image], count: int, sample: Image.Image) -> None:
    # With one palette nothing flickers, and a frame stores only what changed.
    palette = sample.quantize(255, Image.Quantize.FASTOCTREE)
    indexed = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [1000 // _FRAME_RATE[".gif"]] * (count - 1) + [_LAST_FRAME_MS]
    with path.open("wb") as file:
        next(indexed).save(
            file, "GIF", save_all=True, append_images=indexed, duration=durations, loop=0
        )


def _write_mp4(path: Path, frames: Iterable[Image.Image], size: tuple[int, int]) -> None:
    ffmpeg = shutil.which("ffmpeg")
    if ffmpeg is None:
        raise InputError("an .mp4 needs ffmpeg, which is not on PATH. Install it, or write a .gif.")
    source = f"-f rawvideo -pix_fmt rgb24 -s {size[0]}x{size[1]} -r {_FRAME_RATE['.mp4']} -i -"
    result = "-pix_fmt yuv420p -movflags +faststart -f mp4"
    command = [ffmpeg, "-loglevel", "error", *source.split(), *result.split(), str(path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as encoder:
        assert encoder.stdin
        try:
            with suppress(BrokenPipeError):  # its own message says more
                for frame in frames:
                    encoder.stdin.write(frame.tobytes())
            complaint = encoder.communicate()[1].decode(errors="replace").strip()
        finally:  # so that it cannot write the draft after that is removed
            encoder.kill()
            encoder.wait()
    if encoder.returncode:
        reason = complaint.splitlines()[0] if complaint else f"status {encoder.returncode}"
        raise InputError(f"ffmpeg could not write the film: {reason}")
