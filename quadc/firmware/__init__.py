"""Builds the images for a microcontroller, and runs them in QEMU."""

from quadc.firmware.building import (
    LIBRARY_FLAGS,
    ToolError,
    build_flight_image,
    build_library,
    build_stack_library,
    link_image,
    memory_of,
    missing_tool,
)
from quadc.firmware.flying import Cost, target_for
from quadc.firmware.measuring import measure_step, step_cost_sources
from quadc.firmware.running import Outcome, Report, run_image
from quadc.firmware.targets import TARGETS, Target
