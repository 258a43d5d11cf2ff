"""Knows a replay that 0.1.0 wrote, which has no mark.

A picture is known by its size, its ground and its blank corner. Later ones say "quadc" there, and
so do not pass for 0.1.0's once an image editor has dropped their mark.
"""

import io
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import numpy as np

from quadc.files.kinds import is_replay_page

_SIZES = {".png": (1600, 900), ".mp4": (1280, 720), ".gif": (960, 540)}
_GROUNDS = ((244, 246, 249), (255, 255, 255))  # behind the left half, and the right
_SLACK = {".png": 0, ".mp4": 3, ".gif": 11}  # a gif's palette may merge the two


def is_evident(path: Path) -> bool:
    ending = path.suffix.lower()
    if ending == ".html":
        return is_replay_page(path)

    from PIL import Image

    source = io.BytesIO(_first_frame(path)) if ending == ".mp4" else path
    with suppress(OSError, Image.DecompressionBombError), Image.open(source) as picture:
        if picture.size != _SIZES[ending] or (ending == ".png" and picture.info):
            return False
        pixels = np.asarray(picture.convert("RGB"))
        top = pixels[0].reshape(2, -1, 3)
        if pixels[-picture.height // 50 :, -picture.width // 25 :].min() < 230:
            return False
        if ending == ".gif":
            picture.seek(getattr(picture, "n_frames", 1) - 1)
            if picture.info.get("duration", 0) < 1000 or picture.info.get("loop") != 0:
                return False  # it ends with a pause
        return bool(np.abs(np.median(top, axis=1) - _GROUNDS).max() <= _SLACK[ending])
    return False


def _first_frame(path: Path) -> bytes:
    """Nothing, for a film with sound."""
    with path.open("rb") as file:
        if not (ffmpeg := shutil.which("ffmpeg")) or b"smhd" in file.read(1 << 18):
            return b""
    source = "-f", "mp4", "-i", str(path.absolute())
    command = [
        ffmpeg,
        "-nostdin",
        *source,
        "-frames:v",
        "1",
        "-f",
        "image2pipe",
        "-c:v",
        "png",
        "-",
    ]
    return subprocess.run(command, capture_output=True).stdout
