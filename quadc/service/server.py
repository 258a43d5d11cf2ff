"""Puts a served world on Zenoh. One thread takes every message in order, and steps the world."""

import ctypes
import json
import logging
import math
import os
import select
import threading
import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from quadc.files import limits
from quadc.service import network
from quadc.service.cameras import Caster, Shot
from quadc.service.vehicle import Reply, ServedVehicle
from quadc.service.world import ServedWorld
from quadc.support.errors import shown

_LONGEST_WAIT = 0.05  # s, so that a request to stop is soon seen
_MAX_CATCH_UP = 0.25  # s
_LINGER = 0.001  # s
_FEW = limits.WAITING_MESSAGES // 4

_log = logging.getLogger("quadc")


def _encoded(message: Reply) -> bytes:
    """JSON has no NaN, so that is null. An error may quote any text, so it is escaped."""
    if message.get("ok") is False:
        return json.dumps(message).encode()
    return to_json(message, inf_nan_mode="null")


_thread = threading.local()


def _keep_thread_state() -> None:
    """Or Python would make and free it, with a mapping of memory, at each call from Zenoh."""
    if not vars(_thread):
        _thread.state = ctypes.pythonapi.PyGILState_Ensure()


class Server:
    """Leaving its `with` closes the session and writes the trace, which `written` then names."""

    def __init__(self, world: ServedWorld, endpoint: str, config: network.ConfigFile) -> None:
        self.world, self._zenoh = world, network.library()
        self._config, self.endpoint = network.serving_config(endpoint, config)
        self.written: Path | None = None
        self._is_stopping = False
        self._inbox: deque[Any] = deque()
        # Released to wake the main thread. A SimpleQueue can miss a short timeout, and hang.
        self._bell = threading.Lock()
        self._outbox: deque[Future[None]] = deque()
        self._topics: dict[str, _Topics] = {}
        self._published = -1  # the step of the last tick
        world.on_tick, world.goes_on = self._publish, lambda: not self._is_stopping

    def __enter__(self) -> "Server":
        with ExitStack() as stack:
            self._session = network.listening(self._config, self.endpoint)
            stack.push(self._finish)
            stack.callback(self._session.close)
            self._caster = Caster(self.world.live.scenario)
            stack.callback(self._caster.close)
            self._replier = stack.enter_context(ThreadPoolExecutor(1, "quadc replies"))
            stack.callback(self.stop)

            # Zenoh's own thread calls these, so a client's commands and queries keep their order.
            def handler() -> Any:
                return self._zenoh.handlers.Callback(self._receive, indirect=False)

            self._session.declare_subscriber("quadc/*/cmd/*", handler())
            self._session.declare_subscriber("quadc/*/srv/*", handler())  # to count a mistake
            self._session.declare_queryable("quadc/**", handler())
            self._follow_vehicles()
            self._resources = stack.pop_all()
        return self

    def __exit__(self, *failure: Any) -> None:
        self._resources.__exit__(*failure)

    def _finish(self, kind: object, *_: object) -> None:
        self.written = self.world.live.close(has_failed=kind is not None)

    def stop(self) -> None:
        """From any thread, or a signal's handler."""
        self._is_stopping = True

    def serve(self) -> None:
        """Until it is stopped."""
        world = self.world
        while world.lockstep and not self._is_stopping:
            self._wait(_LONGEST_WAIT)
            while self._inbox and not self._is_stopping:
                self._take_messages(math.inf)
                self._linger()
        period = world.period * world.live.dt
        due = time.monotonic() + period
        while not self._is_stopping:
            self._wait(min(due - time.monotonic(), _LONGEST_WAIT))
            # Even when the world is late, messages get a share of the time.
            self._take_messages(max(due, time.monotonic() + period / 2))
            if (late := time.monotonic() - due) >= 0:
                lost = max(late - _MAX_CATCH_UP, 0)
                world.dropped += lost
                due += lost + period
                world.advance(world.period)

    def _receive(self, message: Any) -> None:
        """In Zenoh's thread. A full inbox slows the senders, and so loses nothing.

        A command can wait for the next step, which saves waking the main thread for each.
        """
        _keep_thread_state()
        while len(self._inbox) >= limits.WAITING_MESSAGES and not self._is_stopping:
            time.sleep(0.001)
        if not self._is_stopping:
            self._inbox.append(message)
            if type(message) is not self._zenoh.Sample or len(self._inbox) > _FEW:
                with suppress(RuntimeError):  # it has rung already
                    self._bell.release()

    def _wait(self, seconds: float) -> None:
        if seconds > 0 and not self._can_take():
            self._bell.acquire(timeout=seconds)

    def _linger(self) -> None:
        """In lockstep the next request is close behind, and a core that sleeps is slow to wake."""
        end = time.monotonic() + _LINGER
        while not self._inbox and time.monotonic() < end:
            select.select([], [], [], 0)  # gives up the GIL, without sleeping
            os.sched_yield()

    def _take_messages(self, deadline: float) -> None:
        while self._can_take() and not self._is_stopping and time.monotonic() < deadline:
            message = self._inbox.popleft()
            key, payload = str(message.key_expr), bytes(message.payload or b"")
            if type(message) is self._zenoh.Sample:
                self.world.command(key, payload)
                continue
            reply = _encoded(self._answer(key, payload, str(message.parameters)))
            if not key.endswith(("/step", "/state")):
                self._follow_vehicles()
            if self.world.lockstep:
                self._reply(message, reply)
            else:  # Zenoh waits for a client that reads no replies, and the clock must not
                self._outbox.append(self._replier.submit(self._reply, message, reply))

    def _reply(self, query: Any, reply: bytes) -> None:
        with query:
            query.reply(query.key_expr, reply, encoding=self._zenoh.Encoding.APPLICATION_JSON)

    def _can_take(self) -> bool:
        """Whether a message waits, and there is room for its reply."""
        while self._outbox and self._outbox[0].done():
            self._outbox.popleft()
        return bool(self._inbox) and len(self._outbox) < _FEW

    def _answer(self, key: str, payload: bytes, parameters: str) -> Reply:
        if parameters.replace("_anyke", "").strip(";"):  # that one is Zenoh's own
            words = f"a request's keys go in its payload, and not after '?': {shown(parameters)}"
            return {"ok": False, "error": words}
        try:
            return self.world.answer(key, payload)
        except OSError:  # the trace's disk is full
            raise
        except Exception as error:  # a fault of quadc's must not end the others' flights
            _log.warning("a request to %s failed: %r", shown(key), error)
            return {"ok": False, "error": f"quadc failed to handle it: {error!r:.300}"}

    def _follow_vehicles(self) -> None:
        """Declare the topics of new vehicles and cameras, and drop those that have gone."""
        vehicles = self.world.vehicles
        self._topics = {id: topics for id, topics in self._topics.items() if id in vehicles}
        for id, vehicle in vehicles.items():
            if id not in self._topics:
                self._topics[id] = _Topics(self._session, vehicle)
            self._topics[id].follow_cameras()

    def _publish(self) -> None:
        live = self.world.live
        before, self._published = self._published * live.dt, live.step
        now, due = live.time, dict[float, bool]()
        for topics in self._topics.values():
            vehicle = topics.vehicle
            if topics.state.matching_status.matching:
                topics.state.put(_encoded(vehicle.state()))
            for key, camera, rate, publisher in topics.cameras:
                if rate not in due:
                    due[rate] = (now * rate + 1e-6) // 1 > (before * rate + 1e-6) // 1
                if due[rate] and publisher.matching_status.matching:
                    own = vehicle.live
                    place = own.pose(), own.vehicle.ground_z, vehicle.frame
                    self._caster.ask(key, Shot(camera, own.time, *place, publisher))


