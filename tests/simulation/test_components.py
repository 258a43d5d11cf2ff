"""Controllers, actuators, forces and plugins."""

import numpy as np
import pytest

import quadc
from tests.simulation.helpers import fly, high, schedule, use
from tests.support import SCALARS, G, rotate, turn, unrotate

approx = pytest.approx
TILTED = turn((1, 2, 0.5), 0.9)
WEIGHTLESS = {"world": {"gravity": 0}, "start": {"state": "rest", "height": 9, "attitude": TILTED}}


def test_a_schedule_steps_or_interpolates_and_then_holds():
    table = {0.01: [1, 10], 0.02: [3, 0], 0.0404: [0, 5]}
    trace = fly(schedule(table, signal="a"), schedule(table, signal="b", interpolate=True))
    assert trace["a"][:, 0].tolist() == [0] * 10 + [1] * 10 + [3] * 20 + [0] * 61
    assert trace["b"][:, 1] == approx(
        np.interp(trace["time"] + 1e-15, list(table), [10, 0, 5], left=0)
    )


def test_values_in_terms_of_the_vehicle(rp1):
    trace = fly(schedule({0: "1.1 hover - 2*front + 3 + ccw", 0.05: ["max", 0, "hover", "5 left"]}))
    hover, top = rp1.hover_speed[0], rp1.max_speed[0]
    assert trace["cmd/rotor_speeds"][0] == approx(1.1 * hover + np.array([2, 6, 0, 4]))
    assert trace["cmd/rotor_speeds"][-1] == approx([top, 0, hover, -5])
    assert trace["applied/rotor_speeds"][-1] == approx([top, 0, hover, 0])


def test_a_callback_runs_only_when_due_and_its_command_latches():
    times = []

    def law(time, signals):
        times.append(time)
        return None if len(times) == 3 else 1000 + len(times)

    trace = fly(use("controller/callback", function=law, rate=50))
    assert times == approx([0, 0.02, 0.04, 0.06, 0.08])
    assert trace["cmd/rotor_speeds"][::20, 0].tolist() == [1001, 1002, 1002, 1004, 1005, 1005]


def test_phases_come_in_order_and_components_as_listed_within_one():
    order = []

    def named(name):
        return lambda time, signals: order.append((name, signals["imu/gyro"][0]))

    trace = fly(
        use("force/callback", function=named("force")),
        use("controller/callback", function=named("first"), signal="x"),
        use("controller/callback", function=named("second")),
        use("sensor/imu", rate=1000),
        duration=0.002,
    )
    gyro = trace["imu/gyro"][:2, 0]
    assert order == [(name, reading) for reading in gyro for name in ("first", "second", "force")]


def test_a_callback_sees_only_what_it_reads_and_fresh_values():
    seen = []
    law = use("controller/callback", function=lambda _, s: seen.append(dict(s)), reads="voltage")
    sparse = use("recorder/signals", rate=10)
    every = fly(vehicle="whoop", start={"rotor_speeds": "max"})
    fly(law, sparse, vehicle="whoop", start={"rotor_speeds": "max"})
    assert seen == [{"voltage": volts} for volts in every["voltage"][:-1]]


def test_the_servo_ramps_and_then_decays():
    servo = use("actuator/servo", lag=0.03, max_rate=4, limits=0.5, rate=250)
    trace = fly(schedule({0: -2}, signal="servo/target"), servo, duration=0.3)
    time, knee = trace["time"][:-1:4], (0.5 - 0.12) / 4
    angle = np.where(time < knee, -4 * time, -0.5 + 0.12 * np.exp((knee - time) / 0.03))
    assert trace["servo/angle"][:-1:4] == approx(angle, abs=1e-12)
    assert trace["servo/rate"].min() == -4


def test_the_pd_joint_is_a_damped_spring_until_its_torque_runs_out():
    def step_to(target):
        joint = use("actuator/pd_position", target="goal")
        return fly(schedule({0: target}, signal="goal"), joint, duration=0.2, dt=1e-5)

    small, large = step_to(0.1), step_to(-3)
    t = small["time"]
    assert small["pd_position/angle"] == approx(
        0.1 * (1 - (1 + 50 * t) * np.exp(-50 * t)), abs=1e-4
    )
    assert large["pd_position/angle"][:1000] == approx(-0.5 * 2000 * t[:1000] ** 2)
    assert np.abs(large["pd_position/torque"]).max() == 0.2


def test_the_sinusoid():
    trace = fly(use("actuator/sinusoid", amplitude=2, frequency=37, phase=1, offset=3), duration=2)
    phase = 2 * np.pi * 37 * trace["time"][:-1] + 1
    assert trace["sinusoid/angle"][:-1] == approx(3 + 2 * np.sin(phase), abs=1e-12)
    assert trace["sinusoid/rate"][:-1] == approx(4 * np.pi * 37 * np.cos(phase), abs=1e-9)


