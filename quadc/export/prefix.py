"""Puts a name of the user's in place of `quadc`, so that several exports fit in one program."""

import re
from collections.abc import Mapping

from quadc.support.errors import InputError

PARTS = (
    "",
    "_jacobians",
    "_stack",
    "_stack_law",
    "_stack_estimator",
    "_stack_rate_loop",
    "_stack_tuning",
    "_lqr",
)  # of the names of C files

# An export's folder is on the include path, where NAME.h would hide one of these.
_SYSTEM_HEADERS = (
    "alloca assert complex ctype endian errno features fenv float inttypes iso646 limits locale "
    "malloc math memory pthread sched setjmp signal stdalign stdarg stdatomic stdbool stddef "
    "stdint stdio stdlib stdnoreturn string strings tgmath threads time uchar unistd wchar wctype"
)
_CMAKE_TARGETS = "all clean help install m package test"  # m is the maths library

# The vehicle's name is matched whole, and so passed over. A bare "quadc" is the credit.
_OURS = re.compile(r'(?<=_VEHICLE_NAME )".*|(?:\b|(?<=-D))(?:QUADC(?=_)|quadc(?=_|\.[ch]\b))')
_NAME = re.compile(r'(?<=_VEHICLE_NAME )".*|\w+')


def check_prefix(prefix: str) -> None:
    """Refuse a name that no export can have."""
    word = prefix.lower()  # as a file system may see it
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", prefix):
        reason = "it must be a C identifier: a letter, and then letters, digits or underscores"
    elif word in _SYSTEM_HEADERS.split():
        reason = f"{prefix}.h would hide the system's <{word}.h>"
    elif prefix in _CMAKE_TARGETS.split():
        reason = "CMake has another use for a target of that name"
    elif word.endswith((*PARTS[1:], "_example")):
        reason = "it is the name of a part of another export"
    else:
        return
    raise InputError(f"the prefix cannot be {prefix!r}: {reason}")


def file_name(name: str, prefix: str) -> str:
    """What an export with this prefix calls the file."""
    if name == "example.cpp" and prefix != "quadc":
        return f"{prefix}_{name}"
    return name.replace("quadc", prefix, 1)


def with_prefix(files: Mapping[str, str], prefix: str) -> dict[str, str]:
    """The files, renamed throughout. Macros get the prefix in capitals."""
    if prefix == "quadc":
        return dict(files)
    spellings = {"quadc": prefix, "QUADC": prefix.upper()}

    def renamed(text: str) -> str:
        return _OURS.sub(lambda found: spellings.get(found[0], found[0]), text)

    code = {name: text for name, text in files.items() if not name.endswith(".hex")}
    names = {name for text in code.values() for name in _NAME.findall(text)}
    ours = {name for name in names if name.startswith(("quadc_", "QUADC_"))}
    if taken := set(map(renamed, ours)) & (names - ours):
        raise InputError(
            f"the prefix cannot be {prefix!r}: the exported code already has the name {min(taken)}"
        )
    texts = {**files, **{name: renamed(text) for name, text in code.items()}}
    return {file_name(name, prefix): text for name, text in texts.items()}
