"""The settings that every output of every sensor has."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, Field, PlainValidator, model_validator

from quadc.files import limits
from quadc.files.schema import ABSENT, Flag, NotNegative, Positive, Schema, as_flag, to_number
from quadc.simulation.builder import ComponentBuilder
from quadc.simulation.scenario.schema import ComponentKeys
from quadc.support.errors import InputError, shown


def _to_interval(value: Any) -> tuple[float, float]:
    """[low, high], or x for [-x, x]."""
    is_pair = isinstance(value, list | tuple) and len(value) == 2
    if isinstance(value, list | tuple) and not is_pair:
        raise ValueError("must be [low, high], or x for [-x, x]")
    low, high = map(to_number, value) if is_pair else (0 - to_number(value), to_number(value))
    if low > high:
        raise ValueError("must be [low, high], or x for [-x, x]")
    return low, high


def _to_noise(value: Any) -> float | tuple[float, ...]:
    is_list = isinstance(value, list | tuple)
    levels = tuple(map(to_number, value if is_list else [value]))
    if not levels or min(levels) < 0:
        raise ValueError("must be at least 0")
    return levels if is_list else levels[0]


Interval = Annotated[tuple[float, float], BeforeValidator(_to_interval)]


class Output(Schema):
    """In the output's own unit, unless another is given."""

    lag: NotNegative = Field(default=ABSENT, description="s")
    bandwidth: Positive = Field(default=ABSENT, description="Hz")
    average: NotNegative = Field(default=ABSENT, description="s")
    delay: NotNegative = Field(default=ABSENT, description="s")
    bias: Interval = ABSENT
    noise: Annotated[Any, PlainValidator(_to_noise)] = ABSENT
    resolution: NotNegative = ABSENT
    limits: Interval = ABSENT

    def time_constant(self) -> float:
        return 1 / (2 * math.pi * self.bandwidth) if self.bandwidth else self.lag or 0.0

    def lateness(self) -> float:
        """How old a slowly changing reading is, in seconds."""
        return self.time_constant() + (self.average or 0.0) / 2 + (self.delay or 0.0)


class SensorKeys(ComponentKeys):
    """`DEFAULTS` has each output's settings. `ideal` leaves them out."""

    DEFAULTS: ClassVar[dict[str, dict[str, Any]]] = {}

    ideal: Flag = False

    @model_validator(mode="before")
    @classmethod
    def _with_defaults(cls, data: dict[str, Any]) -> dict[str, Any]:
        is_ideal = as_flag(data.get("ideal"))
        merged = dict(data)
        for output, defaults in cls.DEFAULTS.items():
            if isinstance(given := data.get(output, {}), Mapping):
                kept = {k: v for k, v in defaults.items() if k != "lag" or "bandwidth" not in given}
                merged[output] = ({} if is_ideal else kept) | dict(given)
        return merged


def _in_steps(seconds: float, dt: float) -> float:
    """A whole number, where only rounding keeps it from being one."""
    return round(seconds / dt, 6)


class Conditioners:
    """Makes one sensor's conditioners. `have_memory` says whether they need every step's truth."""

    def __init__(self, builder: ComponentBuilder, settings: SensorKeys) -> None:
        self._builder, self._settings = builder, settings
        self.have_memory = False

    def output(
        self, name: str, unit: str, components: tuple[str, ...] = (), window: float = 1.0
    ) -> dict[str, Any]:
        """Publish `<sensor>/<name>`, and return its conditioner's fields.

        `window` is the steps to average over where the settings name none.
        """
        place = self._builder.write_own(name, unit, components)
        return self.conditioner(
            name, getattr(self._settings, name), place, len(components) or 1, window
        )

    def conditioner(
        self, name: str, keys: Output, place: int, size: int, window: float = 1.0
    ) -> dict[str, Any]:
        builder, dt = self._builder, self._builder.dt
        noisy = 3 if name == "attitude" else size  # its errors are angles
        with builder.blaming(name):
            if keys.lag is not None and keys.bandwidth is not None:
                raise InputError(f"give {name} a 'lag' or a 'bandwidth', not both")
            if ((keys.delay or 0) + (keys.average or 0)) / dt + window > limits.HISTORY_STEPS:
                raise InputError(
                    f"{name} may be delayed and averaged over {limits.HISTORY_STEPS:,} steps"
                )
            if isinstance(keys.noise, tuple) and len(keys.noise) != noisy:
                raise InputError(
                    f"{name}.noise must be one number or {noisy}, got {shown(keys.noise)}"
                )
        lag = keys.time_constant()
        delay = _in_steps(keys.delay or 0.0, dt)
        window = window if keys.average is None else max(1.0, _in_steps(keys.average, dt))
        # A mean over the period runs from sample to sample, so that each step counts once.
        spans_period = window > 1 and math.isclose(window, builder.period, rel_tol=1e-3)
        is_uneven = spans_period and builder.period % 1 > 0
        window = math.ceil(builder.period) if is_uneven else window
        rows = math.ceil(delay + window)
        self.have_memory |= lag > 0 or rows > 1

        levels = keys.noise if isinstance(keys.noise, tuple) else (keys.noise or 0.0,) * noisy
        bias_low, bias_high = keys.bias or (0.0, 0.0)
        channels = [
            {"noise": level, "bias_low": bias_low, "bias_high": bias_high}
            for level in (*levels, *[0.0] * (size - noisy))
        ]
        low, high = keys.limits or (-math.inf, math.inf)
        return {
            "output": place,
            "channels": builder.memory.records("channel", channels),
            "size": size,
            "key": builder.key_for(name),
            "lag": lag,
            "history": builder.memory.zeros(rows * size),
            "rows": rows,
            "delay": delay,
            "window": window,
            "is_uneven": is_uneven,
            "resolution": keys.resolution or 0.0,
            "low": low,
            "high": high,
        }
