"""Each format reads back, opens in other programs, and refuses damage in words."""

import csv
import json
import pickle
import re
import sys
import zipfile

import h5py
import numpy as np
import pytest

import quadc
from quadc.trace.files import is_trace_file, load_about
from tests.support import run


def assert_same(found, expected):
    assert found == expected
    assert list(found) == list(expected)
    assert found.about == expected.about


def test_a_file_reads_back(flight, path):
    flight.save(path)
    loaded = quadc.load_trace(str(path))
    assert_same(loaded, flight)
    assert loaded.events == flight.events != ()
    assert load_about(path) == flight.about
    assert list(path.parent.iterdir()) == [path]


def test_the_same_flight_gives_the_same_bytes(flight, path):
    flight.save(path)
    first = path.read_bytes()
    quadc.load_trace(path).save(path)
    assert path.read_bytes() == first


@pytest.mark.parametrize("rows", [1, 8])
def test_every_number_and_shape_survives(path, rows):
    odd = np.array([np.nan, np.inf, -np.inf, -0.0, 5e-324, 1.7976931348623157e308, 1 / 3, 1.234])
    signals = {"time": np.arange(8.0) ** 2, "a-1/imu/bias": odd, "one_rotor": odd[:, None]}
    trace = quadc.load_trace({name: values[:rows] for name, values in signals.items()})
    trace.save(path)
    for name, values in quadc.load_trace(path).items():
        assert values.shape == trace[name].shape
        assert values.tobytes() == trace[name].tobytes()


def test_a_dict_and_a_pickle_read_back(flight):
    copy = flight.to_dict()
    assert_same(quadc.load_trace(copy), flight)
    copy["position"][:], copy["about"]["name"] = -1, "changed"
    assert flight["position"][0, 2] == 10
    assert flight.about["name"] != "changed"

    restored = pickle.loads(pickle.dumps(flight))
    assert_same(restored, flight)
    assert restored.final_state == flight.final_state


def test_numpy_reads_the_npz(flight, tmp_path):
    flight.save(tmp_path / "A.NPZ")
    with zipfile.ZipFile(tmp_path / "A.NPZ") as archive:
        assert archive.testzip() is None
    with np.load(tmp_path / "A.NPZ") as arrays:
        assert arrays.files == [*flight, "about"]
        assert json.loads(arrays["about"].item()) == flight.about
        assert_same(quadc.load_trace(arrays), flight)


def test_h5py_reads_the_hdf5(flight, tmp_path):
    flight.save(tmp_path / "a.hdf5")
    with h5py.File(tmp_path / "a.hdf5") as file:
        assert json.loads(file["about"][()]) == flight.about
        assert file["velocity"].attrs["unit"] == "m/s"
        assert np.array_equal(file["velocity"], flight["velocity"])


