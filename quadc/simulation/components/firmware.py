"""Takes a flight stack's ticks in the firmware, in place of the host's engine."""

from collections.abc import Mapping

from quadc.binding.records import Memory
from quadc.control.design import Design
from quadc.control.tables import INPUT_COUNT, STATUS
from quadc.firmware.building import ToolError
from quadc.firmware.flying import FlightImage
from quadc.firmware.link import NoAnswerError
from quadc.support.arguments import Bits
from quadc.support.errors import InputError


class FirmwareTick:
    """`pilot` is the place of the stack's record. `routes` and `changes` are by their places."""

    def __init__(
        self,
        design: Design,
        memory: Memory,
        pilot: int,
        routes: Mapping[int, tuple[Bits, Bits]],
        changes: Mapping[int, Design],
        mcu: str | None,
    ) -> None:
        self._words, self._routes, self._route_sent = memory.words, routes, 0
        (self._pilot,) = memory.view("pilot", pilot)
        self._changes, self._law = dict(changes), design.law
        try:
            self.image = FlightImage(design, bool(self._pilot["starts_in_flight"]), mcu)
        except ToolError as error:
            raise InputError(f"the firmware did not start: {self._explained(error)}") from None

    def _explained(self, error: ToolError) -> str:
        if not (isinstance(error, NoAnswerError) and self._law and self._law.law.files):
            return str(error)
        return (
            f"{error}. Its law, {self._law.name}, may have crashed or never returned: check its "
            "indices, pointers, loops and the size of its local arrays."
        )

    def __call__(self) -> None:
        pilot, words = self._pilot, self._words
        try:
            if pilot["route"] != self._route_sent:
                route, segments = self._routes[pilot["route"]]
                self.image.set_path(route.tobytes(), [segment.tobytes() for segment in segments])
                self._route_sent = pilot["route"]
            if design := self._changes.pop(pilot["gains"], None):
                self.image.change(design)
            inputs = words[pilot["inputs"] :][:INPUT_COUNT]
            status, outputs = self.image.tick(pilot["fresh"], pilot["request"], inputs)
        except ToolError as error:
            raise InputError(f"at {words[0]:g} s, {self._explained(error)}") from None
        words[pilot["outputs"] :][: len(outputs)] = outputs
        for name, value in zip(STATUS, status, strict=True):
            pilot[name] = value
