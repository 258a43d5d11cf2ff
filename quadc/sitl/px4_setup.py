"""The command and parameters that make PX4 match a vehicle. Limits are from PX4's source."""

import math

import numpy as np

from quadc import frames
from quadc.sitl import instructions
from quadc.sitl.airframe import Airframe
from quadc.sitl.geomagnetism import declination, earth_field
from quadc.sitl.instructions import Instructions, text, within
from quadc.sitl.network import LOOPBACK, Address
from quadc.sitl.plant import Plant
from quadc.support.errors import InputError
from quadc.vehicle import LAYOUTS

_FRAMES = {name: LAYOUTS[name] for name in ("quad_x", "quad_plus", "hex_x", "octo_x", "octo_coax")}

_USUAL_CT = 6.5
_LEAST_EFFECT = 0.1  # the allocator drops an axis on which no motor's effect is above 0.05
_HOVER = (0.1, 0.8)
_MOST_BIAS = 0.3  # m/s^2: arming allows three quarters of EKF2_ABL_LIM

_GRID = 10  # degrees between the entries of its table of the Earth's field
_MOST_HEADING_ERROR = 10  # degrees
_LEAST_HORIZONTAL = 2e-6  # T: the edge of the World Magnetic Model's blackout zone

# What an earlier vehicle or scenario may have left in PX4's saved parameters.
_RESET = "param reset CA_ROTOR* PWM_MAIN_FUNC* EKF2_DECL_TYPE EKF2_MAG_DECL EKF2_MAG_CHECK"


def for_px4(airframe: Airframe, plant: Plant, address: Address, period: float) -> Instructions:
    name, airframe = airframe.as_stock(_FRAMES)
    instructions.check_gravity(airframe, "PX4", _MOST_BIAS)
    _check_noise(plant)
    dt = plant.simulation.dt
    values = _geometry(airframe) | _thrust(airframe) | _delays(plant) | _compass(plant)
    values["IMU_INTEG_RATE"] = round(1 / (dt * round(period / dt)))

    notes = ["PX4 knows only one of EKF2_GPS_DELAY and SENS_GPS0_DELAY, and skips the other."]
    if plant.has_own_field:
        gap = math.dist(plant.sensors["magnetometer"].settings.earth, earth_field(plant.home))
        notes.append(
            f"The scenario's magnetic field is {1e6 * gap:.1f} uT from the Earth's at this home, "
            "which PX4's estimator starts from."
        )
    command, instance = "make px4_sitl none_iris", address[1] - 4560
    if 0 < instance < 255:
        command = f"PX4_SYS_AUTOSTART=10016 build/px4_sitl_default/bin/px4 -i {instance}"
    elif instance:
        notes.append(f"Set simulator_tcp_port to {address[1]} in PX4's start-up script.")
    if address[0] != LOOPBACK:
        command = f"PX4_SIM_HOST_ADDR={instructions.reachable(address)} {command}"
    lines = [_RESET, *(f"param set {key} {text(value)}" for key, value in values.items())]
    settings = {"Enter these at its pxh> prompt, once, and start it again": [*lines, "param save"]}
    return Instructions(name or "its own geometry", airframe, command, settings, notes)


def _geometry(airframe: Airframe) -> dict[str, float]:
    """Upright rotors with the same lift and torques: torque = CT (-PY, PX, KM).

    Given tilted axes, the allocator would give up torque to cancel their sideways forces. It
    normalises its mixer, so the scale of CT only decides which axes it drops.
    """
    lifts = airframe.effects[:, 0]
    torques = frames.flu_to_frd(airframe.torques)
    levers = np.abs(torques).max(axis=0) / lifts.max()
    axis = ("roll", "pitch", "yaw")[levers.argmin()]
    refusal = f"PX4 cannot fly {airframe.vehicle.name}"
    weak = f"{refusal}, whose {axis} torque is only {levers.min():.2g} m times a rotor's lift"
    scale = within((0, 100), max(_USUAL_CT, _LEAST_EFFECT / levers.min()), "CA_ROTORn_CT", weak)

    values: dict[str, float] = {"CA_ROTOR_COUNT": len(lifts)}
    for i, (roll, pitch, yaw) in enumerate(torques / lifts[:, None]):
        for key, lever, most in (("PX", pitch, 100), ("PY", -roll, 100), ("KM", yaw, 1)):
            parameter = f"CA_ROTOR{i}_{key}"
            values[parameter] = within((-most, most), lever, parameter, refusal)
        values[f"CA_ROTOR{i}_CT"] = scale * lifts[i] / lifts.max()
        values[f"PWM_MAIN_FUNC{i + 1}"] = 101 + i
    return values


