"""Model, State and Trace as a user meets them."""

import copy
import pickle
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import quadc
from quadc import InputError
from tests.support import SCALARS, random_state, random_vehicle

COMMAND = [1600.0, 1700.0, 1650.0, 1690.0]


@pytest.mark.parametrize("compensated", [False, True])
@pytest.mark.parametrize("scalar", SCALARS)
def test_step_steps_and_rollout_agree(rng, scalar, compensated):
    vehicle = random_vehicle(rng)
    model = quadc.Model(vehicle, scalar, compensated=compensated)
    start = state = random_state(rng, model)
    before, command = start.vector, 0.5 * vehicle.max_speed
    trace = model.rollout(start, np.tile(command, (40, 1)), 0.002)
    for row in range(1, 41):
        state = model.step(state, command, 0.002)
        assert trace["position"][row].tolist() == state.position.tolist()
    assert state == model.step(start, command, 0.002, steps=40) == trace.final_state
    assert trace["time"][[0, -1]].tolist() == [0, 0.08]
    assert trace["energy_used"].shape == (41,)
    assert start.vector.tolist() == before.tolist()


def test_the_vector_is_the_fields_in_order(model, rng):
    state = random_state(rng, model)
    fields = [state.position, state.velocity, state.attitude, state.body_rates, state.rotor_speeds]
    assert state.vector.tolist() == [*np.concatenate(fields), state.energy_used]
    assert len(model.state_names) == 18
    assert model.state_names[6] == "attitude_w"
    assert model.state(state.vector) == state
    assert state.bits.tolist() == state.vector.view(np.uint64).tolist()


def test_a_state_cannot_be_changed(model):
    state = model.hover()
    state.position[2] = state.vector[2] = state.bits[2] = 7
    assert state.position[2] == 1
    with pytest.raises(AttributeError):
        state.position = (0, 0, 7)


def test_states_convert_between_types_only_when_asked(model, rp1, rng):
    narrow = quadc.Model(rp1, "bfloat16")
    state = random_state(rng, narrow)
    assert state.bits.dtype == np.uint16
    with pytest.raises(InputError, match=r"bfloat16.*float64.*model\.state\(state\)"):
        model.step(state, COMMAND, 0.001)
    assert model.state(state).vector.tolist() == state.vector.tolist()
    assert model.violation(model.state(state)).invariant == "I2"
    assert model.violation(model.state(state, normalize=True)) is None


def test_a_state_carries_over_to_a_changed_vehicle(model, rp1):
    heavier = quadc.Model(quadc.load_vehicle(rp1, mass=2))
    assert heavier.step(model.hover(), rp1.hover_speed, 0.001).velocity[2] < 0


def test_the_derivative_asks_only_for_finite_values(model):
    odd = model.hover().replace(position=(0, 0, -1), attitude=(2, 0, 0, 0), rotor_speeds=[-5] * 4)
    assert np.isfinite(model.derivative(odd, COMMAND)).all()
    with pytest.raises(InputError, match="I4"):
        model.derivative(odd.replace(energy_used=np.inf), COMMAND)


@pytest.mark.parametrize(
    "form",
    [
        tuple,
        np.array,
        np.float32,
        lambda values: [int(value) for value in values],
        lambda values: np.array(values, ">f8"),
        lambda values: np.repeat(values, 2)[::2],
        lambda values: list(np.array(values)),
    ],
)
def test_a_command_may_be_any_kind_of_sequence(model, form):
    start = model.hover()
    assert model.step(start, form(COMMAND), np.float64(0.001)) == model.step(start, COMMAND, 0.001)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"command": COMMAND[:3]}, "command must be 4 numbers.*got 3 numbers"),
        ({"command": [COMMAND]}, r"4 numbers.*shape \(1, 4\)"),
        ({"command": 1600.0}, "4 numbers.*a single number"),
        ({"command": [1.0, 2.0, np.nan, 4.0]}, r"command\[2\] is nan"),
        ({"command": np.array([np.inf, 0, 0, 0])}, r"command\[0\] is inf"),
        ({"command": ["1", "2", "3", "4"]}, "real numbers"),
        ({"command": [1j] * 4}, "real numbers"),
        ({"command": None}, "real numbers"),
        ({"dt": 0}, r"\(0, 0.01\] s for RP-1, got 0"),
        ({"dt": -0.001}, "got -0.001"),
        ({"dt": 0.0100001}, "got 0.0100001"),
        ({"dt": 1}, "milliseconds"),
        ({"dt": np.nan}, "dt must be finite"),
        ({"dt": "0.001"}, "dt must be a number"),
        ({"steps": -1}, "steps must be from 0"),
        ({"steps": 2.0}, "steps must be an integer"),
        ({"steps": 10**30}, "steps must be from 0"),
        ({"state": np.zeros(18)}, "must be a quadc.State"),
    ],
)
def test_bad_arguments_to_step(model, change, words):
    with pytest.raises(InputError, match=words):
        model.step(**{"state": model.hover(), "command": COMMAND, "dt": 0.001} | change)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda m: quadc.Model("rp1"), "load_vehicle"),
        (lambda m: quadc.Model(m.vehicle, "posit_16"), "Did you mean 'posit16'"),
        (lambda m: quadc.Model(m.vehicle, compensated="no"), "True or False"),
        (lambda m: quadc.Model(m.vehicle, world=(3, 0, 0)), "quadc.World"),
        (
            lambda m: quadc.Model(quadc.load_vehicle("rp1", mass=1e-60), "float32"),
            "float32's range",
        ),
        (lambda m: quadc.Model(quadc.load_vehicle("rp1", mass=5)).hover(), "cannot hover"),
        (
            lambda m: quadc.Model(quadc.load_vehicle("rp1", thrust_coefficient=1e-50), "float32"),
            "range",
        ),
        (
            lambda m: quadc.Model(m.vehicle, "posit16", world=quadc.World(ground_z=1e12)),
            "posit16's range",
        ),
        (
            lambda m: quadc.Model(m.vehicle, "bfloat16", world=quadc.World(ground_z=512)).hover(),
            "cannot tell",
        ),
        (lambda m: quadc.Box((0, 0, 0), (1, 0, 1)), "above 0"),
        (lambda m: quadc.World(boxes=[((0, 0, 0), (1, 1, 1))]), r"quadc.Box\(center, size\)"),
        (lambda m: quadc.World(contact="bounce"), "unknown contact"),
        (lambda m: quadc.World(restitution=1.5), "from 0 to 1"),
        (lambda m: quadc.Gust((1, 0, 0), 0, 0), "duration must be from"),
        (lambda m: quadc.Turbulence(-1), "intensity must be from"),
        (lambda m: quadc.World(wind=(1, 2)), "wind must be 3 numbers"),
        (lambda m: quadc.World(gravity=-9.81), "at least 0"),
        (lambda m: m.hover((0, 0, np.nan)), "finite"),
        (lambda m: m.hover().replace(speed=1), "unknown state field 'speed'"),
        (lambda m: m.hover().replace(attitude=(0, 0, 0)), "attitude must be 4 numbers"),
        (lambda m: m.state(np.zeros(17)), "18 numbers"),
        (lambda m: m.state(np.zeros(18), normalize=True), "zero"),
        (lambda m: m.rollout(m.hover(), COMMAND, 0.001), r"shape \(n, 4\)"),
        (lambda m: m.rollout(m.hover(), [COMMAND, [0, 0, 0, np.nan]], 0.001), r"\[1, 3\] is nan"),
    ],
)
def test_other_bad_input(model, call, words):
    with pytest.raises(InputError, match=words):
        call(model)


