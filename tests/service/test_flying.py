"""A served vehicle has the bits of the same flight in a Simulation, whatever the others do."""

import numpy as np
import pytest

import quadc
from quadc.simulation import scenario_document
from quadc.vehicle import file_keys
from tests.support import random_effects

SENSORS = ["sensor/imu", "sensor/barometer", "sensor/magnetometer", "sensor/gps"]
GUST = {"velocity": [0, 4, 0], "start": 0.15, "duration": 0.2}
WORLD = {"wind": [2, 0, 0], "turbulence": {"intensity": 1}, "gusts": [GUST]}
EMPTY = {"vehicles": [], "world": WORLD, "seed": 4}
ALOFT = {"state": "hover", "height": 5}
TRUTH = ("position", "velocity", "attitude", "body_rates", "rotor_speeds", "specific_force", "wind")
SIX = [
    {"position": [0.2 * np.cos(n * np.pi / 3), 0.2 * np.sin(n * np.pi / 3), 0], "spin": spin}
    for n, spin in enumerate(3 * ["cw", "ccw"])
]


def assert_same(state, signals, prefix=""):
    for name in TRUTH:
        assert state[name] == signals[prefix + name].tolist(), name
    for sensor, outputs in state["sensors"].items():
        for output, value in outputs.items():
            assert np.array_equal(value, signals[f"{prefix}{sensor}/{output}"]), output


def twin(vehicle, kind, scalar="float64", sensors=SENSORS):
    components = [*sensors, {"use": "controller/external", "signal": f"cmd/{kind}"}]
    entry = {"id": "v1", "vehicle": vehicle, "scalar": scalar, "start": ALOFT}
    return quadc.Simulation(EMPTY | {"vehicles": [entry], "components": components})


@pytest.mark.parametrize(
    ("name", "kind", "scalar"),
    [
        ("rp1", "pulses", "float64"),
        ("whoop", "throttle", "float32"),
        ("hex_s550", "wrench", "posit16"),
        ("octo_x8", "pulses", "fixed32"),
        ("random", "rotor_speeds", "float64"),
    ],
)
def test_a_created_vehicle_flies_as_in_a_simulation(direct, rng, name, kind, scalar):
    vehicle = random_effects(rng) if name == "random" else quadc.load_vehicle(name)
    ask, count = direct(EMPTY), len(vehicle.rotors)
    ask.create(vehicle=file_keys(vehicle), scalar=scalar, start=ALOFT)
    banded = vehicle if kind != "pulses" else quadc.load_vehicle(vehicle, pulse_band=(1000, 2000))
    simulation = twin(banded, kind, scalar)
    usual = {
        "pulses": np.full(count, 1500),
        "throttle": np.full(count, 0.4),
        "wrench": vehicle.hover_wrench,
        "rotor_speeds": vehicle.hover_speed,
    }[kind]
    for turn in range(8):
        if turn == 4:
            ask("1/srv/physical_params", mass=1.1 * vehicle.mass)
            simulation.change(mass=1.1 * vehicle.mass)
        command = usual * rng.uniform(0.99, 1.01, len(usual))
        ask.send(1, kind, command)
        simulation.send(f"cmd/{kind}", command)
        simulation.step(37)
        assert_same(ask.step(37), simulation.signals)


def test_the_kind_of_command_can_change_at_any_step(direct):
    ask, model = direct(), quadc.Model(quadc.load_vehicle("rp1", pulse_band=(1000, 2000)))
    ask.create(vehicle="rp1", start=ALOFT)
    state = model.hover((0, 0, 5))
    for name, kind, command in 2 * [
        ("wrench", "wrench", [11, 0.01, 0, 0]),
        ("pulses", "pulse", [1400, 1500, 1450, 1451]),
        ("throttle", "throttle", [0.5] * 4),
        ("rotor_speeds", "speed", [1836, 0, 918, 5000]),
    ]:
        ask.send(1, name, command)
        state, got = model.step(state, command, 0.001, steps=5, kind=kind), ask.step(5)
        assert got["position"] + got["rotor_speeds"] == [*state.position, *state.rotor_speeds]
    assert got["pulses"] == pytest.approx([1500, 1000, 1250, 2000], abs=0.1)  # 3,672 rad/s at most


