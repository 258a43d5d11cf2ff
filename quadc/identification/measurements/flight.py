"""A log made ready to drive the C model, and to be compared with what the model does."""

from functools import cached_property

import numpy as np

from quadc import frames
from quadc.identification.measurements.airborne import airborne
from quadc.identification.measurements.filters import interpolated, low_pass
from quadc.identification.measurements.motion import motion_of
from quadc.identification.measurements.statistics import error_of_mean
from quadc.identification.measurements.unit_checks import check_units
from quadc.logs import Log, spike_notes
from quadc.model import Model, Replay
from quadc.support.arguments import Booleans, Floats, Rows
from quadc.vehicle import Vehicle

# The outputs: specific force and angular acceleration in the body frame, then each rotor's speed.
AXES = ("force_x", "force_y", "thrust", "roll", "pitch", "yaw")
THRUST, ROTATION, SPEEDS = 2, slice(3, 6), slice(6, None)
PERIOD = 0.02  # s between filtered samples

_TRIMMED = [0, 1, 3, 4, 5]  # outputs with an offset in each log: sensor bias, or imbalance
_EDGE = 5  # filtered samples that each end of a stretch disturbs
_UNKNOWN_BIAS = 0.03  # m/s^2, of an accelerometer that nothing else in the log can check
_FAR_UP = 1e4  # m


class Flight:
    """`measured` has the filtered outputs at `sample_times`, and zeros where `has` is false."""

    def __init__(self, log: Log, vehicle: Vehicle) -> None:
        self.log, self.rotors = log, len(vehicle.rotors)
        for name in filter(log.series.__contains__, ("commands", "rotor_speeds")):
            if (count := log.series[name].values.shape[1]) != self.rotors:
                raise log.error(f"has {count} {name}, but {vehicle.name} has {self.rotors} rotors")
        self.motion = motion = motion_of(log, vehicle.gravity)
        check_units(motion)
        reach = max(np.hypot(*rotor.position[:2]) for rotor in vehicle.rotors)
        self.stretches = airborne(motion, max(0.1, float(reach)))
        log.notes += spike_notes(log, self._is_airborne)
        self.dt, self._block = motion.dt, round(PERIOD / motion.dt)

        self.has_drag = motion.velocity is not None and motion.attitude is not None
        self.has = np.array(
            [self.has_drag] * 2
            + [True]
            + [motion.rates is not None] * 3
            + [motion.rotor_speeds is not None] * self.rotors
        )
        self.voltage = log.series.get("voltage") if log.kind == "throttle" else None
        commands = log.series["commands"]
        held = commands.values[:-1] * np.diff(commands.time)[:, None]
        self._command_integral = np.vstack([np.zeros(self.rotors), np.cumsum(held, axis=0)])

    def _is_airborne(self, times: Floats) -> Booleans:
        edges = [self.motion.time[row] for s in self.stretches for row in (s.start, s.stop - 1)]
        inside: Booleans = np.searchsorted(edges, times) % 2 == 1
        return inside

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

    def modelled(self, vehicle: Vehicle) -> Floats:
        """What the model gives in place of `measured`."""
        return self._comparable(self.replayed(vehicle)[0])

    def _comparable(self, outputs: Floats) -> Floats:
        result = np.zeros((len(self.sample_times), len(self.has)))
        result[:, self.has] = self.filtered(outputs[:, self.has])
        result[:, _TRIMMED] -= result[:, _TRIMMED].mean(axis=0)
        return result

    def filtered(self, values: Floats) -> Floats:
        """The airborne rows, averaged over each period and low-passed."""
        parts = (low_pass(self._blocks(values, stretch), PERIOD) for stretch in self.stretches)
        return np.concatenate([part[_EDGE:-_EDGE] for part in parts])

    def _blocks(self, values: Floats, stretch: slice) -> Floats:
        count = (stretch.stop - stretch.start) // self._block
        rows = values[stretch][: count * self._block]
        means: Floats = np.add.reduceat(rows, np.arange(0, len(rows), self._block)) / self._block
        return means

    def replayed(self, vehicle: Vehicle) -> tuple[Floats, Replay, Floats]:
        """The model's outputs in each row up to the last airborne one, the replay, and its states.

        The body moves as it did in the log, and the rotors as the logged commands drive them.
        """
        states = self._body.copy()
        height = states[:, 2] if any(r.ground_effect for r in vehicle.rotors) else _FAR_UP
        states[:, 2] = np.maximum(height, vehicle.ground_z + 0.05)
        commands, voltages = self._inputs(vehicle)
        wind = None if self.motion.wind is None else self.motion.wind[: len(states)].copy()
        lags = [(r.motor_time_constant, r.motor_time_constant_down or 1) for r in vehicle.rotors]
        substeps = int(np.ceil(self.dt / np.min(lags)))
        model = Model(vehicle)
        replay = Replay(model, states, commands, self.log.kind, voltages, wind, self.dt, substeps)

        outputs = np.empty((len(states), len(self.has)))
        outputs[:, :6], outputs[:, SPEEDS] = replay.follow(), states[:, 13:-1]
        outputs[:, 2] += vehicle.gravity
        if self.has_drag:
            outputs[:, :3] = np.einsum("nij,nj->ni", self._to_body, outputs[:, :3])
        return outputs, replay, states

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
