"""The page, driven in headless Chromium. Any console message or request fails a test."""

import io
import shutil

import numpy as np
import pytest
from PIL import Image

import quadc
from quadc.cli import main
from quadc.viewer.replay import Replay
from quadc.viewer.webpage import page as page_of
from tests.support import ROOT, chromium, slow
from tests.viewer import flights, readings

AWKWARD = flights.awkward()


@pytest.fixture(scope="module")
def page():
    """One for all the tests, since a new one is a new process."""
    with chromium() as browser:
        yield browser.new_context().new_page()


class Viewer:
    def __init__(self, page, path):
        self.page, self.path = page, path

    def open(self, traces, budget=None, **options):
        if budget:
            with np.errstate(all="ignore"):
                self.path.write_text(page_of(Replay(traces), budget, **options), "utf-8")
        else:
            quadc.write_replay(traces, self.path, **options)
        self.page.goto(self.path.as_uri())
        self.settle()

    def settle(self):
        self.page.evaluate("new Promise(requestAnimationFrame)")

    def text(self, selector):
        self.settle()
        return self.page.locator(selector).first.inner_text()

    def press(self, *keys):
        """Gives the clock's reading afterwards."""
        for key in keys:
            self.page.keyboard.press(key)
        return float(self.text("#clock").removesuffix(" s"))

    def plot(self, title):
        return self.page.locator("figure", has=self.page.locator(f"h2:has-text('{title}')")).first

    def readings(self, title):
        self.settle()
        return self.plot(title).locator("data").all_inner_texts()

    def pixels(self, selector="#stage canvas"):
        self.settle()
        return self.page.locator(selector).first.evaluate("canvas => canvas.toDataURL()")

    def drag(self, selector, start, end):
        """Between two shares of an element's width."""
        box, mouse = self.page.locator(selector).first.bounding_box(), self.page.mouse
        for share, action in ((start, mouse.down), (end, mouse.up)):
            mouse.move(box["x"] + share * box["width"], box["y"] + box["height"] / 2)
            action()


@pytest.fixture
def viewer(page, tmp_path):
    path, faults = tmp_path / "replay.html", []
    page.set_default_timeout(20_000)
    page.set_viewport_size({"width": 1280, "height": 720})
    page.emulate_media(color_scheme="light")
    listeners = dict.fromkeys(("console", "pageerror", "dialog"), lambda it: faults.append(it))
    listeners["request"] = lambda sent: sent.url == path.as_uri() or faults.append(sent.url)
    for kind, listener in listeners.items():
        page.on(kind, listener)
    yield Viewer(page, path)
    page.goto("about:blank")
    for kind, listener in listeners.items():
        page.remove_listener(kind, listener)
    assert faults == []


@pytest.fixture
def roll(viewer):
    viewer.open(flights.full_throttle_roll())
    return viewer


def test_keys_move_through_samples_and_events(roll):
    assert roll.press("ArrowLeft") == 0
    assert roll.press("ArrowRight") == 0.001
    assert roll.press("Shift+ArrowRight", "Shift+ArrowRight") == 0.021
    assert roll.press("ArrowLeft") == 0.020
    assert roll.press("Shift+ArrowLeft") == 0.010
    assert roll.press("End") == roll.press("ArrowRight") == 0.8
    assert roll.press("Home") == 0
    first, second = (round(event.time, 3) for event in flights.full_throttle_roll().events)
    assert [roll.press(key) for key in "nnnp"] == [first, second, second, first]
    assert roll.text("#events [aria-current]").split()[:4] == ["1", f"{first}", "s", "envelope"]


def test_space_plays_and_brackets_change_speed(roll):
    roll.press("]", "]")
    assert roll.text("#speed")[:-1] == "1"
    roll.press(*"[" * 9)
    assert roll.text("#speed")[:-1] == "0.01"

    roll.page.click("#top")  # which must not keep Space for itself
    roll.press("Space")
    assert roll.text("#play") == "Pause"
    roll.page.wait_for_selector("#clock:not(:has-text('0.000'))")
    paused = roll.press("Space")
    assert roll.text("#play") == "Play"
    assert 0 < paused == roll.press() < 0.8

    roll.press(*"]" * 9, "Space")
    roll.page.wait_for_selector("#clock:has-text('0.800')")
    assert roll.text("#play") == "Play"


@pytest.mark.parametrize(("width", "height"), [(1280, 720), (360, 740)])
def test_a_command_above_w_max_is_seen_on_opening(viewer, width, height):
    viewer.page.set_viewport_size({"width": width, "height": height})
    viewer.open(flights.full_throttle_roll())
    assert viewer.page.evaluate("document.documentElement.scrollWidth") == width
    assert "Rotors 1, 2 commanded up to 20 rad/s above w_max" in viewer.text(".caption")

    # Rotor 2's purple, late in the flight: a dashed row, and well below it a solid one.
    chart = viewer.plot("w_max").locator(".chart").bounding_box()
    late = chart | {"x": chart["x"] + 0.68 * chart["width"], "width": 0.1 * chart["width"]}
    assert chart["y"] + chart["height"] < viewer.page.locator("footer").bounding_box()["y"]
    image = np.asarray(Image.open(io.BytesIO(viewer.page.screenshot(clip=late))), int)
    cover = (image[..., 2] - image[..., 1] > 70) & (image[..., 2] > image[..., 0])
    rows = np.flatnonzero(cover.any(axis=1))
    assert rows[-1] - rows[0] > 25
    assert 0.4 < cover[rows[0] : rows[0] + 3].any(axis=0).mean() < 0.85
    assert cover[rows[-1] - 2 : rows[-1] + 1].any(axis=0).all()

    viewer.press("End")
    assert list(map(float, viewer.readings("w_max"))) == [-20, 0, 0, -20, -20, 20, 20, -20]


