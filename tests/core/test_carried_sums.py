"""By default float32 carries the remainders of its position and energy. Other types log a stall."""

import numpy as np
import pytest

import quadc

FAR = [0, 1_000, 20_000, 40_000]


def cruising(model, x):
    return model.hover((x, -x, 100)).replace(velocity=(1, 1, 0))


def stalls(trace):
    return [event for event in trace.events if event.kind == "stall"]


@pytest.mark.parametrize("x", FAR)
@pytest.mark.parametrize("name", ["rp1", "hex_s550"])
def test_ten_seconds_at_a_metre_a_second_are_ten_metres(name, x):
    vehicle = quadc.load_vehicle(name, drag_linear=0)
    model, batch = quadc.Model(vehicle, "float32"), quadc.Batch(vehicle, 19)
    start, hover = cruising(model, x), vehicle.hover_speed
    end = model.step(start, hover, 0.001, 10_000)
    assert end.position - start.position == pytest.approx([10, 10, 0], abs=0.01)

    batch.reset(start)
    for _ in range(10):
        batch.step(np.tile(hover, (19, 1)), 0.001, 1000)
    assert batch.state(18) == end
    assert batch.position[18].tolist() == end.position.tolist()

    trace = quadc.Simulation(vehicle=vehicle, scalar="float32", start=start, duration=10).run()
    assert trace["position"][-1].tolist() == end.position.tolist()
    assert not stalls(trace)


@pytest.mark.parametrize(("x", "moved"), [(1_000, 9.765625), (20_000, 19.53125), (40_000, 0)])
def test_plain_float32_moves_by_whole_spacings_and_logs_it(rp1, x, moved):
    model = quadc.Model(rp1, "float32", compensated=False)
    start = cruising(model, x)
    keys = {"scalar": "float32", "compensated": False, "start": start, "duration": 10}
    flown = quadc.Simulation(**keys).run()
    rolled = model.rollout(start, np.tile(rp1.hover_speed, (10_000, 1)), 0.001)
    for trace in (flown, rolled, quadc.Simulation(flown).run()):
        assert trace["position"][-1, 0] - x == moved
        (event,) = stalls(trace)
        assert event.time < 1


@pytest.mark.parametrize(("x", "count"), [(262_000, 0), (263_000, 1)])
def test_default_float32_logs_a_stall_where_positions_are_3_cm_apart(rp1, x, count):
    start = cruising(quadc.Model(rp1, "float32"), x)
    assert len(stalls(quadc.Simulation(scalar="float32", start=start).run(1))) == count


def test_a_trace_from_the_first_release_is_plain_only_if_it_was_float32(rp1):
    start = cruising(quadc.Model(rp1), 40_000)
    for scalar, moved in (("float64", 1), ("float32", 0)):
        old = quadc.Simulation(scalar=scalar, compensated=False, start=start).run(1).to_dict()
        old["about"]["quadc"] = "0.1.0"
        again = quadc.Simulation(quadc.load_trace(old), scalar="float32").run()
        assert again["position"][-1, 0] == 40_000 + moved


def test_a_slide_carries_them_too(rp1):
    model = quadc.Model(rp1, "float32", world=quadc.World(contact="impulse", friction=0))
    rest = model.rest()
    start = rest.replace(position=(40_000, 0, rest.position[2]), velocity=(1, 0, 0))
    assert model.step(start, [0] * 4, 0.001, 5000).position[0] == pytest.approx(40_005, abs=0.01)


def test_energy_is_power_times_time_in_a_large_battery():
    vehicle = quadc.load_vehicle("rp1", avionics_power=40, battery_capacity=4e6)
    model = quadc.Model(vehicle, "float32")
    end = model.step(model.rest().replace(energy_used=2e6), [0] * 4, 0.001, 10_000)
    assert end.energy_used == pytest.approx(2e6 + 400, abs=0.2)


def test_only_replaced_fields_lose_their_remainders(rp1):
    model = quadc.Model(rp1, "float32")
    state = model.step(cruising(model, 40_000), rp1.hover_speed, 0.001)
    assert state.replace(velocity=state.velocity) == state
    assert state.replace(position=state.position) == state != model.state(state.vector)
    moved = state.replace(position=(1, 2, 3))
    assert moved == model.state(moved.vector)


def test_states_pass_between_default_and_plain_float32(rp1):
    default, plain = (quadc.Model(rp1, "float32", compensated=c) for c in (None, False))
    for one, other in ((default, plain), (plain, default)):
        crashed = one.step(one.hover((0, 0, 30)), [0] * 4, 0.001, 3000)
        lifted = other.step(crashed, rp1.max_speed, 0.001, 300)
        assert lifted.crash == "impact"
        assert lifted.position[2] > 0.5
        assert other.violation(crashed) is None
    batch = quadc.Batch(rp1, 3)
    batch.reset(crashed)
    assert batch.crashed.all()


@pytest.mark.parametrize("scalar", ["bfloat16", "posit16", "float16"])
def test_a_drop_stalls_in_sixteen_bits_unless_compensated(scalar):
    assert stalls(quadc.Simulation("free_fall", scalar=scalar).run())
    assert not stalls(quadc.Simulation("free_fall", scalar=scalar, compensated=True).run())


@pytest.mark.parametrize("contact", ["stop", "impulse"])
@pytest.mark.parametrize("dt", [0.001, 0.005])
def test_contact_is_no_stall(rng, contact, dt):
    world = {"contact": contact, "boxes": [{"center": [6, 0, 1], "size": [1, 20, 2]}]}
    for _ in range(10):
        start = {"height": 1.5, "velocity": (rng.uniform(0, 30, 3) * [1, 0.2, -0.3]).tolist()}
        start |= {"body_rates": rng.normal(0, 5, 3).tolist(), "rotor_speeds": [0] * 4}
        trace = quadc.Simulation(scalar="float32", world=world, start=start, dt=dt).run(5)
        assert not stalls(trace)
