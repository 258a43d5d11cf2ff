"""Input at each limit is taken, and input just past it is refused.

Where meeting a limit would take seconds or gigabytes, the test lowers it.
"""

import io
import itertools
import json
import re
import zipfile
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest

import quadc
from quadc import InputError
from quadc.files import limits
from quadc.files.document import parse_document
from quadc.files.schema import to_number
from quadc.sweeps.plan import Plan
from quadc.trace.files import load_about
from tests.simulation.helpers import schedule, use
from tests.support import ROOT

RP1 = (ROOT / "vehicles/rp1.yaml").read_bytes()
ABOUT = quadc.load_trace({"time": [0]}).about
BOX = {"center": [0, 0, 0], "size": [1, 1, 1]}
ROTOR = {"position": [0.1, 0, 0], "spin": "cw"}


def file_of(size):
    (path := Path("a.yaml")).write_bytes(RP1.ljust(size, b"#"))
    quadc.load_vehicle(path)


def nested(depth):
    return json.loads("[" * (depth - 1) + "0" + "]" * (depth - 1))


def parsed(text):
    return parse_document(text, "a.yaml")


def aliased_values(count):
    """The top level and each list are values too."""
    copies, rest = divmod(count - 3, 1000)
    parsed(f"a: &a [{'0, ' * 999}]\nb: [{'*a, ' * (copies - 1)}]\nc: [{'0, ' * rest}]")


def aliased_characters(count):
    copies, rest = divmod(count - 3, 10_000)
    parsed(f"a: &a {'x' * 10_000}\nb: [{'*a, ' * (copies - 1)}]\nc: {'x' * rest}")


def fleet(count, **keys):
    return quadc.Simulation(vehicles=[{"id": f"v{n}"} for n in range(count)], **keys)


def sensors(count):
    return [use("sensor/barometer", name=f"b{n}") for n in range(count)]


def gates(count):
    quadc.Simulation(
        components=[use("sensor/laps", gates=[{"center": [n, 0, 1]} for n in range(count)])]
    )


def delayed(steps):
    quadc.Simulation(components=[use("sensor/barometer", pressure={"delay": (steps - 1) / 1000})])


def own_signal(size, name="mine"):
    return use("controller/external", signal=name, size=size)


def only_time(**keys):
    return quadc.Simulation(components=[use("recorder/signals", signals="time")], **keys)


def about_of(size):
    quadc.load_trace({"time": [0], "about": json.dumps(ABOUT).ljust(size)})


def csv_of(text):
    (path := Path("a.csv")).write_text(text)
    return quadc.load_trace(path)


def compressed(rows):
    """Its 8 bytes a number are those in memory, whatever the file has."""
    np.savez_compressed("a.npz", time=np.arange(2, dtype="u1"), x=np.zeros((2, rows - 1), "u1"))
    quadc.load_trace("a.npz")


