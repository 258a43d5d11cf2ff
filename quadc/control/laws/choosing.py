"""Finds the law that a name stands for."""

import os
from pathlib import Path

from quadc.control.laws.law import Law
from quadc.control.laws.onboard_mpc import onboard_mpc
from quadc.control.laws.reading import read_law
from quadc.support.errors import InputError, shown

CASCADE = "cascade"
BUILT_IN = (CASCADE, "mpc")


def names_code(name: object) -> bool:
    """Whether this law is the user's own C."""
    return isinstance(name, str | os.PathLike) and os.fsdecode(name).strip().lower().endswith(".c")


def load_law(name: object, folder: Path = Path()) -> Law | None:
    """None for the cascade, which is part of the stack. A file's path starts from `folder`."""
    if name is None or isinstance(name, Law):
        return name
    if isinstance(name, str) and name in BUILT_IN:
        return None if name == CASCADE else onboard_mpc()
    if not (isinstance(name, str | os.PathLike) and names_code(name)):
        raise InputError(f"law must be {', '.join(BUILT_IN)} or a .c file, got {shown(name)}")
    return read_law(folder / os.path.expanduser(os.fsdecode(name)))  # noqa: PTH111
