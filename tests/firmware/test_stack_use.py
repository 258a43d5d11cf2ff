"""The stack use that an export's headers state, against the compiler's own call graph."""

import numpy as np
import pytest

from quadc.cli import main
from quadc.firmware import TARGETS
from tests.firmware.call_graph import measured, stated_in
from tests.support import random_effects, random_vehicle, require_system_packages, slow

QUICK = [("hex_s550", "--scalar posit16", "m4")]
SLOW = [
    ("whoop", "--lqr", "m4"),
    ("crazyflie_measured", "--scalar float16 --compensated", "m4"),
    ("rp1", "--full --dt 0.0001", "m7"),
    ((random_vehicle, 16), "--scalar float64 --lqr", "m7"),
    ((random_vehicle, 16), "--scalar posit32 --compensated", "m4"),
    ((random_effects, 1), "--scalar float64 --compensated", "m4"),
]


@pytest.mark.parametrize(
    ("vehicle", "options", "mcu"),
    [*QUICK, *(slow(*case) for case in SLOW)],
)
def test_the_stated_stack_is_enough_and_not_idly_large(
    tmp_path, monkeypatch, vehicle, options, mcu
):
    require_system_packages("arm")
    if not isinstance(vehicle, str):
        made, vehicle = vehicle[0](np.random.default_rng(5), vehicle[1]), "rp1"
        monkeypatch.setattr("quadc.cli.export.load_vehicle", lambda _: made)
    assert main(["export", vehicle, *options.split(), "--out", str(tmp_path)]) == 0
    files = {path.name: path.read_text("utf-8") for path in tmp_path.glob("quadc*.[ch]*")}
    stated = {name: size for text in files.values() for name, size in stated_in(text).items()}
    used = measured(tmp_path, files, TARGETS[f"cortex-{mcu}"])
    assert {"quadc_step", "quadc_self_test", "quadc_make_timestep"} < used.keys()
    for name, size in used.items():
        assert size <= stated[name] <= 2 * size + 1200, name
