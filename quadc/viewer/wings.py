"""A flapper's wings in a picture: their outline, and where they are at chosen rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from quadc.support.arguments import Floats
from quadc.vehicle import MIRRORS, SIDES, Vehicle, chords_at

PARTS = ("span", "chord", "center_of_pressure", "force")
OUTLINE_POINTS = 10

_HANGING = np.array([[[0, side, 0], [0, 0, -1], [0, 0, 0], [0, 0, 0]] for side in (1, -1)], float)


@dataclass(frozen=True)
class WingShape:
    """`hinges` are from the centre of mass. A row of `outline` is how far a point lies along the
    span and along the chord. An arrow for the `weight` is two thirds of a wing long."""

    hinges: Floats
    outline: Floats
    center: Floats
    weight: float

    @classmethod
    def of(cls, vehicle: Vehicle) -> "WingShape":
        wings, center = vehicle.wings, np.array(vehicle.center_of_mass)
        assert wings
        shares = np.linspace(1, 0, OUTLINE_POINTS - 3)
        trailing = np.column_stack([wings.length * shares, chords_at(wings, shares)])
        outline = np.vstack([(0, 0), (wings.length, 0), trailing, (0, 0)])
        hinges = MIRRORS * wings.hinge - center
        return cls(hinges, outline, center, vehicle.mass * 9.80665)

    @property
    def reach(self) -> float:
        return float(np.linalg.norm(self.hinges, axis=1).max() + self.outline[:, 0].max())

    def poses(self, recorded: Mapping[str, Floats], rows: Any) -> Floats:
        """For each row and wing: its span, its chord, its arrow's tail, and its arrow.

        Wings that were not recorded hang still, with no arrow.
        """
        poses = np.tile(_HANGING, (len(rows), 1, 1, 1))
        for (side, part), _ in np.ndenumerate(poses[0, :, :, 0]):
            if (values := recorded.get(f"{SIDES[side]}/{PARTS[part]}")) is not None:
                poses[:, side, part] = np.nan_to_num(values[rows]).clip(-1e6, 1e6)
        poses[:, :, 2] -= self.center
        poses[:, :, 3] = (poses[:, :, 3] / self.weight).clip(-4, 4) * self.outline[:, 0].max() / 1.5
        return poses
