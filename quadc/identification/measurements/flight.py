"""A log made ready to drive the C model, and to be compared with what the model does."""

from functools import cached_property, lru_cache

import numpy as np

from quadc import frames
from quadc.identification.keys import obedient, on_a_bench_supply, reach_of
from quadc.identification.measurements.airborne import airborne
from quadc.identification.measurements.filters import CUTOFF, interpolated, low_pass, runs
from quadc.identification.measurements.motion import contradicted, motion_of
from quadc.identification.measurements.speed_checks import drop_silent_speeds
from quadc.identification.measurements.statistics import error_of_mean
from quadc.identification.measurements.unit_checks import check_units
from quadc.logs import Log, fault_notes
from quadc.model import Model, Replay
from quadc.support.arguments import Booleans, Floats, Rows
from quadc.vehicle import Vehicle

# The outputs: specific force and angular acceleration in the body frame, then each rotor's speed.
AXES = ("force_x", "force_y", "thrust", "roll", "pitch", "yaw")
THRUST, ROTATION, SPEEDS = 2, slice(3, 6), slice(6, None)
PERIOD = 0.02  # s between filtered samples

SLOW = 1.0  # Hz: below this the rotors mostly balance other moments, and above it turn the body

Wind = tuple[float, float]  # east and north

_SLOWEST = 0.03  # s between commands that show the motors' lag, or their torque
_SLOWEST_RATES = 0.045
_RK4_DECAY = 0.375  # of a lag's gap, in a step as long as the lag
_EDGE = 5  # filtered samples that each end of a stretch disturbs
_UNKNOWN_BIAS = 0.03  # m/s^2, of an accelerometer that nothing else in the log can check
_FAR_UP = 1e4  # m
_OFFSET = [0, 1, 3, 4, 5]  # outputs with an offset in each flight: sensor bias, or imbalance


def about_offsets(outputs: Floats) -> Floats:
    """One flight's, without the means of those that have an offset."""
    centred = outputs.copy()
    centred[:, _OFFSET] -= outputs[:, _OFFSET].mean(axis=0)
    return centred


