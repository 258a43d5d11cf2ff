"""A callback's function, given as an object or by name."""

import importlib
import inspect
import runpy
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

from quadc.simulation.builder import ComponentBuilder
from quadc.simulation.scenario.component import CallbackKeys
from quadc.simulation.scenario.sources import Located
from quadc.simulation.scenario.watching import Watch
from quadc.support.errors import InputError


def run_function(builder: ComponentBuilder, settings: CallbackKeys) -> None:
    """A function with a `reset` method has it called at each start."""
    for index, name in enumerate(settings.reads):
        builder.read(name, None, "reads", index)
    inputs = builder.workspace.scenario.source.inputs
    if not isinstance(given := settings.function, Located):
        builder.function = Watch(None, "", inputs).around(_started(builder, given))
        return
    source, _, name = given.rpartition(":")
    file = given.folder / source if source.endswith(".py") else None
    watch = Watch(file.parent if file else given.folder, source, inputs)
    with watch.loading():
        with builder.blaming("function"):
            function = _named(source, name, file)
        builder.function = watch.around(_started(builder, function))


def _started(builder: ComponentBuilder, function: Callable[..., Any]) -> Callable[..., Any]:
    with builder.blaming("function"):
        _check_signature(function)
    if callable(reset := getattr(function, "reset", None)):
        reset()
    return function


def _check_signature(function: Callable[..., Any]) -> None:
    name = getattr(function, "__name__", type(function).__name__)
    if inspect.isclass(function):
        raise InputError(f"{name} is a class. Make an object of it, and name that.")
    try:
        inspect.signature(function).bind(0.0, {})
    except TypeError:
        raise InputError(f"{name} must take two arguments: the time and the signals") from None
    except ValueError:
        pass  # a built-in function may not say what it takes


def _named(source: str, name: str, file: Path | None) -> Callable[..., Any]:
    """A file is run afresh each time, so that its variables start again too."""
    text, (first, *rest) = f"{source}:{name}", name.split(".")
    try:
        names = runpy.run_path(str(file)) if file else vars(importlib.import_module(source))
        if first not in names:
            raise AttributeError(f"{source} has no '{first}'")
        function: Callable[..., Any] = reduce(getattr, rest, names[first])
    except Exception as error:
        raise InputError(f"cannot load {text}: {type(error).__name__}: {error}") from error
    if not callable(function):
        raise InputError(f"{text} is not a function")
    return function
