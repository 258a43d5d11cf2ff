"""A flight replaces only an unedited trace that it does not read, and only with a result."""

import os
import re
import shutil
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

import quadc
from quadc import InputError
from quadc.sitl.plant import Plant
from quadc.sitl.px4 import PX4
from tests.files.outputs import ENDINGS, RUN, SWEEP, as_if_from_0_1_0, cli, everything

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")
FAILING = """
def law(time, signals):
    if time >= {}:
        raise {}
"""


@pytest.mark.parametrize("link", [os.symlink, os.link, None])
def test_the_trace_that_is_flown_stays(link, refused):
    assert cli(f"{RUN} --out a.npz") == 0
    if link:
        link("a.npz", "b.npz")
    out = "b.npz" if link else f"../{Path.cwd().name}/a.npz"
    refused(f"run a.npz --scalar bfloat16 --out {out}", out, "one of the inputs")
    for write in (
        lambda: quadc.Simulation(quadc.load_trace("a.npz")).record(out),
        lambda: quadc.Simulation("a.npz", scalar="bfloat16").run().save(out),
    ):
        with pytest.raises(InputError, match="one of the inputs"):
            write()
    quadc.load_trace("a.npz").save(out)  # which holds all that the file does


def test_a_trace_that_a_callback_reads_stays(refused):
    assert cli(f"{RUN} --out a.npz") == 0
    Path("law.py").write_text("import numpy\nnumpy.load('a.npz').close()\nlaw = lambda t, s: None")
    Path("s.yaml").write_text("components: [{use: controller/callback, function: 'law.py:law'}]")
    refused("run s.yaml --duration 0.01 --out a.npz", "a.npz", "one of the inputs")


