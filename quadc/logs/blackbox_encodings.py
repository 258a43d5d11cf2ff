"""How a blackbox frame packs its integers, as Betaflight's "Blackbox Internals" describes it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby

Unpack = Callable[["Stream"], list[int]]

_LONGEST_NUMBER = 35  # bits, in five bytes
_NIBBLES = (0, 1, 2, 4)  # in a field of TAG8_4S16, by its tag


def _signed(value: int, bits: int) -> int:
    """The low bits, in two's complement."""
    half = 1 << bits >> 1
    return (value + half) % (1 << bits) - half


class Stream:
    """Reading past the end raises IndexError, and a number that is too long ValueError."""

    def __init__(self, raw: bytes, at: int) -> None:
        self.raw, self.at = raw, at

    def byte(self) -> int:
        self.at += 1
        return self.raw[self.at - 1]

    def take(self, count: int) -> bytes:
        self.at += count
        if self.at > len(self.raw):
            raise IndexError
        return self.raw[self.at - count : self.at]

    def unsigned(self, count: int) -> list[int]:
        """Seven bits a byte, low ones first. A byte's top bit says that another follows."""
        raw, at, values = self.raw, self.at, []
        for _ in range(count):
            value = byte = raw[at]
            at, shift = at + 1, 7
            while byte > 127:
                if shift == _LONGEST_NUMBER:
                    raise ValueError
                byte = raw[at]
                value += (byte - 1) << shift  # less the bit that announced it
                at, shift = at + 1, shift + 7
            values.append(value)
        self.at = at
        return values

    def signed(self, count: int) -> list[int]:
        """In the order 0, -1, 1, -2."""
        return [value >> 1 ^ -(value & 1) for value in self.unsigned(count)]

    def negated(self, count: int) -> list[int]:
        return [-_signed(value, 14) for value in self.unsigned(count)]

    def zeros(self, count: int) -> list[int]:
        return [0] * count

    def sparse(self, count: int) -> list[int]:
        """TAG8_8SVB: a bit for each field that is not zero, and then those fields."""
        if count == 1:
            return self.signed(1)
        if not (tags := self.byte()):
            return [0] * count
        values = iter(self.signed(tags.bit_count()))
        return [next(values) if tags >> index & 1 else 0 for index in range(count)]

    def triple(self, count: int) -> list[int]:
        """TAG2_3S32: two bits choose fields of 2, 4 or 6 bits, or of whole bytes."""
        if not (first := self.byte()):
            return [0, 0, 0]
        if first < 0x40:
            return [_signed(first >> shift, 2) for shift in (4, 2, 0)]
        if first < 0x80:
            second = self.byte()
            return [_signed(value, 4) for value in (first, second >> 4, second)]
        if first < 0xC0:
            return [_signed(value, 6) for value in (first, *self.take(2))]
        sizes = [1 + (first >> shift & 3) for shift in (0, 2, 4)]
        return [int.from_bytes(self.take(size), "little", signed=True) for size in sizes]

    def quadruple(self, count: int) -> list[int]:
        """TAG8_4S16: two bits give each field's size. The fields follow, high nibbles first."""
        if not (tags := self.byte()):
            return [0, 0, 0, 0]
        sizes = [4 * _NIBBLES[tags >> shift & 3] for shift in (0, 2, 4, 6)]
        data = self.take((sum(sizes) + 7) // 8)
        bits, left, values = int.from_bytes(data, "big"), 8 * len(data), []
        for size in sizes:
            left -= size
            values.append(_signed(bits >> left, size))
        return values


# By number: the reader, and the most fields that it takes at once.
_ENCODINGS = {
    0: (Stream.signed, None),
    1: (Stream.unsigned, None),
    3: (Stream.negated, None),
    6: (Stream.sparse, 8),
    7: (Stream.triple, 3),
    8: (Stream.quadruple, 4),
    9: (Stream.zeros, None),
}


def unpackers(encodings: Sequence[int]) -> Iterator[Unpack]:
    """One for each group of a frame's fields. An unknown encoding raises KeyError."""
    for encoding, run in groupby(encodings):
        (read, most), length = _ENCODINGS[encoding], len(list(run))
        for start in range(0, length, most or length):
            yield partial(read, count=min(most or length, length - start))
