"""The order in which parameters are fitted, and the refusal of logs that teach nothing."""

from collections.abc import Collection, Sequence

import numpy as np

from quadc.identification import free_parameters as free
from quadc.identification.estimation import LEAST_R_SQUARED, Fit
from quadc.identification.free_parameters import FreeParameter
from quadc.identification.measurements.evidence import Evidence
from quadc.identification.measurements.flight import SPEEDS
from quadc.identification.trial import Trial
from quadc.support.errors import InputError

_MOST_SELECTIONS = 4  # an extra may matter only once another has joined
_USUAL_ADVANCE_RATIO = 0.75
_FAR = 11  # as the logarithm of a factor, within a sweep's limits
_LEAST_FOR_STRENGTHS = 0.8  # R^2 of the roll and the pitch
_WORST_MISS = 0.3  # of the mean thrust
_WHAT_TO_LOG = (
    "Log a longer flight with climbs and descents, with the commands and the IMU at 100 Hz or more."
)


def fit_flights(trial: Trial) -> list[Fit]:
    """The response to the commands, and the balance of slow moments. Each is fitted in turn."""
    evidence, base = trial.evidence, trial.family.base
    motors = free.motor_parameters(base, evidence.kind, bool(evidence.has[:, SPEEDS].any()))
    of_the_air = free.air_parameters(base) + free.wind_parameters(evidence)
    parameters = [each for each in motors if each.name != "max_thrust" or trial.family.stops_short]
    parameters += free.flight_parameters(base) + of_the_air
    slow = free.balance_parameters(base)
    hidden = _hidden(evidence, parameters, of_the_air, slow)
    response = Fit(trial, evidence.response(), parameters, hidden)
    balance = Fit(trial, evidence.balance(), slow, hidden)

    response.solve(roughly=True)
    response.solve(roughly=True)
    _choose_extras(response, but=free.strength_names(base))  # the simpler balance goes first
    balance.solve(roughly=True)
    _choose_extras(balance)
    response.solve(roughly=True)
    # Slow moments that the model lacks would pass for a weak response. Without them, all counts.
    scores = evidence.scores(trial.residuals())["r_squared"]
    if all((scores.get(axis) or 0) >= LEAST_R_SQUARED[axis] for axis in free.TILTING):
        response.take_band(evidence.response(is_whole=True))
        response.solve(roughly=True)
    if min(scores.get(axis) or 0 for axis in free.TILTING) < _LEAST_FOR_STRENGTHS:
        why = "the model explains too little of the turning to tell the rotors apart"
        response.left |= {name: hidden.get(name, why) for name in free.strength_names(base)}
    response.leave_unexplained()
    balance.solve(roughly=True)
    _choose_extras(response, rival=balance)
    response.solve(roughly=True)
    balance.settle()
    response.settle()
    balance.settle()
    _require_a_result(trial, response)
    return [response, balance]


def fit_sweeps(trial: Trial) -> list[Fit]:
    evidence = trial.evidence
    fit = Fit(trial, evidence.response(), free.sweep_parameters(trial.family.base, evidence), {})
    _start_from_the_sweeps(trial, {parameter.name for parameter in fit.parameters})
    fit.solve(roughly=True)
    fit.solve(roughly=True)
    fit.leave_unexplained()
    _choose_extras(fit)
    fit.settle()
    if trial.settings.get(free.ADVANCE):  # a rotor that the air drives gives no slope to follow
        trial.settings[free.ADVANCE] -= 0.1
        fit.settle()
    _require_a_result(trial, fit)
    return [fit]


