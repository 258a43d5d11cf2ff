"""Builds one exact step, checks its bits, and puts it into the cache. It has the cache's turn."""

import hashlib
import json
import os
import subprocess
from pathlib import Path

from quadc.binding import _native, fields
from quadc.compiler.exact.job import Job, recipes
from quadc.compiler.exact.trial import Trial
from quadc.compiler.operations import OPERATIONS
from quadc.compiler.toolchain import Compiler, compilers
from quadc.support.resources import PACKAGE

LONGEST_COMPILE = 300  # s
LONG_STEP = 1400  # operations, before any is found to be repeated or unused


class BuildError(Exception):
    """One compiler gave no step that can be trusted."""


def main(described: str) -> None:
    job, reasons = Job(**json.loads(described)), []
    os.nice(5)
    for compiler in compilers():
        with job.cache.workshop() as folder:
            try:
                _require_the_builds_sources()
                library = _compiled(job, compiler, folder)
                _require_the_same_bits(job, library)
            except (BuildError, OSError, subprocess.TimeoutExpired) as error:
                if not folder.exists():
                    return  # the cache was deleted, which is no fault of the compiler
                reasons.append(f"{compiler.command[0]}: {error}")
            else:
                job.cache.write(job.name, library.read_bytes())
                return
    job.cache.write(job.failure_name, "\n".join(reasons).encode(errors="replace"))


def _require_the_builds_sources() -> None:
    for name, digest in recipes()["digests"].items():
        if hashlib.sha256((PACKAGE / name).read_bytes()).hexdigest() != digest:
            raise BuildError(f"{name} has changed since the extension was built")


def _is_long(job: Job) -> bool:
    """Whether the step outgrows the processor's cache of decoded instructions."""
    unrecorded = fields.WORLD | fields.KEEPS_CRASH | fields.PUSHED
    rows = _native.record_tape("step", job.rotors, job.effects & ~unrecorded, False, 0)
    operations = sum(operation in OPERATIONS for operation, _, _ in rows)
    return operations > LONG_STEP or _native.find_engine(job.scalar).is_software


def _compiled(job: Job, compiler: Compiler, folder: Path) -> Path:
    def run(*arguments: str) -> str:
        scratch = dict.fromkeys(
            ("TMPDIR", "ZIG_LOCAL_CACHE_DIR", "ZIG_GLOBAL_CACHE_DIR"), str(folder)
        )
        result = subprocess.run(
            [*compiler.command, *arguments],
            cwd=folder,
            env=os.environ | scratch,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=LONGEST_COMPILE,
        )
        if result.returncode:
            raise BuildError(result.stderr.strip()[-2000:] or f"status {result.returncode}")
        return result.stdout

    known, engine = recipes(), PACKAGE / "engine"
    recipe = known["engines"][f"{job.scalar} {job.unit}"]
    (folder / recipe["file_name"]).write_text(recipe["preamble"] + '#include "instance/exact.h"\n')
    sources = [recipe["file_name"], *([str(engine / own)] if (own := recipe["own_source"]) else [])]
    flags = [*known["strict_flags"], *recipe["flags"], *known["unit_flags"][job.processor]]
    flags += [f"-DEXACT_ROTORS={job.rotors}", f"-DEXACT_EFFECTS={job.effects}u"]
    flags += [f"-DEXACT_KIND={job.kind}", f"-DEXACT_IS_LONG={int(is_long := _is_long(job))}"]
    flags += [f"-I{engine}", "-fvisibility=hidden", "-g0"]
    if compiler.is_zig:
        flags += ["-mcpu=baseline", "-nostdlib"]  # it would assume this very processor
    elif "__clang__" not in run("-dM", "-E", "-x", "c", os.devnull):
        flags += known["gcc_flags"]["long" if is_long else "short"]
    run(*flags, "-shared", "-fPIC", *sources, "-o", name := f"{os.urandom(8).hex()}.so")
    return folder / name


def _require_the_same_bits(job: Job, library: Path) -> None:
    engine = _native.ENGINES[job.scalar][job.unit]
    general, exact = (Trial(engine, job.rotors, job.effects, job.kind) for _ in range(2))
    exact.kernel.load(os.fsencode(library))
    if general.flown() != exact.flown():
        raise BuildError("its bits differ from the general step's")
