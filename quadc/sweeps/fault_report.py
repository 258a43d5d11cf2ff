"""The page of a sweep over faults, and a replay of each fault's worst moment."""

import re
import warnings
from collections import Counter
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

import numpy as np

from quadc.report.pages import environment_for
from quadc.simulation import Assembly, Scenario, watching
from quadc.support.errors import InputError
from quadc.sweeps import survival
from quadc.sweeps.flying import flown
from quadc.sweeps.plan import Keys, Plan, Run
from quadc.sweeps.report import label
from quadc.trace import Trace
from quadc.viewer import Replay, page

REPLAYS = "replays"  # a folder

_MOST_REPLAYS, _MOST_LINES = 120, 2000
_SIGNALS = (
    "position",
    "velocity",
    "attitude",
    "rotor_speeds",
    "charge",
    "estimate/position",
    "setpoint/position",
    "stack/state",
)
_REPLAY_BYTES = 400_000
_REPLAY_RATE = 50  # Hz


def replays_in(folder: Path) -> list[Path]:
    """Those of an earlier sweep."""
    found = (folder / REPLAYS).glob("run-*.html")
    return [path for path in found if re.fullmatch("run-[0-9]+", path.stem)]


def fault_pages(plan: Plan, rows: list[Keys]) -> tuple[str, dict[str, str]]:
    """The page, and the replays by their names."""
    others = [*plan.drawn, *plan.grid]
    groups: dict[tuple[str, str], list[Keys]] = {}
    for row in rows:
        setting = ", ".join(f"{key} {label(row[key])}" for key in others)
        groups.setdefault((setting, row["fault"]), []).append(row)
    lines = [_line(setting, fault, own) for (setting, fault), own in groups.items()]
    lines.sort(key=lambda line: (line["is_survived"], not line["takeovers"]))

    wanted = {
        line["worst"]["run"]: line for line in lines[:_MOST_REPLAYS] if line["worst"]["verdict"]
    }
    replays = {}
    for number, run in enumerate(plan.runs()):
        if number in wanted and (text := _replay(run)):
            name = wanted[number]["replay"] = f"{REPLAYS}/run-{number}.html"
            replays[name] = text
    text = (
        environment_for(Path(__file__).parent / "templates")
        .get_template("faults.html")
        .render(
            name=plan.name,
            verdicts=Counter(row["verdict"] or "failed" for row in rows),
            runs=len(rows),
            lines=lines[:_MOST_LINES],
            line_count=len(lines),
            lost=sum(not line["is_survived"] for line in lines),
            takeovers=survival.takeover_sentences(rows, plan.usual_takeovers),
            errors=[row for row in rows if row["outcome"] == "failed"][:5],
            has_settings=bool(others),
            survival=survival,
        )
    )
    return text, replays


def _line(setting: str, fault: str, rows: list[Keys]) -> Keys:
    def gravity(row: Keys) -> tuple[float, ...]:
        if not row["verdict"]:
            return (-1.0,)
        verdict = survival.VERDICTS.index(row["verdict"])
        return verdict, bool(row.get("takeover")), row.get("strayed") or 0.0

    line: Keys = {"setting": setting, "fault": fault, "rows": rows, "replay": None}
    for measure in survival.MEASURES:
        values = [row[measure] for row in rows if row.get(measure) is not None]
        line[measure] = max(values, default=None)
    line["takeovers"] = Counter(row["takeover"] for row in rows if row.get("takeover"))
    is_survived = all(row["verdict"] == "survived" for row in rows)
    return line | {"is_survived": is_survived, "worst": max(rows, key=gravity)}


def _shown_signals(scenario: Scenario, run: Run) -> list[str]:
    """Few, so that a small page holds many moments."""
    part = re.split("[ /]", run.values["fault"])[0]
    globs = [*_SIGNALS, f"{part}/*"]
    wires = Assembly(scenario).wires
    return [
        name
        for name in wires
        if not wires[name].picture and any(map(partial(fnmatchcase, name), globs))
    ]


def _replay(run: Run) -> str | None:
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        watching.forget_callbacks()
        try:
            scenario = run.loaded()
            every = max(1, round(1 / (_REPLAY_RATE * scenario.dt)))
            flight = flown(scenario, _shown_signals(scenario, run), every, run.values["fault_time"])
            trace = Trace(flight.parts.recording.arrays(), flight.about())
            moment = min(run.values["fault_time"], float(trace["time"][-1]))
            return page(Replay({run.values["fault"]: trace}), _REPLAY_BYTES, moment)
        except InputError:  # such as a page that cannot be made so small
            return None
