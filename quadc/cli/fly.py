"""Fly in a browser, on the same core compiled to WebAssembly.

For example:
  quadc fly --vehicle whoop
"""

import argparse
import json
import sys
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from quadc.cli.flights import add_law
from quadc.files.kinds import FLYING_PAGE, INDEX
from quadc.files.output import Outputs
from quadc.files.ownership import check_replaceable, inputs_among
from quadc.fly.serving import PageServer
from quadc.fly.site import page, page_data
from quadc.fly.webassembly import core_module
from quadc.simulation import OWN_COURSE, load_course
from quadc.support.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--vehicle", metavar="V", help="begin with this one: a bundled name, or your own file")
    add_law(parser)
    add("--course", metavar="FILE", type=Path, help="a world with gates (default: quadc's own)")
    add("--port", metavar="N", type=int, help="on loopback (default: 8471, or any that is free)")
    add("--no-browser", action="store_true", help="only print the address")
    add("--out", metavar="DIR", type=Path, help="write a static site, and serve nothing")


def run(options: argparse.Namespace) -> int:
    if options.out and options.port is not None:
        raise InputError("--out writes the page, and --port serves it: give one")
    if options.out:
        path = _write_page(options, options.out)
        print(json.dumps({"file": str(path)}) if options.json else f"Wrote {path}")
        return 0

    with TemporaryDirectory() as folder:
        served = _write_page(options, Path(folder)).read_bytes()
    with PageServer(options.port) as server, suppress(KeyboardInterrupt):
        server.page = served
        words = f"Fly at {server.url} (Ctrl-C stops the server)"
        print(json.dumps({"url": server.url}) if options.json else words, flush=True)
        if not options.no_browser:
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.serve_forever()
    return 0


def _write_page(options: argparse.Namespace, folder: Path) -> Path:
    path, inputs = folder / INDEX, inputs_among(options.vehicle, options.course)
    check_replaceable(path, FLYING_PAGE, inputs)
    course = load_course(options.course or OWN_COURSE)
    data, laws = page_data(course, options.vehicle, options.law)
    notice = f"Compiling the {'law' if laws else 'core'} to WebAssembly, which is needed only once."
    text = page(course, data, core_module(lambda: print(notice, file=sys.stderr, flush=True), laws))
    Outputs({path: FLYING_PAGE}, inputs).write({path: text})
    return path