class _Topics:
    """A subscriber that cannot keep up loses messages, and is not waited for."""

    def __init__(self, session: Any, vehicle: ServedVehicle) -> None:
        self._session, self.vehicle = session, vehicle
        self.state = self._declare(f"quadc/{vehicle.id}/state", "DATA_LOW", "APPLICATION_JSON")
        self.cameras: list[tuple[str, Any, Any, Any]] = []
        self._followed: object = None

    def _declare(self, key: str, priority: str, encoding: str) -> Any:
        zenoh = network.library()
        return self._session.declare_publisher(
            key,
            congestion_control=zenoh.CongestionControl.DROP,
            priority=getattr(zenoh.Priority, priority),
            encoding=getattr(zenoh.Encoding, encoding),
        )

    def follow_cameras(self) -> None:
        if self._followed is self.vehicle.cameras:
            return
        known = {key: publisher for key, _, _, publisher in self.cameras}
        self._followed, self.cameras = self.vehicle.cameras, []
        for name, camera in self.vehicle.cameras.items():
            key = f"quadc/{self.vehicle.id}/camera/{name}"
            publisher = known.get(key) or self._declare(key, "BACKGROUND", "ZENOH_BYTES")
            self.cameras.append(
                (key, camera, camera.settings.rate or camera.plugin.rate, publisher)
            )
