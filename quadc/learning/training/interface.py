"""`quadc.train`: checks what is asked for, and writes the policy and its page."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from quadc.control import ACTIONS, model_of, set_labels
from quadc.files.kinds import POLICY, TRAINING
from quadc.files.output import Outputs
from quadc.files.ownership import inputs_among
from quadc.learning.training.draws import default_ranges
from quadc.learning.training.summary import summary_of
from quadc.learning.training.training import UPDATES, Request, run_training
from quadc.simulation import OWN_COURSE, load_course
from quadc.support import arguments
from quadc.support.errors import InputError, shown
from quadc.support.optional import import_extra
from quadc.vehicle import Vehicle, load_vehicle, with_rotors

Name = str | os.PathLike[str]


def train(
    vehicle: Vehicle | Name,
    *,
    out: Name,
    task: str = "hover",
    action: str = "rotors",
    seed: int = 0,
    course: Name | None = None,
    updates: int | None = None,
    randomize: Mapping[str, Any] | None = None,
    progress: arguments.Progress | None = None,
) -> dict[str, Any]:
    """Train a policy, write it to `out` with a page beside it, and return a summary in plain data.

    `randomize` replaces entries of the default ranges, and None as an entry drops one. If the
    summary's "flies" is false, the files have "failed" in their names and earlier ones stay.
    """
    from quadc.learning.training.page import training_page

    tell, path = arguments.progress(progress), arguments.file_name("out", out or "", ".onnx")
    assert path
    request = _request(
        with_rotors(load_vehicle(vehicle), "training"),
        task,
        action,
        seed,
        course,
        updates,
        randomize,
    )
    import_extra("onnx", "onnx", "training")
    inputs = inputs_among(vehicle, course)
    outputs = {
        name: Outputs({name: POLICY, name.with_suffix(".html"): TRAINING}, inputs)
        for name in (path, path.with_suffix(".failed.onnx"))
    }

    training = run_training(request, path.name, tell)
    summary, policy = summary_of(training), training.policy
    written = [*outputs][not summary["flies"]]
    summary |= {"policy": str(written), "page": str(page := written.with_suffix(".html"))}
    model = model_of(policy.layers)
    set_labels(model, policy.labels)
    files: dict[Path, str | bytes] = {written: model.SerializeToString()}
    outputs[written].write(files | {page: training_page(training, summary)})
    return summary


def _request(
    vehicle: Vehicle, task: Any, action: Any, seed: Any, course: Any, updates: Any, randomize: Any
) -> Request:
    task, action = (
        arguments.choice("task", task, UPDATES),
        arguments.choice("action", action, ACTIONS),
    )
    if course is not None and task != "race":
        raise InputError(f"a course is for the task race, and the task is {task}")
    if not isinstance(randomize, Mapping | None):
        raise InputError(
            f"randomize must be a dict such as {{'mass': (0.8, 1.2)}}, got {shown(randomize)}"
        )
    ranges = default_ranges(vehicle, action)
    for key, given in (randomize or {}).items():
        if given is None:
            del ranges[arguments.choice("default range", key, ranges)]
        else:
            ranges[key] = given
    return Request(
        vehicle,
        task,
        action,
        arguments.whole_number("seed", seed, 0, 2**63 - 1),
        UPDATES[task] if updates is None else arguments.whole_number("updates", updates, 1, 10**6),
        ranges,
        load_course(arguments.file_name("course", course) or OWN_COURSE)
        if task == "race"
        else None,
    )
