"""A hovering flapper, averaged over a stroke: what `controller/hover_pid` is designed from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from quadc.simulation.components.actuators import TiltKeys
from quadc.support.arguments import Floats
from quadc.support.errors import InputError
from quadc.vehicle import MIRRORS, SIDES, Vehicle, Wings, frequency_for, mean_load

_STILL = np.zeros(6)


@dataclass(frozen=True)
class StrokeModel:
    """Torques are about the centre of mass."""

    vehicle: Vehicle
    wings: Wings
    gravity: float
    amplitude: float
    frequency: float

    @classmethod
    def hovering(cls, vehicle: Vehicle, gravity: float, amplitude: float) -> "StrokeModel":
        wings = vehicle.wings
        assert wings
        frequency = frequency_for(wings, vehicle.mass * gravity, amplitude)
        if frequency >= wings.max_frequency:
            raise InputError(
                f"{vehicle.name} cannot hover: its wings would need {frequency:.3g} Hz, and "
                f"their max_frequency is {wings.max_frequency:g} Hz"
            )
        return cls(vehicle, wings, gravity, amplitude, frequency)

    def _loads(self, motion: Floats) -> Iterator[tuple[str, Floats, Floats, Floats]]:
        """Each wing's side, the arm to its hinge, its force, and its moment about the hinge."""
        for side, mirror in zip(SIDES, MIRRORS, strict=True):
            arm, axial = mirror * self.wings.hinge - self.vehicle.center_of_mass, mirror[1] * mirror
            at_hinge = motion[:3] + np.cross(motion[3:], arm)
            mirrored = *(mirror * at_hinge), *(axial * motion[3:])
            left = mean_load(self.wings, self.frequency, self.amplitude, mirrored)
            yield side, arm, mirror * left.force, axial * left.moment

    def wrench(self, motion: Floats = _STILL) -> Floats:
        """With no tilt. `motion` is the body's airspeed and its rates."""
        loads = self._loads(motion)
        each = [np.append(force, np.cross(arm, force) + moment) for _, arm, force, moment in loads]
        return np.asarray(each[0] + each[1])

    def by_motion(self) -> Floats:
        """The wrench's derivatives by the motion, which are the stability derivatives."""
        steps = 0.01 * self.frequency * np.repeat([self.wings.length, 1.0], 3)
        changes = [self.wrench(nudge) - self.wrench(-nudge) for nudge in np.diag(steps)]
        return np.asarray(np.transpose(changes) / (2 * steps))

    def by_tilt(self, tilts: Sequence[TiltKeys]) -> Floats:
        """The torque for 1 rad of each, which turns its wings about their hinges."""
        torques = np.zeros((3, len(tilts)))
        for side, arm, force, moment in self._loads(_STILL):
            for index, tilt in enumerate(tilts):
                about = np.divide(tilt.about, np.linalg.norm(tilt.about)) * (side in tilt.wings)
                torques[:, index] += np.cross(arm, np.cross(about, force)) + np.cross(about, moment)

        least = 0.01 * self.vehicle.mass * self.gravity * self.wings.length
        axes, strengths, _ = np.linalg.svd(torques, full_matrices=False)
        reached = (axes[:, strengths > least] ** 2).sum(axis=1)
        if lacking := [a for k, a in enumerate(("roll", "pitch", "yaw")) if reached[k] < 0.9]:
            raise InputError(
                f"the servos that tilt {self.vehicle.name}'s wings cannot control "
                f"{' or '.join(lacking)}. One that tilts both about x and one for each about y "
                "can, if the hinges are well above the centre of mass."
            )
        return torques
