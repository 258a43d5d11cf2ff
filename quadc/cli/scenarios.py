"""List the bundled scenarios, or print one's file as a start for your own.

For example:
  quadc scenarios hop > mine.yaml
"""

import argparse
import json
from typing import Any

from quadc.cli.terminal import print_table
from quadc.simulation import bundled_scenarios, keys_to_repeat, load_scenario
from quadc.support import arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", nargs="?", help="a bundled name")


def run(options: argparse.Namespace) -> int:
    bundled = bundled_scenarios()
    if options.name is not None:
        path = bundled[arguments.choice("scenario", options.name, bundled)]
        text = (
            json.dumps(_keys(options.name), indent=2) if options.json else path.read_text("utf-8")
        )
        print(text.rstrip())
        return 0

    listed = {name: _keys(name) for name in bundled}
    if options.json:
        print(json.dumps(listed, indent=2))
        return 0
    rows = [(name, f"{keys['duration']:g} s", keys["summary"]) for name, keys in listed.items()]
    title = "Bundled scenarios. 'quadc scenarios NAME' prints one's file."
    print_table(title, ("scenario", "lasts", "flight"), rows, prose=True)
    return 0


def _keys(name: str) -> dict[str, Any]:
    scenario = load_scenario(name, {})
    changes = [[change for change, _, _ in member.changes] for member in scenario.members]
    return keys_to_repeat(scenario, scenario.file.duration, changes)
