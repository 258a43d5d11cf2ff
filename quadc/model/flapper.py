"""A flapper's body. Only a simulation flies it, since its wings are components."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from quadc.binding import fields
from quadc.binding._native import State
from quadc.model.model import Model
from quadc.model.options import Options, Prepared
from quadc.support import arguments
from quadc.vehicle import Vehicle, frequency_for, mean_load
from quadc.vehicle.limits import FlapperLimits, Limits

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class FlapperBody(Model):
    """A model with no rotors, which takes no command."""

    __slots__ = ()

    @staticmethod
    def _prepare(vehicle: Vehicle, options: Options) -> Prepared:
        options.effects &= ~fields.IMPULSE  # with no rotors' spheres to stand on, it would roll
        return options.prepare([vehicle])

    @staticmethod
    def _limits_of(vehicle: Vehicle, prepared: Prepared) -> Limits:
        assert vehicle.wings
        return FlapperLimits(prepared.limits, vehicle.name, vehicle.wings.max_frequency)

    def hover(self, position: ArrayLike | None = None) -> State:
        """Level and still; by default 1 m above the ground."""
        above = (0, 0, self.constants["ground_z"] + 1) if position is None else position
        return self.rest().replace(position=arguments.array("position", above, (3,)))


@dataclass(frozen=True)
class FlapperPerformance:
    """With a sinusoidal stroke and a body that is held still. None is a figure that it lacks."""

    thrust_to_weight: float | None
    hover_frequency: float | None  # Hz
    hover_power: float | None  # W, that the air takes


def flapper_performance(vehicle: Vehicle) -> FlapperPerformance:
    wings, weight = vehicle.wings, vehicle.mass * vehicle.gravity
    assert wings
    most = 2 * float(mean_load(wings, wings.max_frequency, wings.amplitude).force[2])
    if most < weight:
        return FlapperPerformance(most / weight, None, None)
    frequency = frequency_for(wings, weight, wings.amplitude)
    power = 2 * mean_load(wings, frequency, wings.amplitude).power
    return FlapperPerformance(most / weight if weight else None, frequency, power)


def simulated_model(vehicle: Vehicle, scalar: str = "float64", **options: Any) -> Model:
    """`Model`, for a vehicle with rotors or with wings."""
    return (FlapperBody if vehicle.wings else Model)(vehicle, scalar, **options)
