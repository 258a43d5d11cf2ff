"""Refuses a small file that would become vast, from what it says of itself."""

from pathlib import Path

from quadc.files import limits
from quadc.support.errors import InputError


def check_expansion(path: Path, size: int) -> None:
    """`size` is the bytes that reading it would take."""
    allowed = max(limits.EXPANDED_BYTES, limits.EXPANSION * path.stat().st_size)
    if size > allowed:
        raise InputError(
            f"{path}: would expand to more than {allowed >> 20:,} MB, the limit for a file of its "
            "size. If it is not damaged, save it uncompressed."
        )


def check_about_size(where: object, size: int) -> None:
    """`size` is the length of the JSON."""
    if size > limits.ABOUT_BYTES:
        raise InputError(
            f"{where}: its 'about' is larger than the limit of {limits.ABOUT_BYTES >> 20} MB"
        )


def check_columns(where: object, count: int) -> None:
    """`count` is the numbers in one row."""
    if count > limits.COLUMNS:
        raise InputError(f"{where}: has more than the limit of {limits.COLUMNS:,} numbers a row")
