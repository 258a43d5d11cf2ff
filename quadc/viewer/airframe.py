"""The shape that stands for a vehicle in a picture."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from quadc.support.arguments import Floats
from quadc.vehicle import Vehicle, guessed_rotor_radius
from quadc.viewer.wings import WingShape


@dataclass(frozen=True)
class Airframe:
    """One row a rotor, in the body frame. Hubs are measured from the centre of mass."""

    hubs: Floats
    axes: Floats
    radii: Floats
    wings: WingShape | None = None

    @classmethod
    def of(cls, vehicle: Vehicle | None) -> "Airframe":
        """A small quadrotor stands in for an unknown vehicle."""
        if vehicle is None:
            corners = np.array([[1, -1, 0], [-1, 1, 0], [1, 1, 0], [-1, -1, 0]])
            return cls(0.08 * corners, np.tile([0.0, 0.0, 1.0], (4, 1)), np.full(4, 0.06))
        if vehicle.wings:
            return cls(np.empty((0, 3)), np.empty((0, 3)), np.empty(0), WingShape.of(vehicle))
        guess = guessed_rotor_radius(vehicle.rotors)
        return cls(
            np.array([rotor.position for rotor in vehicle.rotors]) - vehicle.center_of_mass,
            np.array([rotor.axis for rotor in vehicle.rotors]),
            np.array([rotor.rotor_radius or guess for rotor in vehicle.rotors]),
        )

    @classmethod
    def like(cls, hubs: Floats) -> "Airframe":
        """The stand-in, with these proportions. `hubs` has a row each: forward and left."""
        flat = np.pad(hubs[:, :2], ((0, 0), (0, 1)))
        flat *= 0.11 / (np.linalg.norm(flat, axis=1).max() or 1)
        spacings = np.linalg.norm(flat[:, None] - flat, axis=2)
        radius = 0.4 * spacings[spacings > 0.01].min(initial=0.15)  # coaxial rotors share a place
        return cls(flat, np.tile([0.0, 0.0, 1.0], (len(flat), 1)), np.full(len(flat), radius))

    def rotors(self) -> list[dict[str, Any]]:
        """As the pages take them."""
        rows = zip(self.hubs.tolist(), self.axes.tolist(), self.radii.tolist(), strict=True)
        return [{"hub": hub, "axis": axis, "radius": radius} for hub, axis, radius in rows]

    @property
    def reach(self) -> float:
        """From the centre to the furthest blade or wing tip, in m."""
        if self.wings:
            return self.wings.reach
        return float((np.linalg.norm(self.hubs, axis=1) + self.radii).max())
