"""What a trace holds beside its numbers. It is plain data, which every format keeps as JSON."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from quadc.binding.fields import STATE_FIELDS
from quadc.files import limits
from quadc.support.version import __version__
from quadc.trace.events import Event
from quadc.trace.origin import without_absolute_paths
from quadc.world import World

FORMAT = 1

About = dict[str, Any]

_MAY_HOLD_A_PATH = re.compile(r"/(?:(?<!\w/)|(?<=\\[nt]/))")
_STATE_UNITS = ("m", "m/s", "", "rad/s", "rad/s", "J")


@dataclass(frozen=True)
class Signal:
    """A signal's unit, and a name for each of its numbers. A single number has no components."""

    unit: str = ""
    components: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        return len(self.components) or 1


def numbered(count: int) -> tuple[str, ...]:
    """Components named 0, 1, and so on."""
    return tuple(map(str, range(count)))


def state_signals(rotors: int) -> dict[str, Signal]:
    """The state's fields, in order."""
    return {
        field.name: Signal(
            unit, numbered(rotors) if field.components == "#" else tuple(field.components)
        )
        for field, unit in zip(STATE_FIELDS, _STATE_UNITS, strict=True)
    }


def about_flight(
    *,
    name: str,
    dt: float,
    world: World,
    vehicles: Iterable[About],
    signals: Mapping[str, Signal],
    events: Iterable[Event],
    outcome: str = "finished",
    seed: int | None = None,
    scenario: About | None = None,
    not_repeatable: str | None = None,
    law_checksums: Mapping[str, str] | None = None,
) -> About:
    """`scenario` is the keys of a file that flies it again, unless it is `not_repeatable`."""
    about = {
        "format": FORMAT,
        "quadc": __version__,
        "name": name,
        "dt": dt,
        "seed": seed,
        "outcome": outcome,
        "scenario": scenario,
        "not_repeatable": not_repeatable,
        "world": world,
        "vehicles": list(vehicles),
        "signals": dict(signals),
        "events": list(events),
        **({"law_checksums": law_checksums} if law_checksums else {}),
    }
    text = json.dumps(about, default=vars)
    if len(text) > limits.ABOUT_BYTES:  # the numbers must still read back
        reason = "its scenario was too large to keep"
        text = json.dumps(about | {"scenario": None, "not_repeatable": reason}, default=vars)
    plain: About = json.loads(text)
    return without_absolute_paths(plain) if _MAY_HOLD_A_PATH.search(text) else plain
