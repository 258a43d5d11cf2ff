"""One item of a scenario's `components`."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field
from pydantic_core import to_jsonable_python

from quadc.control.laws import Law, Policy, load_law, names_code
from quadc.files.document import Document
from quadc.files.schema import blamed_on, one_or_more
from quadc.simulation.scenario.plugin import Plugin
from quadc.simulation.scenario.schema import ComponentKeys, SignalName
from quadc.simulation.scenario.sources import Located, Source
from quadc.support.errors import shown
from quadc.trace.origin import holds_code

STACK = "controller/flight_stack"

_OF_ONE_LAW = ("law_settings", "law_rate")

_log = logging.getLogger("quadc")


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


@dataclass(frozen=True)
class Component:
    """A plugin, its checked settings, and where they were written."""

    plugin: Plugin
    settings: Any
    document: Document
    law: Law | None = None  # a flight stack's, as it was read

    @property
    def name(self) -> str:
        """The prefix of its signals."""
        return str(self.settings.name or self.plugin.default_name)

    @property
    def label(self) -> str:
        """For messages."""
        line = self.document.line_of(())
        name = f" '{self.settings.name}'" if self.settings.name else ""
        return self.plugin.name + name + (f" (line {line})" if line else "")

    @property
    def is_the_recorder(self) -> bool:
        return self.plugin.name == "recorder/signals"

    @property
    def is_a_stack(self) -> bool:
        return self.plugin.name == STACK

    @property
    def holds_objects(self) -> bool:
        return any(map(callable, dict(self.settings).values()))

    @property
    def code(self) -> str | None:
        """The user's code that it names, and where that is."""
        if isinstance(self.settings, CallbackKeys):
            if not isinstance(function := self.settings.function, Located):
                return None
            is_here = holds_code(function.folder, function.rpartition(":")[0])
            return function + f", from {function.folder}" * is_here
        if self.is_a_stack and isinstance(law := self.settings.law, Located):
            return f"the law {law}, from {law.folder}"
        return f"the plugin {self.plugin.name}" if self.plugin.is_installed else None

    def located(self, source: Source, is_override: bool) -> "Component":
        """With the folder of a named callback or law found. The log is told of any code."""
        found = self
        if isinstance(self.settings, CallbackKeys) and isinstance(self.settings.function, str):
            function = source.locate(self.settings.function, is_override)
            found = replace(self, settings=self.settings.model_copy(update={"function": function}))
        if self.is_a_stack:
            found = self._with_its_law(source, is_override)
        if code := found.code:
            _log.info("runs %s", code if code.isprintable() else ascii(code))
        return found

    def with_law(self, law: Any) -> "Component":
        """In place of its own. The settings of another law are dropped."""
        own = self.settings.law
        if own is None or _name_of(own) == _name_of(law):
            return replace(self, settings=self.settings.model_copy(update={"law": law}))
        mission = list(map(_for_any_law, self.settings.mission))
        update = {"law": law, "mission": mission} | dict.fromkeys(_OF_ONE_LAW)
        document = replace(self.document, data={**self.document.data, "mission": mission})
        return replace(self, settings=self.settings.model_copy(update=update), document=document)

    def _with_its_law(self, source: Source, is_override: bool) -> "Component":
        with blamed_on(self.document, ("law",)):
            key, law = found_law(self.settings.law, source, is_override)
        return replace(self, settings=self.settings.model_copy(update={"law": key}), law=law)

    def period(self, dt: float) -> float:
        """Steps from one turn to the next. A default rate gives way to a long step."""
        rate = self.settings.rate or self.plugin.rate
        if self.settings.rate and self.settings.rate * dt > 1 + 1e-9:
            message = f"rate must be at most 1 / dt, which is {1 / dt:g} Hz, got {rate:g}"
            raise self.document.error(("rate",), message)
        return min(max(1.0, round(1 / rate / dt, 12)), 1e17) if rate else 1.0

    def keys(self) -> dict[str, Any]:
        """The settings as plain data, with their defaults. The name of any code stays `Located`."""
        given = self.settings.model_dump(exclude_none=True, warnings=False)
        plain: dict[str, Any] = to_jsonable_python(given, fallback=shown)
        if isinstance(self.settings, CallbackKeys) and isinstance(self.settings.function, str):
            plain["function"] = self.settings.function
        if self.is_a_stack and self.settings.law:
            plain["law"] = self.settings.law
        return plain


def _for_any_law(step: Any) -> Any:
    """A step of a mission. One that is left empty keeps its place, so that lines still match."""
    change = step.get("change") if isinstance(step, Mapping) and len(step) == 1 else None
    if not isinstance(change, Mapping) or change.keys().isdisjoint(_OF_ONE_LAW):
        return step
    kept = {key: value for key, value in change.items() if key not in _OF_ONE_LAW}
    return {"change": kept} if kept else {"wait": 0}


def _name_of(law: Any) -> object:
    return law.get("name") if isinstance(law, Mapping) else Path(law).name


def found_law(given: Any, source: Source, is_override: bool) -> tuple[Any, Law | None]:
    """The key that will find it again, and the law. A policy's key holds all of it."""
    key = source.locate(given, is_override) if names_code(given) else given
    law = load_law(key, getattr(key, "folder", source.folder))
    return law.stored() if isinstance(law, Policy) else key, law
