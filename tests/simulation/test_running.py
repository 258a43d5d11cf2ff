"""The runner: the model's own bits, several vehicles, changes, divergence and real time."""

import tracemalloc
import zlib

import numpy as np
import pytest

import quadc
from quadc.binding import _native
from quadc.files import limits
from quadc.simulation.scenario.sources import bundled_scenarios
from tests.simulation.helpers import fly, high, schedule, use
from tests.support import SCALARS, WIDE_RANGING, G, busy_world, random_effects, random_state

approx = pytest.approx
SIGNALS = {"speed": "rotor_speeds", "throttle": "throttle", "pulse": "pulses", "wrench": "wrench"}


@pytest.mark.parametrize("scalar", SCALARS)
@pytest.mark.parametrize("kind", SIGNALS)
def test_a_simulation_has_the_bits_of_a_rollout(rng, scalar, kind):
    vehicle, world = random_effects(rng, 6, command_delay=0.004), busy_world()
    model = quadc.Model(vehicle, scalar, compensated=True, world=world)
    shares = rng.uniform(0.2, 0.8, (60, 6))
    commands = {
        "speed": shares * vehicle.max_speed,
        "throttle": shares,
        "pulse": 1000 + 1000 * shares,
        "wrench": shares[:, :4] * [2 * G * vehicle.mass, 0.01, 0.01, 0.001],
    }[kind]
    table = schedule(
        dict(zip(np.arange(60) / 1000, commands, strict=True)), signal=f"cmd/{SIGNALS[kind]}"
    )
    keys = {"vehicle": vehicle, "scalar": scalar, "compensated": True, "world": world}
    simulation = quadc.Simulation(components=[table], start=random_state(rng, model, 0.4), **keys)
    rolled = model.rollout(simulation.state(), commands, 0.001, kind=kind)
    trace = simulation.run(0.06)
    assert all(np.array_equal(trace[name], rolled[name]) for name in rolled)
    assert (trace.final_state, trace.events) == (rolled.final_state, rolled.events)


def test_true_signals_against_the_model():
    vehicle = quadc.load_vehicle(
        "rp1", battery_sag=0.3, battery_capacity=50, power_coefficient=8e-9
    )
    delayed = quadc.load_vehicle(vehicle, command_delay=0.005)
    trace = fly(schedule({0: [1500, 1600, 1700, 5000]}), vehicle=delayed, start=high())
    scale = 1 - 0.3 * np.minimum(trace["energy_used"] / 50, 1)
    assert trace["rotor_thrusts"] == approx(8.9e-7 * trace["rotor_speeds"] ** 2 * scale[:, None])
    assert trace["charge"] == approx(np.maximum(1 - trace["energy_used"] / 50, 0))
    assert trace["applied/rotor_speeds"][4] == approx(vehicle.hover_speed)
    assert trace["applied/rotor_speeds"][5] == approx([1500, 1600, 1700, vehicle.max_speed[3]])
    for rate, value in (("acceleration", "velocity"), ("angular_acceleration", "body_rates")):
        assert trace[rate][:-1] == approx(np.diff(trace[value], axis=0) / 0.001)


@pytest.mark.parametrize("name", bundled_scenarios())
def test_a_bundled_scenario_repeats_from_its_trace(name, tmp_path):
    trace = quadc.Simulation(name, seed=2**64 - 1).run()
    trace.save(tmp_path / "a.npz")
    again = quadc.Simulation(tmp_path / "a.npz").run()
    assert (again, again.events, again.about["outcome"]) == (trace, trace.events, "finished")


def test_the_sensors_keep_their_bits():
    """Stored traces repeat only while this holds. It depends on no libm."""
    trace = quadc.Simulation("hop", seed=1).run()
    assert zlib.crc32(np.column_stack(list(trace.values())).tobytes()) == 3032744159


def test_how_a_run_is_cut_up_changes_nothing():
    whole, pieces = quadc.Simulation("hop").run(), quadc.Simulation("hop")
    for steps in (0, 1, 1, 7, 500):
        pieces.step(steps)
        assert pieces.trace["time"][-1] == pieces.time
    assert not pieces.finished
    assert pieces.run() == whole
    assert pieces.finished


def test_built_in_components_stay_in_c():
    simulation, calls = quadc.Simulation("hop", duration=5), []
    runner = simulation._flight.parts.runner

    class Counting:
        observe = runner.observe

        def run(self, last):
            calls.append(runner.run(last))
            return calls[-1]

    simulation._flight.parts.runner = Counting()
    simulation.run()
    assert set(calls) <= {_native.PAUSED, _native.FULL}
    assert len(calls) < 30


