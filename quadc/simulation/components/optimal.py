"""The controllers that are designed on the model's Jacobians: LQR and MPC."""

import math
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from quadc import frames
from quadc.control import lqr, mpc
from quadc.control.authority import check_controllable
from quadc.control.design import Design, SettingError
from quadc.control.preview import Preview
from quadc.control.route import Route
from quadc.files.schema import ABSENT, Number, Positive, Schema, Vector, whole_from
from quadc.model import Model
from quadc.simulation.builder import ComponentBuilder, Input
from quadc.simulation.components.mission import ROUTES, Mission, read_mission
from quadc.simulation.plant import XYZ
from quadc.simulation.scenario.plugin import built_in
from quadc.simulation.scenario.schema import ComponentKeys, SignalName
from quadc.support.arguments import Floats
from quadc.support.errors import InputError
from quadc.trace.about import Signal
from quadc.world import World


class BodyStateKeys(Schema):
    position: SignalName = "position"
    velocity: SignalName = "velocity"
    attitude: SignalName = "attitude"
    body_rates: SignalName = "body_rates"


class StateKeys(BodyStateKeys):
    rotor_speeds: SignalName = "rotor_speeds"


class WeightKeys(Schema):
    position: Positive = ABSENT
    velocity: Positive = ABSENT
    attitude: Positive = ABSENT
    body_rates: Positive = ABSENT
    command: Positive = ABSENT


class _Keys(ComponentKeys):
    weights: WeightKeys = Field(
        default=WeightKeys(), description="of position, velocity, attitude, body_rates and command"
    )
    state: StateKeys = Field(
        default=StateKeys(), description="signals in place of the truth: {position: mocap/position}"
    )


def state_inputs(builder: ComponentBuilder, state: BodyStateKeys) -> dict[str, Input]:
    sizes = {"attitude": 4, "rotor_speeds": builder.plant.rotors}
    return {field: builder.read(name, sizes.get(field, 3), "state", field) for field, name in state}


class LqrKeys(_Keys):
    position: Vector = Field(default=ABSENT, description="m; by default where it starts")
    yaw: Number = Field(default=ABSENT, description="rad; by default as it starts")


def regulator(builder: ComponentBuilder, settings: LqrKeys) -> None:
    """A linear-quadratic regulator that hovers at a point."""
    start, memory = builder.member.start, builder.memory
    weights = lqr.Weights(**settings.weights.model_dump(exclude_none=True))
    with builder.designing(), builder.blaming():
        made = lqr.design_regulator(
            builder.member.model, weights, 1 / (builder.period * builder.dt)
        )
    builder.plant.regulator = made
    yaw = frames.to_euler_state(start)[5] if settings.yaw is None else settings.yaw
    fields: dict[str, Any] = {
        "output": builder.write("cmd/rotor_speeds", Signal()).place,
        "goal": memory.numbers(settings.position or start.position),
        "yaw": math.remainder(yaw, math.tau),
        "rotors": builder.plant.rotors,
        "trim_attitude": memory.numbers(made.attitude),
        "trim_speeds": memory.numbers(made.speeds),
        "gain": memory.numbers(made.gain),
        "reach": made.reach,
    }
    inputs = state_inputs(builder, settings.state)
    builder.run_in_core("regulator", fields | {name: each.place for name, each in inputs.items()})


class MpcKeys(_Keys):
    mission: Mission = Field(default_factory=list, description="routes and waits; or it hovers")
    horizon: Positive = Field(default=1.0, description="s")
    nodes: Annotated[int, whole_from(2, 100)] = Field(default=20, description="over the horizon")
    acceleration: Positive = Field(default=ABSENT, description="m/s^2, of routes and their joins")
    max_speed: Positive = Field(default=ABSENT, description="m/s, of joins")


class _Predictive:
    """It believes the vehicle as it starts, in calm air. Between turns, only its setpoint moves."""

    def __init__(self, builder: ComponentBuilder, settings: MpcKeys) -> None:
        self._dt, self._steps_a_turn, builder.period = builder.dt, round(builder.period), 1.0
        plant, period = builder.member.model, self._steps_a_turn * builder.dt
        ground = plant.options.ground_z(plant.vehicle)
        world = World(gravity=plant.options.gravity(plant.vehicle), ground_z=ground)
        model = Model(plant.vehicle, world=world)
        weights = mpc.Weights(**settings.weights.model_dump(exclude_none=True))
        with builder.blaming("horizon"):
            if not settings.nodes * period - 1e-9 <= settings.horizon <= 20:
                raise InputError(
                    f"horizon must be from nodes / rate, which is {settings.nodes * period:g} s, "
                    f"to 20 s; got {settings.horizon:g}"
                )
        with builder.blaming():
            check_controllable(model, "MPC")
            try:
                limits = settings.model_dump(include={"acceleration", "max_speed"})
                self._preview = Preview(Design(model, limits), _legs(builder))
            except SettingError as error:
                raise builder.component.document.error((error.key,), str(error)) from None
        self._planner = mpc.Planner(model, period, settings.horizon, settings.nodes, weights)
        self._names = [each.name for each in state_inputs(builder, settings.state).values()]
        builder.read("energy_used")
        start = builder.member.start
        self._preview.start(start.position, start.velocity, frames.to_euler_state(start)[5])
        self._command, self._designing = start.rotor_speeds, builder.designing

    def __call__(self, time: float, signals: Mapping[str, Any]) -> Floats:
        if not (since := round(time / self._dt) % self._steps_a_turn * self._dt):
            self._take_turn(time, signals)
        motion = np.array([[1, since, since**2 / 2], [0, 1, since]]) @ self._setpoint
        return np.append(self._command, motion)

    def _take_turn(self, time: float, signals: Mapping[str, Any]) -> None:
        reference = self._preview.at(time + np.append(0, self._planner.delay + self._planner.times))
        self._setpoint = reference[0, :, :3]
        state = np.concatenate([*(signals[name] for name in self._names), [signals["energy_used"]]])
        if state[6:10].any():  # or else a sensor has yet to give its first attitude
            with self._designing():
                self._command = self._planner.command(state, reference[1:])


def _legs(builder: ComponentBuilder) -> Iterator[tuple[float, Route]]:
    for order in read_mission(builder.component.document):
        with builder.blaming("mission", order.index):
            if not order.route or order.at is not None:
                raise InputError(f"an MPC's mission has only {', '.join(ROUTES)} and wait")
        yield order.wait, order.route


def predictive(builder: ComponentBuilder, settings: MpcKeys) -> None:
    """Nonlinear model-predictive control along routes, within the rotors' limits."""
    builder.write("cmd/rotor_speeds", Signal())
    builder.write("setpoint/position", Signal("m", XYZ))
    builder.write("setpoint/velocity", Signal("m/s", XYZ))
    with builder.designing():
        builder.function = _Predictive(builder, settings)


PLUGINS = [
    built_in("controller/lqr", regulator, rate=lqr.USUAL_RATE, needs="rotors"),
    built_in("controller/mpc", predictive, rate=100, needs="rotors"),
]
