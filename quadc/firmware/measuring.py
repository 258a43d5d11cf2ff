"""Counts the instructions that a model's step takes on a microcontroller, in QEMU."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from quadc.export import command_initialiser, state_initialiser
from quadc.export.known_flight import known_flight
from quadc.files.output import write_files
from quadc.firmware.building import FIRMWARE, LIBRARY_FLAGS, build_library, link_image, memory_of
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
    """With the library that `make firmware` builds."""
    target = replace(processor, scalar=model.scalar, compensated=model.options.compensated)
    flags = (*LIBRARY_FLAGS, *target.cpu_flags)
    with tempfile.TemporaryDirectory(prefix="quadc-cost-") as name:
        folder = Path(name)
        library = build_library(model.vehicle, target.scalar, flags, folder, target.compensated)
        image = link_image("cost", target, library, *step_cost_sources(model, folder))
        figures, flash = (
            run_image(target, image).figures,
            memory_of(library, target.toolchain).flash,
        )
        return StepOnBoard(figures["instructions_in_flight"], figures["stack_bytes"], flash)
