"""The tape, against the engines that run the same kernels."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import quadc
from quadc.binding import _native
from quadc.compiler import OPERATIONS, Node, Tape, count_operations, play, record, step_weights
from quadc.compiler.engines import batch_engine
from tests.support import SCALARS, busy_world, held_by, random_effects, random_state, random_vehicle


def arrays_for(model, state, command, dt, wind):
    narrow, prepared = model._format.engine.narrow, model.constants.prepared
    return {
        "constants": prepared.constants[0],
        "extras": prepared.extras[0],
        "wind": narrow(wind),
        "state": state._stored,
        "command": narrow(command / prepared.scales[0]),
        "timestep": narrow(step_weights(dt, model.program.format.compensated)),
    }


@pytest.mark.parametrize("compensated", [False, True, None])
@pytest.mark.parametrize("scalar", SCALARS)
def test_playing_a_step_gives_the_models_bits(rng, rp1, scalar, compensated):
    lopsided = held_by(scalar, random_vehicle, rng, 16)
    for vehicle in (rp1, lopsided, held_by(scalar, random_effects, rng, 3, command_delay=0)):
        wind = rng.normal(size=3)
        model = quadc.Model(vehicle, scalar, compensated=compensated, world=quadc.World(wind=wind))
        tape = record(model.program, "step")
        command = vehicle.max_speed * rng.uniform(-0.2, 1.2, len(vehicle.rotors))
        flying = model.step(random_state(rng, model), command, 0.002)
        landing = random_state(rng, model, 0.001).replace(velocity=(1, 0, -3))
        for state in (flying, landing):
            outputs, _ = play(tape, scalar, arrays_for(model, state, command, 0.002, wind))
            *numbers, _crash = model.step(state, command, 0.002)._stored.tolist()
            assert outputs["state"] == numbers


def test_simplifying_shares_equal_nodes_and_drops_dead_ones():
    x, zero = Node("input", array="x"), Node("literal", literal=0.0)
    nodes = [x, Node("sqrt", (0,)), zero, zero, Node("literal", literal=-0.0)]
    nodes += [Node("add", (0, 2)), Node("add", (0, 3)), Node("add", (0, 4))]
    tape = Tape(tuple(nodes), {"x": 1}, {"y": (5, 6, 7)}).simplified()
    assert [node.operation for node in tape.nodes] == ["input", "literal", "literal", "add", "add"]
    assert tape.outputs == {"y": (3, 3, 4)}


def test_every_operand_is_earlier_and_every_operation_is_counted(rng):
    model = quadc.Model(random_effects(rng, 4), "posit16", compensated=True)
    for function in ("step", "commanded_speeds", "derivative", "hover_command", "invariants"):
        tape = record(model.program, function)
        assert all(0 <= at < place for place, n in enumerate(tape.nodes) for at in n.operands)
        assert sum(count_operations(tape).values()) == sum(
            n.operation in OPERATIONS for n in tape.nodes
        )


def test_the_derivatives_counts_are_those_of_the_equations(model):
    """RP-1 has four upright rotors, principal axes, and no drag or battery."""
    terms = {  # (additions, multiplications)
        "rotor lags": (4, 4),
        "thrusts": (3, 8),
        "moments": (9, 12),
        "Euler's equation": (3, 9),
        "quaternion": (8, 15),
        "body z in the world": (6, 6),
        "thrust in the world, less gravity": (1, 3),
    }
    counts = count_operations(record(model.program, "derivative"))
    assert (counts["add"], counts["multiply"]) == tuple(np.sum(list(terms.values()), axis=0))
    assert (counts["divide"], counts["sqrt"]) == (0, 0)


def test_threads_record_apart(rng):
    models = [quadc.Model(random_vehicle(rng, rotors), "posit16") for rotors in range(1, 7)]
    with ThreadPoolExecutor(3) as pool:
        tapes = list(pool.map(lambda model: record(model.program, "step"), models))
    assert tapes == [record(model.program, "step") for model in models]


def test_what_cannot_be_recorded_is_refused(rp1, model):
    with pytest.raises(quadc.InputError, match="world"):
        record(quadc.Model(rp1, world=busy_world()).program, "step")
    with pytest.raises(ValueError, match="no function"):
        record(model.program, "jump")
    with pytest.raises(ValueError, match="17 rotors"):
        _native.record_tape("step", 17, 0, batch_engine("float64"))


def test_the_table_has_the_recorders_operations():
    assert tuple(OPERATIONS) == _native.TAPE_OPERATIONS
