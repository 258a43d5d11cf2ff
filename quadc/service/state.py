"""A vehicle's true state and readings, as a message holds them."""

from typing import Any

import numpy as np

from quadc.service.conventions import FRAMES, SIGNALS, Frame
from quadc.simulation import LiveVehicle
from quadc.vehicle import STATE_FIELDS

_TRUTH = (
    *(field.name for field in STATE_FIELDS),
    *("acceleration", "angular_acceleration", "specific_force", "wind"),
)

Layout = list[tuple[str, int | slice]]


class StateReader:
    """Holds until the vehicle is reset or rebuilt.

    A change of frame makes each number a sum of at most two, so all are gathered at once.
    """

    def __init__(self, vehicle: LiveVehicle, frame: Frame) -> None:
        self.words, self._frame = vehicle.words, frame
        self._observe = vehicle.flight.parts.runner.observe
        self._groups: dict[tuple[str, ...], Layout] = {}
        self._eulers: list[slice] = []
        truth = [(name, wire) for name in _TRUTH if (wire := vehicle.wire(name))]
        places, weights = [np.zeros((0, 2), np.intp)], [np.zeros((0, 2))]
        end = 0
        for name, wire in (*truth, *vehicle.readings()):
            *group, last = name.split("/")
            kind, size = SIGNALS.get(last, ""), wire.signal.size
            where, end = slice(end, end + size), end + size
            matrix = frame.matrices.get(kind)
            if matrix is None or len(matrix) != size:
                places.append(np.tile(np.arange(size)[:, None], 2) + wire.place)
                weights.append(np.tile([1.0, 0.0], (size, 1)))
            else:
                largest = np.argsort(-np.abs(matrix.T))[:, :2]
                places.append(largest + wire.place)
                weights.append(np.take_along_axis(matrix.T, largest, axis=1))
            if kind == "euler" and size == 3 and frame.heading:
                self._eulers.append(where)
            entry = last, where if wire.signal.components else where.start
            self._groups.setdefault(tuple(group), []).append(entry)
        self._places, self._weights = np.vstack(places).T.copy(), np.vstack(weights).T.copy()
        self._is_own = frame is FRAMES["enu"]

    def read_into(self, state: dict[str, Any]) -> None:
        self._observe()
        if self._is_own:
            values = self.words.take(self._places[0]).tolist()
        else:
            terms = self.words.take(self._places) * self._weights
            values = (terms[0] + terms[1]).tolist()
        for where in self._eulers:
            values[where] = self._frame.out("euler", values[where])
        for path, layout in self._groups.items():
            group = state
            for word in path:
                group = group.setdefault(word, {})
            for name, place in layout:
                group[name] = values[place]
