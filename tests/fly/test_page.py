"""The controls, settings and layout of `quadc fly`, in headless Chromium."""

import shutil
from itertools import combinations

import numpy as np
import pytest

from quadc.cli import main
from tests.fly.pages import (
    OWN_CLOCK,
    UNDRAWN,
    assert_repeats,
    choose,
    click,
    downloaded,
    follow_the_hints,
    hold,
    wait_until,
)
from tests.support import ROOT

pytestmark = pytest.mark.slow  # the page needs the core built as WebAssembly
NAME = "</script><b>é\N{HELICOPTER}"


def test_a_beginner_takes_off_passes_a_gate_crashes_and_restarts(opened, tmp_path):
    page = opened(OWN_CLOCK)
    page.evaluate("turn(1)")
    assert "Hold W" in page.inner_text("#hint")
    hold(page, "w", 2)
    page.evaluate("turn(2)")
    assert 1 < float(page.inner_text("#height")) < 3.3
    assert page.inner_text("#mode") == "Position hold"
    hold(page, "ArrowUp", 3)
    assert page.text_content("#gate") == "Gate 2/9"
    assert float(page.inner_text("#clock")) > 0
    assert "A and D turn, W and S" in page.inner_text("#hint")
    assert (
        page.evaluate("race.rivals.map((rival) => rival.value('laps/next_gate') > 0)") == [True] * 3
    )

    page.keyboard.press("m")
    hold(page, "s", 0.3)
    page.keyboard.press("m")
    hold(page, "ArrowUp", 3)
    assert page.inner_text("#title") in ("Crashed!", "Landed upside down!")
    stopped = page.inner_text("#clock")
    page.evaluate("turn(1)")
    assert page.inner_text("#clock") == stopped
    page.keyboard.press("r")
    page.evaluate("turn(1)")
    assert (page.inner_text("#title"), page.inner_text("#height")) == ("", "0.0")
    assert page.inner_text("#mode") == "Acro"

    trace = downloaded(page, tmp_path)  # the flight before, since this one has not begun
    assert [event.kind for event in trace.events] == ["crash"]
    assert trace.about["outcome"] == "crashed"
    assert trace["laps/time"][-1] == pytest.approx(float(stopped), abs=0.005)
    assert_repeats(trace)
    assert main(["view", str(tmp_path / "flight.npz"), "--out", str(tmp_path / "a.html")]) == 0


def test_a_flight_of_over_an_hour_says_what_its_download_holds(opened, tmp_path):
    page = opened(OWN_CLOCK)
    choose(page, vehicle="rp1")
    hold(page, "w", 1)
    page.evaluate("race.pilot.runTo(KEPT_STEPS + 20_000)")
    trace = downloaded(page, tmp_path)
    assert page.text_content("#download") == "Download its first hour"
    assert trace["time"][-1] == pytest.approx(3600, abs=20)
    assert "only its first hour" in str(trace.events[-1])


def test_a_stop_that_is_no_crash_stops_the_clock_too(opened):
    page = opened()
    follow_the_hints(page, 0.2)
    page.evaluate("race.pilot.request('emergency_stop'); turn(0.05)")
    stopped = page.inner_text("#clock")
    page.evaluate("turn(0.3)")
    assert page.evaluate("race.pilot.value('laps/time')") > float(stopped) + 0.2
    assert page.inner_text("#clock") == stopped


def test_best_laps_outlive_a_restart(opened):
    """The pilot's laps are written into the core's memory; the computer pilots fly theirs."""
    page = opened()

    def lap(seconds):
        page.evaluate(
            "(seconds) => { for (const [name, value] of [['count', 1], ['last', seconds], "
            "['best', seconds]]) race.pilot.words[race.pilot.places[`laps/${name}`]] = value; "
            "turn(0); race.restart(); turn(0); }",
            seconds,
        )
        return page.inner_text("#times")

    hold(page, "w", 1)
    page.evaluate("turn(25, 10)")
    rivals = page.inner_text("#rivals")
    assert 14 < float(rivals.splitlines()[1].split()[0]) < 20
    assert lap(41) == "Last 41.00 · Best 41.00"
    assert lap(52) == "Last 52.00 · Best 41.00"
    assert page.inner_text("#rivals") == rivals
    choose(page, vehicle="whoop")
    assert lap(60) == "Last 60.00 · Best 60.00"
    choose(page, vehicle="freestyle_5in")
    assert lap(45) == "Last 45.00 · Best 41.00"