def _thrust(airframe: Airframe) -> dict[str, float]:
    throttle, share = airframe.hover_point(airframe.mixer()[:, 0])
    expo, hover = instructions.thrust_curve(throttle, share, _HOVER, expos=(0, 1))
    refusal = instructions.hover_refusal(airframe, "PX4")
    return {
        "THR_MDL_FAC": expo,
        "MPC_THR_HOVER": within(_HOVER, hover, "MPC_THR_HOVER", refusal),
        "MPC_THR_MIN": min(max(hover / 3, 0.05), 0.12),
        "MPC_MANTHR_MIN": min(hover / 3, 0.08),
    }


def _delays(plant: Plant) -> dict[str, float]:
    """In whole ms. SENS_GPS0_DELAY took the place of EKF2_GPS_DELAY in March 2026."""
    values: dict[str, float] = {}
    for parameter, kind, output in (
        ("EKF2_GPS_DELAY", "gps", "position"),
        ("SENS_GPS0_DELAY", "gps", "position"),
        ("EKF2_BARO_DELAY", "barometer", "pressure"),
        ("EKF2_MAG_DELAY", "magnetometer", "field"),
    ):
        late = getattr(plant.sensors[kind].settings, output).lateness()
        refusal = f"PX4 cannot use a sensor/{kind} that is {late:g} s late"
        values[parameter] = within((0, 300), round(1000 * late), parameter, refusal)
    return values


def _check_noise(plant: Plant) -> None:
    outputs = ("imu", "gyro"), ("imu", "accel"), ("barometer", "pressure")
    for kind, output in (*outputs, ("magnetometer", "field")):
        if not np.any(getattr(plant.sensors[kind].settings, output).noise):
            raise InputError(
                f"PX4 takes a reading that never changes for a failed sensor: give the {output} "
                f"of sensor/{kind} some noise"
            )


def _compass(plant: Plant) -> dict[str, float]:
    """PX4's own table and checks suit the Earth's field, except about the magnetic poles."""
    field = plant.sensors["magnetometer"].settings.earth
    if plant.has_own_field:  # newer releases read EKF2_MAG_DECL only with bit 1 of the type
        return {"EKF2_DECL_TYPE": 2, "EKF2_MAG_DECL": declination(field), "EKF2_MAG_CHECK": 0}

    latitude, longitude, _ = plant.home
    refusal = f"PX4 cannot find north at {latitude:g} {longitude:g}, so near a magnetic pole"
    if (horizontal := math.hypot(*field[:2])) < _LEAST_HORIZONTAL:
        raise InputError(f"{refusal}: the horizontal field is only {1e6 * horizontal:.2f} uT")
    error = abs((_tabled_declination(latitude, longitude) - declination(field) + 180) % 360 - 180)
    if error > _MOST_HEADING_ERROR:
        raise InputError(f"{refusal}: its table of declinations is {error:.0f} degrees off there")
    return {}


def _tabled_declination(latitude: float, longitude: float) -> float:
    """As PX4 interpolates it, which is straight through the jump from 180 degrees to -180."""
    (row, north), (column, east) = divmod(latitude / _GRID, 1), divmod(longitude / _GRID, 1)
    corners = [
        [declination(earth_field((_GRID * (row + i), _GRID * (column + j), 0))) for j in (0, 1)]
        for i in (0, 1)
    ]
    return float(np.array([1 - north, north]) @ corners @ [1 - east, east])
