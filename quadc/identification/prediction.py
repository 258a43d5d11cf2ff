"""Open-loop prediction from each airborne sample of a flight."""

import numpy as np

from quadc.identification.measurements.flight import ROTATION, Flight
from quadc.support.arguments import Floats, Rows
from quadc.vehicle import Vehicle

_APART = 0.05  # s
HORIZONS = np.round(_APART * np.arange(1, 11), 2)


def prediction_errors(flight: Flight, vehicle: Vehicle) -> dict[str, Floats]:
    """For "position" and "body_rate", as far as the log has them: (starts, horizons) distances.

    Position runs on the logged commands, voltage and attitude. Body rates run on the commands and
    voltage, less the flight's constant imbalance; their own coupling is at the logged rates.
    """
    motion, stride = flight.motion, round(_APART / flight.dt)
    outputs, replay, states = flight.replayed(vehicle)
    ahead = stride * np.arange(1, len(HORIZONS) + 1)
    errors = {}
    if motion.position is not None and flight.has_drag:
        starts = _starts(flight, "position", ahead[-1])
        moved = np.reshape(
            [replay.predict(row, len(ahead), stride) - states[row, :3] for row in starts.tolist()],
            (len(starts), len(ahead), 3),
        )
        logged = motion.position[starts[:, None] + ahead] - motion.position[starts, None]
        errors["position"] = np.linalg.norm(moved - logged, axis=2)
    if not flight.hides_rotation:
        starts = _starts(flight, "attitude" if motion.gyro is None else "gyro", ahead[-1])
        missed = flight.unfiltered[: len(outputs), ROTATION] - outputs[:, ROTATION]
        missed -= missed[flight.rows].mean(axis=0)
        gained = np.vstack([np.zeros(3), np.cumsum(missed, axis=0)]) * flight.dt
        drift = gained[starts[:, None] + ahead] - gained[starts, None]
        errors["body_rate"] = np.linalg.norm(drift, axis=2)
    return {name: distances for name, distances in errors.items() if len(distances)}


def _starts(flight: Flight, quantity: str, length: int) -> Rows:
    """The rows of that quantity's samples from which the flight stays airborne for long enough."""
    time, is_start = flight.motion.time, np.zeros(len(flight.motion.time) + 1, bool)
    for stretch in flight.stretches:
        is_start[stretch.start : stretch.stop - length] = True
    rows = np.unique(np.searchsorted(time, flight.log.series[quantity].time - flight.dt / 2))
    starts: Rows = rows[is_start[rows]]
    return starts