def test_nothing_that_happens_to_others_changes_a_vehicles_bits(direct):
    quiet, busy = direct(EMPTY), direct(EMPTY)
    for ask in (quiet, busy):
        ask.create(start=ALOFT)
    for _ in range(3):
        other = busy.create(vehicle="whoop", start=ALOFT)
        busy.step(13)
        busy(f"{other}/srv/reset")
        wild = busy.create(start=ALOFT | {"body_rates": [9000, 0, 0]})
        assert "diverged" in busy.step(20, wild)["stopped"]
        busy(f"{other}/srv/delete")
        assert busy.step(17) == quiet.step(50)
    assert (other, wild) == (6, 7)  # no id came back

    busy.send(wild, "pulses", [1500] * 4)
    assert "until it is reset" in busy(f"{wild}/state")["rejection"]
    busy(f"{wild}/srv/reset", start=ALOFT)
    assert [busy.step(50, wild)[key] for key in ("time", "stopped")] == [0.2, None]


def test_a_late_vehicle_meets_the_worlds_gusts_and_full_turbulence(direct):
    ask = direct({"vehicles": [], "world": {"gusts": [GUST]}})
    ask.step(200)
    ask.create()
    assert ask.step(50)["wind"] == pytest.approx([0, 4, 0])  # the middle of the gust

    ask = direct({"vehicles": [], "world": {"turbulence": {"intensity": 1}}})
    ask.step(1)
    winds = [ask(f"{ask.create(start=ALOFT, sensors=[])}/state")["wind"] for _ in range(30)]
    assert np.std(winds) == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize("name", ["mission", "four_types", "tilt_rotor", "thrust_stand"])
def test_a_scenario_flies_as_it_does_alone(direct, name):
    ask, simulation = direct(name), quadc.Simulation(name)
    ids = ask("srv/list")["vehicles"]
    ask.create()
    simulation.step(1500)
    states = ask("srv/step", steps=1500, states=True)["states"]
    for id in ids:
        assert_same(states[str(id)], simulation.signals, f"{id}/" * (len(ids) > 1))
    if name == "mission":
        estimate = simulation.signals["estimate/position"].tolist()
        assert states["1"]["estimate"]["position"] == estimate
        ask.send(1, "pulses", [1500] * 4)
        assert "flown by controller/flight_stack" in ask("1/state")["rejection"]
        assert "controller/flight_stack" in ask.refusal("1/srv/sensors", sensors=[])
        ask("1/srv/reset")
        assert_same(ask.step(1500), simulation.signals)


def test_vehicles_that_share_signals_fly_and_are_reset_together(direct):
    def follow(time, signals):
        return signals["lead/rotor_speeds"] * 1.01

    def fail(time, signals):
        return 1 / (time < 0.05) * np.ones(4)

    def pilot(function, reads):
        return [{"use": "controller/callback", "function": function, "reads": reads}]

    vehicles = [
        {"id": "lead"},
        {"id": "v1", "components": pilot(fail, "v1/position")},
        {"id": "wing", "components": pilot(follow, "lead/rotor_speeds")},
    ]
    ask, simulation = direct({"vehicles": vehicles}), quadc.Simulation(vehicles=vehicles[::2])
    ask.send("lead", "rotor_speeds", [1700] * 4)
    simulation.send("lead/cmd/rotor_speeds", [1700] * 4)
    simulation.step(100)
    assert_same(ask.step(100, "wing"), simulation.signals, "wing/")
    assert "ZeroDivisionError" in ask("v1/state")["stopped"]
    assert "shares signals with wing" in ask.refusal("lead/srv/delete")
    assert ask("lead/srv/reset")["with"] == ["wing"]
    assert ask("v1/srv/delete") == {"id": "v1"}
    assert ask.create() == 2  # a trace would call 1 v1 too


