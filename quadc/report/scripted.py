"""A page with scripts, as one file."""

import base64
import hashlib
from collections.abc import Iterable
from pathlib import Path
from string import Template

_SHARED = [Path(__file__).with_name("scripts") / name for name in ("document.js", "geometry.js")]


def scripted_page(folder: Path, scripts: Iterable[str], **markup: str) -> str:
    """The folder's `page.html`, with its `page.css`, the shared scripts and then its own.

    `markup` fills the template's other fields as it is, so the caller escapes users' text.
    """
    paths = [*_SHARED, *(folder / f"{name}.js" for name in scripts)]
    script = "\n".join(['"use strict";', *(path.read_text("utf-8") for path in paths)])
    return Template((folder / "page.html").read_text("utf-8")).substitute(
        markup,
        style=(folder / "page.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
