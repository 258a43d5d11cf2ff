"""How far a flight is from its reference."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from quadc.compiler import find_engine
from quadc.precision.course import Course
from quadc.precision.flights import Flown, Signals
from quadc.precision.formats import FORMATS, WIDER
from quadc.precision.variants import STACK, THROUGHOUT, Variant
from quadc.support.arguments import Floats
from quadc.support.errors import InputError

_POINTS = 240  # of a curve; more would not show
_FAR_BEYOND = 10  # tolerances
_ALOFT = 0.1  # m
_LANDING = 1.0  # s

DOWN = "down"  # it hit the ground while the reference flew on
COARSE = "coarse"  # a stack's positions are further apart than the tolerance
OVERRULED = "overruled"  # the cascade took over from the law, which was then no longer measured


@dataclass
class Drift:
    """One scenario in one type and variant. Figures cover the time for which both were finite.

    `ensemble` is the worst position drift from each start, and infinite where that diverged.
    `flaw` fails a flight whatever its drift: DOWN or OVERRULED from any start, or COARSE.
    """

    tolerance: float
    refusal: str | None = None
    worst_position_drift: float = np.inf
    rms_position_drift: float = np.inf
    worst_velocity_drift: float = np.inf
    worst_attitude_drift: float = np.inf
    worst_energy_drift: float = np.inf
    worst_norm_error: float = np.inf
    worst_tracking_error: float | None = None
    rms_tracking_error: float | None = None
    leaves_tolerance_at: float | None = 0.0
    diverged_at: float | None = None
    grounded_at: float | None = None  # where the reference flew on, which limits the drift
    flaw: str | None = None
    ensemble: list[float] = field(default_factory=list)
    curves: Signals = field(default_factory=dict)

    @property
    def size(self) -> float:
        """The worst position drift, which has no bound if the flight did not reach its end."""
        return self.worst_position_drift if self.diverged_at is None else np.inf

    @property
    def worst_start(self) -> float:
        return max([self.size, *self.ensemble])

    @property
    def passes(self) -> bool:
        return self.worst_start <= self.tolerance and not self.flaw

    @property
    def is_lucky(self) -> bool:
        """Whether it passes from the scenario's own start, but not from every other."""
        return self.size <= self.tolerance < self.worst_start and self.grounded_at is None


def reference_for(course: Course, scalar: str, start: int = 0) -> Flown:
    """Plain float64; and for float64 itself, some 104 bits in the plant and the stack."""
    if scalar != "float64":
        return course.fly(start=start)
    return course.fly(WIDER, THROUGHOUT, start)


def try_flight(
    course: Course, scalar: str, variant: Variant, reference: Flown, start: int = 0
) -> tuple[Drift, Flown | None]:
    """That a type cannot hold the scenario's numbers is a result, since float64 could."""
    try:
        flown = course.fly(scalar, variant, start)
    except InputError as error:
        reason = (
            str(error).partition(": ")[2].removesuffix(" Are its keys in SI?").replace(" (I1)", "")
        )
        return Drift(course.tolerance, reason or str(error)), None
    drift = compare(course, flown, reference)
    is_absolute = variant == STACK and not find_engine(scalar).is_software
    if is_absolute and 0 < (furthest := worst(reference.signals["position"])) < np.inf:
        is_coarse = FORMATS[scalar].spacing(furthest) > course.tolerance
        drift.flaw = drift.flaw or (COARSE if is_coarse and drift.passes else None)
    return drift, flown


def try_ensemble(
    course: Course, scalar: str, variant: Variant, references: Sequence[Flown]
) -> tuple[Drift, Flown | None]:
    """As `try_flight`, judged also from each further start for which there is a reference.

    One that fails by far needs no further start.
    """
    drift, flown = try_flight(course, scalar, variant, references[0])
    if drift.size > _FAR_BEYOND * course.tolerance:
        references = references[:1]
    nudged = [
        try_flight(course, scalar, variant, reference, start)[0]
        for start, reference in enumerate(references[1:], 1)
    ]
    drift.ensemble = [each.size for each in (drift, *nudged)]
    drift.flaw = next((each.flaw for each in (drift, *nudged) if each.flaw), None)
    if drift.is_lucky and (curves := max(nudged, key=lambda each: each.size).curves):
        drift.curves["unlucky"] = curves["position"]
    return drift, flown


def apart(first: Floats, second: Floats) -> Floats:
    """The distance between rows."""
    with np.errstate(all="ignore"):
        difference = first - second
        distance: Floats = np.sqrt(np.einsum("ij,ij->i", difference, difference))
    return distance


