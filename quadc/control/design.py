"""A stack's settings and gains for one vehicle, in one number type."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from quadc.binding import _native
from quadc.control.authority import check_controllable
from quadc.control.laws import FittedLaw, load_law
from quadc.control.laws.law import ANY_RATE
from quadc.control.stack_types import StackTypes
from quadc.control.tables import SETTINGS, TABLES, slices_of
from quadc.model import Model
from quadc.support import arguments
from quadc.support.arguments import Bits, Floats
from quadc.support.errors import InputError, shown

LAW_KEYS = ("law", "law_settings")

_PLACES = slices_of(list(SETTINGS.values()))
_GAIN_NAMES = [
    f.name for f in TABLES["rate_gains"] + TABLES["cascade_gains"] for _ in range(f.size)
]
_LAW_PERIOD = [field.name for field in TABLES["times"]].index("law_period")

_RANGES: dict[str, tuple[Callable[[float], bool], str]] = {
    "POSITIVE": (lambda x: 1e-6 <= x <= 1e6, "from 1e-06 to 1e+06"),
    "NOT_NEGATIVE": (lambda x: 0 <= x <= 1e6, "from 0 to 1e+06"),
    "FRACTION": (lambda x: 0 <= x < 1, "at least 0 and below 1"),
    "SHARE": (lambda x: 0 <= x <= 1, "from 0 to 1"),
    "TILT": (lambda x: 0 < x <= 1.4, "above 0 and at most 1.4 rad, which is 80 degrees"),
    "ANGLE": (lambda x: abs(x) <= math.pi, "from -pi to pi rad"),
}


class SettingError(InputError):
    """It knows which setting is at fault, so that a file's line can be given."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key

    def __reduce__(self) -> tuple[Any, ...]:
        return InputError, self.args


def settings_array(given: Mapping[str, Any], known: Collection[str] = SETTINGS) -> Floats:
    """The core's form, with NaN for what is to be derived."""
    values = np.full(sum(field.size for field in SETTINGS.values()), np.nan)
    for name, value in given.items():
        with _blaming(name):
            field = SETTINGS[arguments.choice("setting", name, known)]
            if value is not None:
                values[_PLACES[name]] = _checked(name, value, field.size, field.components)
    return values


def _checked(name: str, value: Any, size: int, range_name: str) -> Floats:
    if range_name == "FLAG":
        return np.array([arguments.flag(name, value)], float)
    given = arguments.numbers_of_any_shape(name, value)
    hint = "roll, pitch and yaw; or one for all" if size > 1 else ""
    numbers = arguments.array(name, given, (size,) if given.ndim and size > 1 else (), hint=hint)
    is_within, words = _RANGES[range_name]
    if not all(map(is_within, numbers.ravel())):
        raise InputError(f"{name} must be {words}, got {shown(value)}")
    return numbers


def tuned(parameters: Floats, rotors: int, settings: Floats) -> tuple[Floats, Floats, Floats]:
    """Each vehicle's complete settings, gains and times."""
    complete, gains, times = _native.tune(parameters, rotors, settings)
    rate, notch, width, law_rate = (
        complete[0, _PLACES[key]].item() for key in ("rate", "notch", "notch_width", "law_rate")
    )
    if law_rate > rate * (1 + 1e-9):
        raise SettingError(
            "law_rate", f"law_rate must be at most the stack's, {rate:g} Hz, got {law_rate:g}"
        )
    if rate < 50:
        raise SettingError("rate", f"a flight stack must run at 50 Hz or more, got {rate:g}")
    for key, value in (("notch", notch), ("notch_width", width if notch else 0)):
        if value >= rate / 2:
            message = f"{key} must be below half the rate, {rate / 2:g} Hz, got {value:g}"
            raise SettingError(key, message)
    return complete, gains, times


class Ports(NamedTuple):
    """The type of a stack's inputs and outputs, and whether its positions have whole metres."""

    engine: _native.Engine
    has_origin: bool


