"""Finds plugins. Other packages are searched only for a name that is not built in."""

from collections.abc import Mapping
from importlib import metadata

from quadc.control.laws import names_code
from quadc.simulation.components import (
    actuators,
    camera,
    controllers,
    forces,
    hover_pid,
    optimal,
    racing,
    recorder,
    sensors,
    stack,
    wings,
)
from quadc.simulation.plugins.installed import plugin_from
from quadc.simulation.scenario.component import STACK, CallbackKeys
from quadc.simulation.scenario.plugin import KINDS, Plugin
from quadc.simulation.scenario.watching import Watch
from quadc.support.errors import InputError, shown, suggestion

_ENTRY_POINTS = "quadc.plugins"

BUILT_IN: dict[str, Plugin] = {
    plugin.name: plugin
    for module in (
        sensors,
        camera,
        controllers,
        stack,
        optimal,
        racing,
        hover_pid,
        actuators,
        forces,
        wings,
        recorder,
    )
    for plugin in module.PLUGINS
}


def _installed() -> dict[str, metadata.EntryPoint]:
    """Packaging tools prefer a point to a slash in an entry point's name."""
    points = metadata.entry_points(group=_ENTRY_POINTS)
    return {point.name.replace(".", "/", 1): point for point in points}


def plugin_names() -> list[str]:
    return [*BUILT_IN, *sorted(_installed().keys() - BUILT_IN.keys())]


def code_named_by(item: object) -> str | None:
    """The code that an item of `components` would run, found without importing it.

    An installed plugin counts: the item chooses it, and gives it settings such as files to load.
    """
    keys = item if isinstance(item, Mapping) else {"use": item}
    name = str(keys.get("use")).strip()
    if name == STACK and names_code(keys.get("law")):
        return f"the law {keys['law']!r:.300}"
    if name in BUILT_IN:
        is_callback = issubclass(BUILT_IN[name].schema, CallbackKeys)
        return f"{keys.get('function')!r:.300}" if is_callback else None
    point = _installed().get(name)
    return f"the plugin {name} ({point.value})" if point else None


def find_plugin(name: str) -> Plugin:
    if name in BUILT_IN:
        return BUILT_IN[name]
    if (point := _installed().get(name)) is None:
        whole = [known for known in plugin_names() if known.endswith(f"/{name}")]
        advice = suggestion(whole[0] if whole else name, plugin_names())
        raise InputError(f"unknown plugin {shown(name)}. {advice}")
    if name.partition("/")[0] not in KINDS:
        raise InputError(f"the plugin '{name}' must be named kind/name, of {', '.join(KINDS)}")
    try:
        with Watch(None, point.module).loading():
            factory = point.load()
        return plugin_from(name, factory, point.module)
    except Exception as error:
        raise InputError(f"the plugin '{name}' ({point.value}) does not load: {error!r}") from error
