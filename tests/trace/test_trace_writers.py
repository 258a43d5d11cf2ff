"""Streaming: any number of rows, in bounded memory, through interrupts and failures."""

import linecache
import os
import resource
import signal
import sys
import tracemalloc
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import count

import numpy as np
import pytest

import quadc
from quadc.files import large
from quadc.trace.about import Signal
from quadc.trace.checking import minimal_about
from quadc.trace.files import load_about, open_writer
from quadc.trace.formats import npz
from quadc.trace.names import described

SIGNALS = {"time": Signal("s"), "imu/gyro": Signal("rad/s", tuple("xyz")), "power": Signal("W")}
ABOUT = minimal_about("test") | {"signals": described(SIGNALS)}
ROW_BYTES = 40
# No signal is handled inside these.
DEFERRING = {"_interrupts_deferred", "_writing", "write", "truncate", "_keeping_failure"}


def rows(start, stop):
    return np.arange(5.0 * start, 5.0 * stop).reshape(-1, 5) / 7


def assert_holds(path, total):
    assert np.array_equal(np.column_stack(list(quadc.load_trace(path).values())), rows(0, total))
    assert list(path.parent.iterdir()) == [path]


def record(path, planned, total, block):
    writer = open_writer(path, SIGNALS, planned)
    for row in range(0, total, block):
        writer.append(row, rows(row, min(row + block, total)))
    writer.finish(ABOUT)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(npz.FileWriter, "block_values", 16 * 5)


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("block", [1, 7, 200])
@pytest.mark.parametrize(("planned", "total"), [(150, 150), (10**12, 15), (10**12, 120), (0, 40)])
def test_any_plan_gives_the_same_file(path, planned, total, block):
    record(path, planned, total, block)
    assert_holds(path, total)
    if path.suffix != ".h5":
        streamed = path.read_bytes()
        record(path, total, total, total)
        assert streamed == path.read_bytes()


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("total", [5, 16, 17, 130])
def test_an_npz_that_ends_early_holds_what_numpy_would_write(tmp_path, total):
    record(path := tmp_path / "a.npz", 10**12, total, 3)
    assert_holds(path, total)
    with np.load(path) as arrays:
        np.savez(other := tmp_path / "b.npz", **arrays)
    with zipfile.ZipFile(path) as ours, zipfile.ZipFile(other) as numpys:
        assert list(map(ours.read, ours.namelist())) == list(map(numpys.read, numpys.namelist()))
    assert path.stat().st_size < other.stat().st_size + 100


def test_rows_already_held_are_skipped_and_none_may_be_missed(path):
    writer = open_writer(path, SIGNALS, 9)
    for start, stop in ((0, 4), (0, 4), (2, 9), (1, 3)):
        writer.append(start, rows(start, stop))
    with pytest.raises(ValueError, match="does not fit"):
        writer.append(10, rows(10, 11))
    writer.finish(ABOUT)
    assert_holds(path, 9)


@contextmanager
def interrupt_at(step):
    """Raises before that line of the writers, and yields a list that then holds something."""
    steps, raised = count(), []

    def trace(frame, event, _):
        code = frame.f_code
        if f"quadc{os.sep}trace" not in code.co_filename or code.co_name in DEFERRING:
            return None
        # A signal is never handled between a block's last line and its __exit__.
        is_leaving = event == "line" and frame.f_lineno in entered.get(frame, ())
        if event == "line" and not is_leaving:
            if linecache.getline(code.co_filename, frame.f_lineno).lstrip().startswith("with "):
                entered.setdefault(frame, set()).add(frame.f_lineno)
            if next(steps) == step:
                raised.append(step)
                raise KeyboardInterrupt
        return trace

    entered, earlier = {}, sys.gettrace()
    sys.settrace(trace)
    try:
        yield raised
    finally:
        sys.settrace(earlier)


@pytest.mark.usefixtures("small_blocks")
def test_an_interrupt_at_any_line_loses_nothing(path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)
    for step in count(-1):
        writer = open_writer(path, SIGNALS, 1000)
        writer.append(0, rows(0, 12))
        calls = [partial(writer.append, a, rows(a, b)) for a, b in ((12, 13), (13, 15), (15, 18))]
        with interrupt_at(step) as raised:
            for call in (*calls, partial(writer.finish, ABOUT)):
                try:
                    call()
                except KeyboardInterrupt:
                    call()
        assert_holds(path, 18)
        path.unlink()
        if step >= 0 and not raised:
            break
    assert step > 50


