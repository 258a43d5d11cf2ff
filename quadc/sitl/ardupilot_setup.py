"""The command and parameters that make ArduPilot match a vehicle. Limits are from its source."""

import math

import numpy as np

from quadc import frames
from quadc.sitl import instructions
from quadc.sitl.airframe import Airframe, reversed_spins
from quadc.sitl.instructions import Instructions, text, within
from quadc.sitl.network import Address
from quadc.sitl.plant import Plant
from quadc.support.arguments import Floats
from quadc.support.errors import InputError
from quadc.vehicle import LAYOUTS, MEAN_CELL

# By name, FRAME_CLASS and FRAME_TYPE. The orders are those of ArduPilot's AP_MotorsMatrix.cpp.
_FRAMES = {
    ("Quad X", 1, 1): LAYOUTS["quad_x"],
    ("Quad H", 1, 3): reversed_spins(LAYOUTS["quad_x"]),
    ("Quad Plus", 1, 0): LAYOUTS["quad_plus"],
    ("Hexa X", 2, 1): LAYOUTS["hex_x"],
    ("Hexa Plus", 2, 0): "0 cw, 180 ccw, 240 cw, 60 ccw, 300 ccw, 120 cw",
    ("Octa X", 3, 1): LAYOUTS["octo_x"],
    ("Octa Plus", 3, 0): "0 cw, 180 cw, 45 ccw, 135 ccw, 315 ccw, 225 ccw, 270 cw, 90 cw",
    ("OctaQuad X", 4, 1): LAYOUTS["octo_coax"],
}
_SCRIPTED = ("a scripted mixer", 15, 0)

_HOVER = (0.125, 0.6875)
_MOST_BIAS = 1.0  # m/s^2: EK3_ACC_BIAS_LIM
_LOW_CELL = 3.5  # V: Copter's usual 10.5 V is for three cells
_ANALOG_MONITOR, _SIMULATED_RANGEFINDER = 4, 100

# By RNGFND1_ORIENT, forward-left-up: every 45 degrees clockwise from the nose, up, and down.
_BEAMS = {k: (math.cos(k * math.pi / 4), -math.sin(k * math.pi / 4), 0) for k in range(8)}
_BEAMS |= {24: (0, 0, 1), 25: (0, 0, -1)}
_ALIGNED = math.cos(math.radians(1))
_FURTHEST = 327.0  # m: up to 4.6, a reach is in 16 bits of centimetres


def for_ardupilot(
    airframe: Airframe, plant: Plant, address: Address, period: float
) -> Instructions:
    stock, airframe = airframe.as_stock(_FRAMES)
    instructions.check_gravity(airframe, "ArduPilot", _MOST_BIAS)
    name, frame_class, frame_type = stock or _SCRIPTED
    dt = plant.simulation.dt
    values: dict[str, float] = {
        "FRAME_CLASS": frame_class,
        "FRAME_TYPE": frame_type,
        "SIM_RATE_HZ": round(1 / (dt * round(period / dt))),
    }
    factors = np.ones(len(airframe.rotors)) if stock else airframe.mixer()[:, 0]
    values |= _motors(airframe, factors, plant.home[2])
    values |= _battery(plant) | _rangefinder(plant) | ({} if stock else {"SCR_ENABLE": 1})
    settings = {"Save these as quadc.parm": [f"{k} {text(v)}" for k, v in values.items()]}
    if not stock:
        settings["Save these as scripts/quadc_mixer.lua"] = _mixer_script(airframe)

    home = ",".join(f"{part:.10g}" for part in plant.home)
    # Newer releases find their presets by the model's name, and JSON has none.
    command = (
        "Tools/autotest/sim_vehicle.py -v ArduCopter -f quad "
        f"--model JSON:{instructions.reachable(address)} --custom-location={home},0 "
        "--add-param-file=Tools/autotest/default_params/copter.parm --add-param-file=quadc.parm"
    )
    command += "" if address[1] == 9002 else f" -A --sim-port-out={address[1]}"
    return Instructions(name, airframe, command, settings)


def _boost_for_thin_air(altitude: float) -> float:
    """ArduPilot divides thrust by the standard air's relative density, which rotors here ignore."""
    density: float = (1 - altitude / 44330.77) ** 4.25588 if altitude < 44330 else 0.0
    return 1 / max(density, 0.5) if density > 0.3 else 1.0


