"""How a vehicle is painted over time, and when it is in the world, as a served trace says."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from quadc.viewer.scenario import listed

Paint = tuple[str, str]  # the body's colour, and its edge's

SKINS: dict[str, Paint] = {
    "blue": ("#2563eb", "#172f6e"),
    "desert": ("#d2a76a", "#7a5226"),
    "gold": ("#f5c211", "#8a6500"),
    "green": ("#2f9e44", "#14481f"),
    "mono": ("#2b2b2b", "#9a9a9a"),
    "pink": ("#f783c0", "#a1255f"),
    "snow": ("#dff1fb", "#6fa3c7"),
    "white": ("#ffffff", "#4a4a4a"),
}


@dataclass(frozen=True)
class Look:
    """From `time` on. With no `paint`, the replay chooses the colours."""

    time: float
    is_present: bool
    paint: Paint | None


def looks_in(entry: Mapping[str, Any]) -> tuple[Look, ...]:
    """From a vehicle's `looks` in a trace, which may hold anything. The first has no beginning."""
    looks = [
        Look(float(time), look.get("present") is not False, SKINS.get(str(look.get("skin"))))
        for look in listed(entry, "looks")
        if isinstance(time := look.get("time"), int | float) and abs(time) < 1e300
    ]
    return Look(-math.inf, not looks, None), *sorted(looks, key=lambda look: look.time)
