"""A step that is compiled at run time gives the general step's bits."""

import numpy as np
import pytest

import quadc
from benchmarks.airframes import random_airframe
from quadc.binding._native import KERNELS
from tests.support import SCALARS, busy_world, random_state, slow


def in_both_ways(monkeypatch, fly):
    monkeypatch.setenv("QUADC_COMPILE", "never")
    general = fly()
    assert not any(kernel.is_exact for kernel in KERNELS.values())
    KERNELS.clear()
    monkeypatch.setenv("QUADC_COMPILE", "always")
    exact = fly()
    assert KERNELS
    assert all(kernel.is_exact for kernel in KERNELS.values())
    return general, exact


def random_flight(seed, scalar, is_batch):
    rng = np.random.default_rng([seed, SCALARS.index(scalar), is_batch])
    vehicle = quadc.load_vehicle(random_airframe(rng), pulse_band=(1000, 2000))
    worlds = [None, quadc.World(wind=(3, 1, 0)), busy_world("stop"), busy_world("impulse")]
    options = {"world": worlds[seed % 4], "compensated": rng.choice([None, True, False])}
    kinds = ["speed", "throttle", "pulse"]
    kinds += [] if vehicle.uncontrollable_axes else ["wrench"] + ["rates"] * 2 * is_batch
    kind, count = str(rng.choice(kinds)), 19
    shares = rng.uniform(0, 1, (3, count, len(vehicle.rotors)))
    commands = {
        "speed": shares * vehicle.max_speed,
        "throttle": shares,
        "pulse": 1000 + 1000 * shares,
    }
    commands = commands.get(kind, vehicle.hover_wrench + rng.normal(size=(3, count, 4)))

    model = quadc.Model(vehicle, scalar, **options)
    states = [random_state(rng, model, rng.choice([0.1, 0.3, 5])) for _ in range(count)]
    states[0] = model.rest().replace(velocity=[-0.0] * 3, body_rates=[-0.0] * 3)
    batch = quadc.Batch(vehicle, count, scalar, **options)
    batch.reset(states)
    for rows, steps in zip(commands, (1, 3, 40), strict=True):
        if is_batch:
            batch.step(rows, 0.002, steps, kind=kind)
            states = map(batch.state, range(count))
        else:
            states = [
                model.step(*each, 0.002, steps, kind=kind)
                for each in zip(states, rows, strict=True)
            ]
    return [(state._stored.tobytes(), state._history) for state in states]


CASES = [(seed, scalar, is_batch) for seed in range(4) for scalar in SCALARS for is_batch in (0, 1)]
QUICK = [(1, scalar, 1) for scalar in SCALARS] + [(3, "float32", 1), (0, "float64", 0)]


@pytest.mark.parametrize(
    ("seed", "scalar", "is_batch"),
    [*QUICK, *(slow(*case) for case in CASES if case not in QUICK and case[0] % 2 != case[2])],
)
def test_random_shapes(monkeypatch, cache, seed, scalar, is_batch):
    general, exact = in_both_ways(monkeypatch, lambda: random_flight(seed, scalar, is_batch))
    assert general == exact


def test_a_scenario_whose_shape_changes_in_flight(monkeypatch, cache):
    def fly():
        simulation = quadc.Simulation(
            vehicle="rp1",
            components=[{"use": "controller/schedule", "at": {0: "1.1 hover + 2 left"}}],
            faults=[
                {"time": 0.1003, "duration": 0.01, "part": "rotor/0", "kind": "offset", "value": 1}
            ],
            changes=[{"time": 0.3, "drag_linear": [0.1, 0.2, 0.3]}],
        )
        trace = simulation.run(1)
        return [trace[name].tobytes() for name in trace]

    general, exact = in_both_ways(monkeypatch, fly)
    assert general == exact
    assert len(KERNELS) >= 2


@pytest.mark.parametrize("scalar", SCALARS)
def test_leaving_out_zero_terms_changes_no_bit(rng, scalar):
    """Beside a vehicle that has every term, one that lacks them flies with them all."""
    lean = quadc.load_vehicle(
        "racer_5in",
        battery_cells=None,
        battery_mah=None,
        battery_resistance=None,
        nominal_voltage=25,
        ground_effect=True,
    )
    more = {"battery_sag": 0.1, "drag_linear": (0.1, 0.2, 0.3), "translational_lift": 1e-3}
    full = quadc.load_vehicle(lean, **more, flapping=1e-6, center_of_mass=(0, 0, 0.01))
    model, batch = quadc.Model(lean, scalar), quadc.Batch([lean, full], scalar=scalar)
    assert model.constants.prepared.zero_terms[0] == quadc.binding.fields.ZERO_TERMS
    assert quadc.Model(full).constants.prepared.zero_terms[0] == 0
    start, command = random_state(rng, model, 0.2), lean.hover_speed * rng.uniform(0.5, 2, 4)
    batch.reset(start, mask=[True, False])
    batch.step([command] * 2, 0.001, 100)
    assert batch.state(0) == model.step(start, command, 0.001, 100)
