"""What the tests of `quadc fly` do to its page."""

import numpy as np

import quadc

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


def follow_the_hints(page, delay):
    hints = page.evaluate(NEWCOMER, delay)
    assert (page.text_content("#gate")[:7], page.inner_text("#title")) == ("Gate 2/", ""), hints[-1]
    return " ".join(hints)
