"""Ends work early: on a signal, and in a pool's threads, which no signal reaches."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, ExitStack, contextmanager


@contextmanager
def handling(numbers: Iterable[int], handler: Callable[..., object]) -> Iterator[None]:
    """Only the main thread can handle signals. In another, this does nothing."""
    with ExitStack() as stack:
        for number in numbers if threading.current_thread() is threading.main_thread() else ():
            stack.callback(signal.signal, number, signal.signal(number, handler))
        yield


def on_requests_to_end(stop: Callable[[], None]) -> AbstractContextManager[None]:
    """Ctrl-C, SIGTERM and a closed terminal call `stop`, and raise nothing."""
    hang_up = [] if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else [signal.SIGHUP]
    return handling([signal.SIGINT, signal.SIGTERM, *hang_up], lambda *_: stop())


class _Thread(threading.local):
    stop: threading.Event | None = None


_thread = _Thread()


def heed(stop: threading.Event) -> None:
    """Once `stop` is set, `check_not_stopped` raises in this thread."""
    _thread.stop = stop


def check_not_stopped() -> None:
    if _thread.stop and _thread.stop.is_set():
        raise CancelledError
