"""Says in a user's ONNX file what its network observes and commands, so that it can be a law."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from quadc.control import PolicyInterface, labels_of, load_model, policy_in, set_labels
from quadc.files.output import draft_of
from quadc.learning.tasks import Race, Task
from quadc.simulation import OWN_COURSE, load_course
from quadc.support import arguments
from quadc.support.errors import InputError, shown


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
    if env is None:
        interface = PolicyInterface.checked(observation, action, rate, action_span)
    elif any(x is not None for x in (observation, action, rate, action_span, course)):
        raise InputError("give an environment or the keywords, and not both")
    else:
        interface, course = _asked_of(env)
    if course is not None and "gates" not in interface.observation:
        raise InputError("a course is for a policy that observes gates")
    gates = np.zeros((0, 4))
    if "gates" in interface.observation:
        gates = load_course(arguments.file_name("course", course) or OWN_COURSE).gate_poses

    model = load_model(file)
    set_labels(model, labels_of(interface, gates))
    policy = policy_in(model, file)
    policy.check_fits("a vehicle", len(policy.layers[-1].biases))
    with draft_of(file) as draft:
        draft.write_bytes(model.SerializeToString())


def _asked_of(env: Any) -> tuple[PolicyInterface, Path | None]:
    """It may be in Gymnasium's wrappers, or in one of SB3's vector environments."""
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
    return interface, own.task.course if "gates" in interface.observation else None
