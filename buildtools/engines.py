"""The table of number types and instruction sets that the kernels are instantiated for."""

from dataclasses import dataclass

CPP_FLAGS = ("-std=c++17", "-fno-exceptions", "-fno-rtti")


@dataclass(frozen=True)
class Scalar:
    """A number type, whose header is in `quadc/core/scalars/` or `quadc/engine/instruments/`."""

    name: str
    widths: tuple[bool, int, int] | None = None  # see `float_of` and `posit_of`
    summary: str = ""  # for the precision report
    lane_bytes: int | None = None  # None: done in software, compiled as C++, and without SIMD
    is_instrument: bool = False
    unrolls: bool = False  # in software that builds slowly, and pays only for short operations
    is_unpacked: bool = False  # its steps are taken in quadc/engine/instance/unpacked_NAME.cpp


@dataclass(frozen=True)
class InstructionSet:
    """A SIMD unit, the flags that enable it, and the C expression that detects it."""

    name: str
    vector_bytes: int = 0
    flags: tuple[str, ...] = ()
    test: str = "1"


def float_of(significant_bits: int, exponent_bits: int) -> tuple[bool, int, int]:
    return False, significant_bits, exponent_bits


def posit_of(bits: int, exponent_bits: int) -> tuple[bool, int, int]:
    return True, bits, exponent_bits


# Widest first, as reports list them.
SCALARS = (
    Scalar(
        "float64",
        float_of(53, 11),
        "IEEE double precision. It is the other types' reference, and is itself measured "
        "against arithmetic of some 104 bits, on the same constants.",
        lane_bytes=8,
    ),
    Scalar(
        "float32",
        float_of(24, 8),
        "IEEE single precision, the native type of a Cortex-M4F.",
        lane_bytes=4,
    ),
    Scalar(
        "posit32",
        posit_of(32, 2),
        "posit<32,2>. It has 28 significant bits near 1, and fewer on large and small numbers.",
    ),
    Scalar(
        "float16",
        float_of(11, 5),
        "IEEE half precision: 11 significant bits, and no number above 65,504.",
    ),
    Scalar(
        "posit16",
        posit_of(16, 1),
        "posit<16,1>. It has 13 significant bits near 1, fewer on large and small numbers, "
        "and saturates where a float would overflow.",
        is_unpacked=True,
    ),
    Scalar(
        "bfloat16",
        float_of(8, 8),
        "The upper half of a float32: the same range, with 8 significant bits.",
        unrolls=True,
    ),
)
# For the precision study alone.
INSTRUMENTS = (
    Scalar("any_width", is_instrument=True, unrolls=True),
    Scalar("double_double", is_instrument=True),
)

NO_SIMD = InstructionSet("none")
X86_64 = (
    InstructionSet("sse2", 16),
    InstructionSet("avx2", 32, ("-mavx2",), '__builtin_cpu_supports("avx2")'),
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
        return self.symbol + (".c" if self.scalar.lane_bytes else ".cpp")

    @property
    def flags(self) -> tuple[str, ...]:
        if self.scalar.lane_bytes:
            return ("-std=c11", *self.instruction_set.flags)
        return (*CPP_FLAGS, "-O2", *([] if self.scalar.unrolls else ["-DQC_SMALL"]))

    def stub(self) -> str:
        """The source, which chooses `real` and then includes the shared body."""
        macros: dict[str, object] = {
            "ENGINE": self.symbol,
            "SCALAR_NAME": f'"{self.scalar.name}"',
            "INSTRUCTION_SET": f'"{self.instruction_set.name}"',
        }
        if self.scalar.is_unpacked:
            macros["PACKED_STEPS"] = f"qc_{self.scalar.name}_steps"
        header = self.scalar.name
        if self.instruction_set.vector_bytes:
            header = "lanes"
            macros["LANE_BYTES"] = self.scalar.lane_bytes
            macros["VECTOR_BYTES"] = self.instruction_set.vector_bytes
        lines = [f"#define {name} {value}" for name, value in macros.items()]
        folder = "instruments" if self.scalar.is_instrument else "../core/scalars"
        lines += [f'#include "{folder}/{header}.h"', '#include "instance/instance.h"', ""]
        return "\n".join(lines)


def engines_for(machine: str) -> list[Engine]:
    """Every engine for a processor family, each type's widest last."""
    simd = SIMD_BY_MACHINE.get(machine.lower(), ())
    return [
        Engine(scalar, instruction_set)
        for scalar in (*SCALARS, *INSTRUMENTS)
        for instruction_set in (NO_SIMD, *(simd if scalar.lane_bytes else ()))
    ]
