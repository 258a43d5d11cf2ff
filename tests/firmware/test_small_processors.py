"""Processors with no floating-point unit, and stacks with an origin or mixed types, in QEMU."""

import pytest

from quadc.firmware import TARGETS
from quadc.firmware_checks.checking import fly_on_both
from quadc.precision.analyses.cost import stack_cost
from quadc.precision.plan import plan_study
from tests.control.flights import OUTDOORS, stack
from tests.support import require_tools_for, slow

MISSION = "arm", {"take_off": 0.3}, {"at": 0.5}, {"waypoints": [[302, 1, 1], [303, 1, 1]]}
FAR = {
    "start": {"state": "rest", "position": [300.3, 0.6, 0]},
    "duration": 1.5,
    "components": [*OUTDOORS, stack(*MISSION)],
}


@pytest.mark.parametrize(
    ("scalar", "mcu"),
    [
        ("fixed32", "cortex-m0"),
        slow("fixed32", "rv32"),
        slow("float32", "cortex-m0"),
        slow("posit16", "rv32"),
        slow("estimator=float32,law=float16,rate_loop=posit16", "cortex-m4"),
        slow("estimator=fixed32,law=float32,rate_loop=fixed32", "rv32"),
    ],
)
def test_it_flies_far_from_the_origin_with_the_hosts_bits(scalar, mcu):
    require_tools_for(mcu)
    is_same, _ = fly_on_both(FAR, scalar, mcu)
    assert is_same


@pytest.mark.slow
@pytest.mark.parametrize("mcu", TARGETS)
def test_the_cheapest_types_are_in_the_order_of_their_cost(mcu):
    """The first three, which is as far as a recommendation usually goes."""
    require_tools_for(mcu)
    (course,) = plan_study("figure_eight").courses
    counts = [stack_cost(course, name, mcu).tick_instructions for name in TARGETS[mcu].by_cost[:3]]
    assert counts == sorted(counts)
