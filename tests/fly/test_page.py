"""`quadc fly`, in headless Chromium. Any error in the console, or any request, fails a test."""

import shutil
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import quadc
from quadc.cli import main
from quadc.fly.scenarios import RIVALS, rivals_scenario
from quadc.simulation import OWN_COURSE, load_course
from quadc.vehicle import bundled_vehicles
from tests.control.flights import IN_FLOAT, PD_LAW
from tests.support import ROOT, chromium

pytestmark = pytest.mark.slow  # the page needs the core built as WebAssembly
NAME = "</script><b>é\N{HELICOPTER}"

# The test turns the frames, so that a slow machine flies the same flight. Only the last is drawn.
OWN_CLOCK = """
let next = null, now = 0, paint = null;
window.requestAnimationFrame = (callback) => (next = callback);
window.turn = (seconds, rate = 60) => {
  paint ??= Painter.prototype.paint;
  for (let left = Math.max(1, Math.round(seconds * rate)); left > 0; left--) {
    Painter.prototype.paint = left > 1 ? () => {} : paint;
    next((now += 1000 / rate));
  }
};
"""
# Pixels are slow in software, so most tests make every call to WebGL but the one that draws.
UNDRAWN = OWN_CLOCK + "WebGL2RenderingContext.prototype.drawArrays = () => {};"
WOBBLE = """() => {
  const wave = (k, step) => Math.round(100 * Math.sin(k * (step >> 4))) / 400;
  race.source = { sticksAt: (at) => [wave(0.05, at), wave(0.07, at), 0.62, wave(0.02, at)] };
}"""
# Reads the hint, and `delay` s later presses what it names first, and nothing else.
NEWCOMER = """(delay) => {
  const press = (type, code) => dispatchEvent(new KeyboardEvent(type, { code }));
  const read = [];
  for (let tick = 0; tick < 600 && !race.pilot.laps.time && !race.pilot.mishap; tick++) {
    read.push(document.getElementById("hint").textContent);
    const hint = read.at(-1 - delay * 20) ?? "";
    const [, how, key] = hint.match(/(hold|tap) (\\w\\b|only the up arrow)/i) ?? [];
    const code = key?.length > 1 ? "ArrowUp" : `Key${key}`;
    if (how !== "Tap" || tick % 10 < 2) press("keydown", code);
    turn(0.05);
    press("keyup", code);
  }
  return read;
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium("--enable-unsafe-swiftshader", "--disable-gpu-compositing") as browser:
        yield browser


@pytest.fixture
def opened(browser, site):
    contexts, problems = [], []

    def open_page(script=UNDRAWN, path=site, until="window.race", beside=None, **options):
        """With `beside`, it is another tab of that page's browser."""
        options = {"viewport": {"width": 480, "height": 400}} | options
        contexts.append(beside.context if beside else browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on(
            "console", lambda message: message.type == "error" and problems.append(message.text)
        )
        page.on("pageerror", problems.append)
        page.on(
            "request", lambda request: request.url != path.as_uri() and problems.append(request.url)
        )
        page.add_init_script(script)
        page.goto(path.as_uri())
        wait_until(page, until)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []


def wait_until(page, condition):
    page.wait_for_function(f"() => Boolean({condition})", polling=20, timeout=120_000)


def click(page, selector):
    page.evaluate("(selector) => document.querySelector(selector).click()", selector)


def hold(page, key, seconds):
    page.keyboard.down(key)
    page.evaluate(f"turn({seconds})")
    page.keyboard.up(key)


def choose(page, **settings):
    for key, value in settings.items():
        page.evaluate(
            "([id, value]) => Object.assign(document.getElementById(id), { value })"
            ".dispatchEvent(new Event('change'))",
            [f"set-{key}", value],
        )


def downloaded(page, folder):
    page.keyboard.press("Escape")
    page.evaluate("turn(0)")
    with page.expect_download() as download:
        click(page, "#download")
    download.value.save_as(folder / "flight.npz")
    click(page, "#resume")
    return quadc.load_trace(folder / "flight.npz")


def assert_repeats(trace):
    again = quadc.Simulation(trace, run_code=True).run()
    assert list(again) == list(trace)
    for name, values in trace.items():
        np.testing.assert_array_equal(again[name], values, name)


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


def follow_the_hints(page, delay):
    hints = page.evaluate(NEWCOMER, delay)
    assert (page.text_content("#gate")[:7], page.inner_text("#title")) == ("Gate 2/", ""), hints[-1]
    return " ".join(hints)


def test_the_hints_lead_every_vehicle_through_the_first_gate(opened):
    page = opened()
    for vehicle in bundled_vehicles():
        for delay in (0.2, 0.8):
            choose(page, vehicle=vehicle, rivals=0)
            follow_the_hints(page, delay)


def test_the_hints_bring_back_one_who_climbed_too_far_and_turned_away(opened):
    page = opened()
    hold(page, "w", 6)
    hold(page, "d", 1.5)
    hints = follow_the_hints(page, 0.4)
    assert "Hold S" in hints
    assert "Tap A" in hints

    page.keyboard.press("r")
    hold(page, "w", 5)
    hold(page, "ArrowUp", 3)
    assert "only from the front" in page.inner_text("#hint")


def test_the_hints_lead_through_a_high_gate_on_a_bend(opened, tmp_path):
    gates = "[{center: [0, -10, 9], size: [3, 2]}, {center: [0, 10, 3], yaw: 3.14}]"
    (tmp_path / "c.yaml").write_text(f"gates: {gates}\nwind: [0, 2, 0]")
    assert main(["fly", "--course", str(tmp_path / "c.yaml"), "--out", str(tmp_path)]) == 0
    assert "Hold W to climb" in follow_the_hints(opened(path=tmp_path / "index.html"), 0.4)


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
