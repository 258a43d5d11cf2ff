"""`quadc fly`, in headless Chromium. Any error in the console, or any request, fails a test."""

import http.client
import json
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import quadc
from quadc.cli import main
from quadc.fly.course import OWN_COURSE, load_course
from quadc.fly.scenarios import RIVALS, rivals_scenario
from tests.support import ROOT, require_system_packages

QUIET = (
    "--disable-background-networking --disable-component-update --enable-unsafe-swiftshader "
    "--disable-gpu-compositing"
)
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


@pytest.fixture(scope="module", autouse=True)
def cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    assert main(["fly", "--out", str(folder)]) == 0
    return folder / "index.html"


@pytest.fixture(scope="module")
def browser():
    require_system_packages("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=QUIET.split()
        )


@pytest.fixture
def opened(browser, site):
    contexts, problems = [], []

    def open_page(script=UNDRAWN, path=site, until="window.race", **options):
        contexts.append(browser.new_context(viewport={"width": 480, "height": 400}, **options))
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
    again = quadc.Simulation(trace).run()
    assert list(again) == list(trace)
    for name, values in trace.items():
        np.testing.assert_array_equal(again[name], values, name)


def test_a_beginner_takes_off_passes_a_gate_crashes_and_restarts(opened, tmp_path):
    page = opened(OWN_CLOCK)
    page.evaluate("turn(1)")
    assert "Hold W" in page.inner_text("#hint")
    hold(page, "w", 0.7)
    page.evaluate("turn(2)")
    assert 1 < float(page.inner_text("#height")) < 3
    assert page.inner_text("#mode") == "Position hold"
    hold(page, "ArrowUp", 3)
    assert page.text_content("#gate") == "Gate 2/9"
    assert float(page.inner_text("#clock")) > 0
    assert (
        page.evaluate("race.rivals.map((rival) => rival.value('laps/next_gate') > 0)") == [True] * 3
    )

    page.keyboard.press("m")
    hold(page, "s", 0.3)
    page.keyboard.press("m")
    hold(page, "ArrowUp", 3)
    assert page.inner_text("#title") in ("Crashed!", "Landed upside down!")
    page.keyboard.press("r")
    page.evaluate("turn(1)")
    assert (page.inner_text("#title"), page.inner_text("#height")) == ("", "0.0")
    assert page.inner_text("#mode") == "Acro"

    trace = downloaded(page, tmp_path)  # the flight before, since this one has not begun
    assert [event.kind for event in trace.events] == ["crash"]
    assert_repeats(trace)
    assert main(["view", str(tmp_path / "flight.npz"), "--out", str(tmp_path / "a.html")]) == 0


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
    ("vehicle", "scalar"), [("whoop", "float32"), ("rp1", "posit16"), ("hex_s550", "bfloat16")]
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
    assert trace["position"][:, 2].max() > 2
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


def test_the_server_gives_out_only_the_page(site):
    command = [sys.executable, "-m", "quadc", "fly", "--port", "0", "--no-browser", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=ROOT) as server:
        try:
            address = json.loads(server.stdout.readline())["url"].split("/")[2]

            def get(path, **headers):
                connection = http.client.HTTPConnection(address, timeout=60)
                connection.request("GET", path, headers=headers)
                with connection.getresponse() as response:
                    return response.status, response.read()

            assert address.startswith("127.0.0.1:")
            assert get("/") == (200, site.read_bytes())
            for path in (
                "/README.md",
                "/../README.md",
                "/page/core.js",
                "/%2e%2e/",
                "/index.html/",
            ):
                assert get(path)[0] == 404
            assert get("/", Host="elsewhere.invalid")[0] == 403
            assert main(["fly", "--no-browser", "--port", address.partition(":")[2]]) == 2
        finally:
            server.send_signal(signal.SIGINT)
        assert server.wait(60) == 0
    assert site.stat().st_size < 1_500_000


def test_without_the_extra_it_says_what_to_install(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setitem(sys.modules, "ziglang", None)
    assert main(["fly", "--out", str(tmp_path)]) == 2
    assert "pip install ziglang" in capsys.readouterr().err
