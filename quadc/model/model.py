"""One vehicle's flight model in one number type."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from quadc.binding import _native, fields
from quadc.binding._native import State
from quadc.compiler.program import Program
from quadc.model.constants import Constants
from quadc.model.electrics import Electrics
from quadc.model.functions.layout import Layout
from quadc.model.jacobians import jacobians, require_no_waiting
from quadc.model.options import Options, Prepared, checked_vehicle, with_unit_attitude
from quadc.model.trim import steady_flight
from quadc.model.violation import Violation, describe
from quadc.support import arguments
from quadc.support.arguments import Floats
from quadc.support.errors import InputError
from quadc.trace import Trace
from quadc.trace.about import About, Signal, about_flight, state_signals
from quadc.trace.events import flight_events, outcome_of
from quadc.vehicle import Vehicle, hover_imbalance
from quadc.vehicle.limits import Limits
from quadc.world import World

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Model(_native.Stepper):
    """A vehicle's equations of motion, with every operation rounded to `scalar`.

    `scalar` is "float64", "float32", "posit32", "fixed32", "float16", "posit16" or "bfloat16".
    `scaled` holds
    rotor speeds and energy in units near 1. `compensated=True` carries each step's rounding
    remainders into the next, and False none. By default float32 carries those of its position and
    energy, and the other types none. A model is immutable, so threads can share one.
    """

    __slots__ = ("_constants", "_options", "_program", "_twin", "_vehicle")

    def __init__(
        self,
        vehicle: Vehicle,
        scalar: str = "float64",
        *,
        scaled: bool = True,
        compensated: bool | None = None,
        world: World | None = None,
    ) -> None:
        options = Options(scalar, scaled, compensated, world)
        prepared = self._prepare(vehicle, options)
        wind = np.array(options.world.wind)
        effects = int(prepared.effects[0]) | fields.WIND * bool(wind.any())
        form = _native.Format(scalar, len(vehicle.rotors), effects, prepared.units[0])
        super().__init__(
            form,
            effects | int(prepared.zero_terms[0]),
            prepared.constants[0],
            prepared.extras[0],
            options.round("wind", wind),
            options.scenery(options.engine),
            self._limits_of(vehicle, prepared),
        )
        self._vehicle, self._options, self._constants = vehicle, options, Constants(prepared, form)
        self._program = Program(form, int(prepared.effects[0]))
        self._twin: Model | None = None

    @staticmethod
    def _prepare(vehicle: Vehicle, options: Options) -> Prepared:
        return options.prepare([checked_vehicle("vehicle", vehicle)])

    @staticmethod
    def _limits_of(vehicle: Vehicle, prepared: Prepared) -> Limits:
        return Limits(prepared.limits, prepared.pulse_unit, lambda _: vehicle.name)

    # With `limits`, these are for quadc's own layers. They are no part of the public interface.
    @property
    def program(self) -> Program:
        return self._program

    @property
    def constants(self) -> Constants:
        return self._constants

    @property
    def options(self) -> Options:
        return self._options

    @property
    def vehicle(self) -> Vehicle:
        """The vehicle that this model flies."""
        return self._vehicle

    @property
    def scalar(self) -> str:
        """The name of the number type."""
        return self._options.engine.scalar

    @property
    def state_names(self) -> tuple[str, ...]:
        """What each entry of `state.vector` is."""
        return self._format.names

    def rest(self) -> State:
        """On the ground, level, with the rotors stopped."""
        (height,) = self._options.rest_heights(self._constants.prepared, self._format.rotors)
        level = self._format.from_vector(np.zeros(self._format.size))
        return level.replace(position=(0, 0, height), attitude=(1, 0, 0, 0))

    def hover(self, position: ArrayLike | None = None) -> State:
        """Level and still, with the rotors at hover speed; by default 1 m above the ground.

        Warns if the rotors can carry the weight only with a torque left over.
        """
        ground = self.constants["ground_z"]
        place = arguments.array(
            "position", (0, 0, ground + 1) if position is None else position, (3,)
        )
        speeds, limits = (
            self.constants.rotor_speeds("hover_speed"),
            self.constants.rotor_speeds("max_speed"),
        )
        name = self._vehicle.name
        if (speeds > limits).any():
            rotor = int(np.argmax(speeds > limits))
            raise InputError(
                f"{name} cannot hover: rotor {rotor} would need {speeds[rotor]:.6g} rad/s, "
                f"and max_thrust allows {limits[rotor]:.6g}"
            )
        if self.constants["gravity"] > 0 and not speeds.any():
            raise InputError(
                f"{name} cannot hover: no speeds give its weight. Check that the rotors' axes "
                "point up (body z), and that a thrust curve's constant term is small."
            )
        if hover_imbalance(self._vehicle):
            warnings.warn(
                f"{name} cannot hover still: {hover_imbalance(self._vehicle)}", stacklevel=2
            )

        state = self.rest().replace(position=place, rotor_speeds=speeds)
        if position is None and state.position[2] == ground:
            raise InputError(
                f"{self.scalar} cannot tell {ground + 1:g} m from the ground at {ground:g} m"
            )
        return state

    def state(self, vector: ArrayLike | State, *, normalize: bool = False) -> State:
        """A state from a vector or from another model's state, rounded but not checked.

        `normalize=True` scales the attitude to a unit quaternion first.
        """
        normalize = arguments.flag("normalize", normalize)
        if isinstance(vector, State):
            if not normalize and (own := self._format.adopt(vector)) is not None:
                return own
            vector = vector.vector
        size = (self._format.size,)
        values = arguments.array("vector", vector, size, finite=False, hint="see state_names")
        if normalize:
            values = with_unit_attitude(values, self._format.fields["attitude"])
        return self._format.from_vector(values)

    def derivative(
        self, state: State, command: ArrayLike, *, kind: str = "speed", voltage: float | None = None
    ) -> Floats:
        """The rate of change of `state.vector`, leaving out contact and the command's delay.

        The state must be finite, but need not be valid. `kind` and `voltage` are as for `step`.
        """
        return self._derivative(state, command, kind, voltage)

    def linearize(
        self,
        state: State | Sequence[State] | ArrayLike,
        command: ArrayLike,
        dt: float | None = None,
        steps: int = 1,
        *,
        kind: str = "speed",
        voltage: ArrayLike | None = None,
        attitude_error: bool = False,
        with_value: bool = False,
    ) -> tuple[Floats, ...]:
        """The exact Jacobians (A, B) of `derivative`, or with `dt` of `step`, in float64.

        `state` is a State or a vector, or many with a command each. It need only be finite.
        `attitude_error` puts a small turn in the body frame in place of the quaternion.
        `with_value` adds the function's own value, as a third result. All three are for a command
        that acts at once, so the value is refused for a State in which other commands still wait.
        """
        with_value = arguments.flag("with_value", with_value)
        found = jacobians(
            self, self._in_float64(), state, command, dt, steps, kind, voltage, attitude_error
        )
        if with_value and dt is not None:
            require_no_waiting(self, self._vehicle.name, state, command, dt, steps, kind, voltage)
        return found if with_value else found[:2]

    def function(
        self,
        library: str,
        dt: float | None = None,
        steps: int = 1,
        *,
        kind: str = "speed",
        parameters: Sequence[str] = (),
    ) -> Any:
        """`step`, or with no `dt` `derivative`, as f(x, u) for "torch", "jax" or "casadi".

        x is what `pack` gives. With `parameters`, which are keys of the vehicle's file, "wind" or
        "dt", it is f(x, u, p), where p holds their values in order.
        """
        from quadc.model.functions.recording import function_for

        layout = self._layout(dt, kind)
        return function_for(library, self._vehicle, self._options, layout, steps, parameters)

    def pack(
        self, state: State | Sequence[State], dt: float | None = None, *, kind: str = "speed"
    ) -> Floats:
        """The x of a `function` with this `dt` and `kind`, in the model's number type.

        It is the state's vector, then any remainders, waiting commands and rate loop's memory.
        """
        return self._layout(dt, kind).pack(state)

    def _layout(self, dt: float | None, kind: str) -> Layout:
        return Layout.of(self._vehicle, self._options, self._format, self.limits, dt, kind)

    def trim(
        self, velocity: ArrayLike = (0, 0, 0), *, position: ArrayLike | None = None, yaw: float = 0
    ) -> tuple[State, Floats]:
        """The state and the rotor speeds that hold this velocity, in the world's steady wind.

        By default it is 1 m above the ground.
        """
        options, vehicle = self._options, self._vehicle
        gravity, ground_z = options.gravity(vehicle), options.ground_z(vehicle)
        world = World(wind=options.world.wind, gravity=gravity, ground_z=ground_z)
        vector, speeds = steady_flight(Model(vehicle, world=world), velocity, position, yaw)
        return self.state(vector), speeds

    def wind(self, state: State) -> Floats:
        """The air's velocity that this state meets, in m/s: steady wind, gusts and turbulence."""
        return self._observe(state)[:3]

    def electrics(self, state: State) -> Electrics:
        """The battery's voltage, current, power and charge, and each motor's current."""
        return Electrics._from_observations(self._observe(state))

    def violation(self, state: State) -> Violation | None:
        """None for a valid state. Otherwise its `str()` names the invariant and the value."""
        invariant = self._broken_invariant(state)
        if not invariant:
            return None
        max_speed = self.constants.rotor_speeds("max_speed")
        return describe(invariant, state, max_speed, self.constants["ground_z"])

    def rollout(
        self,
        state: State,
        commands: ArrayLike,
        dt: float,
        *,
        kind: str = "speed",
        voltage: ArrayLike | None = None,
    ) -> Trace:
        """Take one step for each row of `commands`. The trace starts with `state` itself.

        `kind` is as for `step`, and `voltage` one number or one a step.
        """
        form, world = self._format, self._options.world
        has_supply = self._vehicle.nominal_voltage is not None
        observes = world._is_unsteady or has_supply
        rows, final_state = self._rollout(state, commands, dt, kind, voltage, observes)

        signals: dict[str, Floats] = {"time": np.arange(len(rows), dtype=float) * float(dt)}
        signals |= {name: rows[:, where] for name, where in form.fields.items()}
        crashes = rows[:, form.size]
        if world._is_unsteady:
            signals["wind"] = rows[:, form.size + 1 : form.size + 4]
        if has_supply:
            supply = Electrics._from_observations(rows[:, form.size + 1 :])
            signals |= {"voltage": supply.voltage, "current": supply.current}
        return Trace(signals, partial(self._about, signals, crashes, float(dt)), final_state)

    def _about(self, signals: dict[str, Floats], crashes: Floats, dt: float) -> About:
        vehicle, options = self._vehicle, self._options
        known = {"time": Signal("s"), **state_signals(self._format.rotors)}
        known |= {
            "wind": Signal("m/s", tuple("xyz")),
            "voltage": Signal("V"),
            "current": Signal("A"),
        }
        events = list(
            flight_events(signals, crashes, dt, vehicle, options.world.wind, self._format)
        )
        return about_flight(
            name=vehicle.name,
            dt=dt,
            world=options.world,
            vehicles=[options.entry(vehicle)],
            signals={name: known[name] for name in signals},
            events=events,
            outcome=outcome_of({event.kind for event in events}),
            not_repeatable="it comes from Model.rollout, and not from a scenario",
        )

    def _in_float64(self) -> Model:
        """The same vehicle and world, with no remainders."""
        if self.scalar == "float64" and not self._format.compensated:
            return self
        self._twin = self._twin or Model(self._vehicle, world=self._options.world)
        return self._twin

    def __reduce__(self) -> tuple[Any, ...]:
        options = self._options
        make = partial(
            type(self), scaled=options.scaled, compensated=options.compensated, world=options.world
        )
        return make, (self._vehicle, self.scalar)

    def __repr__(self) -> str:
        options = self._options
        return (
            f"Model({self._vehicle!r}, {self.scalar!r}, scaled={options.scaled}, "
            f"compensated={options.compensated})"
        )
