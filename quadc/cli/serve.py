"""Run one world, whose vehicles other programs create and fly over Zenoh.

For example:
  quadc serve --lockstep --out served.npz
"""

import argparse
import json
from pathlib import Path

from quadc.cli.flights import add_run_code, users_errors
from quadc.service.network import ENDPOINT
from quadc.service.server import Server
from quadc.service.world import ServedWorld
from quadc.support.errors import counted
from quadc.support.stopping import on_requests_to_end


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("scenario", metavar="SCENARIO", nargs="?", help="the world and its first vehicles")
    add("--listen", metavar="ENDPOINT", default=ENDPOINT, help="(default: %(default)s)")
    add("--lockstep", action="store_true", help="step only when a client asks")
    add("--out", metavar="TRACE", type=Path, help="record to a .npz, .csv or .h5 file")
    add("--rate", metavar="HZ", type=float, default=100.0, help="of the states (default: 100)")
    add("--config", metavar="FILE", type=Path, help="Zenoh's, with its authentication")
    add_run_code(parser)


def run(options: argparse.Namespace) -> int:
    keys = {key: getattr(options, key) for key in ("lockstep", "rate", "out", "run_code")}
    with users_errors():
        world = ServedWorld(options.scenario, **keys)
    server = Server(world, options.listen, options.config)
    with on_requests_to_end(server.stop), server:
        ids = [vehicle.id for vehicle in world.vehicles.values()]
        opening = {"endpoint": server.endpoint, "lockstep": world.lockstep, "vehicles": ids}
        words = (
            f"Serving {counted(len(ids), 'vehicle')} on {server.endpoint}, in "
            f"{'lockstep' if world.lockstep else 'real time'}. Ctrl-C stops it."
        )
        print(json.dumps(opening) if options.json else words, flush=True)
        server.serve()

    out = server.written and str(server.written)
    lines = [f"Flew {world.live.time:g} s."]
    lines += [f"It fell {world.dropped:.1f} s behind the clock."] * (world.dropped >= 0.1)
    lines += [f"Wrote {out}"] * bool(out)
    closing = {"time": world.live.time, "dropped": world.dropped, "out": out}
    print(json.dumps(closing) if options.json else "\n".join(lines))
    return 0
