"""The hints of `quadc fly` lead a newcomer through a gate, in headless Chromium."""

import pytest

from quadc.cli import main
from quadc.vehicle import bundled_multirotors
from tests.fly.pages import choose, follow_the_hints, hold

pytestmark = pytest.mark.slow  # the page needs the core built as WebAssembly


def test_the_hints_lead_every_vehicle_through_the_first_gate(opened):
    page = opened()
    for vehicle in bundled_multirotors():
        for delay in (0.2, 0.8):
            choose(page, vehicle=vehicle, rivals=0)
            follow_the_hints(page, delay)


def test_the_hints_bring_back_one_who_climbed_too_far_and_turned_away(opened):
    page = opened()
    hold(page, "w", 6)
    hold(page, "d", 1.5)
    hints = follow_the_hints(page, 0.4)
    assert "Hold S" in hints
    assert "Tap A" in hints

    page.keyboard.press("r")
    hold(page, "w", 5)
    hold(page, "ArrowUp", 3)
    assert "only from the front" in page.inner_text("#hint")


def test_the_hints_lead_through_a_high_gate_on_a_bend(opened, tmp_path):
    gates = "[{center: [0, -10, 9], size: [3, 2]}, {center: [0, 10, 3], yaw: 3.14}]"
    (tmp_path / "c.yaml").write_text(f"gates: {gates}\nwind: [0, 2, 0]")
    assert main(["fly", "--course", str(tmp_path / "c.yaml"), "--out", str(tmp_path)]) == 0
    assert "Hold W to climb" in follow_the_hints(opened(path=tmp_path / "index.html"), 0.4)