def reloaded(page):
    page.reload()
    wait_until(page, "window.race")
    return page.evaluate("race.pilot.vehicle.id")


def test_a_reload_keeps_each_tabs_vehicle_and_every_tabs_settings(opened, site, tmp_path):
    assert main(["fly", "--vehicle", "rp1", "--out", str(tmp_path)]) == 0
    path = tmp_path / "index.html"
    first = opened(path=path)
    choose(first, vehicle="whoop")
    assert reloaded(first) == "whoop"

    second = opened(path=path, beside=first)
    assert second.evaluate("race.pilot.vehicle.id") == "rp1"
    for page, colour, rate in ((first, "#12b5f0", "Roll centre"), (second, None, "Yaw centre")):
        page.keyboard.press("Escape")
        page.get_by_label(rate).fill("123")
        page.keyboard.press("Tab")
        choose(page, **({"colour": colour} if colour else {"vehicle": "hex_s550"}))
    wait_until(first, "localStorage['quadc-fly'].includes('hex_s550')")
    assert (reloaded(first), reloaded(second)) == ("whoop", "hex_s550")
    kept = second.evaluate("[race.settings.colour, race.settings.centerRate]")
    assert kept == ["#12b5f0", [123, 70, 123]]

    shutil.copy(site, path)  # as if started again, with no --vehicle
    assert reloaded(first) == "hex_s550"


@pytest.mark.parametrize("key", ["Tab", "Enter", "Escape"])
def test_a_rate_that_cannot_be_used_is_refused_and_put_back(opened, key):
    page = opened()
    for label, typed, kept, words in [
        ("Roll maximum", "5000", "670", "Roll maximum must be from 10 to 2000, so it stays at 670"),
        ("Yaw expo", "", "0", "from 0 to 1"),
        ("Pitch maximum", "50", "670", "at least the centre, 70"),
        ("Pitch centre", "700", "70", "at most the maximum, 670"),
        ("Pitch centre", "200", "200", ""),
    ]:
        click(page, "#open")
        page.get_by_label(label).click()  # which waits until the last closing is over
        page.get_by_label(label).select_text()
        page.keyboard.press("Delete")
        page.keyboard.type(typed)
        page.keyboard.press(key)
        assert page.get_by_label(label).input_value() == kept
        assert words in page.text_content("#refusal")
    assert page.text_content("#refusal") == ""
    assert page.evaluate("race.pilot.rates.center_rate_deg") == [70, 200, 70]
    assert page.evaluate("race.pilot.rates.max_rate_deg") == [670] * 3


@pytest.mark.parametrize(("width", "height"), [(360, 640), (390, 844), (844, 390), (667, 375)])
def test_a_phone_shows_everything_and_keeps_the_middle_clear(opened, width, height):
    page = opened(has_touch=True, is_mobile=True, viewport={"width": width, "height": height})
    choose(page, rivals=7)
    hold(page, "w", 1.5)
    page.evaluate(
        "dispatchEvent(new PointerEvent('pointerdown', { pointerType: 'touch' })); turn(1)"
    )

    def boxes(selector):
        edges = "({ x, y, right, bottom }) => [x, y, right, bottom]"
        script = f"(all) => all.map((it) => it.getBoundingClientRect()).map({edges})"
        found = np.array(page.locator(selector).evaluate_all(script))
        assert (found[:, :2] >= 0).all()
        assert (found[:, 2:] <= (width, height)).all()
        assert (found[:, 2:] > found[:, :2]).all()
        return found

    assert len(boxes("#rivals li")) == 7
    middle = np.array([0.35, 0.3, 0.65, 0.7]) * (width, height, width, height)
    for one, other in combinations(
        [middle, *boxes("#timing, #buttons, #gauges, #hint, .stick")], 2
    ):
        assert (np.minimum(one[2:], other[2:]) <= np.maximum(one[:2], other[:2])).any()

    for _ in range(2):
        click(page, "#open")
        (menu,), (title, fly) = boxes("#menu"), boxes("#menu h1, #resume")
        assert menu[1] < title[1] < fly[3] < menu[3]
        page.evaluate("document.getElementById('choices').scrollTop = 999")
        click(page, "#resume")


