"""`quadc view`, films and stills, and what happens when they cannot be written."""

import json

import numpy as np
import pytest
from PIL import Image

import quadc
from quadc.cli import main
from quadc.viewer.picture import Picture
from quadc.viewer.replay import Replay
from tests.support import require_system_packages, run
from tests.viewer import flights

AWKWARD = flights.awkward()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, which holds a.npz."""
    monkeypatch.chdir(tmp_path)
    flights.full_throttle_roll().save("a.npz")
    return tmp_path


def view(words):
    return main(["view", *words.split()])


def test_a_page_is_written_and_reported(folder, capsys):
    flights.full_throttle_roll("posit16").save("b.csv")
    assert view("a.npz b.csv --out new/both.HTML --json") == 0
    size = (folder / "new/both.HTML").stat().st_size
    expected = {"file": "new/both.HTML", "format": "html", "bytes": size}
    assert json.loads(capsys.readouterr().out) == expected | {"traces": ["float64", "posit16"]}


def test_a_still_shows_the_chosen_moment(folder):
    heights = []
    for option in ("--time 0", "--time 0.6", ""):
        assert view(f"a.npz --out a.png {option}") == 0
        with Image.open("a.png") as still:
            assert (still.format, still.size) == ("PNG", (1600, 900))
            is_rotor_3 = (np.asarray(still)[:, :800] == (0xD9, 0x48, 0x9B)).all(axis=2)
        heights.append(-np.nonzero(is_rotor_3)[0].mean())
    assert (np.diff(heights) > 100).all()


@pytest.mark.parametrize(("wanted", "clock"), [(0.0875, "0.0875 s"), (0.0899, "0.0875 s")])
def test_a_frame_shows_the_sample_that_its_clock_names(wanted, clock):
    trace = flights.wobble(seconds=0.2, dt=0.0025)
    assert trace["time"][35] > 0.0875  # by rounding
    picture = Picture(Replay(trace), 320)
    frames = [picture.at(time).tobytes() for time in (0.085, trace["time"][35], wanted)]
    assert frames[0] != frames[1] == frames[2]
    assert picture._clock.get_text() == clock


def test_a_frame_names_the_latest_event_though_it_has_no_marker():
    events = [(i / 200, "stack", "", f"state {i}") for i in range(1, 31)]
    picture = Picture(Replay(flights.extended(flights.wobble(seconds=0.2), events=events)), 320)
    for number in (29, 30):
        picture.at(number / 200 + 0.002)
        assert picture._caption.get_text().endswith(f"{number / 200:.3f} s, stack: state {number}")


def test_a_gif_plays_at_the_chosen_speed(folder):
    assert view("a.npz --out a.gif --speed 2") == 0
    with Image.open("a.gif") as film:
        assert (film.format, film.n_frames, film.info["duration"]) == ("GIF", 9, 50)


def test_an_mp4_plays_at_the_chosen_speed(folder):
    require_system_packages("ffmpeg")
    assert view("a.npz --out a.mp4 --speed 2") == 0
    probe = run("ffprobe", "-v", "error", "-show_streams", "-of", "json", "a.mp4")
    (stream,) = json.loads(probe)["streams"]
    assert (stream["width"], stream["nb_frames"], stream["r_frame_rate"]) == (1280, "13", "30/1")


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_traces_make_a_film(tmp_path, name):
    quadc.write_replay(AWKWARD[name], tmp_path / "a.gif", speed=100)
    with Image.open(tmp_path / "a.gif") as film:
        assert film.n_frames == (1 if name == "one row" else 2)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("a.npz --out a.npz", "must end in one of .html"),
        ("a.npz --out link.html", "is one of the traces"),
        ("b.npz --out a.html", "b.npz: cannot read it"),
        ("a.npz --out folder.html", "not a plain file"),
        ("a.npz --out a.npz/a.html", "a.npz is a file"),
        ("a.npz --out a.png --time 2", "time must be from 0 to 0.8 s, got 2"),
        ("a.npz --out a.png --speed 2", "speed has no meaning for .png"),
        ("a.npz --out a.gif --time 0", "time has no meaning for .gif"),
        ("a.npz --out a.gif --speed 0", "speed must be above 0"),
        ("a.npz --out a.gif --speed nan", "speed must be"),
        ("a.npz --out a.gif --speed 0.001", "a speed of at least 0.0268"),
        ("a.npz --out a.mp4", "needs ffmpeg"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(folder, capsys, monkeypatch, words, message):
    monkeypatch.setenv("PATH", str(folder))
    (folder / "link.html").symlink_to("a.npz")
    (folder / "folder.html").mkdir()
    before = set(folder.iterdir())
    assert view(words) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert set(folder.iterdir()) == before


@pytest.mark.parametrize("traces", [[], "a.npz", None, [1], {"a": "a.npz"}])
def test_only_traces_are_replayed(tmp_path, traces):
    with pytest.raises(quadc.InputError, match="trace"):
        quadc.write_replay(traces, tmp_path / "a.html")


@pytest.mark.parametrize(
    ("failure", "status"), [(OSError(28, "Full"), 2), (KeyboardInterrupt, 130)]
)
@pytest.mark.parametrize("name", ["a.gif", "a.mp4"])
@pytest.mark.slow
def test_a_film_that_fails_midway_leaves_the_old_one(folder, monkeypatch, name, failure, status):
    require_system_packages("ffmpeg")
    draw = Picture.at

    def fail_midway(picture, time):
        if 0.05 < time < 0.5:
            raise failure
        return draw(picture, time)

    assert view(f"a.npz --out {name} --speed 100") == 0
    old = (folder / name).read_bytes()
    monkeypatch.setattr(Picture, "at", fail_midway)
    assert view(f"a.npz --out {name}") == status
    assert (folder / name).read_bytes() == old
    assert {path.name for path in folder.iterdir()} == {"a.npz", name}


def test_ffmpegs_own_complaint_is_passed_on(folder, capsys, monkeypatch):
    (folder / "ffmpeg").write_text("#!/bin/sh\necho no encoder >&2\nexit 1\n")
    (folder / "ffmpeg").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))
    assert view("a.npz --out a.mp4") == 2
    assert "ffmpeg could not write the film: no encoder" in capsys.readouterr().err
