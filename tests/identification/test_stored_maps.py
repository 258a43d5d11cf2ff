"""Column maps that users have kept still mean what they meant, in every key."""

from pathlib import Path

import numpy as np
import pytest

from quadc.logs.column_map import load_map
from quadc.logs.reading import read_logs
from tests.support import G

STORED = Path(__file__).parent / "stored"
approx = pytest.approx


def read(folder, names, header, rows):
    (folder / "log.csv").write_text("\n".join([header, *rows, ""]))
    (log,), _ = read_logs([folder / "log.csv"], load_map(names), 4, lambda *_: None)
    return log


def flight(folder, names, turn, angles):
    header = f"Time stamp,m1,m2,m3,m4,gx,gy,gz,ax,ay,az,north,east,down,vn,ve,vd,{turn}"
    row = f"1100,1200,1500,2000,90,180,-360,0.5,0.25,-1,100,200,-300,10,20,30,{angles}"
    rows = [f"{5000 + 10 * i},{row},16800,1,2,3,4" for i in range(20)]
    log = read(folder, names, f"{header},battery,w1,w2,w3,w4", rows)
    assert (log.kind, log.notes) == ("throttle", [])
    assert all(each.time == approx(np.arange(20) / 100) for each in log.series.values())
    return {name: each.values[-1] for name, each in log.series.items()}


def test_a_flights_map(tmp_path):
    found = flight(tmp_path, STORED / "flight_map_1.yaml", "qx,qy,qz,qw", "0,0,0,1")
    assert abs(found.pop("attitude") @ [1, 0, 0, 1]) == approx(2**0.5)  # facing north
    assert found == {
        "commands": approx([0.1, 0.2, 0.5, 1]),
        "gyro": approx(np.pi * np.array([0.5, -1, 2])),
        "accel": approx(G * np.array([0.5, -0.25, 1])),
        "position": approx([2, 1, 3]),
        "velocity": approx([0.02, 0.01, -0.03]),
        "voltage": approx([16.8]),
        "rotor_speeds": approx(2 * np.pi * np.arange(1, 5)),
    }


def test_euler_angles_in_a_map_with_no_version(tmp_path):
    text = (STORED / "flight_map_1.yaml").read_text().replace("format: 1\n", "")
    text = text.replace("attitude", "euler").replace("qx, qy, qz, qw", "r, p, y")
    (tmp_path / "map.yaml").write_text(text.replace("xyzw", "deg"))
    found = flight(tmp_path, tmp_path / "map.yaml", "r,p,y", "0,0,90")
    assert abs(found["attitude"]) == approx([1, 0, 0, 0])  # facing east


def test_a_sweeps_map(tmp_path):
    header, rows = "duty,load [kg],supply,left,right", ["25,0.5,12.5,5400,6600", "50,2,0,1,1"]
    log = read(tmp_path, STORED / "sweep_map_1.yaml", header, rows)
    found = np.hstack([log.throttle, log.thrust, log.voltage, log.speed])
    assert found == approx([0.25, G / 4, 12.5, 200 * np.pi])
    assert log.notes == ["left out 1 row with no number"]
