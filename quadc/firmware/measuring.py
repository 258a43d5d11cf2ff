"""Counts the instructions that a model's step takes on a microcontroller, in QEMU."""

import hashlib
import json
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from quadc.compiler import cached
from quadc.export import command_initialiser, export_sources, state_initialiser
from quadc.export.known_flight import known_flight
from quadc.files.output import write_files
from quadc.firmware.building import FIRMWARE, LIBRARY_FLAGS, library_of, link_image, memory_of, tool
from quadc.firmware.running import run_image
from quadc.firmware.targets import Target
from quadc.model import Model


def step_cost_sources(model: Model, folder: Path) -> list[Path]:
    """The files that a program needs for `report_step_cost`. One is written into `folder`."""
    flight = known_flight(model)
    text = (
        '#include "step_cost.h"\n\n'
        f"const quadc_real measured_start[] = {state_initialiser(flight.start)};\n"
        f"const quadc_real measured_command[] = {command_initialiser(model, flight.command)};\n"
    )
    return [FIRMWARE / "programs/step_cost.c", *write_files(folder, {"measured.c": text})]


class StepOnBoard(NamedTuple):
    """Of one step in flight. `flash_bytes` is the whole library's."""

    instructions: int
    stack_bytes: int
    flash_bytes: int


def measure_step(model: Model, processor: Target) -> StepOnBoard:
    """With the library that `make firmware` builds. The same code is measured only once."""
    target = replace(processor, scalar=model.scalar, compensated=model.options.compensated)
    sources = export_sources(model.vehicle, target.scalar, compensated=target.compensated)
    programs = [path.read_bytes() for path in sorted(FIRMWARE.rglob("*")) if path.is_file()]
    version = tool("gcc", "--version", of=target.toolchain)
    digest = hashlib.sha256(repr((sources, programs, version, target, LIBRARY_FLAGS)).encode())
    name = f"step-{digest.hexdigest()[:32]}.json"
    figures = cached(name, lambda: json.dumps(_measured(model, target, sources)).encode())
    return StepOnBoard(*json.loads(figures))


def _measured(model: Model, target: Target, sources: dict[str, str]) -> StepOnBoard:
    with tempfile.TemporaryDirectory(prefix="quadc-cost-") as name:
        folder = Path(name)
        library = library_of("quadc", sources, (*LIBRARY_FLAGS, *target.cpu_flags), folder)
        image = link_image("cost", target, library, *step_cost_sources(model, folder))
        figures, memory = run_image(target, image).figures, memory_of(library, target.toolchain)
        return StepOnBoard(figures["instructions_in_flight"], figures["stack_bytes"], memory.flash)