def test_the_recorder_chooses_by_glob_at_a_rate_with_the_first_and_last_step():
    recorder = use("recorder/signals", signals=["imu/a*", "position"], rate=40)
    trace, every = fly("sensor/imu", recorder, duration=0.107), fly("sensor/imu", duration=0.107)
    assert list(trace) == ["time", "position", "imu/accel", "imu/attitude"]
    assert trace["time"] == approx([0, 0.025, 0.05, 0.075, 0.1, 0.107])
    assert np.array_equal(trace["imu/accel"], every["imu/accel"][[0, 25, 50, 75, 100, 107]])


def test_vehicles_fly_as_they_would_alone_and_can_see_each_other():
    def follow(time, signals):
        return signals["lead/rotor_speeds"][0] + signals["position"][2]

    lead = {"id": "lead", "scalar": "posit16", "components": [schedule({0: "1.2 hover"})]}
    wing = {"id": "wing", "vehicle": "hex_s550"}
    wing["components"] = [use("controller/callback", function=follow)]
    trace = fly(vehicles=[lead, wing])
    assert np.array_equal(trace["lead/velocity"], fly(vehicles=[lead])["velocity"])
    wanted = trace["lead/rotor_speeds"][:-1, 0] + trace["wing/position"][:-1, 2]
    assert np.array_equal(trace["wing/cmd/rotor_speeds"][:-1, 5], wanted)
    assert trace.about["vehicles"][0]["scalar"] == "posit16"
    assert fly(vehicles=[lead], scalar="float32").about["vehicles"][0]["scalar"] == "float32"


def test_the_seed_sets_the_turbulence():
    def wind(seed):
        return fly(world={"turbulence": {"intensity": 1}}, seed=seed)["wind"]

    assert np.array_equal(wind(1), wind(1))
    assert not np.array_equal(wind(1), wind(2))


def test_a_sent_command_latches():
    simulation = quadc.Simulation(components=[use("controller/external", signal="cmd/throttle")])
    simulation.send("cmd/throttle", 0.5)
    simulation.step(10)
    simulation.send("cmd/throttle", [0.1, 0.2, 0.3, 0.4])
    with pytest.raises(quadc.InputError, match="outside the throttle's range"):
        simulation.send("cmd/throttle", 2)
    trace = simulation.run(0.005)
    assert trace["cmd/throttle"][:, 0].tolist() == [0.5] * 10 + [0.1] * 6
    assert simulation.signals["rotor_speeds"] == approx(simulation.state().rotor_speeds)
    with pytest.raises(quadc.InputError, match="cannot be flown again: a program sent"):
        quadc.Simulation(trace)
    with pytest.raises(quadc.InputError, match=r"written by controller/schedule .line 9"):
        quadc.Simulation("full_throttle_roll").send("cmd/rotor_speeds", 0)


@pytest.mark.parametrize("scalar", ["float64", "posit16"])
def test_mass_inertia_and_rotors_change_in_flight(rp1, scalar):
    rotors = [{"position": rotor.position, "spin": rotor.spin} for rotor in rp1.rotors]
    rotors[0]["thrust_coefficient"] = 8.9e-7 / 2
    changes = [
        {"time": 0.02, "mass": 4},
        {"time": 0.05, "inertia": [0.03, 0.03, 0.05], "rotors": rotors},
    ]
    trace = fly(changes=changes, scalar=scalar, compensated=True)
    assert trace["acceleration"][[19, 20], 2] == approx([0, -0.75 * G], abs=0.03)
    roll = G / 8 * 0.11 / np.sqrt(2) / 0.03
    assert trace["angular_acceleration"][[49, 50], 0] == approx([0, roll], abs=0.03)
    assert trace["rotor_speeds"][-1] == approx(rp1.hover_speed, rel=1e-3)
    assert str(trace.events[0]) == "0.02 s: changed mass to 4"


def test_a_change_by_call_is_repeated_and_reset_undoes_it():
    simulation = quadc.Simulation("hop")
    untouched = simulation.run()
    simulation.reset()
    simulation.run(0.5)
    simulation.change(mass=1.1, drag_linear=np.float32(0.5))
    with pytest.raises(quadc.InputError, match="mass must be above 0"):
        simulation.change(mass=0)
    changed = simulation.run()
    assert simulation.vehicle().mass == 1.1
    assert quadc.Simulation(changed).run() == changed != untouched
    simulation.reset()
    assert (simulation.time, simulation.vehicle().mass) == (0, 1)
    assert simulation.run() == untouched
    assert simulation.events == untouched.events