@pytest.mark.parametrize("function", ["reads_h5.py:law", "reads_h5:law"])
def test_a_trace_that_a_callback_reads_with_h5py_stays(function, refused, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    assert cli(f"{RUN} --out ref1.h5") == 0
    reading = "import h5py\nfor n in [1]: h5py.File(f'ref{n}.h5').close()\n"
    Path("reads_h5.py").write_text(f"{reading}law = lambda t, s: None")
    Path("s.yaml").write_text(f"components: [{{use: force/callback, function: '{function}'}}]")
    for _ in range(2):  # the second time, a module is already imported
        refused("run s.yaml --duration 0.01 --out ref1.h5", "ref1.h5", "one of the inputs")
        assert cli("run s.yaml --duration 0.01 --out other.h5") == 0


def test_a_trace_that_a_function_reads_in_flight_stays():
    assert cli(f"{RUN} --out a.h5") == 0
    good = Path("a.h5").read_bytes()

    def law(time, signals):
        if time:
            h5py.File("a.h5").close()

    simulation = quadc.Simulation(components=[{"use": "force/callback", "function": law}])
    with pytest.raises(InputError, match=r"one of the inputs.*a\.new\.h5"):
        simulation.record("a.h5", 0.005)
    assert Path("a.h5").read_bytes() == good


def test_a_trace_that_a_callback_names_stays_unless_it_is_a_programs_output(refused):
    assert cli(f"{RUN} --out a.csv") == 0
    Path("s.yaml").write_text("components: [{use: force/callback, function: 'law.py:law'}]")
    law = "import ctypes, os\nlaw = lambda t, s: None\n"
    Path("law.py").write_text(f"{law}if __name__ == '__main__': fly().save('a.csv')")
    assert cli("run s.yaml --duration 0.01 --out a.csv") == 0
    Path("law.py").write_text(f"{law}os.close(ctypes.CDLL(None).open('a.csv'.encode(), 0))")
    refused("run s.yaml --duration 0.01 --out a.csv", "a.csv", "may read it")


def test_a_table_that_a_sweeps_callback_reads_stays(capsys):
    assert cli(f"{SWEEP} --out a") == 0
    table = Path("a/table.csv").read_text()
    Path("law.py").write_text("def law(t, s): open('a/table.csv').close()")
    Path("s.yaml").write_text(
        "duration: 0.01\ncomponents: [{use: force/callback, function: 'law.py:law'}]"
    )
    assert cli("sweep s.yaml --seeds 1 --workers 1 --out a") == 2
    assert "will not replace a/table.csv" in capsys.readouterr().err
    assert Path("a/table.csv").read_text() == table


@pytest.mark.parametrize("name", [f"a{ending}" for ending in ENDINGS])
def test_a_flight_of_no_steps_replaces_nothing(name):
    assert cli(f"{RUN} --out {name}") == 0
    good = Path(name).read_bytes()
    fresh, over = quadc.Simulation("tumble"), quadc.Simulation("tumble", duration=0.01)
    over.record("first.npz")
    for write in (over.record, over.trace.save, fresh.trace.save, lambda to: fresh.record(to, 0)):
        with pytest.raises(InputError, match=f"will not replace {name}: .*only one row"):
            write(name)
    assert Path(name).read_bytes() == good
    fresh.trace.save(f"new_{name}")
    quadc.load_trace(f"new_{name}").save(f"new_{name}")
    fresh.step()
    fresh.record(name, 0)
    assert len(quadc.load_trace(name)["time"]) == 2


def add_a_signal(name):
    if name.endswith(".npz"):
        with np.load(name) as file:
            arrays = dict(file)
        np.savez(name, **arrays, mine=arrays["time"])
    elif name.endswith(".h5"):
        with h5py.File(name, "r+") as file:
            file["mine"] = file["time"][()]
    else:
        Path(name).write_text(re.sub(r"(?m)^([^#].*)$", r"\1,7.0", Path(name).read_text()))


@pytest.mark.parametrize("is_old", [False, True])
@pytest.mark.parametrize("name", [f"a{ending}" for ending in ENDINGS])
def test_a_trace_is_replaced_until_it_is_edited(name, is_old, refused):
    def write():
        plain = quadc.Simulation("hop").run(0.01).to_dict()
        plain["about"] |= {"quadc": "0.1.0"} if is_old else {}
        quadc.load_trace(plain).save(f"first_{name}")
        as_if_from_0_1_0(*[f"first_{name}"] * is_old)
        shutil.move(f"first_{name}", name)

    write()
    assert cli(f"{RUN} --out {name}") == 0
    assert quadc.load_trace(name).about["name"] == "tumble"
    write()
    add_a_signal(name)
    refused(f"{RUN} --out {name}", name, "edited")


def test_notes_and_numbers_are_edits_and_line_ends_are_not(refused):
    Path("a.csv").touch()
    assert cli(f"{RUN} --out a.csv") == 0
    text = Path("a.csv").read_bytes()
    for edited in (text + b"# gusty\n", text.replace(b"\n0.001,", b"\n0.0011,")):
        Path("a.csv").write_bytes(edited)
        refused(f"{RUN} --out a.csv", "a.csv", "edited")
        with pytest.raises(InputError, match="edited"):
            quadc.load_trace("a.csv").save("a.csv")
    Path("a.csv").write_bytes(text.replace(b"\n", b"\r\n"))
    assert cli(f"{RUN} --out a.csv") == 0


@pytest.mark.parametrize(("time", "error"), [(0, "ValueError"), (0.01, "KeyboardInterrupt")])
def test_an_unfinished_run_is_kept_beside_a_good_trace(time, error, capsys):
    Path("law.py").write_text(FAILING.format(time, error))
    Path("s.yaml").write_text("components: [{use: controller/callback, function: 'law.py:law'}]")
    assert cli(f"{RUN} --out a.npz") == 0
    good = Path("a.npz").read_bytes()
    for out, kept in (("a", "a.partial"), ("a", "a.partial-2"), ("b", "b")):
        assert cli(f"run s.yaml --duration 1 --out {out}.npz") in (2, 130)
        assert f"{kept}.npz" in capsys.readouterr().err
        assert quadc.load_trace(f"{kept}.npz")["time"][-1] == pytest.approx(time)
    with pytest.raises(InputError, match=r"did not finish.*a\.partial-3\.npz"):
        quadc.load_trace("b.npz").save("a.npz")
    assert Path("a.npz").read_bytes() == good


def test_a_bridge_that_no_autopilot_joins_replaces_nothing():
    assert cli(f"{RUN} --out a.npz") == 0
    good = Path("a.npz").read_bytes()
    plant = Plant(PX4.NEEDS, None, {}, None, Path("a.npz"))
    plant.start_recording()
    plant.restart()
    plant.finish_recording()
    assert Path("a.npz").read_bytes() == good
    assert sorted(everything()) == ["a.npz", *(path.name for path in plant.traces)]


def test_a_file_that_appears_during_the_flight_stays():
    def meddle(time, signals):
        Path("a.csv").write_text("mine")

    law = {"use": "controller/callback", "function": meddle}
    with pytest.raises(InputError, match=r"The flight is in a\.new\.csv"):
        quadc.Simulation(components=[law]).record("a.csv", 0.005)
    assert Path("a.csv").read_text() == "mine"
    assert len(quadc.load_trace("a.new.csv")["time"]) == 6


def test_rows_that_have_left_memory_are_not_replaced():
    simulation = quadc.Simulation("tumble")
    simulation.record("a.npz", 0.1)
    Path("b.npz").symlink_to("a.npz")
    for write in (lambda: simulation.record("b.npz", 0.1), lambda: simulation.trace.save("a.npz")):
        with pytest.raises(InputError, match="an earlier part of this flight"):
            write()
    assert simulation.time == quadc.load_trace("a.npz")["time"][-1] == pytest.approx(0.1)
    simulation.reset()
    simulation.record("a.npz", 0.05)
    assert len(quadc.load_trace("a.npz")["time"]) == 51


def test_recording_from_a_callback_takes_no_rows_from_the_first_file():
    def meddle(time, signals):
        with pytest.raises(InputError, match="already running"):
            simulation.record("b.npz", 1)

    simulation = quadc.Simulation(components=[{"use": "controller/callback", "function": meddle}])
    simulation.record("a.npz", 0.005)
    assert list(everything()) == ["a.npz"]
    assert len(quadc.load_trace("a.npz")["time"]) == 6