def test_the_camera_moves_by_key_mouse_and_touch(roll):
    def pinch():
        session = roll.page.context.new_cdp_session(roll.page)
        for kind, gap in (("touchStart", 20), ("touchMove", 90)):
            points = [{"x": 300 + side * gap, "y": 300} for side in (-1, 1)]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    views = {roll.pixels()}
    moves = [lambda key=key: roll.press(key) for key in ("End", "f", "t")]
    moves += [lambda: roll.drag("#stage", 0.3, 0.6), lambda: roll.page.mouse.wheel(0, 300), pinch]
    for move in moves:
        move()
        roll.settle()
        views.add(roll.pixels())
    assert len(views) == 1 + len(moves)


def test_plots_seek_zoom_and_come_and_go(roll):
    whole = roll.pixels(".chart canvas")
    roll.drag(".chart", 0.5, 0.5)
    assert roll.press() == pytest.approx(0.4, abs=0.02)
    for zoom, undo in (
        (lambda: roll.press("+"), "-"),
        (lambda: roll.drag(".chart", 0.6, 0.7), "0"),
    ):
        zoom()
        assert roll.pixels(".chart canvas") != whole
        roll.press(undo)
        assert roll.pixels(".chart canvas") == whole
    roll.drag("#timeline", 0.25, 0.25)
    assert roll.press() == pytest.approx(0.2, abs=0.02)

    assert not roll.plot("energy_used").is_visible()
    roll.page.click("summary")
    roll.page.click("#signals :text('energy_used')")
    assert roll.readings("energy_used") == ["0.0000"]
    assert roll.plot("energy_used").is_visible()


def test_an_overlay_names_number_types_and_reads_their_distance(viewer):
    wide, narrow = flights.wobble(), flights.wobble(scalar="posit16")
    viewer.open([wide, narrow], time=2.0, speed=3)
    assert viewer.text("#flights").split() == ["float64", "posit16"]
    assert viewer.text("#speed")[:-1] == "3"
    distance = np.linalg.norm(wide["position"][1000] - narrow["position"][1000])
    assert float(*viewer.readings("distance")) == pytest.approx(distance, abs=1e-4)


def test_arrows_follow_the_chosen_flights_samples_and_then_anothers(viewer):
    viewer.open(AWKWARD["rates"])
    viewer.page.click("#flights :text('Whoop')")
    assert viewer.press("ArrowRight") == 0.005
    assert viewer.press(*["Shift+ArrowRight"] * 4) == 0.2
    assert viewer.press("ArrowRight") == 0.202


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_traces_are_drawn(viewer, name):
    viewer.page.emulate_media(color_scheme="dark")
    viewer.page.set_viewport_size({"width": 800, "height": 500})
    viewer.open(AWKWARD[name])
    viewer.page.evaluate("document.querySelectorAll('#signals button').forEach(b => b.click())")
    opening = viewer.pixels()
    assert np.isfinite(viewer.press("ArrowRight", "n", "+", "End", "f", "t"))
    assert viewer.pixels() != opening


def test_users_text_stays_text(viewer):
    viewer.open({"<em>one</em>": flights.hostile(), "two": flights.hostile()})
    visible = flights.HOSTILE[:-2]
    assert viewer.text("h1") == visible
    assert viewer.page.title().startswith(visible)
    assert visible in viewer.text("#events")
    assert "<em>one</em>" in viewer.text("#flights")
    assert viewer.page.locator("img, em, u, figure b, figure i").count() == 0


def test_a_trace_shows_itself_in_a_notebook(viewer):
    viewer.page.set_content(flights.hostile()._repr_html_())
    frame = viewer.page.frame_locator("iframe[sandbox=allow-scripts]")
    frame.locator("#play").click()
    frame.locator("#clock:has-text('0.200')").wait_for()
    assert viewer.page.locator("body > *").count() == 1


def check_every_way_to_a_moment(viewer, traces, rng):
    """Gives the clock's readings. Each time, every value on the page is held to the traces."""
    page, moments = viewer.page, []
    page.evaluate(
        "document.querySelectorAll('#signals [aria-pressed=false]').forEach(b => b.click())"
    )

    def check():
        moments.append(readings.check(page, traces))

    check()
    for share in rng.uniform(0.02, 0.98, 4):
        viewer.drag("#timeline", share, share)
        check()
        viewer.press(rng.choice(["ArrowLeft", "ArrowRight", "Shift+ArrowRight"]))
        check()
    viewer.drag(".chart", 0.3, 0.3)
    check()
    viewer.drag(".chart", 0.6, 0.63)
    check()
    for key in ("0", "Home", "n", "n", "End", "p", "ArrowLeft", "Home"):
        viewer.press(key)
        check()
    if page.locator("#events button").count():
        page.locator("#events button").last.click()
        check()
    viewer.press("Home", "Space")
    for _ in range(4):
        check()
    viewer.press("Space")
    check()
    return moments


