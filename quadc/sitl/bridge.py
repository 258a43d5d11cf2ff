"""What the three bridges share: the socket, the loop, and the count of what arrived."""

import socket
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from quadc.sitl import network
from quadc.sitl.airframe import Airframe, airframe_of
from quadc.sitl.instructions import Instructions
from quadc.sitl.plant import Needs, Plant

SILENCE = 1.0  # s without a command, after which an autopilot counts as gone


@dataclass(frozen=True)
class Settings:
    """`overrides` are keys of the scenario. The last three each belong to one autopilot."""

    scenario: str | dict[str, Any] | None = None
    overrides: dict[str, Any] = field(default_factory=dict)
    home: Sequence[float] | None = None
    out: Path | None = None
    run_code: bool = False
    host: str = network.LOOPBACK
    port: int | None = None
    speed: float | None = None
    release: str | None = None
    send_to: str | None = None


class Bridge(ABC):
    """Listens once made. Use it in a `with`, whose end completes the trace."""

    NAME: ClassVar[str]
    PORT: ClassVar[int]
    KIND: ClassVar[socket.SocketKind] = socket.SOCK_DGRAM
    MOST_MOTORS: ClassVar[int]
    NEEDS: ClassVar[Needs]
    OWN_SETTINGS: ClassVar[tuple[str, ...]] = ()

    def __init__(
        self,
        settings: Settings,
        say: Callable[[str], None] = lambda _: None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._say, self._clock = say, clock
        self._is_stopping = False
        self.accepted = self.ignored = 0  # packets
        self.dropped = 0.0  # s of an autopilot's own clock for which the vehicle stood still

        self.plant = Plant(
            self.NEEDS,
            settings.scenario,
            settings.overrides,
            settings.home,
            settings.out,
            settings.run_code,
        )
        airframe = airframe_of(self.plant.vehicle, self.NAME, self.MOST_MOTORS)
        port = self.PORT if settings.port is None else settings.port
        with ExitStack() as self._sockets:
            link = network.listening(self.KIND, settings.host, port)
            self._link = self._sockets.enter_context(link)
            self.address: network.Address = link.getsockname()
            self.instructions = self._prepare(settings, airframe)
            self._rotors = self.instructions.airframe.rotors
            self.plant.start_recording()
            self._sockets = self._sockets.pop_all()

    @abstractmethod
    def _prepare(self, settings: Settings, airframe: Airframe) -> Instructions:
        """Check the autopilot's own settings, and say how to set it up."""

    @abstractmethod
    def turn(self) -> None:
        """Deal with what has arrived or is due, waiting at most a moment."""

    def serve(self) -> None:
        """Until the duration is flown, the flight diverges, or `stop` is called."""
        while not (self._is_stopping or self.plant.simulation.finished):
            self.turn()

    def stop(self) -> None:
        """Safe in a signal handler, or from another thread."""
        self._is_stopping = True

    def _restart(self) -> None:
        flown = self.plant.simulation.time
        self.plant.restart()
        self.dropped = 0.0
        self._say(f"{self.NAME} restarted after {flown:g} s: the vehicle is back at its start")

    def close(self) -> None:
        self._sockets.close()
        self.plant.finish_recording()

    def __enter__(self) -> "Bridge":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
