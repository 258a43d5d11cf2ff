"""The table of number types and instruction sets that the kernels are instantiated for."""

from dataclasses import dataclass

CPP_FLAGS = ("-std=c++17", "-fno-exceptions", "-fno-rtti")

Widths = tuple[str, int, int]


@dataclass(frozen=True)
class Scalar:
    """A number type, whose header is in `quadc/core/scalars/` or `quadc/engine/instruments/`."""

    name: str
    widths: Widths | None = None  # see `float_of`, `posit_of` and `fixed_of`
    summary: str = ""  # for the precision report
    lane_bytes: int | None = None  # None: without SIMD
    is_software: bool = True  # and so compiled as C++. Its lanes have the header NAME_lanes.h
    is_instrument: bool = False
    optimisation: str = "-O2"
    is_unpacked: bool = False  # its steps are taken in quadc/engine/instance/unpacked_NAME.cpp


@dataclass(frozen=True)
class InstructionSet:
    """A SIMD unit, the flags that enable it, and the C expression that detects it."""

    name: str
    vector_bytes: int = 0
    flags: tuple[str, ...] = ()
    test: str = "1"
    takes_software: bool = True  # it converts float16, and shifts each lane by its own count


def float_of(significant_bits: int, exponent_bits: int) -> Widths:
    return "float", significant_bits, exponent_bits


def posit_of(bits: int, exponent_bits: int) -> Widths:
    return "posit", bits, exponent_bits


def fixed_of(bits: int, whole_bits: int) -> Widths:
    """The sign is among the bits before the point."""
    return "fixed", bits, whole_bits


# Widest first, as reports list them.
SCALARS = (
    Scalar(
        "float64",
        float_of(53, 11),
        "IEEE double precision. It is the other types' reference, and is itself measured "
        "against arithmetic of some 104 bits, on the same constants.",
        lane_bytes=8,
        is_software=False,
    ),
    Scalar(
        "float32",
        float_of(24, 8),
        "IEEE single precision, the native type of a Cortex-M4F.",
        lane_bytes=4,
        is_software=False,
    ),
    Scalar(
        "posit32",
        posit_of(32, 2),
        "posit<32,2>. It has 28 significant bits near 1, and fewer on large and small numbers.",
    ),
    Scalar(
        "fixed32",
        fixed_of(32, 12),
        "Fixed point: a 32-bit integer with 20 bits after the point. Its numbers are about a "
        "millionth apart, and saturate at 2,048.",
    ),
    Scalar(
        "float16",
        float_of(11, 5),
        "IEEE half precision: 11 significant bits, and no number above 65,504.",
        lane_bytes=4,
    ),
    Scalar(
        "posit16",
        posit_of(16, 1),
        "posit<16,1>. It has 13 significant bits near 1, fewer on large and small numbers, "
        "and saturates where a float would overflow.",
        lane_bytes=4,
        is_unpacked=True,
    ),
    Scalar(
        "bfloat16",
        float_of(8, 8),
        "The upper half of a float32: the same range, with 8 significant bits.",
        lane_bytes=4,
    ),
)
# For the precision study alone.
INSTRUMENTS = (
    Scalar("any_width", is_instrument=True),
    Scalar("double_double", is_instrument=True, optimisation="-O1"),
)

NO_SIMD = InstructionSet("none")
X86_64 = (
    InstructionSet("sse2", 16, takes_software=False),
    InstructionSet(
        "avx2", 32, ("-mavx2", "-mf16c"), '__builtin_cpu_supports("avx2") && has_f16c()'
    ),
    InstructionSet(
        "avx512",
        64,
        ("-mavx512f", "-mavx512dq"),
        '__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")',
    ),
)
AARCH64 = (InstructionSet("neon", 16),)
SIMD_BY_MACHINE = {"x86_64": X86_64, "amd64": X86_64, "aarch64": AARCH64, "arm64": AARCH64}


@dataclass(frozen=True)
class Engine:
    """One translation unit: a number type on an instruction set."""

    scalar: Scalar
    instruction_set: InstructionSet

    @property
    def symbol(self) -> str:
        return f"qc_{self.scalar.name}_{self.instruction_set.name}"

    @property
    def file_name(self) -> str:
        return self.symbol + (".cpp" if self.scalar.is_software else ".c")

    @property
    def language_flags(self) -> tuple[str, ...]:
        language = CPP_FLAGS if self.scalar.is_software else ("-std=c11",)
        return (*language, *self.instruction_set.flags)

    @property
    def flags(self) -> tuple[str, ...]:
        """For the build that takes any shape."""
        # Unrolling a software type is slow to build, and gains little without the exact shape.
        small = ["-DQC_SMALL"] if self.scalar.is_software else []
        return (*self.language_flags, self.scalar.optimisation, *small)

    @property
    def own_source(self) -> str | None:
        """The file that takes its steps, within `quadc/engine/`."""
        is_unpacked = self.scalar.is_unpacked and not self.instruction_set.vector_bytes
        return f"instance/unpacked_{self.scalar.name}.cpp" if is_unpacked else None

    def preamble(self) -> str:
        """The source that chooses `real`."""
        macros: dict[str, object] = {}
        if self.own_source:
            macros["PACKED_STEPS"] = f"qc_{self.scalar.name}_steps"
        header = self.scalar.name
        if self.instruction_set.vector_bytes:
            header = f"{header}_lanes" if self.scalar.is_software else "lanes"
            macros["LANE_BYTES"] = self.scalar.lane_bytes
            macros["VECTOR_BYTES"] = self.instruction_set.vector_bytes
        lines = [f"#define {name} {value}" for name, value in macros.items()]
        folder = "instruments" if self.scalar.is_instrument else "../core/scalars"
        return "\n".join([*lines, f'#include "{folder}/{header}.h"', ""])

    def stub(self) -> str:
        """The whole source."""
        names = {
            "ENGINE": self.symbol,
            "SCALAR_NAME": f'"{self.scalar.name}"',
            "INSTRUCTION_SET": f'"{self.instruction_set.name}"',
        }
        lines = "".join(f"#define {name} {value}\n" for name, value in names.items())
        return f'{lines}{self.preamble()}#include "instance/instance.h"\n'


def engines_for(machine: str) -> list[Engine]:
    """Every engine for a processor family, each type's widest last."""
    simd = SIMD_BY_MACHINE.get(machine.lower(), ())
    return [
        Engine(scalar, instruction_set)
        for scalar in (*SCALARS, *INSTRUMENTS)
        for instruction_set in (NO_SIMD, *(simd if scalar.lane_bytes else ()))
        if instruction_set.takes_software or not scalar.is_software
    ]
