"""Flies what a folder does not yet hold, and writes the table and the report."""

import csv
import io
import json
import os
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from quadc.control import Design
from quadc.files.kinds import INDEX, SWEEP, text_of
from quadc.files.output import Outputs
from quadc.files.ownership import check_replaceable
from quadc.model import Model
from quadc.support import arguments
from quadc.support.errors import InputError
from quadc.sweeps import flying, workers
from quadc.sweeps.journal import Journal
from quadc.sweeps.plan import Keys, Plan


@dataclass(frozen=True)
class Table:
    """A row a run, in the plan's order, with None for what does not apply."""

    rows: list[Keys]
    measures: list[str]
    resumed: int


def fly_sweep(
    plan: Plan,
    folder: Path,
    cores: int | None,
    scheduler: str | None,
    progress: Callable[[str, int, int], None],
) -> Table:
    """Runs that failed before are tried again."""
    from quadc.sweeps.fault_report import fault_pages, replays_in
    from quadc.sweeps.report import report_page
    from quadc.viewer import REPLAY

    if scheduler and cores is not None:
        raise InputError("--workers is for local cores, and --scheduler has its own")
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    count = arguments.whole_number(
        "--workers", (available or 1) if cores is None else cores, 1, 1024
    )
    _refuse_unknown_keys(plan)
    inputs = dict(plan.inputs)  # the runs add what their code reads
    check_replaceable(folder / "journal.jsonl", SWEEP, inputs)
    kinds = {folder / name: SWEEP for name in ("table.csv", INDEX)}
    earlier_replays = dict.fromkeys(replays_in(folder), REPLAY)
    Outputs(kinds, inputs, earlier_replays)

    swept_types = sorted(plan.grid.keys() & flying.NUMBER_TYPE_KEYS)
    salt = plan.salt + " ".join(swept_types)
    journal = Journal(folder / "journal.jsonl")
    values, digests = zip(*((run.values, run.digest(salt)) for run in plan.runs()), strict=True)
    known = journal.reusable(plan.names_code)
    results = {n: known[digest] for n, digest in enumerate(digests) if digest in known}
    resumed = len(results)
    fly = partial(flying.fly, with_drift=bool(swept_types), names_code=plan.names_code)
    if resumed < plan.size:
        runs = ((number, run) for number, run in enumerate(plan.runs()) if number not in results)
        flown = (
            workers.on_a_cluster(fly, runs, scheduler)
            if scheduler
            else workers.on_local_cores(fly, runs, count)
        )
        progress(f"Flying {plan.name}", resumed, plan.size)
        with closing(flown):
            for number, result in flown:
                results[number], files = result, result.pop("files", None)
                inputs |= {Path(name): why for name, why in result.pop("inputs", {}).items()}
                journal.add(digests[number], result, files)
                progress(f"Flying {plan.name}", len(results), plan.size)

    measures = [name for name in flying.MEASURES if any(name in each for each in results.values())]
    takeover = ["takeover", "takeover_time"] * any("takeover" in each for each in results.values())
    columns = "outcome", *["verdict"] * plan.has_faults, *takeover, *measures, "error"
    rows = [
        {"run": n, **given} | {name: results[n].get(name) for name in columns}
        for n, given in enumerate(values)
    ]
    table = folder / "table.csv"
    earlier = csv.DictReader(io.StringIO(text_of(table)))
    if not any(map(_was_flown, rows)) and any(map(_was_flown, earlier)):
        raise InputError(f"every run failed, so {table} was left as it is: {rows[0]['error']}")
    index, pages = (
        fault_pages(plan, rows) if plan.has_faults else (report_page(plan, rows, measures), {})
    )
    replays = {folder / name: text for name, text in pages.items()}
    outputs = Outputs(kinds | dict.fromkeys(replays, REPLAY), inputs, earlier_replays)
    outputs.write({table: _as_csv(rows), folder / INDEX: index} | replays)
    return Table(rows, measures, resumed)


def _was_flown(row: Keys) -> bool:
    return row.get("outcome") != "failed"


def _refuse_unknown_keys(plan: Plan) -> None:
    """A bad value fails its own run, but a misspelt key, or a law that does not compile, would
    fail them all."""
    run = next(plan.runs())
    try:
        (member,) = run.loaded().members
    except InputError as error:
        if "unknown key" in str(error):
            raise InputError(str(error).removeprefix("scenario: ")) from None
        return
    if member.stack and member.law and not member.model.vehicle.uncontrollable_axes:
        names = dict.fromkeys(member.stack.settings.law_settings or ())
        Design(Model(member.model.vehicle), {"law": member.law, "law_settings": names})


def _as_csv(rows: list[Keys]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_cell, rows[0]))
    writer.writerows(map(_cell, row.values()) for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    """An apostrophe keeps a spreadsheet from taking text for a formula."""
    if isinstance(value, str):
        return "'" * value.lstrip().startswith(tuple("=+-@")) + " ".join(value.splitlines())
    return json.dumps(value) if isinstance(value, list | dict | bool) else value
