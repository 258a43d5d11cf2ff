"""`quadc sweep --faults`."""

import re

import pytest

import quadc
from quadc.cli import main
from quadc.sweeps import plan, standard_faults
from quadc.vehicle import bundled_multirotors
from tests.control.flights import BREAKABLE
from tests.sweeps.test_sweep import swept

HOP = """
start: rest
duration: 7
components:
  - sensor/imu
  - sensor/mocap
  - {use: controller/schedule, signal: pilot/setpoint, at: {0: [0, 0, 2, 0, 0, 0, 0, 0, 0, 0]}}
  - {use: controller/flight_stack, mission: [arm, offboard, {wait: 3}, land]}
"""


@pytest.fixture
def try_only(monkeypatch):
    """Leaves out the faults that a test does not look at."""

    def choose(*names):
        every = standard_faults._faults
        monkeypatch.setattr(
            standard_faults, "_faults", lambda flight: (f for f in every(flight) if f[0] in names)
        )

    return choose


@pytest.mark.slow
def test_the_table_the_page_and_the_replays(tmp_path, capsys, no_workers):
    (tmp_path / "hop.yaml").write_text(HOP)
    rows = swept(out := tmp_path / "out", str(tmp_path / "hop.yaml"), "--faults")
    by_fault = {}
    for row in rows:
        by_fault.setdefault(row["fault"], []).append(row)
    assert {len(own) for own in by_fault.values()} == {5}
    assert {"pilot/setpoint silent", "mocap stuck for 2 s", "rotor/3 weak"} < by_fault.keys()
    lost = {row["fault"] for row in rows if row["verdict"] != "survived"}
    assert lost == {"imu silent", "imu stuck", *(f"rotor/{n} dead" for n in range(4))}
    assert "Not survived: imu silent; imu stuck; rotor/0 dead" in capsys.readouterr().out

    # With no IMU the motors stop after 1 s, and it falls from 2 m.
    fall = by_fault["imu silent"][1]
    assert float(fall["impact_speed"]) == pytest.approx((2 * 9.81 * 2) ** 0.5, rel=0.05)
    assert float(fall["time_to_notice"]) == pytest.approx(0.05, abs=0.003)
    assert (fall["verdict"], fall["outcome"]) == ("motors stopped", "crashed")

    links = re.findall(r'href="(replays/[^"]+)"', (out / "index.html").read_text())
    assert len(links) == len(by_fault)
    assert all("<canvas" in (out / link).read_text() for link in links)
    swept(out, str(tmp_path / "hop.yaml"), "--seeds", "1")
    assert not list(out.glob("replays/*"))


def test_a_controller_of_ones_own_strays_from_its_usual_path(tmp_path, try_only):
    try_only("barometer height scaled by 0.5", "barometer silent for 2 s", "barometer stuck")
    thrust = "9.80665 + 9 * (20 - s['barometer/height']) - 6 * s['velocity'][2]"
    (tmp_path / "law.py").write_text(f"def law(time, s): return [{thrust}, 0, 0, 0]")
    own = "{use: controller/callback, signal: cmd/wrench, function: 'law.py:law', rate: 50}"
    (tmp_path / "s.yaml").write_text(
        f"start: {{height: 20}}\nduration: 5\ncomponents: [sensor/barometer, {own}]"
    )
    rows = swept(tmp_path / "out", str(tmp_path / "s.yaml"), "--faults", "--workers", "1")
    first = {row["fault"]: row for row in reversed(rows)}
    assert first["barometer height scaled by 0.5"]["verdict"] == "strayed"
    assert float(first["barometer height scaled by 0.5"]["strayed"]) == pytest.approx(20, abs=1)
    assert first["barometer silent for 2 s"]["verdict"] == "survived"
    assert not first["barometer stuck"].get("time_to_notice")


def test_a_late_fault_is_flown_until_it_has_played_out(tmp_path, no_workers, try_only):
    try_only("mocap silent")
    sensors = "[sensor/imu, sensor/mocap, controller/flight_stack]"
    (tmp_path / "s.yaml").write_text(f"start: {{height: 2}}\nduration: 1\ncomponents: {sensors}")
    rows = swept(tmp_path / "out", str(tmp_path / "s.yaml"), "--faults")
    lost = [row for row in rows if row["fault"] == "mocap silent"]
    assert {(row["outcome"], float(row["final_z"])) for row in lost} == {("failsafe", 0)}


def test_a_flight_that_never_leaves_the_ground_is_refused(tmp_path, capsys):
    (tmp_path / "s.yaml").write_text("start: rest\nduration: 1")
    assert main(["sweep", str(tmp_path / "s.yaml"), "--faults", "--out", str(tmp_path / "o")]) == 2
    assert "never takes off" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize("vehicle", bundled_multirotors())
def test_every_vehicle_survives_all_that_can_be_survived(
    tmp_path, monkeypatch, no_workers, vehicle
):
    monkeypatch.setattr("quadc.sweeps.fault_report._MOST_REPLAYS", 1)  # each is a further flight
    rows = swept(tmp_path, "mission", "--faults", "--vehicle", vehicle)
    is_quad = len(quadc.load_vehicle(vehicle).rotors) == 4
    fatal = {"imu silent", "imu stuck", *(f"rotor/{n} dead" for n in range(4 * is_quad))}
    assert {row["fault"] for row in rows if row["verdict"] != "survived"} <= fatal
    assert len(rows) >= 280


def test_flights_that_the_cascade_finished_are_counted(
    tmp_path, capsys, no_workers, try_only, monkeypatch
):
    """The law breaks at 2 s, or never."""
    monkeypatch.setattr(plan, "_trials_apart", plan._trials_of)
    try_only("mocap silent for 2 s")
    (scenario := tmp_path / "s.yaml").write_text(
        "duration: 3\nstart: {height: 5}\ncomponents: [sensor/imu, sensor/mocap, "
        "{use: controller/flight_stack, "
        "mission: [{at: 2}, {change: {law_settings: {divisor: 1}}}]}]"
    )
    vary = "flight_stack.mission[1].change.law_settings.divisor=0,1"
    rows = swept(tmp_path / "out", str(scenario), "--law", BREAKABLE, "--vary", vary, "--faults")
    half = len(rows) // 2
    assert [row["takeover"] for row in rows] == ["law_not_finite"] * half + [""] * half
    page = (tmp_path / "out/index.html").read_text()
    assert page.count("○") == sum(row["verdict"] == "survived" for row in rows[:half]) > 0
    own = sum(row["verdict"] == "survived" for row in rows[half:])
    for text in (capsys.readouterr().out, page):
        assert f"took over from the law in {half} of {len(rows)} flights ({half} law_not" in text
        assert f"{own} survived with no takeover" in text
        assert re.search(r"even with no fault, at 2(\.00\d)?\ss", text)