class Design:
    """`model` is the vehicle as the stack believes it to be, in the stack's number type. A mixed
    stack's is in the law's, and `parts` has one for "estimator" and one for "rate_loop".

    `given` may have `law` and `law_settings`, beside the stack's own settings.
    """

    def __init__(
        self,
        model: Model,
        given: Mapping[str, Any],
        earlier: "Design | None" = None,
        parts: Mapping[str, Model] | None = None,
    ) -> None:
        self.parts = dict(parts or {})
        vehicle, engine = model.vehicle, model.options.engine
        check_controllable(model, "flight stack")
        self.model, self.engine, self._named = model, engine, dict(given)
        own = {name: value for name, value in given.items() if name not in LAW_KEYS}
        self._tune(own)
        self.law = self._fitted_law(earlier)
        if self.law and own.get("law_rate") is None and self.law.compiled.rate:
            self._tune(own | {"law_rate": min(self.law.compiled.rate, self.settings["rate"])})
        for each in (model, *self.parts.values()) if self.settings["rate"] != ANY_RATE else ():
            if (lost := each.options.is_out_of_range(self._exact_gains)).any():
                name, value = _GAIN_NAMES[lost.argmax()], self._exact_gains[lost][0]
                raise InputError(
                    f"{vehicle.name}'s gains are out of {each.scalar}'s range: {name} is {value:g}"
                )

    @classmethod
    def of(cls, types: Any, given: Mapping[str, Any], model_in: Callable[[str], Model]) -> "Design":
        """`types` is what `StackTypes.of` takes."""
        types = StackTypes.of(types)
        parts = {part: model_in(scalar) for part, scalar in types.others.items()}
        return cls(model_in(types.law), given, None, parts)

    @property
    def types(self) -> StackTypes:
        own = {part: model.scalar for part, model in self.parts.items()}
        return StackTypes(*(own.get(part, self.model.scalar) for part in StackTypes._fields))

    @property
    def ports(self) -> Ports:
        if self.parts:
            return Ports(_native.find_engine("float32"), False)
        return Ports(self.engine, self.engine.is_software)

    @property
    def part_gains(self) -> dict[str, Bits]:
        return {part: m.options.engine.narrow(self._exact_gains) for part, m in self.parts.items()}

    def _tune(self, given: Mapping[str, Any]) -> None:
        vehicle = self.model.vehicle
        self.given = settings_array(given, [*SETTINGS, *LAW_KEYS])
        parameters = self.model.options.parameters([vehicle])
        complete, gains, times = tuned(parameters, len(vehicle.rotors), self.given)
        self._exact_gains = gains[0]
        self.gains, self.times = self.engine.narrow(gains[0]), times[0]
        self.settings: dict[str, Any] = {
            name: _as_given(complete[0, place], SETTINGS[name].components)
            for name, place in _PLACES.items()
        }
        self.settings["law_rate"] = self.settings["rate"] / self.times[_LAW_PERIOD].item()

    def _fitted_law(self, earlier: "Design | None") -> FittedLaw | None:
        """What a law derives from the stack's settings, it takes from those at the start."""
        given = self._named.get("law_settings")
        with _blaming("law"):
            law = self._named["law"] = load_law(self._named.get("law"))
        with _blaming("law_settings" if given else "law"):
            if not isinstance(given, Mapping | None):
                raise InputError(f"law_settings must map names to numbers, got {shown(given)}")
            if not law and given:
                raise InputError(
                    "law_settings needs a law. The cascade's settings are the stack's own"
                )
            stack = earlier.law.stack if earlier and earlier.law else self.settings
            return FittedLaw(law, self.model, stack, given or {}) if law else None

    def controller(self, starts_in_flight: bool) -> _native.Controller:
        law = self.law.in_core if self.law else None
        parts = [(self.parts[part], gains) for part, gains in self.part_gains.items()]
        return _native.Controller(self.model, self.gains, self.times, starts_in_flight, law, parts)

    def changed(self, given: Mapping[str, Any]) -> "Design":
        """With these settings too. Those that were derived are derived again."""
        if not given:
            raise InputError("change needs a setting, such as mass or max_speed")
        for key in given.keys() & {"rate", "law"}:
            raise SettingError(key, f"a running stack's {key} cannot change")
        named = self._named | dict(given)
        if isinstance(of_the_law := given.get("law_settings"), Mapping):
            named["law_settings"] = {**(self._named.get("law_settings") or {}), **of_the_law}
        design = Design(self.model, named, self, self.parts)
        if design.law and self.law and design.law.macros != self.law.macros:
            message = f"that would compile {self.law.name} anew, which a running stack cannot do"
            raise SettingError("law_settings", message)
        return design


@contextmanager
def _blaming(key: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise SettingError(key, str(error)) from None


def _as_given(values: Floats, range_name: str) -> Any:
    if range_name == "FLAG":
        return bool(values[0])
    return tuple(values.tolist()) if len(values) > 1 else values.item()


RATE_SETTINGS = tuple(field.name for field in TABLES["rate_settings"] if field.name != "rate")
RATE_GAIN_COUNT = sum(field.size for field in TABLES["rate_gains"])
