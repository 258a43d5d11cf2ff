"""Opens a bridge by name, serves until told to stop, and says what happened."""

import socket
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import asdict
from typing import Any

from quadc.simulation import flight_of
from quadc.sitl.ardupilot import ArduPilot
from quadc.sitl.betaflight import Betaflight
from quadc.sitl.bridge import Bridge, Settings
from quadc.sitl.px4 import PX4
from quadc.support import arguments
from quadc.support.errors import InputError
from quadc.support.stopping import on_requests_to_end

BRIDGES: dict[str, type[Bridge]] = {"px4": PX4, "ardupilot": ArduPilot, "betaflight": Betaflight}


def open_bridge(autopilot: str, settings: Settings, say: Callable[[str], None]) -> Bridge:
    chosen = BRIDGES[arguments.choice("autopilot", autopilot.lower(), BRIDGES)]
    for other in BRIDGES.values():
        for name in other.OWN_SETTINGS:
            if other is not chosen and getattr(settings, name) is not None:
                raise InputError(f"--{name.replace('_', '-')} is only for {other.NAME}")
    return chosen(settings, say)


def stopping_on_signals(bridge: Bridge) -> AbstractContextManager[None]:
    """The loop ends between steps, so no row is torn."""
    return on_requests_to_end(bridge.stop)


def opening(bridge: Bridge) -> dict[str, Any]:
    """Where the bridge listens, and how to set up the autopilot."""
    instructions, simulation = bridge.instructions, bridge.plant.simulation
    return {
        "autopilot": bridge.NAME,
        "vehicle": simulation.vehicle().name,
        "protocol": "TCP" if bridge.KIND == socket.SOCK_STREAM else "UDP",
        "host": bridge.address[0],
        "port": bridge.address[1],
        "home": list(bridge.plant.home),
        "dt": simulation.dt,
        "duration": flight_of(simulation).scenario.file.duration,
        "frame": instructions.frame,
        "motors": instructions.motors(),
        "hover_throttle": instructions.airframe.hover_throttle,
        "command": instructions.command,
        "settings": instructions.settings,
        "notes": instructions.notes,
    }


def closing(bridge: Bridge) -> dict[str, Any]:
    """The times and the events are the last flight's."""
    plant, simulation = bridge.plant, bridge.plant.simulation
    ending, flown = "finished" if simulation.finished else "stopped", flight_of(simulation).outcome
    return {
        "outcome": flown if flown in ("diverged", "crashed") else ending,
        "time": simulation.time,
        "dropped": bridge.dropped,
        "flights": plant.flights,
        "accepted": bridge.accepted,
        "ignored": bridge.ignored,
        "events": [asdict(event) for event in simulation.events],
        "out": list(map(str, plant.traces)),
    }