class Flight:
    """`measured` has the filtered outputs at `sample_times`, and zeros for what was not logged.

    `has` marks those that can be scored, and `cutoffs` has the frequency below which they are.
    `wind` is the steady one that a fit has found, if any.
    """

    def __init__(self, log: Log, vehicle: Vehicle) -> None:
        self.log, self.rotors = log, len(vehicle.rotors)
        for name in filter(log.series.__contains__, ("commands", "rotor_speeds")):
            if (count := log.series[name].values.shape[1]) != self.rotors:
                raise log.error(f"has {count} {name}, but {vehicle.name} has {self.rotors} rotors")
        self.motion = motion = motion_of(log, vehicle.gravity)
        check_units(motion)
        drop_silent_speeds(motion)
        doubted = contradicted(motion)
        self.stretches = airborne(motion, max(0.1, reach_of(vehicle)), doubted)
        if self.stretches:
            log.notes += self._pose_notes(doubted)
        self.dt, self._block = motion.dt, round(PERIOD / motion.dt)

        self.has_drag = motion.velocity is not None and motion.attitude is not None
        self._logged = np.array(
            [self.has_drag] * 2
            + [True]
            + [motion.rates is not None] * 3
            + [motion.rotor_speeds is not None] * self.rotors
        )
        self.has_slow_commands = log.series["commands"].period > _SLOWEST
        self.hides_rotation = self._why_rotation_is_hidden()
        self.has = self._logged.copy()
        self.has[ROTATION] = not self.hides_rotation
        self.cutoffs = self._cutoffs()
        self.wind: Wind | None = None
        self._modelled = lru_cache(3)(self._filtered_replay)
        self.voltage = log.series.get("voltage") if log.kind == "throttle" else None
        commands = log.series["commands"]
        held = commands.values[:-1] * np.diff(commands.time)[:, None]
        self._command_integral = np.vstack([np.zeros(self.rotors), np.cumsum(held, axis=0)])

    def _pose_notes(self, doubted: Booleans) -> list[str]:
        """For faults in airborne stretches, or beside them while the rotors stay at work."""
        motion = self.motion
        level = motion.commands.mean(axis=1)
        in_flight = np.zeros(len(level), bool)
        in_flight[self.rows], usual = True, np.median(level[self.rows])
        for gap in runs(~in_flight):
            in_flight[gap] = np.quantile(level[gap], 0.1) > 0.6 * usual
        notes = fault_notes(self.log, lambda times: np.interp(times, motion.time, in_flight) > 0.5)
        if (rows := np.flatnonzero(doubted & in_flight)).size:
            notes.append(
                f"left out {len(rows) * motion.dt:.2g} s in which its pose and its IMU disagree, "
                f"from {motion.time[rows[0]]:.1f} s"
            )
        return notes

    def _why_rotation_is_hidden(self) -> str:
        series = self.log.series
        if not (rates := series.get("gyro") or series.get("attitude")):
            return "has no gyro or attitude"
        if self.has_slow_commands:
            what = "commands" if self.log.has_commands else "rotor speeds"
            return f"has {what} at only {1 / series['commands'].period:.0f} Hz"
        if rates.period > _SLOWEST_RATES:
            return f"has body rates at only {1 / rates.period:.0f} Hz"
        return ""

    def _cutoffs(self) -> Floats:
        """A few samples of a lively signal show only its slow part."""

        def below(name: str, share: float) -> float:
            each = self.log.series.get(name)
            return min(share / each.period, CUTOFF) if each and each.period > _SLOWEST else CUTOFF

        cutoffs = np.full(len(self.has), below("commands", 0.15))
        cutoffs[:3] = np.minimum(cutoffs[:3], below("accel", 0.3))
        cutoffs[SPEEDS] = np.minimum(cutoffs[SPEEDS], below("rotor_speeds", 0.2))
        return cutoffs

    @cached_property
    def rows(self) -> Rows:
        """The airborne ones."""
        return np.concatenate([np.arange(each.start, each.stop) for each in self.stretches])

    @property
    def seconds(self) -> float:
        """In the air."""
        return len(self.rows) * self.dt

    @cached_property
    def sample_times(self) -> Floats:
        return np.concatenate(
            [self._blocks(self.motion.time, s)[_EDGE:-_EDGE] for s in self.stretches]
        )

    @cached_property
    def accelerometer_bias(self) -> tuple[float, float]:
        """Along z, with its standard error. The velocity shows it, if the log has one."""
        motion = self.motion
        if motion.accel is None:
            return 0.0, 0.0
        if motion.forcing is None:
            return 0.0, _UNKNOWN_BIAS
        excess = self.filtered(motion.accel[:, 2:] - motion.forcing[:, 2:])[:, 0]
        error = error_of_mean(excess)
        return (float(excess.mean()), error) if error < _UNKNOWN_BIAS else (0.0, _UNKNOWN_BIAS)

    @cached_property
    def unfiltered(self) -> Floats:
        """The measured outputs in every row."""
        motion = self.motion
        outputs = np.zeros((len(motion.time), len(self.has)))
        outputs[:, :3] = motion.force - (0, 0, self.accelerometer_bias[0])
        if motion.rates is not None:
            outputs[:-1, ROTATION] = np.diff(motion.rates, axis=0) / self.dt
        if motion.rotor_speeds is not None:
            outputs[:, SPEEDS] = motion.rotor_speeds
        return outputs

    @cached_property
    def measured(self) -> Floats:
        return self._comparable(self.unfiltered)

    def modelled(self, vehicle: Vehicle, wind: Wind | None = None) -> Floats:
        """What the model gives in place of `measured`, by default in the flight's own wind."""
        return self._modelled(vehicle, wind or self.wind)

    def _filtered_replay(self, vehicle: Vehicle, wind: Wind | None) -> Floats:
        return self._comparable(self.replayed(vehicle, wind)[0])

    def _comparable(self, outputs: Floats) -> Floats:
        result = np.zeros((len(self.sample_times), len(self.has)))
        for cutoff in np.unique(self.cutoffs[self._logged]):
            columns = self._logged & (self.cutoffs == cutoff)
            result[:, columns] = self.filtered(outputs[:, columns], cutoff)
        return result

    def filtered(self, values: Floats, cutoff: float = CUTOFF) -> Floats:
        """The airborne rows, averaged over each period and low-passed."""
        parts = (low_pass(self._blocks(values, each), PERIOD, cutoff) for each in self.stretches)
        return np.concatenate([part[_EDGE:-_EDGE] for part in parts])

    def slow_part(self, samples: Floats) -> Floats:
        """Of values at `sample_times`."""
        breaks = np.flatnonzero(np.diff(self.sample_times) > 1.5 * PERIOD) + 1
        return np.concatenate([low_pass(part, PERIOD, SLOW) for part in np.split(samples, breaks)])

    def airspeeds(self) -> Floats:
        """In the body frame, at `sample_times`. Requires `has_drag`."""
        winds = self._winds(self.wind)
        through_air = self._body[:, 3:6] - (0 if winds is None else winds)
        return self.filtered(np.einsum("nij,nj->ni", self._to_body, through_air))

    def _blocks(self, values: Floats, stretch: slice) -> Floats:
        count = (stretch.stop - stretch.start) // self._block
        rows = values[stretch][: count * self._block]
        means: Floats = np.add.reduceat(rows, np.arange(0, len(rows), self._block)) / self._block
        return means

    def replayed(self, vehicle: Vehicle, wind: Wind | None = None) -> tuple[Floats, Replay, Floats]:
        """The model's outputs in each row up to the last airborne one, the replay, and its states.

        The body moves as it did in the log, and the rotors as the logged commands drive them.
        """
        states = self._body.copy()
        height = states[:, 2] if any(r.ground_effect for r in vehicle.rotors) else _FAR_UP
        states[:, 2] = np.maximum(height, vehicle.ground_z + 0.05)
        voltages, winds = None, self._winds(wind or self.wind)
        if self.log.has_commands:
            commands, voltages = self._inputs(vehicle)
        else:  # the commands that take the rotors exactly to each next speed
            vehicle = obedient(on_a_bench_supply(vehicle), self.dt)
            speeds = self.motion.commands[: len(states) + 1]
            commands = (speeds[1:] - _RK4_DECAY * speeds[:-1]) / (1 - _RK4_DECAY)
        lags = [(r.motor_time_constant, r.motor_time_constant_down or 1) for r in vehicle.rotors]
        substeps = int(np.ceil(self.dt / np.min(lags)))
        model = Model(vehicle)
        replay = Replay(model, states, commands, self.log.kind, voltages, winds, self.dt, substeps)

        outputs = np.empty((len(states), len(self.has)))
        outputs[:, :6], outputs[:, SPEEDS] = replay.follow(), states[:, 13:-1]
        outputs[:, 2] += vehicle.gravity
        if self.has_drag:
            outputs[:, :3] = np.einsum("nij,nj->ni", self._to_body, outputs[:, :3])
        return outputs, replay, states

    def _winds(self, steady: Wind | None) -> Floats | None:
        if self.motion.wind is not None:
            return self.motion.wind[: len(self._body)].copy()
        return None if steady is None else np.tile([*steady, 0.0], (len(self._body), 1))

    def _inputs(self, vehicle: Vehicle) -> tuple[Floats, Floats | None]:
        """The mean over each row of the commands that were given `command_delay` before.

        Unlike the model's queue of whole steps, this changes smoothly with the delay.
        """
        edges = self.motion.time[: len(self._body) + 1] - vehicle.command_delay
        given = interpolated(self.log.series["commands"].time, self._command_integral, edges)
        commands = np.diff(given, axis=0) / np.diff(edges)[:, None]
        if self.voltage is None or vehicle.nominal_voltage is None:
            return commands, None
        return commands, np.interp(edges[:-1], self.voltage.time, self.voltage.values[:, 0])

    @cached_property
    def _body(self) -> Floats:
        """State vectors. With no velocity or attitude, the vehicle is level and has no airspeed."""
        motion = self.motion
        states = np.zeros((len(motion.time), 14 + self.rotors))
        states[:, 2], states[:, 6] = _FAR_UP, 1
        if motion.position is not None:
            states[:, :3] = motion.position
        if self.has_drag:
            states[:, 3:6], states[:, 6:10] = motion.velocity, motion.attitude
        if motion.rates is not None:
            states[:, 10:13] = motion.rates
        return states[: self.stretches[-1].stop]

    @cached_property
    def _to_body(self) -> Floats:
        attitude = self._body[:, 6:10]
        return np.stack([frames.world_velocity(attitude, axis) for axis in np.eye(3)], axis=1)
