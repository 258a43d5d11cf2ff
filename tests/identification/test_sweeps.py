"""Sweeps on a thrust stand and in a wind tunnel."""

import numpy as np
import pytest

import quadc
from tests.support import G

approx = pytest.approx
THROTTLES = np.linspace(0.1, 1, 12)
SPEEDS = 300 + 2000 * THROTTLES - 300 * THROTTLES**2


def rcbenchmark(folder, unit="gf", factor=1000 / G):
    header = f"ESC signal (µs),Thrust ({unit}),Voltage (V),Motor Electrical Speed (RPM)"
    rows = [
        1000 + 1000 * THROTTLES,
        factor * 1.1e-6 * SPEEDS**2,
        11 + 0 * SPEEDS,
        SPEEDS * 30 / np.pi,
    ]
    np.savetxt(
        folder / "a.csv",
        np.transpose(rows),
        "%.6g",
        ",",
        header=header,
        comments="",
        encoding="utf-8",
    )
    return folder / "a.csv"


@pytest.mark.parametrize("base", ["whoop", "crazyflie", "freestyle_5in", "octo_x8"])
def test_the_base_hardly_matters(base, tmp_path):
    vehicle, summary = quadc.identify(rcbenchmark(tmp_path), base)
    assert vehicle.thrust_coefficient == approx(1.1e-6, rel=0.03)
    assert summary["r_squared"]["thrust"] > 0.99
    assert vehicle.rotors[0].max_thrust > 0.9999 * 1.1e-6 * SPEEDS.max() ** 2


@pytest.mark.parametrize(
    ("unit", "factor"), [("N", 1), ("kgf", 1 / G), ("N", -1), ("gf", -1000 / G)]
)
def test_other_units_and_a_propeller_that_pushes(unit, factor, tmp_path):
    vehicle, summary = quadc.identify(rcbenchmark(tmp_path, unit, factor), "rp1")
    assert vehicle.thrust_coefficient == approx(1.1e-6, rel=1e-3)
    assert len(summary["notes"]) == (factor < 0)


def test_a_wind_tunnel_gives_the_propellers_curves(tmp_path):
    speeds, airspeeds = (each.ravel() for each in np.meshgrid(SPEEDS[4:], [0, 6, 12, 18]))
    share = airspeeds / (speeds * 0.0635 / np.pi) / 0.85
    thrust = 1 - 0.2 * share - 0.8 * share**2
    power = 2e-8 * speeds**3 * (0.28 + 0.72 * thrust * (1 + 0.8 * share))
    rows = np.column_stack(
        [speeds, airspeeds, 1.1e-6 * speeds**2 * thrust, 16 + 0 * power, power / 16]
    )
    np.savetxt(tmp_path / "a.csv", rows, delimiter=",", header="w,v,t,u,i", comments="")
    units = {"rotor_speeds": "w rad/s", "airspeed": "v m/s", "thrust": "t N"}
    units |= {"voltage": "u V", "current": "i A"}
    lines = (
        "{}: {{columns: {}, unit: {}}}".format(key, *text.split()) for key, text in units.items()
    )
    (tmp_path / "map.yaml").write_text("\n".join(lines))
    base = quadc.load_vehicle("rp1", rotor_radius=0.0635)
    keywords = {"columns": tmp_path / "map.yaml", "report": tmp_path / "a.html"}
    vehicle, _ = quadc.identify(tmp_path / "a.csv", base, **keywords)
    found = vehicle.zero_thrust_advance_ratio, vehicle.thrust_bend, vehicle.power_coefficient
    assert found == approx((0.85, 0.8, 2e-8), rel=0.01)
    assert vehicle.envelope.airspeed == 18
