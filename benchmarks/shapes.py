"""The batch with other vehicles, number types and kinds of command, beside RP-1's in float32."""

import os
from unittest import mock

import numpy as np

from benchmarks.airframes import random_airframe
from benchmarks.peers import peak
from benchmarks.peers.contenders import BATCH_SIZE, DT, flying_command, flying_start, in_batch
from benchmarks.results import Contender, Result, best_times
from quadc import Batch, Model, Vehicle, load_vehicle
from quadc.binding._native import KERNELS
from quadc.vehicle import bundled_multirotors

SECONDS = 12
AIRFRAMES = 12
SLOWEST = 1.3  # time for each operation, over RP-1's

_LEAST_RATES = {
    **{"hex_s550": 0.55, "octo_x8": 0.42, "crazyflie_measured": 0.40, "freestyle_5in": 0.18},
    **{"rates": 0.45, "bfloat16": 0.12, "float16": 0.12, "posit16": 0.025},
}


def _ten_steps(vehicle: Vehicle, scalar: str = "float32", kind: str = "speed") -> Contender:
    return in_batch(
        vehicle, calls=4 if scalar == "float32" else 1, steps=10, scalar=scalar, kind=kind
    )


def _new_parameters(vehicle: Vehicle) -> Contender:
    batch, shares = (
        Batch(vehicle, BATCH_SIZE),
        np.random.default_rng(0).uniform(0.9, 1.1, (5, BATCH_SIZE)),
    )
    keys = {
        key: np.multiply.outer(share, getattr(vehicle, key))
        for key, share in zip(
            ("mass", "inertia", "thrust_coefficient", "motor_time_constant", "drag_linear"),
            shares,
            strict=True,
        )
    }

    def run() -> int:
        batch.set_parameters(None, **keys)
        return BATCH_SIZE

    return Contender(run)


def _sequence(vehicle: Vehicle, by_hand: bool) -> Contender:
    """A horizon of MPPI: 20 commands of five steps, with every state kept."""
    batch, start = Batch(vehicle, BATCH_SIZE), flying_start(Model(vehicle, "float32"))
    commands = np.tile(flying_command(vehicle).astype(np.float32), (20, BATCH_SIZE, 1))

    def run() -> int:
        if not by_hand:
            batch.step_through(commands, DT, 5)
            return 100 * BATCH_SIZE
        vectors = [batch.vector]
        for rows in commands:
            batch.step(rows, DT, 5)
            vectors.append(batch.vector)
        np.stack(vectors)
        return 100 * BATCH_SIZE

    return Contender(run, before=lambda: batch.reset(start))


def _with_no_compiler(vehicles: dict[str, Vehicle]) -> dict[str, float]:
    with mock.patch.dict(KERNELS, clear=True), mock.patch.dict(os.environ, QUADC_COMPILE="never"):
        return best_times({name: _ten_steps(each) for name, each in vehicles.items()}, 2)


def measure(vehicle: Vehicle) -> list[Result]:
    rng = np.random.default_rng(0)
    bundled = {name: load_vehicle(name) for name in bundled_multirotors()} | {"rp1": vehicle}
    random = {f"random {index}": random_airframe(rng) for index in range(AIRFRAMES)}
    contenders = {name: _ten_steps(each) for name, each in (bundled | random).items()}
    others = {"rates": _ten_steps(vehicle, kind="rates")}
    others |= {scalar: _ten_steps(vehicle, scalar) for scalar in ("bfloat16", "float16", "posit16")}
    contenders |= others | {"parameters": _new_parameters(vehicle)}
    contenders |= {"sequence": _sequence(vehicle, False), "loop": _sequence(vehicle, True)}
    times, general = best_times(contenders, SECONDS), _with_no_compiler(bundled)
    counts = {n: peak.operation_count(Model(v, "float32")) for n, v in (bundled | random).items()}
    paces = {name: times[name] / counts[name] * counts["rp1"] / times["rp1"] for name in random}
    slowest = max(paces, key=paces.__getitem__)

    def rate(name: str) -> Result:
        detail = f"{1e-6 / times[name]:.1f} million steps/s"
        if name in bundled:
            detail += f", {1e-6 / general[name]:.0f} uncompiled; {counts[name]:,} operations"
        label = f"{name if name in bundled else f'RP-1, {name}'}: rate over RP-1's"
        return Result(label, times["rp1"] / times[name], detail, at_least=_LEAST_RATES.get(name))

    return [
        *map(rate, [*bundled, *others]),
        Result(
            f"{AIRFRAMES} random airframes: time an operation over RP-1's, at worst",
            paces[slowest],
            f"{counts[slowest]:,} operations; the median is {np.median([*paces.values()]):.2f}",
            at_most=SLOWEST,
        ),
        Result(
            "set_parameters, five keys: time a vehicle over a step's",
            times["parameters"] / times["rp1"],
            f"{times['parameters'] * 1e6:.1f} us",
            at_most=300,
        ),
        Result(
            "step_through: rate over a loop of step and vector",
            times["loop"] / times["sequence"],
            f"{1e-6 / times['sequence']:.0f} million steps/s",
            at_least=1,
        ),
    ]