def test_other_readers_take_the_csv(flight, tmp_path):
    flight.save(tmp_path / "a.csv")
    table = np.genfromtxt(tmp_path / "a.csv", delimiter=",", names=True)
    assert np.array_equal(table["rotor_speeds_3"], flight["rotor_speeds"][:, 3])
    with (tmp_path / "a.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if not row["time"].startswith("#")]
    assert [float(row["position_z"]) for row in rows] == flight["position"][:, 2].tolist()


def test_names_stay_text_in_a_csv(flight, tmp_path):
    contents, name = flight.to_dict(), '=1+1,@SUM(A1);"x"\t\n-2.5 <b> \udcff \u00e9'
    contents["about"]["name"] = contents["about"]["vehicles"][0]["keys"]["name"] = name
    quadc.load_trace(contents).save(tmp_path / "a.csv")
    comments = (tmp_path / "a.csv").read_text("utf-8").splitlines()[1 + len(flight["time"]) :]
    assert all(re.fullmatch(r"#[\w /]{1,200}", line) for line in comments)
    assert load_about(tmp_path / "a.csv")["name"] == name


def test_bare_arrays_get_a_minimal_about(flight, tmp_path):
    arrays = {
        "attitude": flight["attitude"],
        "time": flight["time"],
        "cmd/x": np.ones((301, 2), int),
    }
    np.savez_compressed(tmp_path / "bare.npz", **arrays)
    with h5py.File(tmp_path / "bare.h5", "w") as file:
        file.update(arrays)
    for path in tmp_path.iterdir():
        trace = quadc.load_trace(path)
        assert list(trace) == ["time", "attitude", "cmd/x"]
        assert trace["cmd/x"].dtype == np.float64
        assert trace.about == load_about(path)
        assert trace.about.keys() == flight.about.keys()
        assert trace.about["signals"]["attitude"]["components"] == list("wxyz")
        assert (trace.about["name"], trace.about["vehicles"], trace.events) == ("bare", [], ())


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"format": 2, "signals": 0}, "format 2, and this release reads up to format 1"),
        ({"format": 0}, "damaged at 'format'"),
        ({"dt": float("nan")}, "damaged at 'dt'"),
        ({"vehicles": [{"id": ""}]}, "damaged at 'vehicles.0.scalar'"),
        ({"events": [{"time": "soon"}]}, "damaged at 'events.0.time'"),
        ({"world": {"boxes": [{"center": [0, 0]}]}}, "damaged at 'world'"),
        ({"world": {"wind": [1, 2]}}, "wind must be 3 numbers"),
        ({"signals": {"time": {"components": ["x"]}}}, "time cannot have components"),
        ({"signals": {"position": {"components": ["x"]}}}, r"shape \(301, 1\), got \(301, 3\)"),
        ({"signals": {"position": {"components": ["x", "y", "=z"]}}}, "distinct words"),
        ({"name": object()}, "not valid JSON"),
    ],
)
def test_a_damaged_about_is_refused(flight, changes, words):
    with pytest.raises(quadc.InputError, match=words):
        quadc.load_trace({**flight, "about": flight.about | changes})


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (3, "must be a file name"),
        ("flight.txt", "must end in .npz"),
        ("absent.npz", "absent.npz: cannot read it: No such file"),
        ({"x": [1]}, "no 'time' signal"),
        ({"time": []}, "has no rows"),
        ({"time": 1}, "one number a row"),
        ({"time": [0, 1, 1]}, "row 2: time must increase"),
        ({"time": [0, np.nan]}, "row 1: time must be a finite number"),
        ({"time": [0], "x": [1, 2]}, r"'x' must have shape \(1,\)"),
        ({"time": [0], "x": ["a"]}, "only real numbers"),
        ({"time": [0], "=x": [1]}, "cannot name a signal"),
        ({"time": [0], 5: [1]}, "cannot name a signal"),
        ({"time": [0], "a": [1], "a/b": [1]}, "'a' cannot be a signal beside 'a/b'"),
        ({"time": [0], "about": "[]"}, "must be a mapping"),
    ],
)
def test_bad_contents_are_refused(source, words):
    with pytest.raises(quadc.InputError, match=words):
        quadc.load_trace(source)


def test_a_file_that_is_cut_short_is_refused(flight, path):
    flight.save(path)
    whole = path.read_bytes()
    for size in (0, 3, len(whole) - 30):
        path.write_bytes(whole[:size])
        with pytest.raises(quadc.InputError, match=path.name):
            quadc.load_trace(path)


def test_an_npz_with_a_flipped_bit_or_a_pickle_is_refused(flight, tmp_path):
    flight.save(tmp_path / "flipped.npz")
    damaged = bytearray((tmp_path / "flipped.npz").read_bytes())
    damaged[4000] ^= 1
    (tmp_path / "flipped.npz").write_bytes(damaged)
    np.savez(tmp_path / "pickled.npz", **flight.to_dict())
    for path in tmp_path.iterdir():
        with pytest.raises(quadc.InputError, match="damaged, or holds more than plain arrays"):
            quadc.load_trace(path)


def test_hdf5_without_h5py_says_what_to_install(flight, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    monkeypatch.delitem(sys.modules, "quadc.trace.formats.hdf5", raising=False)
    with pytest.raises(quadc.InputError, match="pip install h5py"):
        flight.save(tmp_path / "a.h5")


def test_the_ending_tells_a_trace_file():
    assert [is_trace_file(name) for name in ("a.CSV", "a.hdf5", "a.yaml", "npz")] == [1, 1, 0, 0]


def test_importing_quadc_loads_no_format():
    modules = run(sys.executable, "-c", "import quadc, sys; print(*sys.modules)").split()
    assert not {"h5py", "quadc.trace.formats.npz", "quadc.trace.checking"} & set(modules)


def test_any_text_can_be_a_unit(path):
    about = quadc.load_trace({"time": [0]}).about
    about["signals"]["time"]["unit"] = "\0\udcff\u00b5"
    quadc.load_trace({"time": [0], "about": about}).save(path)
    assert quadc.load_trace(path).units == {"time": "\0\udcff\u00b5"}