def test_the_id_srv_is_refused(direct):
    with pytest.raises(quadc.InputError, match="'srv' is the service's own key"):
        direct({"vehicles": [{"id": "srv"}]})


@pytest.mark.parametrize("scalar", ["float64", "float16"])
def test_new_sensors_disturb_neither_the_body_nor_the_sensors_that_stay(direct, scalar):
    vehicle = {"base": "freestyle_5in", "command_delay": 0.004}
    imu = {"use": "sensor/imu", "rate": 333}
    ask, kept = direct(EMPTY), [imu, "sensor/gps", "sensor/encoder"]
    ask.create(vehicle=vehicle, scalar=scalar, start=ALOFT, sensors=["sensor/barometer", *kept])
    simulation = twin(vehicle, "throttle", scalar, kept)
    ask("1/srv/physical_params", mass=0.8)
    simulation.change(mass=0.8)
    for turn, throttle in enumerate([0.3, 0.35, 0.25]):
        ask.send(1, "throttle", [throttle] * 4)
        simulation.send("cmd/throttle", throttle)
        ask.step(2)
        ask("1/srv/sensors", sensors=kept[::-1] if turn else kept)
        for steps in (0, 1, 1, 1, 120):
            simulation.step(steps or 2)
            assert_same(ask.step(steps), simulation.signals)

    ask("1/srv/sensors", sensors=[{"use": "sensor/mocap", "ideal": True, "rate": 1000}])
    for steps in (0, 7):
        state = ask.step(steps)
        assert state["sensors"]["mocap"]["position"] == state["position"]
        assert list(state["sensors"]) == ["mocap"]


def test_a_rebuilt_vehicle_keeps_the_scenarios_forces_changes_and_faults(direct):
    keys = {
        "components": ["sensor/gps", {"use": "force/schedule", "at": {0.1: {"force": [1, 0, 0]}}}],
        "changes": [{"time": 0.1, "mass": 1.2}, {"time": 0.3, "mass": 0.9}],
        "faults": [{"time": 0.15, "part": "gps", "kind": "stuck"}],
    }
    ask, simulation = direct(keys), quadc.Simulation(keys)
    ask.step(250)
    ask("1/srv/sensors", sensors=["sensor/gps"])
    simulation.step(450)
    assert_same(ask.step(200), simulation.signals)
    ask("1/srv/reset")
    assert ask("1/srv/physical_params")["mass"] == 1


def test_a_flapper_flies_by_its_own_components(direct, tmp_path):
    ask, simulation = direct("flapper", out=tmp_path / "a.npz"), quadc.Simulation("flapper")
    ask.send(1, "pulses", [])
    ask("1/srv/physical_params", mass=0.0125)
    simulation.change(mass=0.0125)
    state, trace = ask.step(3000), simulation.run(3000 * simulation.dt)
    assert state["position"] == trace["position"][-1].tolist()
    assert state["position"][2] > 0.1
    assert (state["pulses"], state["rejected"]) == ([], 1)
    for words in (state["rejection"], ask.refusal("1/srv/rotors"), ask.refusal("srv/create")):
        assert "rotors" in words
        assert simulation.vehicle().name in words
    assert quadc.load_trace(ask.world.live.close()) == trace


@pytest.mark.parametrize("vehicle", ["flapper", "rp1"])
def test_actuators_go_on_through_a_change_of_sensors(direct, vehicle):
    stroke = {"use": "controller/schedule", "signal": "stroke/target", "at": {0: 20}}
    swing = {"use": "actuator/sinusoid", "amplitude": 0.2, "frequency": 3}
    components = {
        "flapper": [stroke, "actuator/sinusoidal_stroke", "force/wings"],
        "rp1": [swing | {"tilt": {"rotors": [0], "about": [0, 1, 0]}}],
    }[vehicle]
    keys = {"vehicle": vehicle, "start": "rest" if vehicle == "flapper" else "hover", "fixed": True}
    keys["components"] = ["sensor/wrench", *components]
    ask, simulation = direct(keys), quadc.Simulation(keys)
    ask.step(133)
    ask("1/srv/sensors", sensors=["sensor/imu", "sensor/wrench"])
    simulation.step(140)
    force = ask.step(7)["sensors"]["wrench"]["force"]
    assert force == simulation.signals["wrench/force"].tolist()


