"""Builds one exact step, checks its bits, and puts it into the cache. It has the cache's turn."""

import json
import os
from pathlib import Path

from quadc.binding import _native, fields
from quadc.compiler.building import BuildError, built, recipes
from quadc.compiler.exact.job import Job
from quadc.compiler.exact.trial import Trial
from quadc.compiler.operations import OPERATIONS
from quadc.compiler.toolchain import Compiler, compilers

LONG_STEP = 1400  # operations, before any is found to be repeated or unused


def main(described: str) -> None:
    job, reasons = Job(**json.loads(described)), []
    os.nice(5)
    for compiler in compilers():
        with job.cache.workshop() as folder:
            try:
                library = _compiled(job, compiler, folder)
                _require_the_same_bits(job, library)
            except (BuildError, OSError) as error:
                if not folder.exists():
                    return  # the cache was deleted, which is no fault of the compiler
                reasons.append(f"{compiler.command[0]}: {error}")
            else:
                job.cache.write(job.name, library.read_bytes())
                return
    job.cache.write(job.failure_name, "\n".join(reasons).encode(errors="replace"))


def _is_long(job: Job) -> bool:
    """Whether the step outgrows the processor's cache of decoded instructions."""
    unrecorded = fields.WORLD | fields.KEEPS_CRASH | fields.PUSHED
    engine = _native.find_engine(job.scalar)
    rows = _native.record_tape("step", job.rotors, job.effects & ~unrecorded, engine)
    return engine.is_software or sum(row[0] in OPERATIONS for row in rows) > LONG_STEP


def _compiled(job: Job, compiler: Compiler, folder: Path) -> Path:
    is_long = _is_long(job)
    flags = [f"-DEXACT_ROTORS={job.rotors}", f"-DEXACT_EFFECTS={job.effects}u"]
    flags += [f"-DEXACT_KIND={job.kind}", f"-DEXACT_IS_LONG={int(is_long)}"]
    flags += recipes()["unit_flags"][job.processor]
    source, style = '#include "instance/exact.h"\n', "long" if is_long else "short"
    return built(compiler, folder, job.scalar, job.unit, source, style=style, flags=flags)


def _require_the_same_bits(job: Job, library: Path) -> None:
    engine = _native.ENGINES[job.scalar][job.unit]
    general, exact = (Trial(engine, job.rotors, job.effects, job.kind) for _ in range(2))
    exact.kernel.load(os.fsencode(library))
    if general.flown() != exact.flown():
        raise BuildError("its bits differ from the general step's")