# The limit to lower, if any, and its value; the most that is taken; the attempt; the refusal.
BOUNDARIES = {
    "file size": ({}, 2**20, file_of, "limit of 1 MB"),
    "depth": ({}, 20, lambda n: parsed(f"a: {nested(n)}"), "nested more than 20 deep"),
    "depth by an alias": (
        {},
        20,
        lambda n: parsed(f"a: &a {nested(n - 1)}\nb: [*a]"),
        "nested more than 20 deep",
    ),
    "values": ({"VALUES": 50}, 50, lambda n: parsed(f"a: {[0] * (n - 2)}"), "than 50 values"),
    "values by aliases": ({}, 100_000, aliased_values, "more than 100,000 values"),
    "characters": ({}, 4_000_000, aliased_characters, "more than 4,000,000 characters"),
    "rotors": ({}, 16, lambda n: quadc.load_vehicle("rp1", rotors=[ROTOR] * n), "1 to 16 rotors"),
    "vehicles": ({"VEHICLES": 3}, 3, fleet, "1 to 3 vehicles"),
    "components": (
        {"COMPONENTS": 6},
        3,
        lambda n: fleet(2, components=sensors(n)),
        "8 components in all, and the limit is 6",
    ),
    "changes": (
        {"CHANGES": 6},
        3,
        lambda n: fleet(2, changes=[{"time": 1, "mass": 2}] * n),
        "8 changes in all, and the limit is 6",
    ),
    "copies": (  # `vehicle`, `changes`, `components`, the schedule, `use`, `at`, and the rows
        {"COPIED_VALUES": 20},
        4,
        lambda n: fleet(3, components=[schedule(dict.fromkeys(range(n), 0))]),
        "22 values copied",
    ),
    "boxes": (
        {},
        10_000,
        lambda n: quadc.World(boxes=[quadc.Box(**BOX)] * n),
        "may have 10,000 items",
    ),
    "copies of the world": (
        {"WORLD_COPIES": 12},
        3,
        lambda n: fleet(2, world={"water": [BOX] * n}, changes=[{"time": 1, "mass": 2}]),
        "16 copies of boxes",
    ),
    "text": ({}, 10_000, lambda n: quadc.load_vehicle("rp1", name="x" * n), "10,000 characters"),
    "terms": (
        {},
        20,
        lambda n: quadc.Simulation(start={"rotor_speeds": "+".join("1" * n)}),
        "may have 20 terms",
    ),
    "a glob": (
        {},
        1000,
        lambda n: quadc.Simulation(components=[use("recorder/signals", signals="*" * n)]),
        "each have 1,000 characters",
    ),
    "a route": (
        {},
        200,
        lambda n: quadc.Route.waypoints([[x, 0, 1] for x in range(n)]),
        "to 200 rows",
    ),
    "nodes": (
        {},
        100,
        lambda n: quadc.Simulation(components=[use("controller/mpc", nodes=n)]),
        "from 2 to 100",
    ),
    "pixels": (
        {},
        4096,
        lambda n: quadc.Simulation(components=[use("sensor/camera", width=n)]),
        "from 1 to 4096",
    ),
    "a seed": ({}, 2**64 - 1, lambda n: quadc.Simulation(seed=str(n)), "seed must be a whole"),
    "gates": ({}, 200, gates, "2 to 200 gates"),
    "duration": ({}, 10**9, lambda n: quadc.Simulation(duration=n, dt=0.01), r"at most 1e\+09"),
    "waits": (
        {},
        10**9,
        lambda n: quadc.Simulation(
            components=[
                use("controller/flight_stack", truth=True, mission=[{"wait": n / 2}] * 2 + ["land"])
            ]
        ),
        r"a wait of more than 1e\+09 s",
    ),
    "dt": ({}, 10**7, lambda n: quadc.Simulation(dt=1 / n), "at least 1e-07 s"),
    "steps": (
        {},
        10**12,
        lambda n: quadc.Simulation(duration=n / 1e6, dt=1e-6),
        r"more than 1e\+12 steps",
    ),
    "a sensor's history": ({}, 1_000_000, delayed, "over 1,000,000 steps"),
    "a command's delay": (
        {},
        10_000,
        lambda n: quadc.Simulation(vehicle={"base": "rp1", "command_delay": n / 1e5}, dt=1e-5),
        "the limit is 10000",
    ),
    "a signal": ({}, 100_000, lambda n: quadc.Simulation(components=[own_signal(n)]), "to 100000"),
    "globs": (
        {},
        1000,
        lambda n: quadc.Simulation(components=[use("recorder/signals", signals=["time"] * n)]),
        "may list 1,000 names",
    ),
    "working memory": (  # rows of 8 kB, with 12 rows' room for the vehicle
        {"WORKING_BYTES": 4 << 20},
        4,
        lambda n: quadc.Simulation(
            components=[schedule(dict.fromkeys(range(128 * n - 12), 0), signal="x", size=1024)]
        ),
        "more than 4 MB of memory",
    ),
    "rows from run": ({"RECORDED_BYTES": 800}, 99, lambda n: only_time().run(n / 1000), "GB of"),
    "rows from step": ({"RECORDED_BYTES": 800}, 100, lambda n: only_time().step(n), "GB of"),
    "columns": (
        {"COLUMNS": 50},
        50,
        lambda n: quadc.load_trace({"time": [0], "x": np.zeros((1, n - 1))}),
        "limit of 50 numbers a row",
    ),
    "a CSV's columns": (
        {"COLUMNS": 50},
        50,
        lambda n: csv_of(f"time{',' * (n - 1)}\n0"),
        "limit of 50 numbers a row",
    ),
    "a name": ({}, 1000, lambda n: quadc.load_trace({"time": [0], "x" * n: [0]}), "longer than"),
    "about": ({"ABOUT_BYTES": 1 << 20}, 2**20, about_of, "larger than the limit of 1 MB"),
    "about's depth": (
        {},
        40,
        lambda n: quadc.load_trace({"time": [0], "about": ABOUT | {"more": nested(n)}}),
        "nested more than 40 deep",
    ),
    "a line": (
        {"LINE_LENGTH": 99},
        99,
        lambda n: csv_of("time".ljust(n) + "\n0"),
        "csv:1: is long",
    ),
    "expansion": ({"EXPANDED_BYTES": 1 << 20}, 2**16, compressed, "expand to more than 1 MB"),
    "runs": (
        {},
        1000,
        lambda n: Plan("free_fall", vary=[f"mass=1:2:{n}"], seeds=1000),
        "1,001,000 runs, and a sweep may have 1,000,000",
    ),
}


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", BOUNDARIES)
def test_a_limit_is_met_and_not_passed(name, monkeypatch):
    lowered, most, attempt, words = BOUNDARIES[name]
    for key, value in lowered.items():
        monkeypatch.setattr(limits, key, value)
    attempt(most)
    with pytest.raises(InputError, match=words):
        attempt(most + 1)