def _motors(airframe: Airframe, factors: Floats, altitude: float) -> dict[str, float]:
    throttle, share = airframe.hover_point(factors)
    idle = min(0.15, throttle / 3)
    above_idle = (throttle - idle) / (1 - idle)
    # The motors' mean thrust over the one that its controller asks for.
    gain = factors.mean() * _boost_for_thin_air(altitude)
    thrusts = (gain * _HOVER[0], gain * _HOVER[1])
    expo, thrust = instructions.thrust_curve(above_idle, share, thrusts, expos=(-1, 1))
    refusal = instructions.hover_refusal(airframe, "ArduPilot")
    return {
        "MOT_PWM_MIN": 1000,
        "MOT_PWM_MAX": 2000,
        "MOT_SPIN_ARM": 2 / 3 * idle,
        "MOT_SPIN_MIN": idle,
        "MOT_SPIN_MAX": 1,
        "MOT_THST_EXPO": expo,
        "MOT_THST_HOVER": within(_HOVER, thrust / gain, "MOT_THST_HOVER", refusal),
        "MOT_HOVER_LEARN": 1,  # but do not save: a saved value would outrank the next vehicle's
        "MOT_BAT_VOLT_MAX": 0,  # its presets would make up for a three-cell pack
    }


def _battery(plant: Plant) -> dict[str, float]:
    vehicle, signals = plant.vehicle, plant.simulation.signals
    if "voltage" not in signals:  # it would make up a voltage and a current
        return {"BATT_MONITOR": 0}
    cells = vehicle.battery_cells or 0
    mean_voltage = cells * MEAN_CELL or signals["voltage"]
    return {
        "BATT_MONITOR": _ANALOG_MONITOR,
        "BATT_CAPACITY": round(vehicle.battery_capacity / mean_voltage / 3.6),  # mAh
        "BATT_LOW_VOLT": cells * _LOW_CELL,
        "SIM_BATT_VOLTAGE": round(signals["voltage"], 2),  # for releases that read none from JSON
    }


def _rangefinder(plant: Plant) -> dict[str, float]:
    """Limits are in cm up to 4.6, and then in m. Each release passes over the other's names."""
    if "rangefinder" not in plant.sensors:
        return {}
    keys = plant.sensors["rangefinder"].settings
    axis = np.divide(keys.axis, math.hypot(*keys.axis))
    orientation = max(_BEAMS, key=lambda k: axis @ _BEAMS[k])
    if axis @ _BEAMS[orientation] < _ALIGNED:
        raise InputError(
            "ArduPilot needs a rangefinder's axis to be down, up, or level at a multiple of 45 "
            f"degrees from the nose, got {list(keys.axis)}"
        )
    values = {
        "RNGFND1_TYPE": _SIMULATED_RANGEFINDER,
        "RNGFND1_ORIENT": orientation,
        "RNGFND1_MIN": 0,
        "RNGFND1_MAX": keys.reach,
        "RNGFND1_MIN_CM": 0,
        "RNGFND1_MAX_CM": round(100 * min(keys.reach, _FURTHEST)),
    }
    if keys.mount:
        arm = frames.flu_to_frd(np.subtract(keys.mount, plant.vehicle.center_of_mass))
        for parameter, part in zip((f"RNGFND1_POS_{k}" for k in "XYZ"), arm, strict=True):
            values[parameter] = within((-5, 5), part, parameter, "the rangefinder is too far out")
    return values


def _mixer_script(airframe: Airframe) -> list[str]:
    mixer, lines = airframe.mixer(), []
    test_order = np.argsort(np.argsort(airframe.bearings, kind="stable")) + 1
    for i, torques in enumerate(frames.flu_to_frd(mixer[:, 1:])):
        factors = ", ".join(map(text, torques))
        lines.append(f"MotorsMatrix:add_motor_raw({i}, {factors}, {test_order[i]})")
        if mixer[:, 0].min() < 0.999:
            lines.append(f"MotorsMatrix:set_throttle_factor({i}, {text(mixer[i, 0])})")
    return [*lines, f"assert(MotorsMatrix:init({len(mixer)}))"]