def test_ctrl_c_arrives_once_the_file_is_in_place(path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(signal.SIGINT))
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        record(path, 9, 9, 9)
    assert signal.signal(signal.SIGINT, earlier) is signal.default_int_handler
    assert_holds(path, 9)


def test_a_thread_can_write(path):
    with ThreadPoolExecutor() as pool:
        pool.submit(record, path, 9, 9, 9).result()
    assert_holds(path, 9)


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.999])
def test_a_full_disk_leaves_the_old_file(path, share):
    record(path, 5000, 5000, 500)
    old, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(share * len(old)), limits[1]))
    try:
        with pytest.raises(quadc.InputError, match=f"cannot write .*{path.name}: File too large"):
            record(path, 5000, 5000, 500)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_bytes() == old
    assert list(path.parent.iterdir()) == [path]


def test_a_discarded_or_forgotten_draft_leaves_nothing(path):
    record(path, 3, 3, 3)
    writer = open_writer(path, SIGNALS, 9)
    writer.append(0, rows(0, 9))
    assert [entry.name[0] for entry in path.parent.iterdir() if entry != path] == ["."]
    writer.discard()
    open_writer(path, SIGNALS, 9)
    assert_holds(path, 3)


def test_a_bad_place_is_refused_at_once(path):
    path.mkdir()
    (path / "file").touch()
    os.mkfifo(pipe := path / path.name)
    for place, words in (
        (path, "it is a folder"),
        (pipe, "not a plain file"),
        (path / "file" / path.name, "is a file"),
        (path / ("x" * 300 + path.suffix), "too long"),
        (path / "a.txt", "must end in"),
    ):
        with pytest.raises(quadc.InputError, match=words):
            open_writer(place, SIGNALS, 9)


def test_signals_that_share_a_column_are_refused(tmp_path):
    with pytest.raises(quadc.InputError, match="two signals have the column 'imu/gyro_x'"):
        open_writer(tmp_path / "a.csv", SIGNALS | {"imu/gyro_x": Signal()}, 9)
    assert not list(tmp_path.iterdir())


def test_folders_are_made_and_links_and_permissions_kept(path):
    record(real := path.parent / "new" / "folder" / path.name, 3, 3, 3)
    real.chmod(0o600)
    path.symlink_to(real)
    record(path, 4, 4, 4)
    assert_holds(real, 4)
    assert real.stat().st_mode & 0o777 == 0o600


def test_a_large_file_is_replaced_like_a_small_one(path, small_blocks, monkeypatch):
    monkeypatch.setattr(large, "_LARGE", 500)
    for total in (120, 110):
        record(path, 10**6, total, 5)
        assert_holds(path, total)


def test_memory_does_not_grow_with_the_file(path, monkeypatch):
    monkeypatch.setattr(npz.FileWriter, "block_values", 5000)
    record(path, 1, 1, 1)
    load_about(path)
    tracemalloc.start()
    try:
        record(path, 10**9, 100_000, 1000)
        assert load_about(path) == ABOUT
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 100_000 * ROW_BYTES / 3


@pytest.mark.parametrize("planned", [1, 300, 10**9])
@pytest.mark.parametrize("ending", [".npz", ".h5"])
def test_a_fleets_many_signals_come_back_whatever_was_planned(
    tmp_path, monkeypatch, rng, ending, planned
):
    monkeypatch.setattr("quadc.trace.formats.writer.Writer.block_values", 1000)
    monkeypatch.setattr("quadc.trace.formats.spool.PANEL_VALUES", 3000)
    signals = {"time": Signal("s")} | {
        f"s{i}": Signal("", tuple("abcd"[: i % 5])) for i in range(40)
    }
    rows = rng.normal(size=(300, sum(signal.size for signal in signals.values())))
    rows[:, 0] = np.arange(300)
    writer = open_writer(path := tmp_path / f"fleet{ending}", signals, planned)
    for first in range(0, 300, 37):
        writer.append(first, rows[first : first + 37])
    writer.finish(ABOUT | {"signals": {name: vars(signal) for name, signal in signals.items()}})
    trace = quadc.load_trace(path)
    np.testing.assert_array_equal(np.column_stack([trace[name] for name in signals]), rows)
