"""Casts pictures in a thread of its own, so that the physics never waits for one."""

import logging
import threading
from typing import Any, NamedTuple

from pydantic_core import to_json

from quadc.service.conventions import SIGNALS, Frame
from quadc.simulation import Component, Scenario, Viewfinder
from quadc.support.arguments import Floats

_VIEWFINDERS = 16  # that are kept; each holds a copy of the world and its last picture

_log = logging.getLogger("quadc")


class Shot(NamedTuple):
    """A picture to cast, and the Zenoh publisher that takes it."""

    camera: Component
    time: float
    pose: Floats
    ground_z: float
    frame: Frame
    publisher: Any


class Caster:
    """Cameras take turns. One that is still waiting for its turn gets the newer pose."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self._is_open = scenario, True
        self._waiting: dict[str, Shot] = {}
        self._viewfinders: dict[tuple[Any, float], Viewfinder] = {}
        self._news = threading.Condition()
        self._thread = threading.Thread(target=self._work, name="quadc cameras", daemon=True)
        self._thread.start()

    def ask(self, key: str, shot: Shot) -> None:
        with self._news:
            self._waiting[key] = shot
            self._news.notify()

    def close(self) -> None:
        with self._news:
            self._is_open = False
            self._news.notify()
        self._thread.join()

    def _work(self) -> None:
        while True:
            with self._news:
                self._news.wait_for(lambda: self._waiting or not self._is_open)
                if not self._is_open:
                    return
                shot = self._waiting.pop(key := next(iter(self._waiting)))
            try:
                pixels, attached = self._cast(shot)
                shot.publisher.put(pixels, attachment=attached)
            except Exception as error:  # the other cameras go on
                _log.warning("%s has no picture: %s", key, error)

    def _cast(self, shot: Shot) -> tuple[bytes, bytes]:
        settings = shot.camera.settings
        viewfinder = self._viewfinders.pop((settings, shot.ground_z), None)
        viewfinder = viewfinder or Viewfinder(self._scenario, shot.camera, shot.ground_z)
        self._viewfinders[settings, shot.ground_z] = viewfinder
        if len(self._viewfinders) > _VIEWFINDERS:
            del self._viewfinders[next(iter(self._viewfinders))]
        signals = viewfinder.shoot(shot.pose)
        pose = {name: signals[name] for name in ("position", "attitude")}
        attached = {
            "time": shot.time,
            "frame": shot.frame.name,
            "width": settings.width,
            "height": settings.height,
            **shot.frame.keys_out(pose, SIGNALS),
            "intrinsics": signals["intrinsics"].tolist(),
        }
        return signals["rgba"].tobytes(), to_json(attached)