@pytest.mark.parametrize("scalar", ["float32", "posit16"])
def test_tilted_rotors_fly_as_a_vehicle_built_that_way(rp1, scalar):
    def held(name, angle, **tilt):
        return use(
            "actuator/sinusoid", name=name, amplitude=0, frequency=0, offset=angle, tilt=tilt
        )

    tilts = held("a", 0.3, rotors=[0, 2], about=[0, 2, 0]), held("b", -1, rotors=2, about=[1, 0, 1])
    trace = fly(*tilts, schedule({0: 1700}), scalar=scalar, start={"rotor_speeds": 1700})
    first = rotate(turn((0, 1, 0), 0.3), (0, 0, 1))
    axes = [first, (0, 0, 1), rotate(turn((1, 0, 1), -1), first), (0, 0, 1)]
    rotors = [
        {"position": r.position, "spin": r.spin, "axis": axis}
        for r, axis in zip(rp1.rotors, axes, strict=True)
    ]
    built = quadc.Model(quadc.load_vehicle(rp1, rotors=rotors), scalar)
    start = built.rest().replace(position=(0, 0, 1), rotor_speeds=[1700] * 4)
    assert trace["rotor_axes"][0] == approx(np.ravel(axes))
    end = built.step(start, [1700] * 4, 0.001, 100)
    assert trace.final_state.vector == approx(end.vector, abs=1e-6 if scalar == "float32" else 0.03)


def test_the_bundled_tilt_rotor_moves_while_level():
    trace = quadc.Simulation("tilt_rotor").run()
    assert trace["acceleration"][1200] == approx([G * np.tan(0.2), 0, 0], abs=1e-3)
    assert np.abs(trace["body_rates"]).max() < 1e-9


@pytest.mark.parametrize("frame", ["world", "body"])
def test_an_external_force_and_torque_in_either_frame(frame):
    rows = {0: {"force": [1, -2, 3], "torque": [0.003, 0.006, -0.005]}}
    vehicle = {"base": "rp1", "mass": 2}
    trace = fly(use("force/schedule", frame=frame, at=rows), dt=1e-5, vehicle=vehicle, **WEIGHTLESS)
    force, torque = np.array([1, -2, 3]), np.array([0.003, 0.006, -0.005])
    in_world = rotate(TILTED, force) if frame == "body" else force
    in_body = torque if frame == "body" else unrotate(TILTED, torque)
    assert trace["acceleration"][0] == approx(in_world / 2)
    assert trace["angular_acceleration"][0] == approx(in_body / [0.003, 0.003, 0.005], abs=1e-6)


@pytest.mark.parametrize("scalar", SCALARS)
def test_forces_add_up_in_every_type(scalar):
    first = use("force/schedule", at={0: [4, 0, 0, 0, 0, 0.01], 0.05: 0})
    second = use("force/callback", name="tether", function=lambda *_: {"force": (0, 2, 0)})
    trace = fly(first, second, scalar=scalar, compensated=True)
    assert trace["velocity"][-1, :2] == approx([0.2, 0.2], rel=0.02)
    assert trace["body_rates"][-1, 2] == approx(0.1, rel=0.02)


def test_a_spring_by_callback_keeps_its_period():
    spring = use("force/callback", function=lambda _, s: [-25 * s["position"][0], 0, 0, 0, 0, 0])
    trace = fly(spring, duration=2 * np.pi / 5, dt=1e-4, start=high(velocity=(1, 0, 0)))
    assert trace["position"][:, 0] == approx(np.sin(5 * trace["time"]) / 5, abs=5e-4)


PLUGINS = '''
class Odometer:
    """Distance flown, with a scale error."""

    def __init__(self, setup, *, scale: float = 1.0, rate=100):
        setup.reads("velocity")
        setup.writes(f"{setup.name}/distance", unit="m")
        self.setup, self.gain, self.total = setup, scale * setup.period, setup.random().random()

    def __call__(self, time, signals):
        self.total += self.gain * signals["velocity"][0]
        if time == 0.05:
            self.setup.note("half way")
        return self.total

def winch(setup, pull: float):
    setup.pushes("body")
    return lambda time, signals: {f"{setup.name}/force": (0, pull, 0)}
'''


@pytest.fixture
def installed(tmp_path, monkeypatch):
    (tmp_path / "their_plugins.py").write_text(PLUGINS)
    info = tmp_path / "their_plugins-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: their-plugins\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[quadc.plugins]\nsensor.odometer = their_plugins:Odometer\n"
        "force/winch = their_plugins:winch\nsensor.broken = their_plugins:Missing\n"
    )
    monkeypatch.syspath_prepend(tmp_path)


@pytest.mark.usefixtures("installed")
def test_another_packages_plugins():
    components = [use("sensor/odometer", scale="2"), use("force/winch", pull=3)]
    simulation = quadc.Simulation(components=components, start=high(velocity=(1, 0, 0)))
    trace = simulation.run(0.1)
    assert np.ptp(trace["odometer/distance"]) == approx(0.2)
    assert trace["velocity"][-1, 1] == approx(0.3)
    assert (trace.units["odometer/distance"], str(trace.events[0])) == ("m", "0.05 s: half way")
    simulation.reset()
    assert simulation.run(0.1) == trace == quadc.Simulation(trace, run_code=True).run()

    with pytest.raises(quadc.InputError, match=r"unknown key 'scael'. Did you mean 'scale'"):
        fly(use("sensor/odometer", scael=2))
    with pytest.raises(quadc.InputError, match="Did you mean 'sensor/odometer'"):
        fly("sensor/odometr")
    with pytest.raises(quadc.InputError, match=r"their_plugins:Missing. does not load"):
        fly("sensor/broken")


@pytest.mark.parametrize(
    ("result", "words"),
    [
        ([1, 2, 3], "cmd/rotor_speeds must be 4 numbers, got 3"),
        ("fast", "must hold only real numbers"),
        ({"cmd/rotor_speed": 1}, "Did you mean 'cmd/rotor_speeds'"),
    ],
)
def test_a_callbacks_wrong_result_is_named(result, words):
    with pytest.raises(quadc.InputError, match=f"at 0 s, from controller/callback: .*{words}"):
        fly(use("controller/callback", function=lambda *_: result))
