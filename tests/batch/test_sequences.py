"""`step_through` is a loop of `step` and `vector`."""

import numpy as np
import pytest

import quadc
from quadc import InputError
from tests.support import SCALARS, busy_world, held_by, random_effects, random_state


def assert_is_a_loop(batch, twin, commands, steps, **options):
    vectors = batch.step_through(commands, 0.002, steps, **options)
    expected = [twin.vector]
    for rows in commands:
        twin.step(rows, 0.002, steps, **options)
        expected.append(twin.vector)
    np.testing.assert_array_equal(vectors, expected, strict=True)
    assert batch.state(-1) == twin.state(-1)


@pytest.mark.parametrize("compensated", [None, True])
@pytest.mark.parametrize("scalar", SCALARS)
def test_every_kind_of_command(rng, scalar, compensated):
    vehicles = [held_by(scalar, random_effects, rng, 6) for _ in range(3)] * 7
    options = {"scalar": scalar, "compensated": compensated, "world": busy_world()}
    batch, twin = (quadc.Batch(vehicles, **options) for _ in range(2))
    starts = [random_state(rng, quadc.Model(each, **options), 3) for each in vehicles[:3]] * 7
    batch.reset(starts)
    twin.reset(starts)
    shares, wrenches = rng.uniform(0, 1, (3, 21, 6)), rng.uniform(0, 1, (3, 21, 4))
    assert_is_a_loop(batch, twin, 600 * shares, 2)
    assert_is_a_loop(batch, twin, shares, 2, kind="throttle", voltage=rng.uniform(12, 16, 21))
    assert_is_a_loop(batch, twin, (1000 + 1000 * shares).tolist(), 1, kind="pulse")
    for kind in ("wrench", "rates", "rates"):
        assert_is_a_loop(batch, twin, wrenches.astype(np.float32), 3, kind=kind)


@pytest.mark.parametrize(("length", "steps"), [(0, 1), (3, 0), (40, 30), (2, 1200)])
def test_many_vehicles_on_threads(rng, rp1, model, length, steps):
    """The long ones are cut into pieces, between which Ctrl-C is heard."""
    batch, twin = quadc.Batch(rp1, 2001, threads=3), quadc.Batch(rp1, 2001)
    batch.reset(model.hover().vector)
    twin.reset(model.hover().vector)
    assert_is_a_loop(
        batch, twin, rp1.hover_speed * rng.uniform(0.99, 1.02, (length, 2001, 4)), steps
    )


def test_a_bad_command_at_the_end_moves_nothing(rp1, model):
    batch, commands = quadc.Batch(rp1, 2), np.zeros((5, 2, 4))
    batch.reset(model.hover().vector)
    batch.step(commands[0], 0.001)
    before, commands[4, 1, 3] = batch.vector, np.nan
    with pytest.raises(InputError, match=r"commands\[4, 1, 3\] is nan"):
        batch.step_through(commands, 0.001)
    with pytest.raises(InputError, match="commands must be"):
        batch.step_through(commands[0], 0.001)
    np.testing.assert_array_equal(batch.vector, before)