@pytest.mark.parametrize("vehicle", ["whoop", "freestyle_5in"])
def test_it_lands_changes_mode_stays_down_and_hovers_hands_off(opened, vehicle):
    page = opened()
    choose(page, vehicle=vehicle)
    hold(page, "w", 0.6)
    hold(page, "s", 4)
    page.keyboard.press("m")
    page.evaluate("turn(3)")
    assert (page.inner_text("#mode"), page.inner_text("#height")) == ("Angle", "0.0")

    page.keyboard.press("m")
    page.keyboard.press("m")
    hold(page, "w", 2)
    page.evaluate("turn(3)")
    page.keyboard.press("m")
    page.evaluate("turn(3)")
    assert page.inner_text("#mode") == "Angle"
    assert abs(page.evaluate("race.pilot.value('velocity', 2)")) < 0.3


def test_it_flies_by_the_browsers_own_clock(opened):
    page = opened("")
    page.keyboard.down("w")
    wait_until(page, "race.pilot.value('position', 2) > 1")


def test_a_radio_is_calibrated_remembered_and_flown(opened):
    """Its axes are in no usual order, two are reversed, and none quite reaches 1."""
    radio = (
        "window.pad = { id: 'radio', mapping: '', axes: [0.9, 0.02, 0, 0, -0.03], buttons: [] };"
    )
    page = opened(UNDRAWN + radio + "navigator.getGamepads = () => [null, pad];")
    page.evaluate("turn(0)")
    assert "Calibrate" in page.inner_text("#hint")
    page.keyboard.press("Escape")
    page.evaluate("turn(0)")
    click(page, "#calibrate")
    for axis, end in [(0, -0.9), (4, 0.8), (4, -0.8), (1, -0.9), (1, 0.9), (3, 0.9), (3, -0.9)]:
        page.evaluate(
            f"{{ const at = pad.axes[{axis}]; for (pad.axes[{axis}] of [{end}, at]) turn(0); }}"
        )

    page.reload()
    wait_until(page, "window.race")
    page.evaluate("turn(0); pad.axes = [-0.9, -0.44, 0, -0.9, 0.8]; turn(1)")
    assert page.evaluate("[...race.pilot.sticks]") == pytest.approx([-1, 0.5, 1, 1], abs=0.01)
    assert page.evaluate("race.pilot.hasFlown")
    page.evaluate("race.restart(); turn(1)")
    assert (page.inner_text("#hint"), page.inner_text("#height")) == (
        "Lower the throttle first.",
        "0.0",
    )


def test_a_thumb_takes_off(opened):
    page = opened(has_touch=True, is_mobile=True)
    page.evaluate("turn(0)")
    box = page.evaluate("document.querySelector('.stick').getBoundingClientRect().toJSON()")
    point = {"x": box["x"] + box["width"] / 2, "y": box["y"] + 5}
    session = page.context.new_cdp_session(page)
    session.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [point]})
    page.evaluate("turn(1)")
    assert float(page.inner_text("#height")) > 0.5


def test_ones_own_vehicle_and_course_stay_text(opened, tmp_path):
    vehicle = (ROOT / "vehicles/rp1.yaml").read_text().replace("RP-1", f"'{NAME}'")
    (tmp_path / "v.yaml").write_text(vehicle + "drag_linear: 0.2\ncommand_delay: 0.004", "utf-8")
    course = f"name: '{NAME}'\ngates: [{{center: [0, 0, 5]}}, {{center: [0, 19, 5], yaw: 3}}]\n"
    course += "ground_z: 3\nwind: [1, 0, 0]\nturbulence: {intensity: 0.5}\n"
    course += "gusts: [{velocity: [0, 2, 0], start: 1, duration: 1}]"
    (tmp_path / "c.yaml").write_text(course, "utf-8")
    files = ["--vehicle", str(tmp_path / "v.yaml"), "--course", str(tmp_path / "c.yaml")]
    assert main(["fly", *files, "--out", str(tmp_path)]) == 0

    spoilt = (
        'localStorage.setItem(\'quadc-fly\', \'{"mode": 7, "expo": [1], "gamepads": {"a": 1}}\');'
    )
    page = opened(OWN_CLOCK + spoilt, tmp_path / "index.html")
    assert page.text_content("h1") == page.text_content("#set-vehicle option:checked") == NAME
    hold(page, "w", 3)
    trace = downloaded(page, tmp_path)
    assert trace.about["name"] == NAME
    assert_repeats(trace)


def test_without_webgl_it_says_what_is_missing(opened):
    script = "HTMLCanvasElement.prototype.getContext = () => null"
    page = opened(script, until="!document.getElementById('problem').hidden")
    assert "needs WebGL 2" in page.inner_text("#problem")