def test_a_simulation_has_no_more_numbers_than_a_trace_can(monkeypatch):
    row = sum(np.size(value) for value in quadc.Simulation().signals.values())
    monkeypatch.setattr(limits, "COLUMNS", row + 50)
    assert quadc.load_trace(quadc.Simulation(components=[own_signal(50)]).trace.to_dict())
    with pytest.raises(InputError, match=f"hold over {row + 50} numbers"):
        quadc.Simulation(components=[own_signal(51)])


def test_a_large_file_may_expand_in_proportion(monkeypatch, rng):
    monkeypatch.setattr(limits, "EXPANDED_BYTES", 0)
    time = np.sort(rng.random(1000))  # which takes about 7 kB
    np.savez_compressed("a.npz", time=time, x=np.zeros((1000, 80)))
    assert quadc.load_trace("a.npz")["x"].shape == (1000, 80)
    np.savez_compressed("a.npz", time=time, x=np.zeros((1000, 130)))
    with pytest.raises(InputError, match="would expand"):
        quadc.load_trace("a.npz")


def test_a_scenario_too_large_for_its_trace_is_left_out(monkeypatch):
    monkeypatch.setattr(limits, "ABOUT_BYTES", 5000)
    trace = quadc.Simulation(summary="x" * 5000).run(0.01)
    trace.save("a.csv")
    assert quadc.load_trace("a.csv") == trace
    with pytest.raises(InputError, match="too large to keep"):
        quadc.Simulation("a.csv")


def test_a_csv_with_a_header_of_megabytes_reads_back():
    trace = quadc.load_trace({"time": [0], "x" * 900: np.arange(1500)[None]})
    trace.save("a.csv")
    assert quadc.load_trace("a.csv") == trace


