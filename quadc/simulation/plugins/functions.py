"""A callback's function, given as an object or by name."""

import importlib
import inspect
import runpy
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from quadc.errors import InputError
from quadc.files.schema import one_or_more
from quadc.simulation.schema import ComponentKeys, SignalName
from quadc.simulation.wiring import Wiring


def _to_function(value: Any) -> Any:
    if not callable(value) and not (isinstance(value, str) and all(value.rpartition(":"))):
        raise ValueError("must be a function, 'file.py:name' or 'module:name'")
    return value


class CallbackKeys(ComponentKeys):
    function: Annotated[Any, BeforeValidator(_to_function)] = Field(
        description="file.py:name or module:name"
    )
    reads: Annotated[tuple[SignalName, ...], BeforeValidator(one_or_more)] = Field(
        default=(), description="the signals that it may see; all, if none is named"
    )


def run_function(wiring: Wiring, settings: CallbackKeys) -> None:
    """A function with a `reset` method has it called at each start."""
    for index, name in enumerate(settings.reads):
        wiring.read(name, None, "reads", index)
    function = settings.function
    with wiring.blaming("function"):
        if isinstance(function, str):
            function = _named(function, wiring.assembly.scenario.folder)
        _check_signature(function)
    if callable(reset := getattr(function, "reset", None)):
        reset()
    wiring.function = function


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


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))


def _named(text: str, folder: Path) -> Callable[..., Any]:
    """A file is run afresh each time, so that its variables start again too."""
    source, _, name = (part.strip() for part in text.rpartition(":"))
    first, *rest = name.split(".")
    try:
        if source.endswith(".py"):
            with _importing_from((folder / source).parent):
                names = runpy.run_path(str(folder / source))
        else:
            with _importing_from(folder):
                names = vars(importlib.import_module(source))
        if first not in names:
            raise AttributeError(f"{source} has no '{first}'")
        function: Callable[..., Any] = reduce(getattr, rest, names[first])
    except Exception as error:
        raise InputError(f"cannot load {text}: {type(error).__name__}: {error}") from error
    if not callable(function):
        raise InputError(f"{text} is not a function")
    return function
