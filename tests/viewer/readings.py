"""Holds every number that a page shows to the traces, with none of the viewer's code."""

import re

import numpy as np

# All in one frame, so that it can be read while it plays.
SHOWN = """async () => {
  await new Promise(requestAnimationFrame);
  const all = (owner, selector) => [...owner.querySelectorAll(selector)];
  const cells = all(document, "figure:not([hidden]) data").map((data) => [
    data.closest("figure").querySelector("h2").firstChild.textContent,
    data.closest("tr").querySelector("th").textContent,
    data.previousSibling.nodeName === "#text" ? data.previousSibling.textContent : "",
    data.textContent,
    data.closest("tr").querySelector("time").textContent,
  ]);
  const followed = document.querySelector("#flights [aria-pressed=true]")?.textContent ?? "";
  const facts = document.querySelector("#stage canvas").ariaDescription;
  return [document.querySelector("#clock").textContent, cells, followed, facts];
}"""

# For each column of pixels, how far above the bottom the highest with a strong colour is.
HIGHEST_COLOURED = """(canvas) => {
  const { width, height } = canvas;
  const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
  return Array.from({ length: width }, (_, x) => {
    const isColoured = (y, at = 4 * (y * width + x)) =>
      data[at + 3] > 99 && data[at + 2] - data[at] > 99;
    let y = 0;
    while (y < height && !isColoured(y)) y++;
    return height - y;
  });
}"""


def check(page, traces):
    """Gives the time on the clock."""
    words, cells, followed, facts = page.evaluate(SHOWN)
    clock = float(words.removesuffix(" s"))
    assert cells
    for title, heading, component, text, stamp in cells:
        label, role = re.fullmatch(r"(.*?) ?(cmd|setpoint|estimate|)", heading).groups()
        if title == "distance from the first trace":
            time, values = distance(next(iter(traces.values())), traces[label])
        else:
            time, values = traces[label]["time"], signal(traces[label], title, role, component)
        assert_reads(text, stamp, clock, time, values, (title, heading, component))

    text, stamp = re.match(r"(?:height (\S+) m ?(at \S+ s)?)?", facts).groups()
    trace = traces[followed]
    assert_reads(text or "\N{EN DASH}", stamp or "", clock, trace["time"], trace["position"][:, 2])
    return clock


def assert_reads(text, stamp, clock, time, values, what="height"):
    """To the last digit shown. A sample from before the clock's time must give its own."""
    where = f"{what} at {clock} s reads {text} {stamp}"
    if not time[0] - 1e-9 <= clock <= time[-1] + 1e-9:
        assert (text, stamp) == ("\N{EN DASH}", ""), where
        return
    row = np.flatnonzero(time <= clock + 1e-9)[-1]
    assert abs(float(stamp.split()[1] if stamp else clock) - time[row]) < 1e-9, where
    if not np.isfinite(values[row]):
        assert text.lower() == str(values[row]), where
        return
    digits, _, exponent = text.partition("e")
    unit = 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))
    assert abs(float(text) - values[row]) <= 0.56 * unit + 1e-9 * (what[0][-8:] == "attitude"), (
        where
    )
    assert float(text) or what == "height" or abs(values[row]) < 1e-9, where


def signal(trace, title, role, component):
    name = title if title.startswith(role) else f"{role}/{title}"
    if component in ("roll", "pitch", "yaw") and name.endswith("attitude"):
        with np.errstate(all="ignore"):
            w, x, y, z = trace[name].T / np.abs(trace[name]).max(axis=1)
            w, x, y, z = np.array([w, x, y, z]) / np.sqrt(w * w + x * x + y * y + z * z)
            angles = {
                "roll": np.arctan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y)),
                "pitch": np.arcsin(2 * (w * y - z * x)),
                "yaw": np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z)),
            }
        return np.degrees(angles[component])
    name = name.removesuffix(" quaternion")
    components = list(trace.about["signals"][name]["components"])
    return trace[name][:, components.index(component)] if components else trace[name]


def distance(first, other):
    """At the sparser one's samples, while both go on."""
    sparse, dense = sorted((other, first), key=lambda trace: -np.diff(trace["time"]).mean())
    time = sparse["time"]
    shared = (time >= dense["time"][0]) & (time <= dense["time"][-1] + 1e-9)
    beside = [np.interp(time, dense["time"], axis) for axis in dense["position"].T]
    with np.errstate(all="ignore"):
        return time[shared], np.linalg.norm(sparse["position"].T - beside, axis=0)[shared]
