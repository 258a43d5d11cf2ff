"""Writes the core as stand-alone C99, with one vehicle's constants."""

from quadc.export.assembling import described, state_initialiser
from quadc.export.jacobians import jacobian_sources
from quadc.export.known_flight import command_initialiser, hover_command, state_bytes, usual_dt
from quadc.export.lqr import lqr_sources
from quadc.export.project import ExportFolder, example_source
from quadc.export.sections import is_taped, sections_of
from quadc.export.sources import (
    EXPORT_SCALARS,
    delay_steps,
    export_sources,
    model_initialiser,
    timestep_initialiser,
)
from quadc.export.stack import STACK_FILES, stack_sources
from quadc.export.vectors import vector_sources
