"""Finds the law that a name stands for."""

import os
from collections.abc import Mapping
from pathlib import Path

from quadc.control.laws.law import Law
from quadc.control.laws.onboard_mpc import onboard_mpc
from quadc.control.laws.onnx_files import read_policy
from quadc.control.laws.policy import stored_policy
from quadc.control.laws.reading import read_law
from quadc.support.errors import InputError, shown

CASCADE = "cascade"
BUILT_IN = (CASCADE, "mpc")
CHOICES = f"{', '.join(BUILT_IN)}, a .c file or an .onnx file"


def _ends_in(name: object, ending: str) -> bool:
    return isinstance(name, str | os.PathLike) and os.fsdecode(name).strip().lower().endswith(
        ending
    )


def names_code(name: object) -> bool:
    """Whether this law is the user's own C."""
    return _ends_in(name, ".c")


def names_a_policy(name: object) -> bool:
    """Whether it is an ONNX file."""
    return _ends_in(name, ".onnx")


def load_law(name: object, folder: Path = Path()) -> Law | None:
    """None for the cascade, which is part of the stack. A file's path starts from `folder`. A
    mapping is a policy, as a trace stores it."""
    if name is None or isinstance(name, Law):
        return name
    if isinstance(name, Mapping):
        return stored_policy(name)
    if isinstance(name, str) and name in BUILT_IN:
        return None if name == CASCADE else onboard_mpc()
    if not (isinstance(name, str | os.PathLike) and (names_code(name) or names_a_policy(name))):
        raise InputError(f"law must be {CHOICES}, got {shown(name)}")
    path = folder / os.path.expanduser(os.fsdecode(name))  # noqa: PTH111
    return read_law(path) if names_code(name) else read_policy(path)
