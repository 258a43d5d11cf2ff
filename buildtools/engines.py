"""The table of number types and instruction sets that the kernels are instantiated for."""

from dataclasses import dataclass

CPP_FLAGS = ("-std=c++17", "-fno-exceptions", "-fno-rtti")


@dataclass(frozen=True)
class Scalar:
    """A number type, whose header is in `quadc/core/scalars/` or `quadc/binding/instruments/`."""

    name: str
    lane_bytes: int | None = None  # None: done in software, compiled as C++, and without SIMD
    is_instrument: bool = False
    unrolls: bool = False  # in software that builds slowly, and pays only for short operations
    is_unpacked: bool = False  # its steps are taken in quadc/binding/unpacked_NAME.cpp


@dataclass(frozen=True)
class InstructionSet:
    """A SIMD unit, the flags that enable it, and the C expression that detects it."""

    name: str
    vector_bytes: int = 0
    flags: tuple[str, ...] = ()
    test: str = "1"


SCALARS = (
    Scalar("float64", lane_bytes=8),
    Scalar("float32", lane_bytes=4),
    Scalar("posit16", is_unpacked=True),
    Scalar("bfloat16", unrolls=True),
    Scalar("float16"),
    Scalar("posit32"),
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
        lines += [f'#include "{folder}/{header}.h"', '#include "instance.h"', ""]
        return "\n".join(lines)


def engines_for(machine: str) -> list[Engine]:
    """Every engine for a processor family, each type's widest last."""
    simd = SIMD_BY_MACHINE.get(machine.lower(), ())
    return [
        Engine(scalar, instruction_set)
        for scalar in (*SCALARS, *INSTRUMENTS)
        for instruction_set in (NO_SIMD, *(simd if scalar.lane_bytes else ()))
    ]