def test_dt_may_not_pass_the_motor_lag():
    model = quadc.Model(quadc.load_vehicle("rp1", motor_time_constant=0.004))
    model.step(model.hover(), COMMAND, 0.004)
    with pytest.raises(InputError, match=r"\(0, 0.004\]"):
        model.step(model.hover(), COMMAND, 0.005)


@pytest.mark.parametrize("scalar", SCALARS)
def test_pickled_models_and_states_fly_on_with_the_same_bits(rng, scalar):
    world = quadc.World(wind=(1, 2, 3))
    model = quadc.Model(random_vehicle(rng, 4), scalar, compensated=True, world=world)
    state = model.step(random_state(rng, model), COMMAND, 0.001, steps=20)
    for clone, twin in (pickle.loads(pickle.dumps((model, state))), copy.deepcopy((model, state))):
        assert clone.step(twin, COMMAND, 0.001, 20) == model.step(state, COMMAND, 0.001, 20)


def test_threads_can_share_a_model(model):
    with ThreadPoolExecutor(4) as pool:
        ends = set(pool.map(lambda _: model.step(model.hover(), COMMAND, 0.001, 20000), range(8)))
    assert len(ends) == 1


def test_an_endless_call_can_be_interrupted(model, rp1):
    batch = quadc.Batch(rp1, 64)
    calls = (
        lambda: model.step(model.hover(), COMMAND, 0.001, steps=10**15),
        lambda: batch.step(np.zeros((64, 4)), 0.001, steps=10**15),
    )
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for call in calls:
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            with pytest.raises(KeyboardInterrupt):
                call()
    finally:
        signal.signal(signal.SIGALRM, previous)


def test_a_hover_that_is_no_equilibrium_is_named(rp1):
    def with_each_rotor(**keys):
        rotors = [{"position": rotor.position, "spin": rotor.spin} | keys for rotor in rp1.rotors]
        return quadc.Model(quadc.load_vehicle(rp1, rotors=rotors))

    with pytest.warns(UserWarning, match="rotor 1 would have to pull"):
        quadc.Model(quadc.load_vehicle(rp1, center_of_mass=(0.1, 0, 0))).hover()
    with pytest.warns(UserWarning, match="yaw torque"):
        with_each_rotor(spin="cw").hover()
    with pytest.raises(InputError, match="cannot hover"):
        with_each_rotor(axis=(0, 1, 0)).hover()


def test_a_trace_says_when_it_left_the_envelope(model, rp1):
    commands = np.tile(rp1.hover_speed, (400, 1))
    calm = model.rollout(model.hover(), commands, 0.001)
    assert calm.events == ()
    commands[100:] = rp1.max_speed
    trace = model.rollout(model.hover(), commands, 0.001)
    assert [(round(e.time, 3), e.kind, e.cause) for e in trace.events] == [
        (0.148, "envelope", "rotor_speed"),
        (0.255, "envelope", "airspeed"),
    ]
    assert calm != trace == pickle.loads(pickle.dumps(trace))

    windy = quadc.Model(rp1, world=quadc.World(wind=(6, 0, 0)))
    events = windy.rollout(windy.rest().replace(body_rates=(0, 11, 0)), commands[:1], 0.001).events
    assert {event.cause for event in events} == {"airspeed", "body_rate", "rotor_speed"}
