"""The engine of `quadc fly`, in headless Chromium: the host's bits, laws and rivals."""

from pathlib import Path

import pytest

import quadc
from quadc.cli import main
from quadc.fly.scenarios import RIVALS, rivals_scenario
from quadc.simulation import OWN_COURSE, load_course
from tests.control.flights import IN_FLOAT, PD_LAW
from tests.fly.pages import assert_repeats, choose, downloaded, hold
from tests.support import ROOT

pytestmark = pytest.mark.slow  # the page needs the core built as WebAssembly
WOBBLE = """() => {
  const wave = (k, step) => Math.round(100 * Math.sin(k * (step >> 4))) / 400;
  race.source = { sticksAt: (at) => [wave(0.05, at), wave(0.07, at), 0.62, wave(0.02, at)] };
}"""


@pytest.mark.parametrize(
    ("vehicle", "scalar"),
    [
        ("whoop", "float32"),
        ("rp1", "posit16"),
        ("hex_s550", "bfloat16"),
        ("racer_5in", "float16"),
        ("octo_x8", "posit32"),
    ],
)
def test_it_gives_the_hosts_bits(opened, tmp_path, vehicle, scalar):
    page = opened()
    page.evaluate("race.settings.centerRate = [200, 180, 90]")
    choose(page, vehicle=vehicle, scalar=scalar)
    page.evaluate(WOBBLE)
    page.evaluate("turn(6)")
    choose(page, mode="angle")
    page.evaluate("turn(5)")
    trace = downloaded(page, tmp_path)
    assert trace["time"][-1] > 10
    assert trace["position"][:, 2].max() > 1.5
    assert_repeats(trace)

    read = "((r) => [r.step, ...r.words.slice(r.places.position).slice(0, 13)])(race.rivals[1])"
    steps, *position = page.evaluate(read)
    name, *pace = RIVALS[1]
    host = quadc.Simulation(
        rivals_scenario(load_course(OWN_COURSE), quadc.load_vehicle(name), 2, *pace)
    )
    host.step(steps)
    assert steps > 10_000
    assert host.state().vector[:13].tolist() == position


@pytest.mark.parametrize(
    ("law", "scalar"), [(PD_LAW, "posit16"), ("mpc", "float32"), (IN_FLOAT, "float64")]
)
def test_a_law_flies_it_with_the_hosts_bits(opened, tmp_path, monkeypatch, law, scalar):
    monkeypatch.chdir(ROOT / Path(law).parent)
    assert main(["fly", "--law", law, "--out", str(tmp_path)]) == 0
    page = opened(path=tmp_path / "index.html")
    choose(page, scalar=scalar)
    page.evaluate(WOBBLE)
    page.evaluate("turn(6)")
    assert page.inner_text("#scalar") == f"{scalar} · {Path(law).name}"
    trace = downloaded(page, tmp_path)
    assert trace["law/active"].mean() > 0.5
    assert_repeats(trace)


def test_a_racing_policy_is_a_rival_that_laps(opened, tmp_path):
    lap = quadc.train("rp1", out=tmp_path / "race.onnx", task="race")["stack"]["lap"]
    assert main(["fly", "--law", str(tmp_path / "race.onnx"), "--out", str(tmp_path)]) == 0
    page = opened(path=tmp_path / "index.html")
    hold(page, "w", 1)
    page.evaluate("turn(36, 10)")
    assert page.evaluate("race.rivalTimes.get(0).best") == pytest.approx(lap, rel=0.05)
    assert page.inner_text("#rivals li").endswith("race.onnx")


def test_the_pilot_is_told_of_a_takeover_and_flies_on(opened, tmp_path):
    (law := tmp_path / "wrong.c").write_text(Path(PD_LAW).read_text().replace("7, 7,", "-7, 7,"))
    assert main(["fly", "--law", str(law), "--out", str(tmp_path)]) == 0
    page = opened(path=tmp_path / "index.html")
    hold(page, "w", 6)
    assert "The cascade has taken over: the law let" in page.inner_text("#hint")
    assert page.inner_text("#scalar") == "float32 · cascade"
    assert page.evaluate("race.pilot.value('position', 2)") > 3


def test_the_frame_rate_changes_no_bit_and_a_stall_is_not_caught_up(opened):
    page = opened()
    page.evaluate(WOBBLE)
    flights = []
    for rate in (30, 60, 144):
        page.evaluate(f"race.restart(); turn(4.2, {rate})")
        flights.append(page.evaluate("[...race.trace.blocks[0].slice(0, 450 * race.trace.width)]"))
    assert flights[0] == flights[1] == flights[2]
    assert len(set(flights[0])) > 5000

    before = page.evaluate("race.pilot.step")
    page.evaluate("turn(10, 0.1)")
    assert page.evaluate("race.pilot.step") - before == 250
