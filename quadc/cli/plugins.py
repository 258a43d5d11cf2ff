"""List the components that a scenario can use, with their settings.

For example:
  quadc plugins sensor/imu
"""

import argparse
import json
from typing import Any

from quadc.simulation import find_plugin, plugin_names
from quadc.support.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", nargs="?", help="one plugin, such as sensor/imu")


def run(options: argparse.Namespace) -> int:
    listed: dict[str, Any] = {}
    for name in [options.name] if options.name else plugin_names():
        try:
            plugin = find_plugin(name)
            listed[name] = {"summary": plugin.summary, "settings": plugin.settings()}
        except InputError as error:
            if options.name:
                raise
            listed[name] = {"summary": str(error), "settings": {}}

    if options.json:
        print(json.dumps(listed, indent=2))
        return 0
    for name, entry in listed.items():
        print(f"{name}\n  {entry['summary']}")
        for key, setting in entry["settings"].items():
            default = "required" if setting["required"] else _as_yaml(setting["default"])
            meaning = f"  # {setting['meaning']}" if setting["meaning"] else ""
            print(f"    {key}: {default}{meaning}")
        print()
    print("Each also takes 'name' and 'until'. A sensor's outputs each take lag or bandwidth,")
    print("average, delay, bias, noise, resolution and limits.")
    return 0


def _as_yaml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_as_yaml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_as_yaml, value))}]"
    if isinstance(value, float):
        return f"{value:g}"
    return "optional" if value is None else json.dumps(value, ensure_ascii=False)
