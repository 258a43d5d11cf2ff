"""A solver behind `solver.h`, built for the host or for the Cortex-M4F."""

import ctypes
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.results import Contender
from quadc.control.laws.mpc_program import Program
from quadc.control.laws.onboard_mpc import RELAXATION, solver_tables
from quadc.firmware import building, run_image
from quadc.firmware.targets import TARGETS
from quadc.support.arguments import Floats
from quadc.support.resources import PACKAGE

HERE = Path(__file__).parent
_C_TYPES = {"float32": "float", "float64": "double"}


@dataclass(frozen=True)
class Solver:
    """Set up for one program and one sequence of problems, a row each, in its own layout.

    `shares` turns its plans into each rotor's share, for each problem and step.
    """

    source: Path
    flags: tuple[str, ...]
    program: Program
    tables: Floats
    problems: Floats
    shares: Callable[[Floats], Floats]
    scalar: str = "float32"

    @property
    def _shape(self) -> tuple[int, int]:
        return len(self.program.to_rotors), self.program.settings.horizon

    @property
    def _macros(self) -> tuple[str, ...]:
        rotors, horizon = self._shape
        return (
            f"-DNUMBER={_C_TYPES[self.scalar]}",
            f"-DLAW_ROTORS={rotors}",
            f"-DMPC_HORIZON={horizon}",
        )

    def _replay(self, rows: Floats, iterations: int, is_warm: bool) -> tuple[Contender, Any]:
        library = _library(self.source, self.flags, self._macros)
        tables, rows = self.tables.astype(self.scalar), np.array(rows, self.scalar, order="C")
        plans = np.zeros((len(rows), np.prod(self._shape)), self.scalar)

        def run() -> int:
            library.replay(rows.ctypes, *rows.shape, iterations, is_warm, plans.ctypes)
            return len(rows)

        return Contender(run, lambda: library.set_up(tables.ctypes)), plans

    def _solved(self, rows: Floats, iterations: int, is_warm: bool) -> Floats:
        replay, plans = self._replay(rows, iterations, is_warm)
        replay.before()
        replay.run()
        return np.array(plans, float)

    def plans(self, iterations: int, is_warm: bool) -> Floats:
        return self.shares(self._solved(self.problems, iterations, is_warm))

    def timed(self, chosen: Any, iterations: int) -> Contender:
        return self._replay(self.problems[chosen], iterations, True)[0]

    def instructions(self, chosen: Any, iterations: int, folder: Path) -> int:
        """The most of any solve, in QEMU. The last command must be the host's, to rounding."""
        rows, target, firmware = self.problems[chosen], TARGETS["cortex-m4"], building.FIRMWARE
        text = (
            f"enum {{ COUNT = {len(rows)}, SIZE = {rows.shape[1]}, ITERATIONS = {iterations} }};\n"
        )
        for name, numbers in (("tables", self.tables), ("problems", rows.ravel())):
            text += f"static const float {name}[] = {{{','.join(map(float.hex, numbers))}}};\n"
        (folder / "data.h").write_text(text)
        common, board = (*target.cpu_flags, *self._macros), firmware / "boards" / target.board
        solver, image = folder / f"{self.source.stem}{self._shape}.o", folder / "count.elf"
        if not solver.exists():  # Eigen is slow to compile
            building.tool("gcc", *common, *self.flags, "-c", self.source, "-o", solver)
        building.tool(
            "gcc",
            *(*common, "-O2", f"-I{folder}", f"-I{firmware}"),
            *(HERE / "count.c", solver),
            *(*sorted(firmware.glob("runtime/*.c")), board.with_suffix(".c")),
            *("-nostartfiles", "--specs=nano.specs", "--specs=nosys.specs", "-Wl,--gc-sections"),
            *("-lm", f"-L{firmware}", f"-T{board}.ld", f"-o{image}"),
        )
        figures = run_image(target, image).figures
        expected = self._solved(rows, iterations, True)[-1, 0]
        if not abs(figures["last_command"] / 1e6 - 1 - expected) < 1e-3:
            raise ArithmeticError(f"{self.source.name} gives another command in QEMU")
        return figures["instructions"]


@cache
def _library(source: Path, flags: tuple[str, ...], macros: tuple[str, ...]) -> ctypes.CDLL:
    common = "-march=native", "-fPIC", "-fno-semantic-interposition", *macros
    with tempfile.TemporaryDirectory() as folder:
        for words in (
            (*flags, "-c", source, "-o", "solver.o"),
            ("-O2", "-shared", HERE / "replay.c", "solver.o", "-o", "solver.so")
            + ("-lstdc++",) * (source.suffix == ".cpp"),
        ):
            subprocess.run(["cc", *common, *map(str, words)], cwd=folder, check=True)
        return ctypes.CDLL(f"{folder}/solver.so")


def own_solver(program: Program, problems: Floats, scalar: str = "float32") -> Solver:
    """With the flags of the firmware."""
    flags = (*building.LIBRARY_FLAGS, f"-I{PACKAGE}/core", f"-DMPC_RELAXATION={RELAXATION}")
    return Solver(
        HERE / "own_solver.c",
        (*flags, "-include", f"scalars/{scalar}.h"),
        program,
        solver_tables(program),
        problems,
        lambda plans: plans.reshape(len(plans), len(program.to_rotors), -1).swapaxes(1, 2),
        scalar,
    )