def worst(values: Floats) -> float:
    """The greatest size, apart from NaN."""
    return float(np.fmax.reduce(np.abs(values), axis=None, initial=0.0))


def _rms(values: Floats) -> float:
    return float(np.hypot.reduce(kept := values[~np.isnan(values)]) / np.sqrt(max(len(kept), 1)))


def compare(course: Course, flown: Flown, reference: Flown) -> Drift:
    """Measure a flight against the reference, row by row."""
    ours, theirs = flown.signals, reference.signals
    time, down_at = ours["time"], grounded_at(course, flown, reference)
    with np.errstate(all="ignore"):
        curves = {
            "position": apart(ours["position"], theirs["position"]),
            "energy": energy(course, ours) - energy(course, theirs),
            "norm": apart(ours["attitude"], np.zeros(4)) - 1,
        }
        turns = angle_between(ours["attitude"], theirs["attitude"])
    ends = [at for at in (flown.diverged_at, reference.diverged_at) if at is not None]
    drift = Drift(
        course.tolerance,
        worst_position_drift=worst(curves["position"]),
        rms_position_drift=_rms(curves["position"]),
        worst_velocity_drift=worst(apart(ours["velocity"], theirs["velocity"])),
        worst_attitude_drift=worst(turns),
        worst_energy_drift=worst(curves["energy"]),
        worst_norm_error=worst(curves["norm"]),
        leaves_tolerance_at=_first(time, ~(curves["position"] <= course.tolerance)),
        diverged_at=min(ends, default=None),
        grounded_at=down_at,
        flaw=None if down_at is None else DOWN,
        curves={name: peaks(values) for name, values in curves.items()}
        | {"time": thinned(time), "height": thinned(ours["position"][:, 2])},
    )
    if course.has_stack:
        error = apart(ours["position"], theirs["setpoint/position"])
        drift.worst_tracking_error, drift.rms_tracking_error = worst(error), _rms(error)
        drift.flaw = drift.flaw or (OVERRULED if _is_overruled(flown) else None)
    return drift


def _is_overruled(flown: Flown) -> bool:
    events = flown.flight.parts.journal.events()
    return any(event.kind == "failsafe" and event.cause.startswith("law_") for event in events)


def grounded_at(course: Course, flown: Flown, reference: Flown) -> float | None:
    """When it came down, if the reference was aloft and was not about to land."""
    time, ground = flown.signals["time"], course.member.model.constants["ground_z"]
    ours, theirs = (each.signals["position"][:, 2] - ground for each in (flown, reference))
    landings = np.append(time[theirs <= 0], np.inf)
    flies_on = (theirs > _ALOFT) & (landings[np.searchsorted(landings, time)] > time + _LANDING)
    return _first(time, (ours <= 0) & np.append(False, ours[:-1] > 0) & flies_on)


def _first(time: Floats, happens: np.typing.NDArray[np.bool_]) -> float | None:
    return float(time[np.argmax(happens)]) if happens.any() else None


def energy(course: Course, signals: Signals) -> Floats:
    """Kinetic and potential, in J, with the mass and inertia that the flight begins with."""
    model, rates = course.member.model, signals["body_rates"]
    vehicle, speed = model.vehicle, apart(signals["velocity"], np.zeros(3))
    inertia = np.array(vehicle.inertia)
    momentum = rates * inertia if inertia.ndim == 1 else rates @ inertia
    height = model.constants["gravity"] * signals["position"][:, 2]
    total: Floats = vehicle.mass * (speed**2 / 2 + height) + (momentum * rates).sum(axis=1) / 2
    return total


def angle_between(first: Floats, second: Floats) -> Floats:
    """The turn between attitudes, row by row. Accurate for tiny angles; q and -q are the same."""
    a, b = (q / apart(q, np.zeros(4))[:, None] for q in (first, second))
    away, together = apart(a, b), apart(a, -b)
    angle: Floats = 4 * np.arctan2(np.minimum(away, together), np.maximum(away, together))
    return angle


def thinned(values: np.typing.NDArray[Any]) -> np.typing.NDArray[Any]:
    return values[:: max(1, len(values) // _POINTS)].copy()


def peaks(values: Floats) -> Floats:
    """As many points as `thinned` gives, each the greatest size in its stretch."""
    return np.fmax.reduceat(np.abs(values), thinned(np.arange(len(values))))
