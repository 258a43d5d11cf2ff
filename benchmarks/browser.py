"""The flight simulator's page, in headless Chromium."""

import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.results import Result

# The pilot climbs, which starts the others. Each run is ten seconds of frames, with no drawing.
_FRAMES = """async (scalar) => {
  window.requestAnimationFrame = () => {};
  await new Promise((done) => setTimeout(done, 500));
  Object.assign(race.settings, { rivals: 7, scalar });
  const sticks = [0, 0, 0.6, 0.1];
  race.source = { sticksAt: () => sticks };
  race.restart();
  const times = Array.from({ length: 4 }, () => {
    const began = performance.now();
    for (let frame = 0; frame < 600; frame++) race.frame(1000 / 60);
    return (performance.now() - began) / 600;
  });
  const haveFlown = race.rivals.every((rival) => rival.step > 38000) && !race.pilot.mishap;
  if (!haveFlown) throw new Error("a vehicle crashed");
  return Math.min(...times);
}"""


def measure(folder: Path) -> list[Result]:
    if not (program := shutil.which("chromium-headless-shell")):
        print("The page was not measured: it needs chromium-headless-shell.")
        return []
    command = [sys.executable, "-m", "quadc", "fly", "--out", str(folder / "site")]
    subprocess.run(command, check=True, capture_output=True)
    path = folder / "site/index.html"
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--enable-unsafe-swiftshader"]
        browser = playwright.chromium.launch(executable_path=program, args=quiet)
        page = browser.new_page(viewport={"width": 200, "height": 200})
        page.goto(path.as_uri())
        page.wait_for_function("() => window.race")
        usual, narrow = (page.evaluate(_FRAMES, scalar) for scalar in ("float32", "posit16"))
    detail = f"{narrow:.2f} with the pilot's stack in posit16"
    return [
        Result("eight vehicles in WebAssembly: ms of a 60 Hz frame", usual, detail, at_most=1),
        Result("the page: bytes", path.stat().st_size, at_most=1_500_000),
    ]
