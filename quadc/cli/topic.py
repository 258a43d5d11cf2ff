"""List the topics of a running quadc serve, or print their messages.

For example:
  quadc topic list
  quadc topic echo quadc/1/state --count 1
"""

import argparse
import json
from itertools import islice
from pathlib import Path

from quadc.service import topics
from quadc.service.network import ENDPOINT
from quadc.support import arguments
from quadc.support.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("action", choices=("list", "echo"))
    add("key", metavar="KEY", nargs="?", help="a Zenoh key, in which * is any one word")
    add("--connect", metavar="ENDPOINT", default=ENDPOINT, help="(default: %(default)s)")
    add("--count", metavar="N", type=int, help="echo only this many messages")
    add("--config", metavar="FILE", type=Path, help="Zenoh's, with a password or a certificate")


def run(options: argparse.Namespace) -> int:
    if options.action == "list":
        keys = topics.listed(options.key or "**", options.connect, options.config)
        print(json.dumps(keys) if options.json else "\n".join(keys) or "No topics.")
        return 0
    if options.key is None:
        raise InputError("echo needs a key, such as quadc/1/state. 'quadc topic list' shows them.")
    count = options.count and arguments.whole_number("count", options.count, 0, 2**53)
    for key, message in islice(topics.echoed(options.key, options.connect, options.config), count):
        line = f"{key} {json.dumps(message)}"
        print(json.dumps({"key": key, "message": message}) if options.json else line, flush=True)
    return 0
