"""Faults in sensors, signals and rotors."""

import numpy as np
import pytest

import quadc
from tests.control.flights import fault
from tests.simulation.helpers import fly, high, schedule, use

approx = pytest.approx
SENSORS = [use(f"sensor/{name}", ideal=True, rate=1000) for name in ("gps", "barometer")]


def climbing(*faults, components=SENSORS):
    start = high(velocity=(1, 2, 3))
    return fly(*components, start=start, faults=list(faults), duration=0.1)


def test_offsets_and_scales_act_in_order_for_their_duration():
    faults = (
        fault(0.02, "gps", "scale", value=[2, 1, 1], duration=0.04),
        fault(0.04, "gps", "offset", value=5),
    )
    trace, true = climbing(*faults), climbing()["gps/position"]
    expected = true.copy()
    expected[20:60, 0] *= 2
    expected[40:] += 5
    assert np.array_equal(trace["gps/position"], expected)
    assert np.array_equal(trace["gps/velocity"], climbing()["gps/velocity"])
    assert [(e.time, e.detail) for e in trace.events if e.kind == "fault"] == [
        (0.02, "gps scaled by 2, 1, 1 for 0.04 s"),
        (0.04, "gps offset by 5"),
        (0.06, "the fault in gps ends"),
    ]


@pytest.mark.parametrize("kind", ["silent", "stuck"])
def test_a_silent_or_stuck_sensor_keeps_every_output(kind):
    trace, true = climbing(fault(0.03, "gps", kind, duration=0.02)), climbing()
    for name in ("gps/position", "gps/geodetic"):
        assert (trace[name][29:50] == true[name][29]).all()
        assert np.array_equal(trace[name][50:], true[name][50:])


def test_what_a_sensor_works_out_follows_the_fault():
    moved = climbing(
        fault(0, "barometer", "offset", value=30), fault(0, "gps", "offset", value=[0, 0, 30])
    )
    higher = fly(*SENSORS, start=high(height=130, velocity=(1, 2, 3)), duration=0.1)
    for name in ("barometer/pressure", "barometer/height", "gps/geodetic"):
        assert moved[name] == approx(higher[name], rel=1e-12)
    thinner = climbing(fault(0, "barometer", "offset", value=-12, output="pressure"))
    assert thinner["barometer/height"] - thinner["position"][:, 2] == approx(1.01, abs=0.01)


@pytest.mark.parametrize("vehicle", ["rp1", "racer_5in"])
@pytest.mark.parametrize(
    ("keys", "share"), [({"kind": "scale", "value": 0.6}, 0.6), ({"kind": "silent"}, 0)]
)
def test_a_rotor_loses_its_thrust_and_torque_alike(vehicle, keys, share):
    def load(*faults):
        trace = fly(vehicle=vehicle, fixed=True, faults=list(faults), duration=0.02)
        return np.column_stack([trace["rotor_thrusts"], trace["stand/torque"]])

    whole, none = load(), load(fault(0, "rotor/2", "scale", value=0))
    weak = load(fault(0.005, "rotor/2", duration=0.01, **keys))
    assert none[10, 2] == 0
    assert np.abs(none[10, 4:]).min() > 1e-3
    assert weak[10] == approx(none[10] + share * (whole[10] - none[10]), abs=1e-3)
    assert weak[[3, 18]] == approx(whole[[3, 18]], abs=1e-3)


def test_a_stuck_rotor_keeps_its_speed_and_an_offset_is_in_newtons():
    faults = [fault(0, "rotor/0", "stuck"), fault(0, "rotor/1", "offset", value=0.5)]
    trace = fly(schedule({0: 2000}), fixed=True, faults=faults, duration=0.3)
    assert np.ptp(trace["rotor_speeds"][:, 0]) == 0
    assert trace["rotor_thrusts"][-1, 1:] - 8.9e-7 * 2000**2 == approx([0.5, 0, 0], abs=1e-4)


def test_commands_and_forces_act_with_their_faults():
    weight = quadc.load_vehicle("rp1").hover_wrench[0]
    faults = [
        fault(0, "cmd/throttle", "offset", value=-2),
        fault(0, "external/force", "scale", value=2),
    ]
    lift = use("force/schedule", at={0: {"force": [0, 0, weight]}})
    throttle = schedule({0: 0.5}, signal="cmd/throttle")
    trace = fly(throttle, lift, start=high(rotor_speeds=0), faults=faults, duration=0.01)
    assert not trace["cmd/throttle"].any()
    assert trace["acceleration"][-1, 2] == approx(weight)


def test_a_signal_that_was_sent_once_has_a_fault_only_while_that_lasts():
    simulation = quadc.Simulation(
        faults=[fault(0.01, "cmd/rotor_speeds", "scale", value=0.5, duration=0.01)]
    )
    simulation.send("cmd/rotor_speeds", 1000)
    assert simulation.run(0.03)["cmd/rotor_speeds"][[5, 15, 25], 0].tolist() == [1000, 500, 1000]


def test_each_vehicle_has_its_own_faults():
    vehicles = [{"id": "a"}, {"id": "b", "faults": [fault(0, "gps", "offset", value=7)]}]
    trace = fly(*SENSORS, vehicles=vehicles, duration=0.01)
    assert trace["b/gps/position"] - trace["a/gps/position"] == approx(7)


def test_a_trace_flies_its_faults_again(tmp_path):
    faults = [fault(3, "gps", "stuck"), fault(4, "rotor/0", "scale", value=0.8)]
    quadc.Simulation("mission", faults=faults, duration=5).record(tmp_path / "a.npz")
    first, again = quadc.load_trace(tmp_path / "a.npz"), quadc.Simulation(tmp_path / "a.npz").run()
    assert np.array_equal(first["position"], again["position"])
    assert first.events == again.events


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("part: gpz, kind: stuck", "Did you mean 'gps'"),
        ("part: gps, kind: frozen", "silent"),
        ("part: gps, kind: offset", "needs a 'value'"),
        ("part: gps, kind: stuck, value: 1", "takes no 'value'"),
        ("part: gps, kind: offset, value: [1, 2]", "has 3 numbers, and this value has 2"),
        ("part: gps, kind: stuck, output: speed", "has no output 'speed'"),
        ("part: rotor/4, kind: silent", "rotor/0 to rotor/3"),
        ("part: rotor/0, kind: scale, value: -1", "cannot be negative"),
        ("part: position, kind: stuck", "true state"),
        ("part: camera, kind: stuck", "is a picture"),
        ("part: gps, kind: stuck, duration: 0", "duration"),
    ],
)
def test_a_bad_fault_gets_its_line(keys, words, tmp_path):
    text = f"components: [sensor/gps, sensor/camera]\nfaults:\n- {{time: 1, {keys}}}\n"
    (tmp_path / "s.yaml").write_text(text)
    with pytest.raises(quadc.InputError) as raised:
        quadc.Simulation(tmp_path / "s.yaml")
    assert "s.yaml:3: " in str(raised.value)
    assert words in str(raised.value)