def test_other_rotors_take_over_from_the_bodys_state(direct):
    ask = direct()
    ask.create(vehicle="rp1", start=ALOFT | {"velocity": [1, 2, 0], "body_rates": [0.1, 0, 0.3]})
    ask.send(1, "pulses", [1500] * 4)
    before = ask.step(300)
    reply = ask("1/srv/rotors", rotors=SIX)
    after, body = ask("1/state"), ("position", "velocity", "attitude", "body_rates")
    assert all(after[key] == before[key] for key in (*body, "time", "sensors"))
    assert reply["hover_speeds"] == pytest.approx([np.sqrt(9.80665 / 6 / 8.9e-7)] * 6)
    assert np.sum(np.square(after["rotor_speeds"])) * 8.9e-7 == pytest.approx(12)  # N, as before

    model = quadc.Model(quadc.load_vehicle("rp1", rotors=SIX, pulse_band=(1000, 2000)))
    state = model.rest().replace(**{key: after[key] for key in (*body, "rotor_speeds")})
    ask.send(1, "pulses", [1500] * 4)
    ask.send(1, "pulses", pulses := [1400, 1410, 1390, 1400, 1400, 1400])
    state, got = model.step(state, pulses, 0.001, steps=100, kind="pulse"), ask.step(100)
    assert (got["position"], got["rejected"]) == (state.position.tolist(), 1)
    assert len(ask("1/srv/reset")["state"]["rotor_speeds"]) == 6


def test_a_hovering_vehicle_may_be_left_unable_to_hover(direct):
    ask = direct()
    ask.create(start=ALOFT)
    ask("1/srv/physical_params", mass=9)
    ask("1/srv/rotors", rotors=SIX[:1])
    assert ask.step(100)["velocity"][2] < -0.5
    assert ask("1/srv/reset", start="rest")["state"]["rotor_speeds"] == [0]


def test_pulse_curves_set_the_thrust_and_a_new_band_clamps_the_latched_pulses(direct):
    ask = direct()
    ask.create(vehicle="rp1", start=ALOFT)
    ask.send(1, "pulses", [2000] * 4)
    curves = {"pulse_band": [1100, 1700], "pulse_speed": [4, -4400]}
    curves["pulse_thrust"] = [1.25e-5, -0.0275, 15.125]  # 1.25e-5 (pulse - 1100)^2
    hubs = [
        {key: one[key] for key in ("position", "spin")} for one in ask("1/srv/rotors")["rotors"]
    ]
    ask("1/srv/rotors", rotors=[hub | curves for hub in hubs])
    state = ask.step(500)
    assert (state["pulses"], state["stopped"]) == ([1700] * 4, None)
    assert state["specific_force"][2] == pytest.approx(4 * 1.25e-5 * 600**2)


def test_every_bundled_vehicle_with_rotors_takes_back_what_it_reads_back(direct):
    names = [name for name in quadc.vehicle.bundled_vehicles() if quadc.load_vehicle(name).rotors]
    ask = direct()
    for name in names:
        id = ask.create(vehicle=name, frame="unity")
        for service in ("physical_params", "rotors", "sensors", "camera", "skin"):
            reply = ask(f"{id}/srv/{service}")
            keys = {key: value for key, value in reply.items() if not key.endswith("_speeds")}
            assert ask(f"{id}/srv/{service}", **keys) == reply, (name, service)
    assert len(names) >= 12


def test_a_scenarios_own_vehicle_is_what_create_gives(direct):
    keys = scenario_document("hop")[0].data | {"vehicle": {"base": "octo_x8", "mass": 3.3}}
    ask = direct(keys)
    assert ask(f"{ask.create()}/srv/physical_params")["mass"] == 3.3
