"""What the service does with each key and payload. It knows nothing of the network."""

from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

from quadc.files.document import Document
from quadc.files.schema import Schema, validate
from quadc.service import requests
from quadc.service.conventions import FRAMES
from quadc.service.vehicle import Reply, ServedVehicle, sensors_from, start_from
from quadc.simulation import LiveWorld, load_scenario, scenario_document
from quadc.support import arguments
from quadc.support.errors import InputError, shown, suggestion

_SENSORS = ["sensor/imu", "sensor/barometer", "sensor/magnetometer", "sensor/gps"]


class ServedWorld:
    """`on_tick` is called whenever states are due. A step goes on while `goes_on` says so."""

    def __init__(
        self,
        scenario: str | dict[str, Any] | None = None,
        *,
        lockstep: bool = False,
        rate: float = 100.0,
        out: Path | None = None,
        run_code: bool = False,
    ) -> None:
        is_empty = scenario is None or scenario_document(scenario)[0].data.get("vehicles") == []
        overrides = {"vehicles": None} if is_empty else {}
        loaded = load_scenario(scenario or {"name": "served"}, overrides, run_code=run_code)
        for index, member in enumerate(loaded.members):
            if member.id == "srv":
                message = "the id 'srv' is the service's own key: give the vehicle another"
                raise loaded.document.error(("vehicles", index, "id"), message)
        if not 0.01 <= arguments.number("rate", rate) <= 1e6:
            raise InputError(f"rate must be from 0.01 to 1e6 Hz, got {rate:g}")

        self.lockstep, self.period = lockstep, max(1, round(1 / rate / loaded.dt))  # in steps
        self.rate = 1 / (self.period * loaded.dt)
        self.dropped = 0.0  # s of the wall clock that it could not keep up with
        self.on_tick: Callable[[], None] = lambda: None
        self.goes_on: Callable[[], bool] = lambda: True
        self.live = LiveWorld(loaded, out, is_empty, unnamed="v1")
        self.vehicles: dict[str, ServedVehicle] = {}
        for live in self.live.first:
            id = live.member.id or 1
            self.vehicles[str(id)] = ServedVehicle(id, live, self.live, FRAMES["enu"], self.rate)
        names = {live.name for live in self.live.first}
        self._ids = (number for number in count(1) if f"v{number}" not in names)
        self._next_id = next(self._ids)

    def advance(self, steps: int) -> int:
        """States are due at each multiple of the period, and at the end. Gives the steps taken."""
        live, first = self.live, self.live.step
        while live.step < first + steps and self.goes_on():
            live.advance(min(first + steps - live.step, self.period - live.step % self.period))
            self.on_tick()
        return live.step - first

    def command(self, key: str, payload: bytes) -> None:
        """`key` is quadc/ID/cmd/KIND. A command for no vehicle has no one to count it."""
        parts = key.split("/")
        if "*" in key:
            for id, each in self.vehicles.items():
                if "*" in parts[:2][-1] or id == parts[1]:
                    each.reject("a command goes to one key, with no wildcard")
        elif len(parts) == 4 and (vehicle := self.vehicles.get(parts[1])):
            if parts[2] == "cmd":
                vehicle.command(parts[3], payload)
            else:
                vehicle.reject(f"{key:.100} takes a query, and this was published")

    def answer(self, key: str, payload: bytes) -> Reply:
        """The reply to a query."""
        try:
            return {"ok": True} | self._served(key.removeprefix("quadc/"), payload)
        except InputError as error:
            return {"ok": False, "error": str(error)}

    def _served(self, key: str, payload: bytes) -> Reply:
        if key == "srv/step":
            return self._step(requests.step_in(payload))
        if "*" in key:
            raise InputError("a request goes to one key, with no wildcard")
        owner, _, rest = key.partition("/")
        if owner == "srv":
            is_list = arguments.choice("service", rest, ("create", "list", "step")) == "list"
            return (self._list if is_list else self._create)(requests.document_of(payload, key))
        if (vehicle := self.vehicles.get(owner)) is None:
            raise InputError(f"there is no vehicle {shown(owner)}")
        known = ["state", "srv/delete", *(f"srv/{name}" for name in vehicle.SERVICES)]
        if rest not in known:
            raise InputError(f"a vehicle answers no {shown(rest)}. {suggestion(rest, known)}")
        document = requests.document_of(payload, key)
        if rest not in known[:2]:
            return vehicle.serve(rest.removeprefix("srv/"), document)
        frame = validate(requests.Request, document).frame
        if rest == "state":
            return vehicle.state(FRAMES.get(frame))
        self.live.delete(vehicle.live)
        del self.vehicles[owner]
        return {"id": vehicle.id}

    def _create(self, document: Document) -> Reply:
        request, id = validate(requests.Create, document), self._next_id
        frame = FRAMES[request.frame or "enu"]
        keys = {key: document.data[key] for key in ("vehicle", "scalar") if key in document.data}
        keys["start"] = start_from(document.data.get("start", "rest"), frame)
        sensors = sensors_from(_SENSORS if request.sensors is None else request.sensors, frame)
        live = self.live.create(f"v{id}", Document(keys, document.source), sensors, request.skin)
        self.vehicles[str(id)] = ServedVehicle(id, live, self.live, frame, self.rate)
        self._next_id = next(self._ids)
        return {"id": id}

    def _step(self, request: requests.Step) -> Reply:
        if not self.lockstep:
            raise InputError("this world runs in real time. Start quadc serve with --lockstep.")
        if (taken := self.advance(request.steps)) < request.steps:
            raise InputError(f"the service was stopped after {taken:,} of the steps")
        reply: Reply = {"time": self.live.time}
        if request.states:
            reply["states"] = {id: vehicle.state() for id, vehicle in self.vehicles.items()}
        return reply

    def _list(self, document: Document) -> Reply:
        validate(Schema, document)
        return {
            "time": self.live.time,
            "dt": self.live.dt,
            "rate": self.rate,
            "lockstep": self.lockstep,
            "dropped": self.dropped,
            "vehicles": [vehicle.id for vehicle in self.vehicles.values()],
            "topics": [
                f"quadc/{id}/{topic}"
                for id, vehicle in self.vehicles.items()
                for topic in ("state", *(f"camera/{name}" for name in vehicle.cameras))
            ],
        }
