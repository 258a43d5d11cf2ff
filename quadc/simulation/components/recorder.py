"""The recorder's settings. It serves every vehicle, so the assembly connects it."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from quadc.files import limits
from quadc.files.schema import Text, one_or_more
from quadc.simulation.scenario.plugin import Plugin
from quadc.simulation.scenario.schema import ComponentKeys


def _to_globs(value: Any) -> Any:
    if len(globs := one_or_more(value)) > limits.GLOBS:
        raise ValueError(f"may list {limits.GLOBS:,} names|A glob such as imu/* stands for many.")
    if any(isinstance(glob, str) and len(glob) > limits.NAME_LENGTH for glob in globs):
        raise ValueError(f"may each have {limits.NAME_LENGTH:,} characters")
    return globs


class RecorderKeys(ComponentKeys):
    signals: Annotated[tuple[Text, ...], BeforeValidator(_to_globs)] = Field(
        default=("*",), description="names or globs"
    )


PLUGINS = [
    Plugin(
        "recorder/signals",
        "Chooses what the trace holds, and how often.",
        RecorderKeys,
        lambda *_: None,
    )
]
