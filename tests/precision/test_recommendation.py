"""The study's advice: which type, for which processor, and within what range."""

import numpy as np
import pytest

import quadc
from quadc.cli import main
from quadc.vehicle import bundled_multirotors
from tests.control.flights import INDOORS, news, stack
from tests.simulation.helpers import fly, schedule
from tests.support import require_compiler, run, slow

HOLD = {"use": "controller/callback", "function": lambda _, s: 1660 - 300 * s["velocity"][2]}
HELD_BY_A_CALLBACK = {"duration": 0.5, "start": "hover", "components": [HOLD]}


def advice(*scenarios, **options):
    study = quadc.study_precision(list(scenarios), quick=True, **options)
    return study["recommendation"], " ".join(study["answer"])


@pytest.mark.parametrize(("mcu", "scalar"), [("cortex-m4", "float32"), ("cortex-m0", "fixed32")])
def test_the_processor_decides_among_the_types_that_pass(mcu, scalar):
    found, _ = advice("tumble", mcu=mcu, scalars=["float32", "fixed32", "posit16"])
    assert (found["mcu"], found["model"]["scalar"]) == (mcu, scalar)
    assert found["model"]["narrowest"] == ["posit16"]
    assert found["stack"]["scalar"] is None


def test_a_type_that_fails_the_aggressive_flight_is_not_recommended():
    found, words = advice("figure_eight", "aggressive_flight", scalars=["bfloat16"])
    assert found["stack"]["scalar"] is None
    assert "No type that was flown keeps the flight stack within 10 cm" in words


def test_nothing_is_recommended_for_a_controller_that_was_not_varied():
    found, words = advice(HELD_BY_A_CALLBACK, scalars=["float32"])
    assert found["stack"]["scalar"] is None
    assert "Nothing is recommended for the controller" in words


def test_an_unknown_processor_is_refused():
    with pytest.raises(quadc.InputError, match="cortex-m0"):
        quadc.study_precision("tumble", mcu="esp32")


def test_a_range_ends_where_the_types_numbers_are_too_far_apart():
    """float16's are 1/128 m apart from 8 m, and 1/64 m from 16 m; half the tolerance is 1/200."""
    study = quadc.study_precision("tumble", scalars=["float16"], quick=True)
    assert study["ranges"]["model"]["float16"]["distance"] == {"passes_to": 10, "fails_at": 30}
    assert study["recommendation"]["model"]["range"]["distance"] == 10


def furthest_apart(ours, theirs):
    return np.linalg.norm(ours["position"] - theirs["position"], axis=1).max()


def stack_at_the_edge(vehicle, limits):
    """A bent route, at the greatest distance, speed and length together, on another heading."""
    out, leg = -limits["distance"] + 0.83, limits["leg"]
    start = np.array([0.31 * out, out, 25.7])
    speed = 0.9 * limits["speed"]
    steps = [[0, 0, 1], [-0.28 * leg, 0.96 * leg, 0], [-0.28 * leg, 0.9 * leg, 3]]
    route = {"points": (start + np.array(steps)).tolist(), "speed": speed}
    components = [*INDOORS, stack({"waypoints": route}, low_battery=0, critical_battery=0)]
    keys = {"start": {"state": "hover", "position": start.tolist()}, "seed": 7}
    return components, keys | {"vehicle": vehicle, "duration": min(limits["duration"], 30)}


def model_at_the_edge(vehicle, limits):
    """Sinking and rocking, as far out and for as long as the range allows."""
    out, seconds = -limits["distance"] + 0.83, limits["duration"]
    velocity = (min(limits["leg"] / seconds, limits["speed"]) * np.array([-0.28, 0.96, 0])).tolist()
    start = {"state": "hover", "position": [0.31 * out, out, 9.1], "velocity": velocity}
    start["body_rates"] = [0.002, -0.001, -0.5]
    keys = {"start": start, "world": {"wind": velocity, "ground_z": -1000}}
    return [schedule({0: "0.998 hover"})], keys | {"vehicle": vehicle, "duration": seconds}


@pytest.mark.parametrize(
    ("vehicle", "mcu"),
    [slow(name, mcu) for name in bundled_multirotors() for mcu in ("cortex-m4", "cortex-m0")],
)
def test_what_is_recommended_exports_and_passes_at_the_edge_of_its_range(vehicle, mcu, tmp_path):
    require_compiler("g++")
    found, _ = advice(vehicle=vehicle, mcu=mcu, scalars=["float32", "fixed32", "float64"])
    of_stack, of_model = found["stack"], found["model"]

    components, keys = stack_at_the_edge(vehicle, of_stack["range"])
    ours, theirs = (fly(*components, controller=s, **keys) for s in (of_stack["scalar"], "float64"))
    assert not news(ours, "failsafe", "refusal", "crash")
    assert furthest_apart(ours, theirs) < 0.1

    components, keys = model_at_the_edge(vehicle, of_model["range"])
    types = {"scalar": of_model["scalar"], "compensated": of_model["compensated"]}
    assert furthest_apart(fly(*components, **keys, **types), fly(*components, **keys)) < 0.01

    for scalar in {of_stack["scalar"], of_model["scalar"]}:
        folder = tmp_path / scalar
        assert main(["export", vehicle, "--scalar", scalar, "--out", str(folder)]) == 0
        (folder / "main.c").write_text(SELF_TESTS)
        sources = folder / "main.c", folder / "quadc.c", *folder.glob("quadc_stack.c*")
        run("gcc", *sources, "-lm", "-o", folder / "main")
        run(folder / "main")


SELF_TESTS = """#include "quadc_stack.h"
int main(void) {
  static quadc_stack stack;
  return !(quadc_self_test() && quadc_stack_self_test(&stack));
}
"""
