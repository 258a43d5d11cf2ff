"""`quadc view` of flight logs, which may lack much that a trace has."""

import json

import numpy as np
import pytest
from PIL import Image

from quadc import frames
from quadc.cli import main
from quadc.logs import load_for_replay
from quadc.viewer import Airframe
from tests import fuzzing
from tests.identification.autopilot_formats import blackbox_fields, blackbox_of, dataflash_of
from tests.identification.flights import independent_flight, write_csv
from tests.identification.formats import table, ulog_of, usd_of, with_checksum
from tests.support import chromium
from tests.viewer import flights


@pytest.fixture(scope="module")
def columns():
    return independent_flight(2.0)


@pytest.fixture
def folder(tmp_path, monkeypatch, columns):
    """The working folder, with the flight in each format."""
    monkeypatch.chdir(tmp_path)
    fields = {k: v for k, v in blackbox_fields(columns).items() if "Quaternion" not in k}
    (tmp_path / "a.bbl").write_bytes(blackbox_of(fields))
    (tmp_path / "a.bin").write_bytes(dataflash_of(columns))
    (tmp_path / "a.ulg").write_bytes(b"".join(ulog_of(columns)))
    (tmp_path / "log00").write_bytes(with_checksum(usd_of(columns)))
    write_csv(tmp_path, columns)
    return tmp_path


def view(words):
    return main(["view", *words.split()])


@pytest.mark.parametrize("name", ["a.bin", "a.ulg"])
def test_the_trace_of_a_log_is_its_flight(folder, columns, name):
    trace, logged = load_for_replay(folder / name, None)
    signals = {"position": "position", "velocity": "velocity", "body_rates": "gyro"}
    for signal, group in (signals | {"imu/accel": "accel"}).items():
        np.testing.assert_allclose(trace[signal], table(columns, group), atol=1e-3)
    np.testing.assert_allclose(trace["time"], columns["t"], atol=1e-6)
    assert np.abs(trace["cmd/throttle"] - table(columns, "commands")).mean() < 0.005
    assert logged.notes == ()


def test_a_missing_attitude_is_estimated(folder, columns):
    trace, logged = load_for_replay(folder / "a.bbl", None)
    true = frames.from_scalar_last(table(columns, "attitude"))
    errors = 2 * np.arccos(np.abs((trace["attitude"] * true).sum(axis=1)).clip(0, 1))
    assert errors.max() < 0.3 * np.abs(table(columns, "euler")).max()
    assert "estimated from the gyro" in logged.notes[0]
    assert "position" not in trace


def test_a_log_needs_no_commands_and_may_have_slow_ones(folder, columns, capsys):
    (folder / "a.bin").write_bytes(dataflash_of(columns, without=["RCOU", "IMU", "ATT"]))
    assert view("a.bin --out a.html") == 0
    assert "drawn level\nquadc view: note: a.bin: has no commands" in capsys.readouterr().err

    slow = np.where(np.arange(500) % 50, np.nan, 0.5)
    longer = {name: np.tile(values, 3) for name, values in (columns | {"m1": slow}).items()}
    write_csv(folder, longer | {"t": np.arange(1500) * 0.004})
    assert view("log.csv --columns map.yaml --out a.html") == 0
    assert "no commands" not in capsys.readouterr().err


def test_gaps_stay_empty_and_spikes_stay(folder, columns):
    columns = columns | {"az": np.where(np.arange(500) == 50, 90, columns["az"])}
    status = np.where(np.abs(columns["t"] - 1) < 0.2, 0, 0b111)
    (folder / "a.bin").write_bytes(dataflash_of(columns, status=status))
    trace, _ = load_for_replay(folder / "a.bin", None)
    assert trace["imu/accel"][50, 2] == pytest.approx(90)
    assert np.isnan(trace["position"][:, 0]).nonzero()[0][[0, -1]] == pytest.approx(
        [210, 299], abs=2
    )


def test_logs_are_overlaid_with_traces(folder, capsys):
    flights.full_throttle_roll().save("b.csv")
    names = ["b.csv", "log.csv", "a.ulg", "a.bin", "a.bbl", "log00"]
    assert view(f"{' '.join(names)} --columns map.yaml --out a.png --json") == 0
    assert json.loads(capsys.readouterr().out)["traces"] == names
    assert view("a.bbl --out a.gif --speed 10") == 0
    with Image.open("a.gif") as film:
        assert film.n_frames == 5


def test_the_page_says_what_was_not_logged(folder):
    assert view("a.bbl --out a.html") == 0
    with chromium() as browser:
        page = browser.new_page()
        page.goto((folder / "a.html").as_uri())
        notes, titles = page.inner_text("#notes"), page.locator("figure h2").all_inner_texts()
    assert "a.bbl: has no attitude, so it was estimated" in notes
    assert "gives no position" in notes
    assert {"cmd/throttle", "attitude", "body_rates"} <= {title.split()[0] for title in titles}


def test_the_stand_in_has_the_logs_layout():
    airframe = Airframe.like(np.array([[1.0, 0], [1, 0], [-1, 1], [-1, -1]]))
    assert np.sign(airframe.hubs).tolist() == [[1, 0, 0], [1, 0, 0], [-1, 1, 0], [-1, -1, 0]]
    assert 0 < 2 * airframe.radii[0] < np.linalg.norm(airframe.hubs[2] - airframe.hubs[3])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("log.csv --out a.html", "needs a column map"),
        ("log.csv --columns stand.yaml --out a.html", "thrust-stand sweep"),
        ("b.bin --out a.html", "b.bin: cannot read it"),
    ],
)
def test_bad_input_gets_one_message(folder, capsys, words, message):
    (folder / "stand.yaml").write_text(
        "commands: {columns: m1, unit: throttle}\nthrust: {columns: az, unit: N}"
    )
    assert view(words) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


@pytest.mark.parametrize("name", ["a.bbl", "a.bin"])
def test_fuzz_a_replay(folder, name):
    raw = (folder / name).read_bytes()

    def attempt(rng):
        head = rng.choice([600, len(raw)])
        (folder / name).write_bytes(fuzzing.damaged_bytes(rng, raw[:head]) + raw[head:])
        trace, _ = load_for_replay(folder / name, None)
        assert len(trace) > 1

    assert fuzzing.survey(attempt, 20)["read"] >= 5
