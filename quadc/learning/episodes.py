"""A batch of vehicles, each in an episode of a task. The environments wrap this."""

import inspect
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from quadc.batch import EpisodicBatch
from quadc.control import PolicyInterface
from quadc.learning.randomising import Randomizer
from quadc.learning.stock import Drawn, Stock
from quadc.learning.targets import Targets
from quadc.learning.tasks import TASKS, Flights, Task
from quadc.learning.tasks.checking import made_task, named, one_each
from quadc.model import Model
from quadc.support import arguments
from quadc.support.arguments import Bits, Booleans, Rows
from quadc.support.errors import InputError
from quadc.vehicle import Vehicle, load_vehicle
from quadc.world import World

BOUND = 100.0  # of every number in an observation

_FASTEST_SPIN = 100.0  # rad/s, at which an episode ends before its turning can diverge


class Episodes:
    """Any further keywords go to the class of the task. It can be pickled, with all its state."""

    def __init__(
        self,
        count: int,
        *,
        task: Task | type[Task] | str,
        vehicle: Vehicle | str | os.PathLike[str] = "rp1",
        observation: Sequence[str] | None = None,
        action: str = "rotors",
        action_span: float | None = None,
        scalar: str = "float32",
        compensated: bool | None = None,
        randomize: Mapping[str, Any] | None = None,
        world: World | None = None,
        dt: float = 0.001,
        steps_per_action: int = 10,
        threads: int = 1,
        **task_keywords: Any,
    ) -> None:
        if isinstance(task, str):
            task = TASKS[arguments.choice("task", task, TASKS)]
        self.task = made_task(
            task, task_keywords, list(inspect.signature(Episodes).parameters)[1:-1]
        )
        self.vehicle = load_vehicle(vehicle)
        world = World() if world is None else arguments.instance("world", world, World)
        world = self.task.setup(self.vehicle, world)
        self.world = arguments.instance(f"what {named(self.task, 'setup')} returns", world, World)
        nominal = Model(self.vehicle, scalar, compensated=compensated, world=world)
        self.ground = nominal.options.ground_z(self.vehicle)

        self._dt = nominal.limits.checked_dt(dt)
        self._steps = arguments.whole_number("steps_per_action", steps_per_action, 1, 10**6)
        self.period = self._dt * self._steps
        names = self.task.observation if observation is None else observation
        self.interface = PolicyInterface.checked(names, action, 1 / self.period, action_span)
        vars(self.task)["observation"] = self.interface.observation
        self._batch_arguments = nominal, count, self.interface, threads
        self.batch = EpisodicBatch(*self._batch_arguments)
        self.targets = Targets(self.task, count, self.interface.observation)

        randomizer, highest_ground = Randomizer(self.vehicle, randomize, world), self.ground
        self._push, self._noise = randomizer.push, self._noise_on_each(randomizer.noise)
        if randomizer.varies_vehicle:
            self.batch.expect(samples := randomizer.samples(), self._dt)
            highest_ground = np.max(samples.get("ground_z", self.ground))
        self._stock = Stock(self.task, randomizer, self._dt, highest_ground)

        self.memory: dict[str, Bits] = {}
        self._own_size = 0  # of what the task observes itself
        self.action_size = self.interface.action_size(len(self.vehicle.rotors))
        self.observation_size = self._rehearse()

    def _noise_on_each(self, noise: Mapping[str, float]) -> Bits | None:
        sizes = self.interface.sizes(len(self.vehicle.rotors))
        for name in noise.keys() - sizes.keys():
            raise InputError(f"randomize['noise'] names {name}, which is not observed")
        each = np.repeat([noise.get(name, 0) for name in sizes], list(sizes.values()))
        return each.astype(np.float32) if each.any() else None

    def _rehearse(self) -> int:
        """Fill every row, so that a task's mistakes show at once. Returns an observation's size."""
        drawn, taken = self._stock.take(self.batch, len(self.batch))
        for key, values in drawn.memory.items():  # by columns, which NumPy treats faster
            self.memory[key] = np.array(values[taken], order="F")
        self._begin(np.arange(len(self.batch)), drawn, taken)
        _, flights = self._aim()
        self.targets.require_finite()
        if (own := self.task.observe(flights)) is not None:
            name, shape = f"what {named(self.task, 'observe')} returns", (len(self.batch), None)
            self._own_size = arguments.array(name, own, shape).shape[1]
        return int(self.observe()[0].shape[1])

    def use(self, rng: np.random.Generator) -> None:
        """Draw all later episodes from this generator."""
        if rng is not self._stock.rng:
            self._stock.seed(rng)

    def restart(self, rows: Rows) -> None:
        """Begin new episodes in these rows, which ascend."""
        self._begin(rows, *self._stock.take(self.batch, len(rows)))

    def restart_one(self, row: int, rng: np.random.Generator) -> None:
        """Begin the episode that a batch of one would, if it used this generator."""
        self._begin(np.array([row]), self._stock.draw(self.batch, rng, 1), slice(1))

    def _begin(self, rows: Rows, drawn: Drawn, taken: slice) -> None:
        if drawn.memory.keys() != self.memory.keys():
            raise InputError(f"{named(self.task, 'start')} must give the same entries every time")
        self.batch.restart(rows, drawn.starts, taken)
        for key, values in drawn.memory.items():
            self.memory[key][rows] = values[taken]

    def act(self, actions: Any) -> None:
        self.batch.act(actions, self._dt, self._steps)
        if push := self._push:
            self.batch.push(self.period / push.every, push.velocity, push.body_rates)
        self.task.update(Flights(self.batch, self.period, self.memory))

    def _aim(self) -> tuple[Bits, Flights]:
        flights = Flights(self.batch, self.period, self.memory)
        self.targets.move(self.task.target(flights))
        seen = self.batch.observe(self.targets.rows, self._noise, BOUND, self._own_size)
        rows, flights.distance, flights.spin, crashed = seen
        vars(flights).update(target=self.targets.position, crashed=crashed)
        return rows, flights

    def observe(self) -> tuple[Bits, Flights]:
        """The observations, and the flights for `judge`."""
        rows, flights = self._aim()
        if self._own_size:
            name = f"what {named(self.task, 'observe')} returns"
            shape = len(rows), self._own_size
            own = arguments.array(name, self.task.observe(flights), shape, finite=False)
            rows[:, -self._own_size :] = np.fmax(np.fmin(own, BOUND), -BOUND)  # NaN becomes BOUND
        return rows, flights

    def judge(self, flights: Flights) -> tuple[Bits, Booleans]:
        """The rewards, and which episodes have ended."""
        task, count = self.task, len(flights)
        is_lost = flights.crashed | (flights.spin >= _FASTEST_SPIN)
        ends = one_each(task, "terminated", task.terminated(flights), count, "b")
        flights.terminated = is_lost | ends
        rewards = one_each(task, "reward", task.reward(flights), count, "fiub").astype(np.float32)
        if not (is_finite := np.isfinite(rewards)).all():
            if (is_wrong := ~is_finite & ~is_lost).any():
                row = int(is_wrong.argmax())
                raise InputError(f"{named(task, 'reward')} gave {rewards[row]} for vehicle {row}")
            rewards[~is_finite] = 0  # of a flight that has diverged
        return rewards, flights.terminated

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"batch": self.batch.saved()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.batch = EpisodicBatch(*self._batch_arguments)
        self.batch.restore(state["batch"])
