"""Makes a plugin of another package's class or function."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from pydantic import create_model

from quadc import arguments
from quadc.errors import InputError, shown
from quadc.files import limits
from quadc.files.schema import Flag, Number
from quadc.simulation.plugins.plugin import Plugin
from quadc.simulation.schema import ComponentKeys, to_signal_name
from quadc.simulation.wiring import Wiring, sized
from quadc.vehicle import Vehicle

_READERS = {float: Number, bool: Flag, type(None): Any}


class Setup:
    """What a Python plugin is given. It declares its signals here, before the first step."""

    def __init__(self, wiring: Wiring) -> None:
        self._wiring = wiring

    @property
    def name(self) -> str:
        """The component's `name`, with which its own signals should begin."""
        return self._wiring.name

    @property
    def vehicle(self) -> Vehicle:
        """The vehicle, as it is now."""
        return self._wiring.plant.model.vehicle

    @property
    def period(self) -> float:
        """The mean time between this component's turns, in seconds."""
        return self._wiring.period * self._wiring.dt

    def random(self) -> np.random.Generator:
        """A generator that depends only on the seed, the vehicle's id and the component's name."""
        return np.random.default_rng(self._wiring.key_for())

    def reads(self, *names: str) -> None:
        """Only these signals will be visible. A component that names none sees them all."""
        for name in names:
            self._check_in_time()
            self._wiring.read(name)

    def writes(self, name: str, size: int = 1, unit: str = "") -> None:
        """Publish a signal. A vehicle's command has its own size and unit."""
        self._check_in_time()
        with self._wiring.blaming(name=f"the signal {name!r}"):
            name = to_signal_name(name)
        self._wiring.write_anywhere(
            name, sized(arguments.whole_number("size", size, 1, limits.SIGNAL_SIZE), str(unit))
        )

    def pushes(self, frame: str = "world") -> None:
        """Publish `<name>/force` and `<name>/torque`, which act at the centre of mass."""
        self._check_in_time()
        self._wiring.push(arguments.choice("frame", frame, ("world", "body")))

    def note(self, text: str) -> None:
        """Add an event to the trace, at the present time."""
        wiring = self._wiring
        wiring.assembly.journal.add_now("note", wiring.name, str(text), wiring.member.id)

    def _check_in_time(self) -> None:
        if self._wiring.function:
            raise InputError("a plugin declares its signals when it is made, and not in flight")


def plugin_from(name: str, factory: Callable[..., Any]) -> Plugin:
    """`factory(setup, **settings)` gives a function of the time and the signals.

    Its further arguments are the settings, each read as its annotation or its default's type.
    """
    parameters = list(inspect.signature(factory, eval_str=True).parameters.values())[1:]
    named = [p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    fields: dict[str, Any] = {
        p.name: (_reader(p), ... if p.default is p.empty else p.default)
        for p in named
        if p.name not in ComponentKeys.model_fields
    }
    rates = [p.default for p in named if p.name == "rate" and p.default is not p.empty]

    def connect(wiring: Wiring, settings: ComponentKeys) -> None:
        setup = Setup(wiring)
        known = dict(settings) | {"name": setup.name, "rate": 1 / setup.period}
        with wiring.blaming(name=name):
            function = factory(setup, **{p.name: known[p.name] for p in named})
            if not callable(function):
                raise InputError(f"{name} must give a function to call, got {shown(function)}")
        wiring.function = function

    schema = create_model("Settings", __base__=ComponentKeys, **fields)
    summary = (inspect.getdoc(factory) or "").partition("\n")[0]
    return Plugin(name, summary, schema, connect, rates[0] if rates else None)


def _reader(parameter: inspect.Parameter) -> Any:
    kind = parameter.annotation
    if kind is parameter.empty:
        kind = Any if parameter.default is parameter.empty else type(parameter.default)
    return _READERS.get(kind, kind) if isinstance(kind, type) else kind
