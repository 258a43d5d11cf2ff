"""Where each vehicle is to be, and the states from which its episodes start."""

import numpy as np

from quadc import frames
from quadc.support.arguments import Bits, Floats, Rows

HEIGHT = 5.0  # m above the ground

_AMPLITUDES = np.array([[1.5], [1.5], [0.5]])  # m, at most
_SLOWEST, _FASTEST = 0.5, 1.5  # rad/s
# At most: position, roll, pitch, yaw, velocity and rates.
_START_SPREAD = np.array([1, 1, 1, 0.3, 0.3, np.pi, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5])
_STARTS_AT_ONCE = 2048
_FIELDS = ("position", "velocity", "attitude", "body_rates")


class Targets:
    """A point that stays, or that swings along each axis:  center + amplitude sin(phase + pace t)

    `now` has nine rows, of position, velocity and acceleration, and a column a vehicle.
    """

    def __init__(self, count: int, ground: float, moves: bool) -> None:
        self.moves, self._center = moves, np.array([[0], [0], [ground + HEIGHT]], np.float32)
        self.now: Bits = np.zeros((9, count), np.float32)
        self.now[:3] = self._center
        self._swings = np.zeros((9, count), np.float32)  # amplitude, pace and phase

    def seed(self, rng: np.random.Generator) -> None:
        self._rng, self._starts, self._next_swings = rng, np.zeros((0, 13)), np.zeros((9, 0))

    def restart(self, rows: Rows) -> Floats:
        """Begin new paths, and give a rigid-body state near each."""
        if len(self._starts) < len(rows):
            self._draw(max(len(rows), min(_STARTS_AT_ONCE, 8 * self.now.shape[1])))
        starts, self._starts = self._starts[: len(rows)], self._starts[len(rows) :]
        if self.moves:
            swings, self._next_swings = (
                self._next_swings[:, : len(rows)],
                self._next_swings[:, len(rows) :],
            )
            self._swings[:, rows], self.now[:, rows] = swings[:9], swings[9:]
        return starts

    def _draw(self, count: int) -> None:
        """Many at once, since a few would cost nearly as much."""
        euler = self._rng.uniform(-1, 1, (count, 12)) * _START_SPREAD
        fields = frames.from_euler_state(euler)
        self._starts = np.hstack([fields[name] for name in _FIELDS])
        amplitudes = self._rng.uniform(0.3, 1, (3, count)) * _AMPLITUDES * self.moves
        paces = self._rng.uniform(_SLOWEST, _FASTEST, (3, count))
        phases = self._rng.uniform(0, 2 * np.pi, (3, count))
        swings = np.vstack([amplitudes, paces, phases]).astype(np.float32)
        motion = self._motion(swings, np.zeros(count, np.float32), np.empty((9, count), np.float32))
        self._starts[:, :6] += motion[:6].T
        self._next_swings = np.vstack([swings, motion])

    def move_to(self, seconds: Bits) -> None:
        """Each vehicle's time in its episode."""
        if self.moves:
            self._motion(self._swings, seconds, self.now)

    def _motion(self, swings: Bits, seconds: Bits, out: Bits) -> Bits:
        amplitude, pace, phase = swings[:3], swings[3:6], swings[6:]
        angle = phase + pace * seconds
        offset = amplitude * np.sin(angle)
        np.add(self._center, offset, out=out[:3])
        np.multiply(amplitude * pace, np.cos(angle), out=out[3:6])
        np.multiply(pace * pace, -offset, out=out[6:])
        return out