@pytest.mark.slow
def test_the_thinned_mission_reads_as_its_traces_do(viewer, rng):
    traces = {
        name: quadc.Simulation("mission", scalar=name).run() for name in ("float64", "posit16")
    }
    viewer.open(traces, time=14.714)
    assert "Thinned" in viewer.text("#notes")
    assert viewer.readings("imu/accel")[2::3] == ["9.7759", "9.7759"]
    moments = check_every_way_to_a_moment(viewer, traces, rng)
    assert moments[0] == 14.714
    assert {0.5, 0.502, round(traces["float64"].events[-1].time, 3)} <= set(moments)  # events
    assert len(set(moments)) > 15


@pytest.mark.parametrize("budget", [9_000_000, 200_000], ids=["whole", "thinned"])
@pytest.mark.parametrize("name", ["rates", slow("irregular"), slow("blow-up")])
def test_unlike_traces_read_as_they_were_recorded(viewer, rng, name, budget):
    traces = flights.unlike(name)
    viewer.open(traces, budget, time=0.7512)
    assert ("Thinned" in viewer.text("#notes")) == (budget < 1e6)
    moments = check_every_way_to_a_moment(viewer, traces, rng)
    assert 0.749 < moments[0] <= 0.7512
    viewer.page.locator("#flights button").last.click()
    for key in ("ArrowRight", "End"):
        viewer.press(key)
        readings.check(viewer.page, traces)


def test_a_thinned_plot_draws_a_peak_between_its_moments(viewer, rng):
    """Only the highest of the spikes is at a moment of the clock's."""
    time = np.arange(200_001) * 1e-3
    values, spikes = rng.random(len(time)), [30_011, 90_017, 170_023]
    values[spikes] = 90, 100, 80
    viewer.open(quadc.load_trace({"time": time, "spiky": values}), 100_000)
    tops = viewer.page.locator(".chart canvas").evaluate(readings.HIGHEST_COLOURED)
    columns = [round(50 + (len(tops) - 110) * row / len(time)) for row in spikes]
    heights = np.array([max(tops[column - 2 : column + 3]) for column in columns]) - tops[60]
    np.testing.assert_allclose(heights / heights[1], [0.9, 1, 0.8], atol=0.03)


def test_a_notebooks_thinned_page_reads_as_its_trace_does(viewer):
    trace = flights.wobble(seconds=30, dt=1e-3)
    viewer.page.set_content(trace._repr_html_())
    frame = viewer.page.locator("iframe").element_handle().content_frame()
    frame.locator("#notes:has-text('Thinned')").wait_for()
    for x in (100, 333, 610):
        frame.locator("#timeline").click(position={"x": x, "y": 20})
        assert readings.check(frame, {"": trace}) > 0


@pytest.mark.slow
def test_a_precision_reports_replay_has_the_whole_flight_behind_it(viewer, tmp_path, rng):
    assert main(["precision", "free_fall", "--quick", "--out", str(tmp_path / "report")]) == 0
    shutil.copy(tmp_path / "report/replay_1_free_fall_posit16.html", viewer.path)
    viewer.page.goto(viewer.path.as_uri())
    assert "Thinned from 2,001 samples" in viewer.text("#notes")
    trace = quadc.Simulation(ROOT / "precision/scenarios/free_fall.yaml").run()
    for share in rng.random(10):
        viewer.drag("#timeline", share, share)
        row = round(1000 * viewer.press("ArrowRight"))
        speed = float(viewer.readings("velocity")[2])
        assert speed == pytest.approx(trace["velocity"][row, 2], abs=6e-5)


def test_a_page_that_leaves_vehicles_out_reads_the_rest_rightly(viewer):
    one, other = flights.swarm(40), flights.swarm(40, "posit16")
    viewer.open({"a": one, "b": other}, 300_000, time=0.5)
    assert "of 80 vehicles" in viewer.text("#notes")
    viewer.page.click("#flights :text-is('b v1')")
    assert list(map(float, viewer.readings("position"))) == pytest.approx(
        other["v1/position"][50], abs=1e-4
    )
    viewer.page.locator("#flights button").last.click()
    assert viewer.readings("position") == []


def test_a_flappers_wings_beat_on_a_stand_where_nothing_else_moves(viewer):
    stroke = {"use": "actuator/sinusoidal_stroke", "frequency": 25}
    stand = quadc.Simulation(vehicle="flapper", fixed=True, components=[stroke, "force/wings"])
    viewer.open(stand.run(0.1), time=0.005)
    first = viewer.pixels()
    viewer.press("Shift+ArrowRight")
    assert viewer.pixels() != first
