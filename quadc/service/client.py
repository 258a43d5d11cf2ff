"""A small client of `quadc serve`."""

from __future__ import annotations

import json
import time
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any

import numpy as np

from quadc.service import network
from quadc.support import arguments
from quadc.support.errors import InputError, Uncopyable, shown

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

_COMMANDS = ("pulses", "throttle", "rotor_speeds", "wrench")


def connect(
    endpoint: str = network.ENDPOINT, *, config: network.ConfigFile = None, timeout: float = 30.0
) -> Client:
    """A client of the `quadc serve` at that endpoint.

    `config` is a Zenoh file with a password or a certificate. A reply may take `timeout` seconds.
    """
    return Client(endpoint, config, timeout)


def _plain(value: Any) -> Any:
    if not isinstance(value, np.ndarray | np.generic):
        raise InputError(f"a request holds numbers, text, lists and dicts, got {shown(value)}")
    return value.tolist()


class Client(Uncopyable):
    """Close it, or use it in a `with`. A refused request raises an `InputError`."""

    _INSTEAD = "connect again"

    def __init__(self, endpoint: str, config: network.ConfigFile, timeout: float) -> None:
        self._zenoh, self._endpoint = network.library(), endpoint
        self._timeout = arguments.number("timeout", timeout)
        if not 0 < self._timeout <= 1e6:
            raise InputError(f"timeout must be above 0 and at most 1e6 s, got {self._timeout:g}")
        self._session = network.connected(endpoint, config)
        self._wake = 0.0  # when the last `advance` was to end, in real time
        self._owed = 0.0  # what `advance` has left over in lockstep, in steps
        try:
            self._world = self.request("srv/list")
        except BaseException:
            self.close()
            raise

    def request(self, key: str, /, **keys: Any) -> dict[str, Any]:
        """The reply of a service, such as "srv/list" or "1/srv/skin", without its `ok`."""
        payload = json.dumps(keys, default=_plain)
        none = self._zenoh.ConsolidationMode.NONE
        replies = self._session.get(
            self._key(key), payload=payload, timeout=self._timeout, consolidation=none
        )
        for reply in replies:
            if reply.ok:
                answer: dict[str, Any] = json.loads(bytes(reply.ok.payload))
                if not answer.pop("ok"):
                    raise InputError(answer["error"])
                return answer
        raise InputError(f"{self._endpoint} gave no reply to {key}. Is quadc serve still running?")

    def create(self, vehicle: str | dict[str, Any] | None = None, **keys: Any) -> int:
        """Add a vehicle, by its bundled name or its keys, and return its id."""
        given = {} if vehicle is None else {"vehicle": vehicle}
        return int(self.request("srv/create", **given, **keys)["id"])

    def send(self, id: int | str, kind: str, values: ArrayLike) -> None:
        """Publish "pulses", "throttle", "rotor_speeds" or "wrench". The state counts rejections."""
        key = self._key(f"{id}/cmd/{arguments.choice('kind', kind, _COMMANDS)}")
        payload = json.dumps(arguments.numbers_of_any_shape(kind, values).tolist())
        self._session.put(key, payload, congestion_control=self._zenoh.CongestionControl.BLOCK)

    def state(self, id: int | str) -> dict[str, Any]:
        """A vehicle's present state."""
        return self.request(f"{id}/state")

    def advance(self, seconds: float) -> None:
        """Step that far in lockstep. In real time, wait so that calls are that far apart."""
        if not 0 <= (seconds := arguments.number("seconds", seconds)) <= 1e6:
            raise InputError(f"seconds must be from 0 to 1e6, got {seconds:g}")
        if self._world["lockstep"]:
            steps = max(round(due := self._owed + seconds / self._world["dt"]), 0)
            self.request("srv/step", steps=steps)
            self._owed = due - steps
            return
        now = time.monotonic()
        self._wake = (self._wake if now < self._wake + seconds else now) + seconds
        time.sleep(self._wake - now)

    def picture(self, id: int | str, camera: str) -> tuple[NDArray[np.uint8], dict[str, Any]]:
        """The next RGBA picture, and its attachment. In lockstep, this steps until it is due."""
        cameras = self.request(f"{id}/srv/camera")["cameras"]
        rate = cameras[arguments.choice("camera", camera, cameras)]["rate"]
        samples: SimpleQueue[Any] = SimpleQueue()
        with self._session.declare_subscriber(self._key(f"{id}/camera/{camera}"), samples.put):
            if self._world["lockstep"]:
                now = self.request("srv/list")["time"]
                due = ((now * rate + 1e-6) // 1 + 1) / rate
                self.request("srv/step", steps=int(np.ceil((due - now) / self._world["dt"] - 1e-6)))
            try:
                sample = samples.get(timeout=self._timeout)
            except Empty:
                raise InputError(f"no picture came from {camera} of {id}") from None
        attached = json.loads(bytes(sample.attachment))
        pixels = np.frombuffer(bytearray(bytes(sample.payload)), np.uint8)
        return pixels.reshape(attached["height"], attached["width"], 4), attached

    def _key(self, key: str) -> Any:
        try:
            return self._zenoh.KeyExpr(f"quadc/{key.removeprefix('quadc/')}")
        except self._zenoh.ZError:
            raise InputError(f"{shown(key)} is not a valid Zenoh key") from None

    def close(self) -> None:
        """Its vehicles stay, and hold their last commands."""
        self._session.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
