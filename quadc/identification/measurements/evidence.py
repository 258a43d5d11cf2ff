"""Flights, or sweeps, as one table of measured outputs that a vehicle can be asked to match."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from quadc.identification.measurements import stand
from quadc.identification.measurements.airborne import SHORTEST
from quadc.identification.measurements.airframe import check_airframe
from quadc.identification.measurements.filters import moving_mean
from quadc.identification.measurements.flight import (
    AXES,
    PERIOD,
    ROTATION,
    SLOW,
    SPEEDS,
    THRUST,
    Flight,
    Wind,
    about_offsets,
)
from quadc.identification.measurements.motor_order import check_rotation
from quadc.identification.measurements.speed_checks import check_speed_order
from quadc.identification.measurements.stand import Stand
from quadc.identification.measurements.statistics import r_squared
from quadc.logs import Log, Sweep
from quadc.support.arguments import Booleans, Floats
from quadc.support.errors import InputError
from quadc.vehicle import Vehicle

_HOPELESS = 0.4  # no fit brings a share of the turning below this up to one that can be trusted
_CONFIRMING = (0.5, 0.5, 0.1)  # correlations of roll, pitch and yaw with the vehicle's torques
_MOST_NOTES = 8  # in an error

OUTPUTS: dict[str, Any] = {name: slice(at, at + 1) for at, name in enumerate(AXES)}
OUTPUTS["rotor_speeds"] = SPEEDS


@dataclass(frozen=True)
class Band:
    """A part of the outputs to fit. `of` takes it from a table of them, or from its Jacobian.

    `independent` is the share of the samples that are so if the noise is white, or 0 for no use.
    """

    of: Callable[[Floats], Floats]
    independent: Floats


class Evidence:
    """The parts' samples, one after another. `has` marks the entries that can be scored."""

    def __init__(self, logs: Sequence[Log | Sweep], vehicle: Vehicle, notes: list[str]) -> None:
        self.notes = notes
        self.turning_share = 0.0  # of the best axis's turning, that follows the commands
        self.flights = self._flights([log for log in logs if isinstance(log, Log)], vehicle)
        self.stands = [Stand(log, vehicle) for log in logs if isinstance(log, Sweep)]
        if self.flights and self.stands:
            raise InputError(
                f"{self.stands[0].log.source} is a thrust-stand sweep, and "
                f"{self.flights[0].log.source} a flight. Fit the sweeps first, and give the result "
                "as the flights' base."
            )
        self.parts: list[Flight | Stand] = [*self.flights, *self.stands]
        self.outputs = OUTPUTS if self.flights else stand.OUTPUTS
        kinds = [flight.log.kind for flight in self.flights]
        kinds += ["speed" if each.log.throttle is None else "throttle" for each in self.stands]
        self.kind = kinds[0]
        for part, kind in zip(self.parts, kinds, strict=True):
            if kind != self.kind:
                first = self.parts[0].log.source
                raise InputError(f"{part.log.source}: has {kind} commands, unlike {first}")

        self.measured = np.concatenate([part.measured for part in self.parts])
        ends = np.cumsum([0, *(len(part.measured) for part in self.parts)]).tolist()
        self.spans = list(map(slice, ends, ends[1:]))
        self.has: Booleans = np.zeros(self.measured.shape, bool)
        for part, span in zip(self.parts, self.spans, strict=True):
            self.has[span] = part.has

    def _flights(self, logs: Sequence[Log], vehicle: Vehicle) -> list[Flight]:
        every = [Flight(log, vehicle) for log in logs]
        flights = [flight for flight in every if flight.stretches]
        for log in (flight.log for flight in every if not flight.stretches):
            fault = f"has no airborne stretch of {SHORTEST:g} s without a gap"
            if not flights:
                raise log.error("; ".join([fault, *log.notes[:_MOST_NOTES]]))
            self.notes.append(f"{log.source}: {fault}, and was passed over")
        followed, total = np.zeros(3), np.full(3, 1e-300)
        for flight in flights:
            correlations = np.zeros(3)
            if not flight.hides_rotation:
                correlations, turns = check_rotation(flight, vehicle)
                followed += turns * correlations**2
                total += turns
            elif flight.motion.rates is not None:
                flight.log.notes.append(
                    f"{flight.hides_rotation}, too few to fit or score how the vehicle turns"
                )
            check_airframe(flight, vehicle, bool((correlations > _CONFIRMING).all()))
            check_speed_order(flight.motion, flight.rows)
        self.turning_share = float((followed / total).max())
        return flights

    def residuals(self, vehicle: Vehicle, winds: Sequence[Wind | None] = ()) -> Floats:
        """Measured less modelled. `winds` stand in place of the flights' own."""
        winds = winds or [None] * len(self.flights)
        modelled = [f.modelled(vehicle, wind) for f, wind in zip(self.flights, winds, strict=True)]
        modelled += [each.modelled(vehicle) for each in self.stands]
        residuals: Floats = self.measured - np.concatenate(modelled)
        return residuals

    def about_offsets(self, table: Floats) -> Floats:
        """As it is scored."""
        table = table.copy()
        for span in self.spans[: len(self.flights)]:
            table[span] = about_offsets(table[span])
        return table

    def _slow_rotation(self, table: Floats) -> Floats:
        slow = np.zeros(table.shape)
        for flight, span in zip(self.flights, self.spans, strict=False):
            slow[span, ROTATION] = flight.slow_part(table[span, ROTATION])
        return slow

    def response(self, is_whole: bool = False) -> Band:
        """Unless `is_whole`, without the slow part of the rotation."""
        independent = self.has.astype(float)
        for flight, span in zip(self.flights, self.spans, strict=False):
            independent[span] *= 2 * PERIOD * flight.cutoffs
            independent[span, ROTATION] *= self.turning_share > _HOPELESS
        is_turned = bool(self.flights) and not is_whole and independent[:, ROTATION].any()

        def part(table: Floats) -> Floats:
            return self.about_offsets(table - self._slow_rotation(table) if is_turned else table)

        return Band(part, independent)

    def balance(self) -> Band:
        """The slow part of the rotation, with its mean. Even slow commands show it."""
        independent = np.zeros(self.has.shape)
        for flight, span in zip(self.flights, self.spans, strict=False):
            independent[span, ROTATION] = 2 * PERIOD * SLOW * (flight.motion.rates is not None)
        return Band(self._slow_rotation, independent)

    def scores(self, residuals: Floats, span: slice = slice(None)) -> dict[str, Any]:
        """R^2 and the RMS residual of each output that these samples have."""
        measured, residuals = map(self.about_offsets, (self.measured, residuals))
        return self.scores_in(measured[span], residuals[span], self.has[span])

    def scores_in(self, measured: Floats, residuals: Floats, has: Booleans) -> dict[str, Any]:
        found: dict[str, Any] = {"r_squared": {}, "rms": {}}
        for name, columns in self.outputs.items():
            if (rows := has[:, columns]).any():
                left = residuals[:, columns][rows]
                found["r_squared"][name] = r_squared(measured[:, columns][rows], left)
                found["rms"][name] = float(np.sqrt(np.mean(left**2)))
        return found

    def disturbances(self) -> list[Floats]:
        """Errors that no residual shows, one standard deviation each: the accelerometers' bias."""
        patterns = []
        for flight, span in zip(self.flights, self.spans, strict=False):
            patterns.append(np.zeros(self.measured.shape))
            patterns[-1][span, THRUST] = flight.accelerometer_bias[1]
        return patterns

    def commands(self) -> tuple[Floats, Floats]:
        """Every rotor's commands as the rotors feel them, and the voltage then, or NaN."""
        pairs = [(each.drive, each.log.voltage) for each in self.stands]
        for flight in self.flights:
            motion, supply = flight.motion, flight.voltage
            times = np.repeat(motion.time[flight.rows], flight.rotors)
            volts = np.interp(times, supply.time, supply.values[:, 0]) if supply else None
            commands = moving_mean(motion.commands, 0.05, motion.dt)[flight.rows].ravel()
            pairs.append((commands, volts))
        voltages = [np.full(len(sent), np.nan) if volts is None else volts for sent, volts in pairs]
        return np.concatenate([sent for sent, _ in pairs]), np.concatenate(voltages)

    def rotor_speeds(self, vehicle: Vehicle) -> Floats:
        """Each rotor's in the model, in every row that is fitted."""
        speeds = [flight.replayed(vehicle)[0][flight.rows, SPEEDS] for flight in self.flights]
        return np.concatenate(speeds + [each.speeds(vehicle) for each in self.stands])
