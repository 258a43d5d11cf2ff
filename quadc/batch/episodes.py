"""A batch for learning, whose vehicles restart one by one and are observed from on board."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from quadc.batch.batch import Batch
from quadc.batch.candidates import Candidates
from quadc.batch.episode_storage import EpisodeStorage, Starts
from quadc.binding import _native
from quadc.control import ACTIONS, OBSERVATIONS, PolicyInterface, hover_speeds
from quadc.model import Model
from quadc.support import arguments
from quadc.support.arguments import Bits, Booleans, Floats, Rows
from quadc.support.errors import InputError


class EpisodicBatch(Batch):
    """Copies of `nominal`, which a policy flies. Its rate loops believe in that vehicle.

    `steps` counts the actions of each one's episode.
    The methods that an environment calls at every step check little.
    """

    _storage: EpisodeStorage

    def __init__(
        self, nominal: Model, count: int, interface: PolicyInterface, threads: int = 1
    ) -> None:
        options, vehicle = nominal.options, nominal.vehicle
        remedies: dict[str, Any] = {"compensated": options.compensated, "world": options.world}
        super().__init__(vehicle, count, nominal.scalar, threads=threads, **remedies)
        self._nominal, self._kind = nominal, ACTIONS[interface.action]
        if refusal := nominal.limits.refusal(self._kind):
            raise InputError(refusal)
        exact = Model(vehicle, world=options.world)
        self._hover = hover_speeds(exact)
        self._per_hover = 1 / np.where(self._hover > 0, self._hover, vehicle.max_speed)
        self._per_hover = self._per_hover.astype(np.float32)
        self._ranges = np.ascontiguousarray(interface.action_ranges(exact), np.float32)
        self._names = np.array(
            [list(OBSERVATIONS).index(x) for x in interface.observation], np.intc
        )
        self._is_float32 = nominal.scalar == "float32" and not options.compensated
        self._keys = np.zeros(count, np.uint64)
        self.steps: Bits = np.zeros(count, np.intc)
        self._past: Bits = np.zeros((3, count, len(self._ranges)), np.float32)
        self._observes_past, self._latest = "past_actions" in interface.observation, 0
        if self._kind != "speed":
            self._storage.need_extras()

    def _new_storage(self, first: Model) -> EpisodeStorage:
        return EpisodeStorage(first, self._count)

    @property
    def drawn(self) -> Mapping[str, Floats]:
        """The keys that vary, with one row a vehicle. The arrays change as episodes begin."""
        return self._storage.drawn

    def action(self, is_previous: bool) -> Bits:
        """Each one's last action, or the one before it, clipped. It is 0 in a new episode."""
        return np.array(self._past[self._latest ^ is_previous])

    def expect(self, samples: Mapping[str, Floats], dt: float) -> None:
        """Get ready for vehicles like these, which must all take steps of `dt`."""
        candidates = Candidates(self._nominal, samples, False)
        limits = candidates.limits(f"a randomised {self._nominal.vehicle.name}")
        limits.checked_dt(dt)
        if refusal := limits.refusal(self._kind):
            raise InputError(refusal)
        self._storage.make_room_for(candidates.prepared)
        self._storage.vary(list(candidates.columns))

    def vehicles_among(self, values: Mapping[str, Floats], dt: float) -> Starts:
        """Those of these that can hover and take steps of `dt`, for `starts`."""
        storage = self._storage
        keeps_extras = storage.steps_with_extras or self._kind != "speed"
        candidates = Candidates(self._nominal, values, keeps_extras)
        prepared, good = candidates.prepared, candidates.can_hover
        storage.make_room_for(prepared)
        vehicles = {
            "drawn": np.hstack([x.reshape(len(x), -1) for x in candidates.columns.values()]),
            "constants": prepared.constants,
            "limits": prepared.limits,
            "hover": candidates.hover_speeds,
        }
        vehicles |= {"extras": prepared.extras} if keeps_extras else {}
        vehicles |= {"units": prepared.units} if storage.engine.is_software else {}
        good = good & (candidates.max_dts >= dt)
        return vehicles if good.all() else {name: x[good] for name, x in vehicles.items()}

    def starts(self, bodies: Floats, keys: Bits, vehicles: Starts, winds: Floats | None) -> Starts:
        """For `restart`. `bodies` are the first 13 numbers of states, and the rotors hover.

        An episode's turbulence, noise and pushes follow from its key.
        """
        form, engine, starts = self._format, self._options.engine, dict(vehicles)
        kind = np.float32 if engine.scalar == "float32" else np.float64
        vectors: Bits = np.zeros((len(bodies), form.stored_size), kind)
        speeds = starts.pop("hover", self._hover)
        if engine.is_software:
            units = starts.get("units", self._nominal.constants.prepared.units)
            speeds = speeds / units[:, form.fields["rotor_speeds"]]
        vectors[:, :13], vectors[:, form.fields["rotor_speeds"]] = bodies, speeds
        states = engine.narrow(vectors) if engine.is_software else vectors.view(engine.bits_type)
        starts |= {"states": states, "keys": keys}
        return starts if winds is None else starts | {"wind": self._options.round("wind", winds)}

    def restart(self, rows: Rows, starts: Starts, taken: slice) -> None:
        """Begin these of the episodes in these rows, which ascend."""
        with self._lock:
            self._storage.restart(rows, starts, taken)
        self._keys[rows], self.steps[rows] = starts["keys"][taken], 0
        self._past[:, rows] = 0

    def act(self, actions: Any, dt: float, steps: int) -> None:
        """Hold what these actions command, clipped to -1 and 1. A bad one changes nothing."""
        shape = self._past.shape[1:]
        if not (
            type(actions) is np.ndarray and actions.dtype == np.float32 and actions.shape == shape
        ):
            actions = arguments.array("actions", actions, shape).clip(-1, 1).astype(np.float32)
        actions = np.ascontiguousarray(actions)
        # Unless the past is observed, two rows take turns, so that nothing has to move.
        latest = 0 if self._observes_past else 1 - self._latest
        past = self._past if self._observes_past else self._past[latest : latest + 1]
        commands = _native.commands_for_actions(actions, self._ranges, past)
        if commands is None:
            arguments.array("actions", actions, shape)
        assert commands is not None
        self._latest = latest
        self.step(commands, dt, steps, kind=self._kind)
        self.steps += 1

    def push(self, chance: float, velocity: float, body_rates: float) -> None:
        """With this chance, change a vehicle's motion by up to so much on each axis."""
        rows, kicks = _native.choose_kicks(self._keys, self.steps, chance)
        if len(rows):
            engine, fields, states = self._options.engine, self._format.fields, self._storage.states
            with self._lock:
                values = engine.widen(states.take(rows))
                values[:, fields["velocity"]] += velocity * kicks[:, :3]
                values[:, fields["body_rates"]] += body_rates * kicks[:, 3:]
                states.put(rows, engine.narrow(values))

    def observe(
        self, targets: Bits, noise: Bits | None, bound: float, spare: int
    ) -> tuple[Bits, Bits, Bits, Booleans]:
        """The observations with `spare` more numbers, the distances, the spins, and `crashed`.

        `targets` is as `engine/observations.h` has it.
        """
        if self._is_float32:
            states, crash = self._storage.states.array.view(np.float32), self._format.crash_index
        else:
            with np.errstate(over="ignore"):
                states, crash = self.vector.astype(np.float32)[:, :, None], 0
        episodes = self._past, self._keys, self.steps
        rows, sizes = _native.view_from_on_board(
            states, crash, targets, *episodes, self._names, self._per_hover, noise, bound, spare
        )
        return rows, sizes[0], sizes[1], sizes[2] > 0 if crash else self.crashed

    def saved(self) -> tuple[Any, ...]:
        """What `restore` needs, to make a new batch of the same arguments go on as this would."""
        with self._lock:
            return self._storage.saved(), self._keys, self.steps, self._past, self._latest

    def restore(self, saved: tuple[Any, ...]) -> None:
        self._storage.restore(saved[0])
        self._keys[:], self.steps[:], self._past[:], self._latest = saved[1:]
