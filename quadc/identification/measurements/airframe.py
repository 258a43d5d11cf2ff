"""Checks a vehicle's rotors against those that the log's autopilot was set up for."""

import numpy as np

from quadc.identification.measurements.flight import Flight
from quadc.support.arguments import Floats
from quadc.vehicle import LAYOUTS, SPINS, Vehicle, place_rotors

_SAME_PLACE = np.cos(np.radians(20))  # between hubs' bearings, once both are of equal proportions
_SAME_SIZE = 1.2


def check_airframe(flight: Flight, vehicle: Vehicle, is_confirmed: bool) -> None:
    """Another order or spin is refused. Another size or shape is noted, since few users set it.

    A vehicle that `is_confirmed` by the flight's own turns overrules the settings.
    """
    if (told := flight.log.airframe) is None or len(told.hubs) != len(vehicle.rotors):
        return
    hubs = np.array([rotor.position[:2] for rotor in vehicle.rotors])
    spins = np.array([SPINS[rotor.spin] for rotor in vehicle.rotors])
    if not _is_alike(told.hubs, told.spins, hubs, spins):
        if is_confirmed:
            flight.log.notes.append(
                f"turns as {vehicle.name} does, and not as its {told.settings} imply"
            )
            return
        what = "spins" if _is_alike(told.hubs, 0 * spins, hubs, spins) else "motor order"
        raise flight.log.error(
            f"{vehicle.name} differs from its {told.settings} in the {what}. "
            f"{advice_for(told.hubs, told.spins).capitalize()}."
        )
    ratios = _spans(told.hubs) / _spans(hubs)
    is_odd = np.abs(np.log(ratios if told.is_sized else ratios[0] / ratios[1])) > np.log(_SAME_SIZE)
    if is_odd.any():
        said, own = (_shape(each, told.is_sized) for each in (told.hubs, hubs))
        flight.log.notes.append(
            f"by its {told.settings}, its hubs span {said}, and {vehicle.name}'s {own}. "
            "Check the base's geometry."
        )


def layout_for(hubs: Floats, spins: Floats) -> str:
    """The keys of a named layout with these rotors, or nothing. A spin of 0 may be either."""
    for is_reversed in (False, True):
        for name in LAYOUTS:
            positions, own = zip(*place_rotors(name, 1.0, is_reversed), strict=True)
            if len(own) == len(hubs):
                signs = np.array([SPINS[spin] for spin in own])
                if _is_alike(hubs, spins, np.array(positions)[:, :2], signs):
                    return f"'layout: {name}'" + " and 'reversed_spins: true'" * is_reversed
    return ""


def advice_for(hubs: Floats, spins: Floats) -> str:
    if keys := layout_for(hubs, spins):
        return f"give the vehicle {keys}"
    bearings = np.degrees(np.arctan2(-hubs[:, 1], hubs[:, 0])) % 360
    words = ({1: " ccw", -1: " cw"}.get(int(spin), "") for spin in spins)
    listed = ", ".join(
        f"{bearing:.0f}{word}" for bearing, word in zip(bearings, words, strict=True)
    )
    return f"list the vehicle's rotors at these degrees clockwise from the nose: {listed}"


def _spans(hubs: Floats) -> Floats:
    spans: Floats = np.maximum(np.ptp(hubs, axis=0), 1e-9)
    return spans


def _shape(hubs: Floats, is_sized: bool) -> str:
    length, width = _spans(hubs)
    return f"{length:.3g} by {width:.3g} m" if is_sized else f"{length / width:.2f} times its width"


def _is_alike(hubs: Floats, spins: Floats, other_hubs: Floats, other_spins: Floats) -> bool:
    ours, theirs = ((each - each.mean(axis=0)) / _spans(each) for each in (hubs, other_hubs))
    lengths = np.linalg.norm(ours, axis=1) * np.linalg.norm(theirs, axis=1)
    is_in_place = (ours * theirs).sum(axis=1) >= _SAME_PLACE * lengths - 1e-3
    return bool(is_in_place.all() and (spins * other_spins >= 0).all())
