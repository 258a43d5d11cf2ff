"""Flights, or sweeps, as one table of measured outputs that a vehicle can be asked to match."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from quadc.identification.measurements.airborne import SHORTEST
from quadc.identification.measurements.filters import CUTOFF, moving_mean
from quadc.identification.measurements.flight import AXES, PERIOD, ROTATION, SPEEDS, THRUST, Flight
from quadc.identification.measurements.motor_order import check_rotation, shows_rotation
from quadc.identification.measurements.stand import Stand
from quadc.identification.measurements.statistics import r_squared
from quadc.logs import Log, Sweep
from quadc.support.arguments import Booleans, Floats
from quadc.support.errors import InputError
from quadc.vehicle import Vehicle

_HOPELESS = 0.4  # no fit brings a share of the turning below this up to one that can be trusted
_MOST_NOTES = 8  # in an error

OUTPUTS: dict[str, Any] = {name: slice(at, at + 1) for at, name in enumerate(AXES)}
OUTPUTS["rotor_speeds"] = SPEEDS


class Evidence:
    """The parts' samples, one after another. `usable` marks the entries that a fit may use."""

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
        self.kind = self.flights[0].log.kind if self.flights else "throttle"
        for flight in self.flights:
            if flight.log.kind != self.kind:
                first = self.flights[0].log.source
                raise flight.log.error(f"has {flight.log.kind} commands, unlike {first}")

        self.measured = np.concatenate([part.measured for part in self.parts])
        ends = np.cumsum([0, *(len(part.measured) for part in self.parts)]).tolist()
        self.spans = list(map(slice, ends, ends[1:]))
        self.has: Booleans = np.zeros(self.measured.shape, bool)
        for part, span in zip(self.parts, self.spans, strict=True):
            self.has[span] = part.has
        self.usable = self.has.copy()
        for flight, span in zip(self.flights, self.spans, strict=False):
            self.usable[span, ROTATION] = shows_rotation(flight) and self.turning_share > _HOPELESS
        # Of the samples, the share that is independent even where the noise is white.
        self.independent = 2 * CUTOFF * PERIOD if self.flights else 1.0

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
            turns = (flight.measured[:, ROTATION] ** 2).sum(axis=0)
            followed += turns * check_rotation(flight, vehicle) ** 2
            total += turns
            if flight.has[ROTATION].all() and not shows_rotation(flight):
                rate = 1 / flight.log.series["commands"].period
                flight.log.notes.append(
                    f"has commands at only {rate:.0f} Hz, too few to show the motors' lag or torque"
                )
        self.turning_share = float((followed / total).max())
        return flights

    def residuals(self, vehicle: Vehicle) -> Floats:
        """Measured less modelled."""
        modelled = np.concatenate([part.modelled(vehicle) for part in self.parts])
        residuals: Floats = self.measured - modelled
        return residuals

    def scores(self, residuals: Floats, span: slice = slice(None)) -> dict[str, Any]:
        """R^2 and the RMS residual of each output that these samples have."""
        found: dict[str, Any] = {"r_squared": {}, "rms": {}}
        for name, columns in OUTPUTS.items():
            if (has := self.has[span, columns]).any():
                left = residuals[span, columns][has]
                found["r_squared"][name] = r_squared(self.measured[span, columns][has], left)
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
        pairs = [(stand.log.throttle, stand.log.voltage) for stand in self.stands]
        for flight in self.flights:
            motion, supply = flight.motion, flight.voltage
            times = np.repeat(motion.time[flight.rows], flight.rotors)
            volts = np.interp(times, supply.time, supply.values[:, 0]) if supply else None
            commands = moving_mean(motion.commands, 0.05, motion.dt)[flight.rows].ravel()
            pairs.append((commands, volts))
        voltages = [np.full(len(sent), np.nan) if volts is None else volts for sent, volts in pairs]
        return np.concatenate([sent for sent, _ in pairs]), np.concatenate(voltages)
