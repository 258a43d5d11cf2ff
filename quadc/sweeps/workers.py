"""Where runs fly. Each function yields a run's number and its result, as they finish."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from typing import Any

from quadc.simulation import watching
from quadc.support.errors import InputError
from quadc.support.optional import import_extra
from quadc.support.version import __version__
from quadc.sweeps.flying import failure
from quadc.sweeps.plan import Keys, Run

Fly = Callable[[Run], Keys]
Results = Generator[tuple[int, Keys]]

_KILLED = "the process that flew it died"
_QUEUED = 1000  # on a cluster, at once


def on_local_cores(fly: Fly, runs: Iterable[tuple[int, Run]], workers: int) -> Results:
    """Each worker is a pool of its own, so that one's death costs only the run that it had."""
    others, waiting = set(multiprocessing.active_children()), iter(runs)
    flying: dict[Future[Keys], tuple[ProcessPoolExecutor, int, Run, bool]] = {}
    pools: list[ProcessPoolExecutor] = []

    def new_pool() -> ProcessPoolExecutor:
        pools.append(ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start_worker))
        return pools[-1]

    def give(pool: ProcessPoolExecutor, number: int, run: Run, is_retry: bool = False) -> None:
        try:
            flying[pool.submit(fly, run)] = pool, number, run, is_retry
        except BrokenProcessPool:  # it died between runs
            give(new_pool(), number, run, is_retry)

    try:
        for job in islice(waiting, workers):
            give(new_pool(), *job)
        while flying:
            for future in wait(flying, return_when=FIRST_COMPLETED).done:
                pool, number, run, is_retry = flying.pop(future)
                has_died = isinstance(future.exception(), BrokenProcessPool)
                if has_died and not is_retry:
                    give(new_pool(), number, run, is_retry=True)
                    continue
                for job in islice(waiting, 1):
                    give(pool, *job)
                yield number, failure(_KILLED) if has_died else future.result()
    finally:
        for child in set(multiprocessing.active_children()) - others if flying else ():
            child.kill()
        for pool in pools:
            pool.shutdown()


def _start_worker() -> None:
    """Ctrl-C is for the parent to heed. However the parent ends, its worker ends too."""

    def end_with_the_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_the_parent, daemon=True).start()
    watching.include_other_threads()


def on_a_cluster(fly: Fly, runs: Iterable[tuple[int, Run]], address: str) -> Results:
    """Dask gives a lost worker's runs to the others."""
    distributed = import_extra("distributed", "cluster", "--scheduler")
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        if not client.nthreads():
            print(f"Waiting for a worker to join {address}", file=sys.stderr, flush=True)
        waiting, numbers = iter(runs), {}
        flying = distributed.as_completed(loop=client.loop)

        def give(count: int) -> None:
            for number, run in islice(waiting, count):
                future = client.submit(_checked, __version__, _Opaque(fly, run), pure=False)
                numbers[future.key] = number
                flying.add(future)

        give(_QUEUED)
        for future in flying:
            try:
                result = future.result()
            except distributed.KilledWorker:
                result = failure(_KILLED)
            except InputError:
                raise
            except Exception as error:
                raise InputError(f"the cluster at {address} failed: {error!r}") from None
            yield numbers.pop(future.key), result
            give(1)


class _Opaque:
    """Dask would otherwise search a run's lists and text for its own keys."""

    def __init__(self, fly: Fly, run: Run) -> None:
        self.fly, self.run = fly, run


def _checked(version: str, job: Any) -> Keys:
    if version != __version__:
        raise InputError(f"a worker has quadc {__version__}, and this is {version}")
    result: Keys = job.fly(job.run)
    return result
