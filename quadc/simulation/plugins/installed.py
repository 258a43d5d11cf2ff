"""Makes a plugin of another package's class or function."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from pydantic import ValidationError, WrapValidator, create_model

from quadc.files import limits
from quadc.files.commas import split_lists, with_decimal_commas
from quadc.files.schema import Flag, Number
from quadc.simulation.builder import ComponentBuilder, sized
from quadc.simulation.scenario.plugin import Plugin
from quadc.simulation.scenario.schema import ComponentKeys, to_signal_name
from quadc.simulation.scenario.watching import Watch
from quadc.support import arguments
from quadc.support.errors import InputError, shown
from quadc.vehicle import Vehicle

_READERS = {float: Number, bool: Flag, type(None): Any}


class Setup:
    """What a Python plugin is given. It declares its signals here, before the first step."""

    def __init__(self, builder: ComponentBuilder) -> None:
        self._builder = builder

    @property
    def name(self) -> str:
        """The component's `name`, with which its own signals should begin."""
        return self._builder.name

    @property
    def vehicle(self) -> Vehicle:
        """The vehicle, as it is now."""
        return self._builder.plant.model.vehicle

    @property
    def period(self) -> float:
        """The mean time between this component's turns, in seconds."""
        return self._builder.period * self._builder.dt

    def random(self) -> np.random.Generator:
        """A generator that depends only on the seed, the vehicle's id and the component's name."""
        return np.random.default_rng(self._builder.key_for())

    def reads(self, *names: str) -> None:
        """Only these signals will be visible. A component that names none sees them all."""
        for name in names:
            self._check_in_time()
            self._builder.read(name)

    def writes(self, name: str, size: int = 1, unit: str = "") -> None:
        """Publish a signal. A vehicle's command has its own size and unit."""
        self._check_in_time()
        with self._builder.blaming(name=f"the signal {name!r}"):
            name = to_signal_name(name)
        self._builder.write_anywhere(
            name, sized(arguments.whole_number("size", size, 1, limits.SIGNAL_SIZE), str(unit))
        )

    def pushes(self, frame: str = "world") -> None:
        """Publish `<name>/force` and `<name>/torque`, which act at the centre of mass."""
        self._check_in_time()
        self._builder.push(arguments.choice("frame", frame, ("world", "body")))

    def note(self, text: str) -> None:
        """Add an event to the trace, at the present time."""
        builder = self._builder
        builder.workspace.journal.add_now("note", builder.name, str(text), builder.member.id)

    def _check_in_time(self) -> None:
        if self._builder.function:
            raise InputError("a plugin declares its signals when it is made, and not in flight")


def plugin_from(name: str, factory: Callable[..., Any], module: str) -> Plugin:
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

    def connect(builder: ComponentBuilder, settings: ComponentKeys) -> None:
        setup = Setup(builder)
        known = dict(settings) | {"name": setup.name, "rate": 1 / setup.period}
        watch = Watch(None, module, builder.workspace.scenario.source.inputs)
        with builder.blaming(name=name), watch.loading():
            watch.mention(known.values())
            function = factory(setup, **{p.name: known[p.name] for p in named})
            if not callable(function):
                raise InputError(f"{name} must give a function to call, got {shown(function)}")
        builder.function = watch.around(function)

    schema = create_model("Settings", __base__=ComponentKeys, **fields)
    summary = (inspect.getdoc(factory) or "").partition("\n")[0]
    return Plugin(name, summary, schema, connect, rates[0] if rates else None, is_installed=True)


def _reader(parameter: inspect.Parameter) -> Any:
    kind = parameter.annotation
    if kind is parameter.empty:
        kind = Any if parameter.default is parameter.empty else type(parameter.default)
    kind = _READERS.get(kind, kind) if isinstance(kind, type) else kind
    return Annotated[kind, WrapValidator(_with_one_reading)]


def _with_one_reading(value: Any, read: Callable[[Any], Any]) -> Any:
    """Refuses a value that the setting's type would also take with decimal commas."""
    setting = read(value)
    for split in split_lists(value):
        try:
            read(with_decimal_commas(value))
        except ValidationError:
            break
        raise split.error()
    return setting