@pytest.mark.parametrize(("scalar", "huge"), [("float64", 1e200), ("bfloat16", 1e30)])
def test_a_run_that_diverges_stops_and_keeps_its_trace(scalar, huge):
    push = use("force/schedule", at={0.01: {"torque": [huge, huge, huge]}})
    simulation = quadc.Simulation(components=[push], scalar=scalar, start=high())
    with pytest.warns(RuntimeWarning, match=f"diverged at 0.01 s: .* overflowed {scalar} .I4"):
        trace = simulation.run(1)
    assert (trace.about["outcome"], trace.events[-1].kind) == ("diverged", "divergence")
    assert trace["time"][-1] == approx(0.01)
    assert all(np.isfinite(values).all() for values in trace.values())
    assert np.isfinite(trace.final_state.vector).all()
    with pytest.raises(quadc.InputError, match="until it is reset"):
        simulation.step()


def test_rates_too_fast_for_the_step_are_a_divergence():
    push = use("force/schedule", frame="body", at={0: {"torque": [0, 0, 25]}})
    with pytest.warns(RuntimeWarning, match=r"rad/s, too fast for dt = 0.001 s"):
        assert fly(push, duration=2, start=high())["time"][-1] == approx(0.4, abs=0.0011)


def test_a_failed_recording_keeps_what_was_in_memory(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(28, "No space left on device")

    simulation = quadc.Simulation("hop")
    first = simulation.run(1)
    monkeypatch.setattr("pathlib.Path.replace", refuse)
    with pytest.raises(quadc.InputError, match="No space"):
        simulation.record(tmp_path / "a.npz")
    monkeypatch.undo()
    simulation.record(tmp_path / "a.npz", 0.1)
    stored = quadc.load_trace(tmp_path / "a.npz")
    assert np.array_equal(stored["position"][:1000], first["position"][:1000])
    assert stored["time"][1000:] == approx(np.linspace(3, 3.1, 101))


def test_a_lowered_limit_and_a_removed_pack_leave_a_valid_state():
    simulation = quadc.Simulation(vehicle="racer_5in")
    simulation.change(battery_cells=None, max_thrust=0.5)
    assert quadc.Model(simulation.vehicle()).violation(simulation.state()) is None
    assert simulation.run(0.01)["voltage"] == approx(25.2)


def test_a_controller_that_writes_nan_is_named():
    law = use("controller/callback", function=lambda time, _: [1, 1, np.nan if time else 1, 1])
    with pytest.warns(
        RuntimeWarning, match=r"controller/callback set cmd/rotor_speeds\[2\] to nan"
    ):
        assert len(fly(law)["time"]) == 2


def test_a_pulse_outside_the_band_stops_the_run():
    law = use(
        "controller/callback", signal="cmd/pulses", function=lambda time, _: 1500 + 1e4 * time
    )
    simulation = quadc.Simulation(
        vehicle={"base": "rp1", "pulse_band": [1000, 2000]}, components=[law]
    )
    for _ in range(2):
        with pytest.raises(quadc.InputError, match=r"at 0.051 s, from controller/callback: .*2010"):
            simulation.run(1)
    assert simulation.trace.about["outcome"] == "failed"


@pytest.mark.parametrize("scalar", WIDE_RANGING)
def test_the_rate_guard_lets_a_run_go_on_and_counts_its_steps(scalar):
    push = use(
        "force/schedule",
        frame="body",
        at={0.01: {"torque": [0, 0, 400]}, 0.03: {"torque": [0, 0, -5]}, 0.04: 0},
    )
    trace = fly(push, scalar=scalar, guards=True)
    assert 48 < np.linalg.norm(trace["body_rates"], axis=1).max() <= 50
    (event,) = (event for event in trace.events if event.kind == "guard")
    assert str(event) == "0.011 s: a guard clamped the body rates to 50 rad/s on 20 steps in a row"


def test_the_state_guard_keeps_the_last_finite_state():
    law = use("controller/callback", function=lambda t, _: np.nan if 0.0195 < t < 0.0225 else 2000)
    push = use("force/schedule", at={0.05: {"torque": [1e300, 0, 1e300]}, 0.051: 0})
    trace = fly(law, push, guards={"max_rate": 20})
    kept = np.flatnonzero(np.diff(trace["position"][:, 2]) == 0)
    assert kept.tolist() == [20, 21, 22, 50]
    assert [event.detail for event in trace.events] == [
        "a guard kept the last finite state on 3 steps in a row",
        "a guard kept the last finite state once",
    ]


def test_events_are_found_between_recorded_rows_and_are_bounded(monkeypatch):
    monkeypatch.setattr(limits, "EVENTS", 1500)
    rows = {k / 100: {"torque": [0, 0, (-1) ** k]} for k in range(4000)}
    push, sparse = use("force/schedule", at=rows), use("recorder/signals", rate=1)
    events = fly(push, sparse, duration=40, start=high(body_rates=(0, 0, 9.1))).events
    assert [event.time for event in events[:-1]] == approx(0.005 + 0.02 * np.arange(1500))
    assert events[-1].detail == "500 more envelope events"


def test_a_callback_cannot_run_its_own_simulation():
    law = use("controller/callback", function=lambda *_: simulation.step())
    simulation = quadc.Simulation(components=[law])
    with pytest.raises(quadc.InputError, match="already running"):
        simulation.step()


@pytest.mark.parametrize("ending", ["npz", "csv", "h5"])
def test_recording_to_a_file_gives_the_trace_in_memory(ending, tmp_path):
    simulation, seen = quadc.Simulation("hop"), []
    simulation.step(123)
    simulation.record(tmp_path / f"a.{ending}", progress=lambda *both: seen.append(both))
    stored, flown = quadc.load_trace(tmp_path / f"a.{ending}"), quadc.Simulation("hop").run()
    assert (stored, stored.about) == (flown, flown.about)
    assert seen == sorted(seen)
    assert seen[-1][1] == approx(2.877)


def test_a_long_recording_takes_bounded_memory(tmp_path):
    def peak(duration):
        simulation = quadc.Simulation("hover", duration=duration)
        tracemalloc.start()
        simulation.record(tmp_path / "a.npz")
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(200) < peak(20) + 1e6
    with pytest.raises(quadc.InputError, match=r"GB of memory. Use record"):
        quadc.Simulation("hover").run(1e6)


def test_an_interrupted_run_leaves_a_trace_and_can_go_on(tmp_path):
    class Interrupting:
        has_done_so = False

        def __call__(self, time, signals):
            if time > 0.0495 and not self.has_done_so:
                self.has_done_so = True
                raise KeyboardInterrupt
            return 1700 + 1000 * time

    component = use("controller/callback", function=Interrupting())
    simulation = quadc.Simulation(components=[component], duration=0.1)
    with pytest.raises(KeyboardInterrupt):
        simulation.record(tmp_path / "a.npz")
    stored = quadc.load_trace(tmp_path / "a.npz")
    assert (stored.about["outcome"], stored["time"][-1]) == ("interrupted", approx(0.05))
    assert simulation.run().final_state == fly(component).final_state


class Clock:
    now = 100.0

    def __call__(self):
        return self.now


@pytest.mark.parametrize("frames", [30, 144, 3000])
def test_real_time_follows_the_clock_and_blends_the_pose(frames):
    simulation, clock = (
        quadc.Simulation(start=high(velocity=(2, 0, 0), body_rates=(0, 0, 3))),
        Clock(),
    )
    driver = quadc.RealTime(simulation, speed=0.5, clock=clock)
    assert driver.advance() == 0
    for frame in range(1, frames + 1):
        clock.now = 100 + frame / frames
        driver.advance()
        pose, wanted = driver.pose(), max(0.5 * frame / frames - 0.001, 0)
        assert (pose.time, pose.position[0]) == approx((wanted, 2 * wanted), abs=1e-8)
        assert pose.attitude == approx([np.cos(1.5 * wanted), 0, 0, np.sin(1.5 * wanted)], abs=1e-8)
    assert simulation.time == 0.5


def test_real_time_catches_up_a_quarter_second_and_stops_at_the_end():
    simulation, clock = quadc.Simulation(duration=0.3), Clock()
    driver, taken = quadc.RealTime(simulation, clock=clock), []
    for stall in (0, 7, 0.01, -5, 1, 1):
        clock.now += stall
        taken.append(driver.advance())
    assert taken == [0, 250, 10, 0, 40, 0]
    assert driver.pose().time == approx(0.3)
