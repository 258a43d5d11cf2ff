"""Says in a user's ONNX file what its network observes and commands, so that it can be a law."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from quadc.control import (
    PolicyInterface,
    label_texts,
    labels_of,
    load_model,
    outline_of,
    policy_in,
    set_labels,
)
from quadc.files.output import draft_of
from quadc.learning.tasks import Race, Task
from quadc.simulation import OWN_COURSE, load_course
from quadc.support import arguments
from quadc.support.errors import InputError, shown
from quadc.vehicle import Vehicle

_CHANGING_WRAPPERS = {
    *("VecNormalize", "VecFrameStack", "FrameStackObservation"),
    *(f"{kind}{part}Wrapper" for kind in ("", "Vector") for part in ("Observation", "Action")),
}


def label_policy(
    path: str | os.PathLike[str],
    env: Any = None,
    *,
    observation: Sequence[str] | None = None,
    action: str | None = None,
    rate: float | None = None,
    action_span: float | None = None,
    course: str | os.PathLike[str] | None = None,
) -> None:
    """Add the labels to an ONNX file, in place, once it is checked that quadc can fly it.

    They are those of `env`, the quadc environment that it was trained in, or else the keywords.
    `rate` is in Hz. `course` is for a policy that observes gates.
    """
    file = arguments.file_name("path", path or "", ".onnx")
    assert file
    vehicle = None
    if env is None:
        interface = PolicyInterface.checked(observation, action, rate, action_span)
    elif any(x is not None for x in (observation, action, rate, action_span, course)):
        raise InputError("give an environment or the keywords, and not both")
    else:
        interface, course, vehicle = _asked_of(env)
    if course is not None and "gates" not in interface.observation:
        raise InputError("a course is for a policy that observes gates")
    gates = np.zeros((0, 4))
    if "gates" in interface.observation:
        gates = load_course(arguments.file_name("course", course) or OWN_COURSE).gate_poses

    model = load_model(file)
    earlier = label_texts(model)
    set_labels(model, labels_of(interface, gates, outline_of(vehicle) if vehicle else None))
    policy = policy_in(model, file)
    policy.check_fits("a vehicle", len(policy.layers[-1].biases))
    with draft_of(file) as draft:
        draft.write_bytes(model.SerializeToString())
    for key, text in earlier.items():
        if (now := label_texts(model).get(key, "none")) != text and key != "vehicle":
            warnings.warn(f"{file}: {key} was {text:.200}, and is now {now:.200}", stacklevel=2)


def _asked_of(env: Any) -> tuple[PolicyInterface, Path | None, Vehicle]:
    """It may be in Gymnasium's wrappers, or in one of SB3's vector environments."""
    _check_wrappers(env)
    own = getattr(env, "unwrapped", env)
    own = own.envs[0].unwrapped if hasattr(own, "envs") else own
    if not hasattr(own, "policy_interface"):
        raise InputError(f"env must be one of quadc's environments, got {shown(env)}")
    interface: PolicyInterface = own.policy_interface
    if type(own.task).observe is not Task.observe:
        raise InputError(
            f"{type(own.task).__name__}.observe is Python, which the flight stack cannot run. A "
            "policy for it may observe only what has a name."
        )
    if "gates" in interface.observation and not isinstance(own.task, Race):
        raise InputError("its gates are the task's own. Give the keywords, with a course.")
    course = own.task.course if "gates" in interface.observation else None
    return interface, course, own.policy_vehicle


def _check_wrappers(env: Any) -> None:
    while env is not None:
        names = {kind.__name__ for kind in type(env).__mro__}
        if names & _CHANGING_WRAPPERS and getattr(env, "norm_obs", True):
            raise InputError(
                f"{type(env).__name__} changes observations or actions, which the flight stack "
                "will not. Put that change into the network that you export, and give "
                "label_policy env.unwrapped."
            )
        own = getattr(env, "__dict__", {})
        env = own.get("venv") or own.get("env") or next(iter(own.get("envs", ())), None)
