"""Say which number type a vehicle can fly with, and why.

For example:
  quadc precision --vehicle my_quad.yaml --quick --out report
  quadc precision --check
"""

import argparse
import json
from pathlib import Path

from rich.text import Text

from quadc.cli.flights import add_law, add_run_code, users_errors
from quadc.cli.terminal import print_table, progress_bar
from quadc.firmware import TARGETS
from quadc.precision.budgets import OWN_BUDGETS, check_budgets
from quadc.precision.plan import Plan, plan_study
from quadc.precision.recommendation import ROLES, advice_on
from quadc.precision.study import Study
from quadc.precision.summary import plain
from quadc.precision.variants import BOTH, chief_variants
from quadc.precision.verdicts import flight_of, warnings_of
from quadc.precision.wording import length, worst_drift
from quadc.support.errors import InputError
from quadc.vehicle import load_vehicle

OVER_BUDGET = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("scenarios", metavar="SCENARIO", nargs="*", help="bundled names or files (default: ten)")
    add("--vehicle", metavar="V", help="a bundled name or a file, in place of the scenarios'")
    add("--scalar", metavar="S", action="append", help="a number type; repeatable (default: all)")
    add_law(parser)
    mcus = f"the processor to recommend for: {', '.join(TARGETS)} (default: %(default)s)"
    add("--mcu", metavar="MCU", default="cortex-m4", help=mcus)
    tolerance = "drift allowed, in m (default: 0.01 in open loop, and 0.1 in closed loop)"
    add("--tolerance", metavar="M", type=float, help=tolerance)
    add("--dt", metavar="S", type=float, help="time step (default: each scenario's own)")
    add("--quick", action="store_true", help="fewer flights; no sweeps or QEMU")
    add_run_code(parser)
    add("--out", metavar="DIR", type=Path, help="where to write the report")
    add("--check", action="store_true", help="fly the drift budgets; exit with 1 if one is passed")
    add("--budgets", metavar="FILE", type=Path, help="for --check (default: quadc's own)")


def run(options: argparse.Namespace) -> int:
    if options.budgets and not options.check:
        raise InputError("--budgets needs --check")
    if not options.out and not options.check:
        raise InputError("give --out DIR for a report, or --check for the drift budgets")
    if options.tolerance is not None and not options.out:
        raise InputError("--tolerance is for a report; --check takes its limits from --budgets")
    if options.law and not options.out:
        raise InputError("--law is for a report; a budget's scenario names its own law")
    if options.out and options.check and options.json:
        raise InputError("--json prints one result: give --out or --check")
    with users_errors():
        plan = _plan(options) if options.out else None
        status = _check(options) if options.check else 0
        if plan:
            _report(plan, options)
    return status


def _plan(options: argparse.Namespace) -> Plan:
    """A folder that may not be written is refused before any budget is flown."""
    from quadc.precision.report.pages import report_outputs  # matplotlib is slow to import

    choices = options.scalar, options.tolerance, options.dt, options.quick, options.run_code
    plan = plan_study(options.scenarios, options.vehicle, *choices, options.law, options.mcu)
    report_outputs(plan, options.out)
    return plan


def _report(plan: Plan, options: argparse.Namespace) -> None:
    from quadc.precision.report.pages import write_report

    with progress_bar(in_logs=True) as progress:
        study, files = write_report(plan, options.out, progress)

    if options.json:
        print(files["summary.json"], end="")
    else:
        _print_study(study)
        print(f"Report: {options.out / 'index.html'}")


def _print_study(study: Study) -> None:
    scalars, cells = study.plan.scalars, list[str]()
    for is_closed, title in ((False, "Open loop"), (True, "Closed loop")):
        rows, results = [], study.of_loop(is_closed)
        for result in results:
            for variant in chief_variants(result.course.has_stack):
                flights = [flight_of(result, scalar, variant) for scalar in scalars]
                row = [
                    Text(
                        worst_drift(f)
                        + " ~" * f.is_lucky
                        + " !" * (not f.passes and not f.is_lucky),
                        "green" if f.passes else "red",
                    )
                    for f in flights
                ]
                name = result.course.name + ", as the stack" * variant.in_stack
                rows.append([Text("  with remedies" if variant == BOTH else name), *row])
                cells += map(str, row)
        if results:
            heading = (
                f"{title}: worst position drift of {study.plan.vehicle_names} from its own start"
            )
            tolerance = length(results[0].course.tolerance)
            print_table(f"{heading}, against a tolerance of {tolerance}", ["", *scalars], rows)
    notes = {
        "!": "fails.",
        "~": "passes, but fails from nearly the same start.",
        "(down)": "hit the ground while float64 flew on, which limits the drift.",
        "(overruled)": "the cascade had to take over from the law.",
        "(coarse)": "holds positions further apart than the tolerance.",
    }
    for mark, meaning in notes.items():
        if any(mark in cell for cell in cells):
            print(mark, meaning)
    for law in study.laws:
        costs = [[scalar, *cost.cells] for scalar, cost in law.costs.items()]
        if costs:
            print_table(
                f"{law.name} in hard flight, on the {study.plan.target.title}",
                ["", *law.columns],
                costs,
            )
    for advice in (advice_on(study, role) for role in ROLES):
        print(f"\n{advice.headline}", *(f"  {row[2]}" for row in advice.rows), sep="\n")
    for sentence in warnings_of(study):
        print(f"\n{sentence}")
    print()


def _check(options: argparse.Namespace) -> int:
    vehicle = None if options.vehicle is None else load_vehicle(options.vehicle)
    choices = options.scenarios, options.scalar or (), vehicle, options.dt
    with progress_bar() as progress:
        checks = check_budgets(options.budgets or OWN_BUDGETS, *choices, progress, options.run_code)
    over = sum(not check.holds for check in checks)
    if options.json:
        print(json.dumps({"holds": not over, "checks": plain(checks)}, indent=2))
    else:
        rows: list[list[str | Text]] = [
            [
                *(check.scenario, check.scalar, check.variant, check.measure),
                f"{check.found:.4g}" if check.found < float("inf") else "did not finish",
                f"{check.budget:g}",
                Text("holds", "green") if check.holds else Text("OVER", "red"),
            ]
            for check in checks
        ]
        headings = ["scenario", "type", "variant", "measure", "found [m]", "budget [m]", ""]
        print_table(f"Drift budgets: {len(checks) - over} of {len(checks)} hold", headings, rows)
    return OVER_BUDGET if over else 0
