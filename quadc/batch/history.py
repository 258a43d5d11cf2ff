"""What each vehicle of a batch carries besides its numbers: a clock, and delayed commands."""

from collections.abc import Sequence

import numpy as np

from quadc.binding import _native
from quadc.binding._native import State
from quadc.binding.blocks import Blocks
from quadc.support.arguments import Bits, Floats, Rows


class Clocks:
    """Each vehicle's time in nanoseconds, and its stream of turbulence."""

    def __init__(self, count: int, lanes: int) -> None:
        self._count = count
        self.array: Bits = np.zeros((-(-count // lanes) * lanes, 2), np.uint64)
        self.array[:, 1] = np.arange(len(self.array))

    def restart(self, rows: Rows, states: Sequence[State]) -> None:
        """A vehicle that has flown moves to a new stream, unless it resumes a state of its own."""
        clocks = np.array([state._history[0] for state in states] or [(0, 0)], np.uint64)
        flown = rows[self.array[rows, 0] > 0]
        self.array[flown, 1] += np.uint64(self._count)
        self.array[rows, 0] = clocks[:, 0]
        if len(clocks) == len(rows):
            resumes = clocks[:, 0] > 0
            self.array[rows[resumes], 1] = clocks[resumes, 1]


class Queues:
    """Each vehicle's delayed rotor speeds, newest first. They are fitted to dt when it is known."""

    def __init__(self, count: int, engine: _native.Engine, rotors: int) -> None:
        self._count, self._engine, self._rotors, lanes = count, engine, rotors, engine.lanes
        self.blocks = Blocks(count, engine, np.zeros(rotors, engine.bits_type))
        self.delays = np.zeros(-(-count // lanes) * lanes, np.intc)  # rows in use; 0 is empty
        self._dts = np.zeros(count)
        self._fitted_dt = 0.0

    def invalidate(self) -> None:
        """Have the next `fit` look at every vehicle."""
        self._fitted_dt = 0.0

    def take(self, rows: Rows) -> Bits:
        """(vehicles, rows, rotors)."""
        return self.blocks.take(rows).reshape(len(rows), -1, self._rotors)

    def put(self, rows: Rows, queues: Bits) -> None:
        """Set the first rows of these vehicles' queues."""
        self._resize(max(queues.shape[1], self.blocks.array.shape[1] // self._rotors))
        whole = self.take(rows)
        whole[:, : queues.shape[1]] = queues
        self.blocks.put(rows, whole.reshape(len(rows), -1))

    def of_one(self, row: int) -> tuple[Bits, float]:
        """A vehicle's queue and its dt, as a `State` holds them."""
        return self.take(np.array([row]))[0, : self.delays[row]], float(self._dts[row])

    def restart(self, rows: Rows, states: Sequence[State]) -> None:
        """Take the queues of one state for all, or of one each. With none, empty the queues."""
        self.delays[rows] = 0
        self.invalidate()
        for index, state in enumerate(states):
            _, queue, dt = state._history
            if queue is not None:
                own = rows if len(states) == 1 else rows[index : index + 1]
                self.put(own, np.array([queue], self._engine.bits_type))
                self.delays[own], self._dts[own] = len(queue), dt

    def refill(self, rows: Rows, delays: Floats, speeds: Bits, fleet: _native.Fleet) -> bool:
        """Begin anew at these rotor speeds, under these delays in s, with no need of a `fit`.

        If that cannot be done, as for a longer delay than any so far, this returns False.
        """
        if not self._fitted_dt:
            return False
        steps = _native.delays_in_steps(delays, self._fitted_dt)
        if not fleet.set_delays(rows, steps):
            return False
        self.delays[rows] = steps
        self.blocks.put(rows, np.tile(speeds, self.blocks.array.shape[1] // self._rotors))
        return True

    def saved(self) -> tuple[Bits, Bits, Floats]:
        return self.take(np.arange(self._count)), self.delays[: self._count], self._dts

    def restore(self, queues: Bits, delays: Bits, dts: Floats) -> None:
        self.put(np.arange(self._count), queues)
        self.delays[: self._count], self._dts[:] = delays, dts
        self.invalidate()

    def fit(self, delays: Floats, dt: float, states: Blocks, speeds: slice) -> bool:
        """Give each queue the length that its delay needs. Returns whether anything changed."""
        if dt == self._fitted_dt:
            return False
        wanted = np.broadcast_to(_native.delays_in_steps(np.array(delays), dt), self._count)
        longest = int(wanted.max())
        held = self.delays[: self._count]
        stale = np.flatnonzero((held != wanted) | (self._dts != dt))
        if len(stale):
            old = self.take(stale), held[stale], self._dts[stale]
            self.put(stale, _native.fitted_queues(*old, longest, dt, states.take(stale)[:, speeds]))
        self._resize(max(longest, 1))
        held[:], self._dts[:], self._fitted_dt = wanted, dt, dt
        return True

    def _resize(self, length: int) -> None:
        old, width = self.blocks.array, length * self._rotors
        if old.shape[1] != width:
            self.blocks = Blocks(self._count, self._engine, np.zeros(width, self._engine.bits_type))
            self.blocks.array[:, : old.shape[1]] = old[:, :width]
