"""What a plugin is."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_type_hints

from pydantic_core import to_jsonable_python

from quadc.simulation.scenario.schema import ComponentKeys

KINDS = ("sensor", "controller", "actuator", "force", "recorder")

Connect = Callable[[Any, Any], None]  # takes a ComponentBuilder and the settings


@dataclass(frozen=True)
class Plugin:
    """`connect` adds one component, whose settings obey `schema`. With no `rate`, every step."""

    name: str
    summary: str
    schema: type[ComponentKeys]
    connect: Connect
    rate: float | None = None
    is_installed: bool = False  # it is another package's
    prefix: str = ""  # of its signals, where that is not the usual one
    needs: str = ""  # "rotors" or "wings"

    @property
    def kind(self) -> str:
        return self.name.partition("/")[0]

    @property
    def default_name(self) -> str:
        return self.prefix or ("external" if self.kind == "force" else self.name.partition("/")[2])

    def settings(self) -> dict[str, dict[str, Any]]:
        """Each setting's default and meaning, as plain data."""
        defaults = {"rate": self.rate, **getattr(self.schema, "DEFAULTS", {})}
        listed = {}
        for key, field in self.schema.model_fields.items():
            required = field.is_required() and key not in defaults
            default = (
                None
                if required
                else defaults.get(key, field.get_default(call_default_factory=True))
            )
            listed[key] = {
                "required": required,
                "default": to_jsonable_python(default, fallback=repr),
                "meaning": field.description or "",
            }
        return {key: entry for key, entry in listed.items() if key not in ("use", "name", "until")}


def built_in(
    name: str, connect: Connect, rate: float | None = None, *, prefix: str = "", needs: str = ""
) -> Plugin:
    """The function's docstring is the summary, and its `settings` argument's type the schema."""
    schema = get_type_hints(connect)["settings"]
    return Plugin(
        name, inspect.getdoc(connect) or "", schema, connect, rate, prefix=prefix, needs=needs
    )
