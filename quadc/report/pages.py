"""Templates that extend `frame.html`, with every value escaped."""

import re
from pathlib import Path

import jinja2

from quadc.support.version import __version__

_BEFORE_A_UNIT = re.compile(r"(?<=\d) (?=%|[kcmµn]?m\b|m?s\b)")


def environment_for(templates: Path) -> jinja2.Environment:
    """For the templates in this folder."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([templates, Path(__file__).parent / "templates"]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_unbroken,
    )
    environment.globals["version"] = __version__
    environment.globals["blocks"] = environment.get_template("blocks.html").module
    return environment


def _unbroken(value: object) -> object:
    """A number stays on one line with its unit."""
    return type(value)(_BEFORE_A_UNIT.sub("\xa0", value)) if isinstance(value, str) else value
