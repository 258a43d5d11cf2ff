"""How values show in a notebook. The top of the package fills this in for the layers below."""

from collections.abc import Callable
from typing import Any

DISPLAYS: dict[str, Callable[[Any], str]] = {}  # each returns HTML
