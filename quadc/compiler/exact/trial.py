"""A made-up fleet of any shape, on which two steps can be compared or timed."""

import numpy as np

from quadc.binding import _native, fields, scenery
from quadc.binding.blocks import Blocks
from quadc.support.arguments import Bits, Floats

COUNT = 67  # whole blocks of any width, and a part of one
DT = 0.004  # s
QUEUE_ROWS = 3

_KINDS = (*_native.KINDS, "rates")


class Trial:
    """Every constant is random and of order 1, so that each term shows in any number type.

    The vehicles start just above their ground, among boxes, and some of them fall onto it.
    """

    def __init__(self, engine: _native.Engine, rotors: int, effects: int, kind: int) -> None:
        self._engine, self._rng = engine, np.random.default_rng(0)
        self._one = _native.find_engine(engine.scalar)
        self._kind, places = _KINDS[kind], -(-COUNT // engine.lanes) * engine.lanes
        self._commands = self._drawn(4 if self._kind in ("wrench", "rates") else rotors, -0.1)
        self._volts = self._drawn(1)[:, 0].copy() if self._kind == "throttle" else None

        names = fields.constant_names(rotors)
        constants = self._drawn(len(names))
        constants[:, names.index("ground_z")] = 0
        constants[:, names.index("sag")] /= 2
        extras = self._drawn(len(fields.extra_names(rotors)))
        extras[:, np.char.endswith(fields.extra_names(rotors), ".cushion")] /= 64
        delays = self._rng.integers(QUEUE_ROWS + 1, size=places)
        delays[: COUNT // 2] = QUEUE_ROWS

        form = _native.Format(engine.scalar, rotors, effects, np.ones(14 + rotors))
        self._changing = [
            states := self._blocks(self._states(form)),
            queues := self._blocks(self._drawn(QUEUE_ROWS * rotors)),
            loops := self._blocks(np.zeros((COUNT, _native.LOOP_SIZE))),
        ]
        self._clocks = np.column_stack([np.zeros(places), np.arange(places)]).astype(np.uint64)
        own, further, wind = (
            self._blocks(x).array for x in (constants, extras, self._drawn(3, -1))
        )
        self._fleet = _native.Fleet(
            engine,
            COUNT,
            rotors,
            effects,
            own,
            further,
            wind,
            states.array,
            self._scenery(),
            self._clocks,
            queues.array,
            delays,
        )
        gains = self._drawn(sum(field.size for field in fields.TABLES["rate_gains"])) / 4
        self._fleet.set_rate_loops(self._blocks(gains).array, loops.array)
        self.kernel = self._fleet.own_kernel(kind)

    def _drawn(self, width: int, low: float = 0.25) -> Floats:
        return self._rng.uniform(low, 1, (COUNT, width))

    def _blocks(self, values: Floats) -> Blocks:
        return Blocks.of_rows(self._one.narrow(values), self._engine)

    def _states(self, form: _native.Format) -> Floats:
        states = np.zeros((COUNT, form.stored_size))
        states[:, :13] = self._drawn(13, -1)
        states[:, 13 : form.size] = self._drawn(form.size - 13) / 2
        states[:, 2] = np.abs(states[:, 2]) ** 6
        states[:, 6:10] /= np.linalg.norm(states[:, 6:10], axis=1, keepdims=True)
        states[::16, 10:13] *= 600  # which diverges
        return states

    def _scenery(self) -> _native.Scenery:
        boxes = [scenery.box_numbers((x, 0.3, 0.1), (0.5, 0.8, 0.3), x) for x in (-0.6, 0.1, 0.7)]
        numbers: Bits = self._one.narrow(np.concatenate([self._drawn(8)[0], *boxes]))
        gusts = np.array([[DT, 20 * DT]]), self._one.narrow(self._drawn(3)[:1])
        return scenery.scenery_for(self._engine, numbers, (2, 1), gusts, seed=1)

    def step(self, steps: int, volts: Floats | None = None) -> None:
        self._fleet.step(self._commands, DT, steps, 1, self._kind, volts)

    def flown(self) -> bytes:
        """All that changes, after calls of one step and of many. Every NaN is the same."""
        values = []
        for steps, volts in ((1, None), (2, self._volts), (12, None), (1, None)):
            self.step(steps, volts)
            values += [self._one.widen(each.take(np.arange(COUNT))) for each in self._changing]
        numbers = np.hstack(values)
        return np.where(np.isnan(numbers), np.nan, numbers).tobytes() + self._clocks.tobytes()