LAUGHS = "a0: &a0 [0]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(15))
MERGES = "a0: &a0 {x: 0}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n}, ' * 9}]}}\n" for n in range(15)
)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (LAUGHS, "1,000 values"),
        (MERGES, "1,000 values"),
        (f"a: &a {{<<: *a}}\n{LAUGHS}", "nested"),
        ("a: " + "{a: " * 100_000, "nested"),
        ('a: "\\UFFFFFFFF"', "yaml:1: .*out of range"),
        ('a: "\\U00110000"', "yaml:1: .*out of range"),
    ],
    ids=range(6),
)
def test_yaml_that_would_never_end(text, words, monkeypatch):
    monkeypatch.setattr(limits, "VALUES", 1000)
    with pytest.raises(InputError, match=words):
        parsed(text)


def test_python_values_that_never_end():
    loop = []
    loop += [loop] * 9
    with pytest.raises(InputError, match="inertia is nested more than 20 deep, or holds itself"):
        quadc.load_vehicle("rp1", inertia=loop)
    with pytest.raises(InputError, match="may have 10,000 items"):
        quadc.World(gusts=itertools.repeat(quadc.Gust((1, 0, 0), 0, 1)))


@pytest.mark.parametrize("ending", ["", "!", " kg", "e"])
def test_a_number_of_very_many_digits(ending):
    with pytest.raises(ValueError, match=r"must be a (finite )?number"):
        to_number("9" * 300_000 + ending)


def npz_with(shape, kind="<f8", numbers=b"", **options):
    np.savez("a.npz", time=[0.0])
    header = {"descr": kind, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(member := io.BytesIO(), header)
    with zipfile.ZipFile("a.npz", "a", **options) as archive:
        archive.writestr("x.npy", member.getvalue() + numbers)
    return "a.npz"


def hdf5_with(name="x", **options):
    with h5py.File("a.h5", "w") as file:
        file["time"] = [0.0]
        file.create_dataset(name, **{"dtype": "f8"} | options)
    return "a.h5"


def csv_with(about):
    Path("a.csv").write_text(f"time\n0\n#about_0_{zlib.compress(about, 1).hex()}")
    return "a.csv"


@pytest.mark.parametrize("load", [quadc.load_trace, load_about])
@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: npz_with((2**40,)), "size that its header gives"),
        (lambda: npz_with((1,), numbers=bytes(9000)), "size that its header gives"),
        (lambda: npz_with((0, 2**40)), "numbers a row"),
        (lambda: npz_with((2**40,), "V0"), "would expand"),
        (lambda: npz_with((1,), numbers=bytes(8), compression=zipfile.ZIP_BZIP2), "as NumPy does"),
        (lambda: hdf5_with(shape=(2**40,)), "would expand"),
        (lambda: hdf5_with(shape=(0, 2**40)), "numbers a row"),
        (lambda: hdf5_with(shape=(10**7,), chunks=(1,)), "would expand"),
        (lambda: hdf5_with(shape=(1,), maxshape=(None,), chunks=(2**28,)), "would expand"),
        (lambda: hdf5_with(shape=(1,), external="b.bin"), "kept in another file"),
        (lambda: hdf5_with("about", shape=(), dtype="S99999999"), "limit of 1 MB"),
        (lambda: hdf5_with("about", data=[1.5]), "must be text"),
        (lambda: csv_with(bytes(2 << 20)), "limit of 1 MB"),
    ],
)
def test_a_small_trace_that_claims_to_be_vast(make, words, load, monkeypatch):
    monkeypatch.setattr(limits, "ABOUT_BYTES", 1 << 20)
    with pytest.raises(InputError, match=words):
        load(make())


def test_the_docs_give_each_limit():
    page = (ROOT / "docs/limits.md").read_text("utf-8")
    units = {"": 1, "MB": 2**20, "GB": 2**30}
    listed = {
        name: float(number.replace(",", "")) * units[unit]
        for number, unit, name in re.findall(r"\| ([\d,e-]+) ?(MB|GB|)[^|]*\| `(\w+)` \|", page)
    }
    assert listed == {name: value for name, value in vars(limits).items() if name.isupper()}
