"""One exact step's place in the cache, and the process that builds it."""

import hashlib
import json
import os
import subprocess
import sys
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from quadc.binding import _native
from quadc.compiler.building import build_digest
from quadc.compiler.cache import Cache
from quadc.compiler.toolchain import NO_COMPILER, compilers, fingerprint
from quadc.support.errors import InputError
from quadc.support.resources import PACKAGE

MOST_STARTS = 2  # a compile that is killed every time is given up

# Isolated, so that no file in the working folder can stand in for a module.
_WORKER = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from quadc.compiler.exact.worker import main; main(*sys.argv[2:])"
)


@dataclass(frozen=True)
class Job:
    """`unit` is the instruction set of its lanes, and `processor` the one that it may use."""

    scalar: str
    unit: str
    processor: str
    rotors: int
    effects: int
    kind: int
    cache: Cache = field(default_factory=Cache, repr=False)

    @classmethod
    def of(cls, kernel: _native.Kernel) -> "Job":
        engine = kernel.engine
        unit = processor = engine.instruction_set
        if unit == "none" and "avx2" in _native.ENGINES["float32"]:
            processor = "avx2"  # for its three operands, and its conversions of float16
        return cls(engine.scalar, unit, processor, kernel.rotors, kernel.effects, kernel.kind)

    @property
    def name(self) -> str:
        """No compiler is part of it, since each must give the same bits."""
        key = f"{self} {build_digest()}"
        return f"step-{hashlib.sha256(key.encode()).hexdigest()[:32]}.so"

    @property
    def failure_name(self) -> str:
        """Another compiler gets its own try, as does another day: memory may have been short."""
        return f"{self.name}.{fingerprint()}.{date.today()}.failed"

    def has_a_compiler(self) -> bool:
        return bool(compilers() and sys.executable and not getattr(sys, "frozen", False))

    def failure(self) -> str | None:
        """Why these compilers could not build it, if they have tried."""
        reason = self.cache.read(self.failure_name)
        return None if reason is None else reason.decode()

    def load(self, kernel: _native.Kernel) -> bool:
        """Whether it was in the cache."""
        if self.cache.read(name := self.name) is None:
            return False
        kernel.load(os.fsencode(self.cache.folder / name))
        return True

    def start(self, turn: int) -> None:
        """Build it in a process of its own, which outlives a short script and is nobody's child."""
        described = {key: value for key, value in vars(self).items() if key != "cache"}
        paths = [str(path if Path(path).is_absolute() else PACKAGE.parent) for path in sys.path]
        command = [sys.executable, "-IBc", _WORKER, json.dumps(paths), json.dumps(described)]
        subprocess.run(
            ["/bin/sh", "-c", '"$@" &', "sh", *command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[turn],
            start_new_session=True,
        )

    def finish(self, kernel: _native.Kernel) -> None:
        """Load it, after building it if need be, or say why that cannot be done."""
        if self.load(kernel):
            return
        if not self.has_a_compiler():
            raise InputError(f"QUADC_COMPILE is 'always', but {NO_COMPILER}")
        for attempt in range(MOST_STARTS + 1):  # each waits for the last one's process to end
            with self.cache.turn(waits=True) as turn:
                if self.load(kernel):
                    return
                if attempt and self.failure():
                    break
                if turn is not None and attempt < MOST_STARTS:
                    self.start(turn)
        reason = self.failure() or "its process ended early"
        raise InputError(f"the step could not be compiled: {reason}")
