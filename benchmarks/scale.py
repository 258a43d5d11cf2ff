"""The batch on two threads, and with a million vehicles."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

from benchmarks.peers.contenders import BATCH_SIZE, in_batch
from benchmarks.results import Contender, Result, best_times
from quadc import Vehicle

MILLION = 1_000_000
SECONDS = 6
REAL_CORES = 1.8  # two batches apart gain less where the cores share their arithmetic units


def _side_by_side(first: Contender, second: Contender, pool: ThreadPoolExecutor) -> Contender:
    def before() -> None:
        first.before()
        second.before()

    def run() -> int:
        other = pool.submit(second.run)
        return first.run() + other.result()

    return Contender(run, before)


def _bytes_each(vehicle: Vehicle) -> float:
    """The most that is held while a batch is made, reset and stepped, its commands included."""
    tracemalloc.start()
    contender = in_batch(vehicle, calls=1, count=MILLION)
    contender.before()
    contender.run()
    _, most = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return most / MILLION


def measure(vehicle: Vehicle) -> list[Result]:
    long_calls = [in_batch(vehicle, calls=1, steps=500) for _ in range(2)]
    with ThreadPoolExecutor(1) as pool:
        contenders = {
            "one thread": in_batch(vehicle, calls=30, steps=10),
            "two threads": in_batch(vehicle, calls=30, steps=10, threads=2),
            "alone": long_calls[0],
            "apart": _side_by_side(long_calls[0], long_calls[1], pool),
            "small": in_batch(vehicle, calls=20),
            "million": in_batch(vehicle, calls=2, count=MILLION),
        }
        times = best_times(contenders, SECONDS)
    cores = times["alone"] / times["apart"]
    return [
        Result(
            "batch, ten steps a call: two threads' rate over one's",
            times["one thread"] / times["two threads"],
            f"{1e-6 / times['two threads']:.0f} million steps/s; two batches gain {cores:.2f}",
            at_least=1.7 if cores >= REAL_CORES else None,
        ),
        Result("a million vehicles: bytes each, at most", _bytes_each(vehicle), at_most=200),
        Result(
            f"a million vehicles: time each over that at {BATCH_SIZE:,}",
            times["million"] / times["small"],
            f"{times['million'] * 1e9:.1f} ns / {times['small'] * 1e9:.1f} ns",
            at_most=3,
        ),
    ]