def _start_from_the_sweeps(trial: Trial, names: Collection[str]) -> None:
    """From their own means, so that the result owes nothing to the base's size."""
    evidence, settings = trial.evidence, trial.settings
    if free.ADVANCE in names and not trial.family.base.rotors[0].zero_thrust_advance_ratio:
        settings[free.ADVANCE] = 1 / _USUAL_ADVANCE_RATIO
    level = next((name for name in ("motor_kv", "hover_throttle") if name in names), None)
    for _ in range(3):
        measured = evidence.measured.sum(axis=0)
        modelled = measured - trial.residuals().sum(axis=0)
        thrust, speed, power = np.log(measured.clip(1e-12) / modelled.clip(1e-12)).tolist()
        if "thrust_coefficient" not in names and not measured[1]:
            speed = thrust / 2
        steps = {"thrust_coefficient": thrust - 2 * speed, level: speed}
        steps |= dict.fromkeys(
            ("torque_coefficient", "power_coefficient"), (power - thrust - speed) / 1.5
        )
        for name in filter(steps.__contains__, names):
            settings[name] = float(np.clip(settings.get(name, 0.0) + steps[name], -_FAR, _FAR))
        if level == "motor_kv":  # this keeps the motor's efficiency
            own = trial.family.base.rotors[0].motor_resistance or 0.0
            factor = np.exp(-settings.get("thrust_coefficient", 0) - 3 * settings[level])
            settings["motor_resistance"] = own * (float(min(factor, 500)) - 1)


def fit_winds(trial: Trial) -> None:
    """For a vehicle that stays as it is."""
    fit = Fit(trial, trial.evidence.response(), free.wind_parameters(trial.evidence), {})
    _choose_extras(fit)
    fit.settle()
    trial.keep_winds()


def _choose_extras(fit: Fit, but: Collection[str] = (), rival: Fit | None = None) -> None:
    for _ in range(_MOST_SELECTIONS):
        if not fit.choose_extras(but, rival):
            return
        fit.solve(roughly=True)


def _hidden(
    evidence: Evidence,
    parameters: Sequence[FreeParameter],
    of_the_air: Sequence[FreeParameter],
    slow: Sequence[FreeParameter],
) -> dict[str, str]:
    """The parameters that these flights cannot show at all, each with the reason."""
    flights, usable, hidden = evidence.flights, evidence.response().independent, {}
    for parameter in parameters:
        shown_by = [evidence.outputs[name] for name in parameter.shown_by if name != "power"]
        if shown_by and not any(usable[:, columns].any() for columns in shown_by):
            hidden[parameter.name] = (
                f"the log {flights[0].hides_rotation}"
                if all(flight.hides_rotation for flight in flights)
                else f"only {evidence.turning_share:.0%} of the turning follows the commands"
            )
    timing = [each.name for each in parameters if each.name.startswith(("motor_time", "command"))]
    if all(flight.has_slow_commands for flight in flights):
        hidden |= dict.fromkeys(timing, "the commands are logged too slowly")
    if not any(flight.log.has_commands for flight in flights):
        hidden |= dict.fromkeys([*timing, "max_thrust"], "no command is logged")
    if not any(flight.has_drag for flight in flights):
        names = [each.name for each in of_the_air] + [f"drag_linear_{axis}" for axis in "xyz"]
        hidden |= dict.fromkeys([*names, "flapping"], "no log has both velocity and attitude")
    if all(flight.motion.rates is None for flight in flights):
        hidden |= {each.name: "no log has a gyro or an attitude" for each in slow}
    return hidden


def _require_a_result(trial: Trial, fit: Fit) -> None:
    """The parameters that need no particular output set the level, on which all else rests."""
    evidence, base = trial.evidence, trial.family.base
    source = evidence.parts[0].log.source
    advice = (
        _WHAT_TO_LOG if evidence.flights else "Sweep from idle to full throttle, in more steps."
    )
    for parameter in (each for each in fit.parameters if not each.shown_by):
        if abs(trial.settings.get(parameter.name, 0.0)) > 0.98 * parameter.high:
            raise InputError(
                f"{source}: no {parameter.name} near {base.name}'s explains its thrust. Check the "
                "commands' unit, and the base's mass."
            )
    if all(each.name in fit.left for each in fit.parameters if not each.shown_by):
        raise InputError(
            f"{source}: does not determine even the level of the thrust, so no vehicle is written. "
            f"{advice}"
        )
    scores = evidence.scores(trial.residuals())
    if (miss := scores["rms"].get("thrust")) and (scores["r_squared"]["thrust"] or 0) < 0.1:
        share = miss / np.abs(evidence.measured[:, evidence.outputs["thrust"]]).mean()
        if share > _WORST_MISS:
            raise InputError(
                f"{source}: its thrust does not follow its commands, and the best fit misses by "
                f"{share:.0%}, so no vehicle is written. Check that they are the motors' commands, "
                f"on the IMU's clock. {advice}"
            )
