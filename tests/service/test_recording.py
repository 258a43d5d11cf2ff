"""The trace of a world whose vehicles come, go and change."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import quadc
from quadc.viewer import SKINS, Replay
from tests.service.test_flying import ALOFT, SIX


def closed(ask):
    return quadc.load_trace(ask.world.live.close())


@pytest.mark.parametrize("rate", [1000, 300])
def test_a_scenarios_trace_is_that_of_quadc_run(direct, tmp_path, rate):
    recorder = {"use": "recorder/signals", "rate": rate, "signals": ["a/*", "imu", "position"]}
    keys = {
        "components": ["sensor/imu", recorder],
        "vehicles": [
            {"id": "a", "changes": [{"time": 0.2, "mass": 2}]},
            {"id": "b", "start": {"height": 0.5, "velocity": [0, 0, -6]}},
        ],
    }
    ask = direct(keys, out=tmp_path / "a.npz")
    ask.step(512)
    trace, alone = closed(ask), quadc.Simulation(keys).run(0.512)
    assert trace == alone
    assert sorted(map(str, trace.events)) == sorted(map(str, alone.events))
    assert (trace.about["outcome"], trace.units) == ("crashed", alone.units)


@pytest.mark.parametrize("ending", ["npz", "csv", "h5"])
def test_every_state_of_every_life_is_kept(direct, tmp_path, ending):
    ask, seen = direct(out=tmp_path / f"a.{ending}"), {}

    def fly(steps, **names):
        for _ in range(steps):
            for name, id in names.items():
                state = ask(f"{id}/state")
                seen[name.replace("_", "-"), round(1000 * state["time"])] = state
            ask.step(1)

    fly(3)
    ask.create(start=ALOFT, skin="pink")
    ask.send(1, "pulses", [1500] * 4)
    fly(125, v1=1)
    ask.create(vehicle="whoop", start=ALOFT)
    ask.send(1, "wrench", [12, 0, 0, 0])
    fly(10, v1=1, v2=2)
    ask("1/srv/reset")
    ask("2/srv/physical_params", mass=0.04)
    ask("2/srv/sensors", sensors=["sensor/mocap"])
    fly(10, v1=1, v2=2)
    ask("1/srv/rotors", rotors=SIX)
    ask("1/srv/skin", skin="snow")
    ask.create(start=ALOFT | {"body_rates": [9000, 0, 0]})
    fly(10, v1_2=1, v2=2, v3=3)
    ask("2/srv/delete")
    fly(10, v1_2=1)

    trace = closed(ask)
    assert trace["time"].tolist() == [step * 0.001 for step in range(169)]
    for (name, row), state in seen.items():
        for key in ("position", "attitude", "rotor_speeds"):
            assert trace[f"{name}/{key}"][row].tolist() == state[key]
        for sensor, outputs in state["sensors"].items():
            for key, value in outputs.items():
                assert trace[f"{name}/{sensor}/{key}"][row].tolist() == value

    def span(name):
        rows = np.flatnonzero(~np.isnan(trace[name][:, 0]))
        assert len(rows) == np.ptp(rows) + 1
        return rows[0], rows[-1]

    names = ("v1/position", "v1/cmd/pulses", "v1-2/position", "v2/mocap/position", "v3/position")
    assert list(map(span, names)) == [(3, 148), (3, 127), (148, 168), (138, 158), (148, 148)]
    assert trace["v1/cmd/wrench"][130].tolist() == [12, 0, 0, 0]
    causes = [(one.vehicle, one.cause) for one in trace.events if one.kind != "envelope"]
    assert causes == [
        *[("v1", "create"), ("v2", "create"), ("v1", "reset"), ("v2", "mass"), ("v2", "sensors")],
        *[("v1-2", "rotors"), ("v3", "create"), ("v3", "body_rates"), ("v2", "delete")],
    ]
    assert trace.about["vehicles"][1]["changes"][0] == {"time": 0.138, "mass": 0.04}

    quad, _, six, _ = Replay(trace).flights
    assert [quad.look_at(time).is_present for time in (0, 0.1, 0.15)] == [False, True, False]
    assert (quad.look_at(0.1).paint, six.look_at(0.15).paint) == (SKINS["pink"], SKINS["snow"])
    quadc.write_replay(trace, tmp_path / "a.html")
    assert SKINS["snow"][0] in (tmp_path / "a.html").read_text("utf-8")


def test_a_name_that_comes_back_in_another_form_gets_its_own_signal(direct, tmp_path):
    joint = {"use": "actuator/sinusoid", "amplitude": 1, "frequency": 1}
    ask = direct({"components": [joint, "sensor/encoder"]}, out=tmp_path / "a.npz")
    ask.step(5)
    ask("1/srv/sensors", sensors=[{"use": "sensor/encoder", "joint": "sinusoid"}])
    ask.step(5)
    trace = closed(ask)
    assert (trace["encoder/speed"].shape, trace["encoder-2/speed"].shape) == ((11, 4), (11, 1))


def test_a_full_disk_ends_the_service_with_its_name(direct, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.TemporaryFile", lambda dir: Path("/dev/full").open("r+b"))  # noqa: SIM115
    ask = direct({"seed": 1}, out=tmp_path / "a.npz")
    with pytest.raises(OSError, match="No space"):
        ask.step(1000)
    with pytest.raises(quadc.InputError, match=r"cannot write .*a\.npz: No space"):
        ask.world.live.close()


def test_rows_do_not_stay_in_memory(direct, tmp_path):
    ask = direct(out=tmp_path / "a.npz")
    ask.create(start=ALOFT)
    tracemalloc.start()
    ask.step(20_000)  # 10 MB of rows
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e6
    assert closed(ask)["position"].shape == (20_001, 3)


def test_a_file_that_cannot_be_replaced_is_refused_at_once_and_an_idle_run_replaces_none(
    direct, tmp_path
):
    (notes := tmp_path / "notes.csv").write_text("mine")
    with pytest.raises(quadc.InputError, match=r"notes\.csv"):
        direct(out=notes)
    quadc.Simulation("hop").record(earlier := tmp_path / "a.npz", 0.01)
    assert direct(out=earlier).world.live.close() == tmp_path / "a.partial.npz"
    assert len(quadc.load_trace(earlier)["time"]) == 11
