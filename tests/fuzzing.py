"""Seeded damage for testing readers, and the rule that every reader must keep.

`QUADC_FUZZ=50 pytest -k fuzz` tries fifty times as many cases, from the same seeds.
"""

import os
import random
import re
import warnings
from collections import Counter
from copy import deepcopy

import quadc

NUMBERS = [0, -1, 1, 2, 3, 17, 0.5, -0.0, 5e-324, 1e-300, 1e-30, 1e-9, 1e4, 1e9, 1e30, 1e300]
NUMBERS += [1.7e308, -1.7e308, -1e30, 2**31, 2**63, 2**64, 10**400]
NUMBERS += [float("nan"), float("inf"), float("-inf")]
WORDS = ["", " ", "x", "1,5", "1 kg", "é²٣", "a/b", "..", "*", "[", "\0", "\ud800", "9" * 5000]
ODDITIES = [None, True, [], {}, [[]], [None], [0, 0], [0, 0, 0], [1e300] * 3, {"x": 1}, *WORDS]

_MARKS = [*(bytes([mark]) for mark in b"\0\t\n\r \"#&'*,-.:;?[]{|}\xff"), b"\xef\xbb\xbf", b"<<: "]
_EDGES = [0, 1, 0x7F, 0x80, 0xFF, 0x7FFF, 0xFFFF, 2**31 - 1, 2**32 - 1, 2**40, 2**64 - 1]
_NUMBER = re.compile(rb"[0-9][0-9.e]*")


def generators(count):
    """One generator a case, so that any case can be run alone from its number."""
    return map(random.Random, range(round(count * float(os.environ.get("QUADC_FUZZ", "1")))))


def damaged_bytes(rng, data):
    """One to three of: a cut, a flipped bit, an extreme integer, a lost or repeated piece."""
    data = bytearray(data)
    for _ in range(rng.choice((1, 1, 2, 3))):
        at, size = rng.randrange(len(data) + 1), rng.choice((1, 2, 4, 8))
        match rng.randrange(7):
            case 0:
                del data[at:]
            case 1:
                data[at : at + 1] = (byte ^ 1 << rng.randrange(8) for byte in data[at : at + 1])
            case 2:
                data[at : at + size] = rng.randbytes(size)
            case 3 | 4:
                data[at : at + size] = rng.choice(_EDGES).to_bytes(8, "little")[:size]
            case 5:
                del data[at : at + size**2]
            case 6:
                data[at:at] = data[rng.randrange(len(data) + 1) :][: size**2]
    return bytes(data)


def damaged_text(rng, data):
    """Bytes of text with a stray mark, an extreme number, or a lost, repeated or moved line."""
    lines, at = data.splitlines(keepends=True), rng.randrange(len(data) + 1)
    line, other = (rng.randrange(len(lines)) for _ in range(2))
    match rng.randrange(8):
        case 0 | 1:
            return data[:at] + rng.choice(_MARKS) + data[at + rng.randrange(2) :]
        case 2 | 3 if number := _NUMBER.search(data, at):
            written = str(rng.choice(NUMBERS + WORDS)).encode(errors="replace")
            return data[: number.start()] + written + data[number.end() :]
        case 4:
            del lines[line]
        case 5:
            lines.insert(other, lines[line])
        case 6:
            lines[line], lines[other] = lines[other], lines[line]
        case _:
            return damaged_bytes(rng, data)
    return b"".join(lines)


def places_in(data):
    """Each value within nested dicts and lists, as its container and its key there."""
    if isinstance(data, dict | list):
        for key in list(data) if isinstance(data, dict) else range(len(data)):
            yield data, key
            yield from places_in(data[key])


def damaged_data(rng, data):
    """A copy of nested dicts and lists with values that are extreme, mistyped, lost or moved."""
    data = deepcopy(data)
    for _ in range(rng.choice((1, 1, 1, 2, 3))):
        if not (places := list(places_in(data))):
            break
        (holder, key), (other, other_key) = rng.choice(places), rng.choice(places)
        match rng.randrange(10):
            case 0 | 1:
                holder[key] = deepcopy(rng.choice(ODDITIES))
            case 2:
                del holder[key]
            case 3:
                holder[key] = deepcopy(other[other_key])
            case 4 if isinstance(holder, list):
                holder.insert(key, deepcopy(holder[key]))
            case 4:
                holder[str(rng.choice([other_key, *WORDS]))] = deepcopy(holder[key])
            case _:
                holder[key] = rng.choice(NUMBERS)
    return data


def survey(attempt, count):
    """Call `attempt(rng)` on each case. Returns how many were "read" and how many "refused".

    A refusal is an InputError short enough to read. Any other exception, or any warning, fails.
    """
    outcomes = Counter()
    for case, rng in enumerate(generators(count)):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error")
                attempt(rng)
            outcomes["read"] += 1
        except Exception as error:
            if not isinstance(error, quadc.InputError) or not 0 < len(str(error)) < 1500:
                raise AssertionError(f"case {case} is no clear refusal") from error
            outcomes["refused"] += 1
    return outcomes
