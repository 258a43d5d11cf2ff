"""What each autopilot makes of the text that quadc prints. Nothing here comes from quadc.

The names, ranges and checks are those of PX4 1.14 and of its main branch in August 2026, of
ArduPilot's main branch from late 2024 to 2026, and of Betaflight 4.5.5 and 2026.6.1. Each class
takes what `--json` prints, has `arm(pilot)`, and gives `throttles` for demands of lift, roll right,
nose up and yaw right. A lift of 1 is what the autopilot takes for a hover.
"""

import math
import re
from typing import ClassVar

import numpy as np

from tests.sitl import stand_ins
from tests.sitl.stand_ins import HIL_GPS, HIL_SENSOR, factors
from tests.support import rotate

# What PX4's geo_magnetic_tables.hpp gives for a home: declination, inclination, and gauss.
PX4_FIELDS = {
    (47, 8): (3.2, 62.7, 0.481),
    (-35.363, 149.165): (12.9, -65.8, 0.580),
    (37.4, -122.1): (12.8, 60.8, 0.474),
    (-33.9, 18.4): (-25.1, -64.4, 0.255),
    (-23.5, -46.6): (-21.2, -39.7, 0.230),
    (1.3, 103.8): (-0.2, -13.1, 0.424),
    (64.8, -147.7): (15.3, 76.9, 0.559),
    (-17, 180): (12.9, -37.2, 0.416),
    (78, 15): (11.6, 82.4, 0.551),
    (-77.85, 166.67): (137.3, -79.7, 0.617),
}


class RefusalError(Exception):
    """The autopilot would not arm, or would not use a setting."""


def require(condition, reason):
    if not condition:
        raise RefusalError(reason)


def lines_of(printed):
    return [line for part in printed["settings"].values() for line in part]


def checked(name, value, ranges):
    """Whole limits mark a whole parameter."""
    low, high = next(limits for known, limits in ranges.items() if re.fullmatch(known, name))
    require(low <= float(value) <= high, f"{name} {value} is out of range")
    return type(low)(value)


def knows(name, ranges):
    return any(re.fullmatch(known, name) for known in ranges)


def inverse_curve(thrusts, expo):
    """The u for which expo u^2 + (1 - expo) u is each thrust."""
    thrusts = np.clip(thrusts, 1e-12, 1)
    return 2 * thrusts / (1 - expo + np.sqrt((1 - expo) ** 2 + 4 * expo * thrusts))


def drift(fixes, is_old):
    """The share of EKF2_REQ_HDRIFT or EKF2_REQ_VDRIFT that each fix at rest uses.

    A fix is the fields of HIL_GPS. The filters take 10 s. PX4 1.14 limits the rate of change of
    position to ten times the threshold before its filter, and later releases after it.
    """
    fixes, limits = np.array(fixes, float), np.array([0.1, 0.1, 0.2])
    fixes[:, 2] = np.unwrap(fixes[:, 2], period=360e7)
    arc = 6_371_000 * math.radians(1e-7)
    places = fixes[:, 1:4] * (arc, arc * math.cos(math.radians(1e-7 * fixes[0, 1])), 1e-3)
    steps = np.diff(fixes[:, 0])[:, None] / 1e6
    moves = np.diff(places, axis=0) / steps / limits
    speeds = np.clip(fixes[1:, 7:10] / 100 / limits, -10, 10)
    inputs = np.hstack([np.clip(moves, -10, 10) if is_old else moves, speeds])
    filtered = np.zeros((len(fixes), 6))
    for i, (step, rates) in enumerate(zip(steps, inputs, strict=True)):
        filtered[i + 1] = np.clip(filtered[i] + step / 10 * (rates - filtered[i]), -10, 10)
    north, east, up = filtered.reshape(-1, 2, 3).T
    return np.maximum(np.hypot(north, east), np.abs(up)).max(axis=0)


class PX4:
    RANGES: ClassVar = {
        "CA_ROTOR_COUNT": (0, 12),
        r"CA_ROTOR(\d|1[01])_[PA][XYZ]": (-100.0, 100.0),
        r"CA_ROTOR(\d|1[01])_KM": (-1.0, 1.0),
        r"CA_ROTOR(\d|1[01])_CT": (0.0, 100.0),
        r"PWM_MAIN_FUNC([1-9]|1[0-6])": (101, 112),
        "THR_MDL_FAC|MPC_MANTHR_MIN": (0.0, 1.0),
        "MPC_THR_HOVER": (0.1, 0.8),
        "MPC_THR_MIN": (0.05, 0.5),
        "IMU_INTEG_RATE": (100, 1000),
        "EKF2_(GPS|BARO|MAG)_DELAY": (0.0, 300.0),
        "SENS_GPS0_DELAY": (0, 300),
        "EKF2_DECL_TYPE": (0, 3),
        "EKF2_MAG_DECL": (-180.0, 180.0),
        "EKF2_MAG_CHECK": (0, 1),
    }

    def __init__(self, printed, is_old=False, saved=()):
        self.is_old, self.saved = is_old, dict(saved)
        for _, verb, *words in map(str.split, lines_of(printed)):
            if verb == "set":
                require(knows(words[0], self.RANGES), f"{words[0]} is unknown")
                self.saved[words[0]] = checked(*words, self.RANGES)
            elif verb == "reset":
                pattern = "|".join(words).replace("*", ".*")
                self.saved = {k: v for k, v in self.saved.items() if not re.fullmatch(pattern, k)}
        self.home = tuple(printed["home"][:2])
        self.gps_delay = self.saved.get("EKF2_GPS_DELAY" if is_old else "SENS_GPS0_DELAY", 10)
        self.mixer = self.allocation()

    def allocation(self):
        columns = []
        for i in range(self.saved["CA_ROTOR_COUNT"]):
            usual = {"PX": 0, "PY": 0, "PZ": 0, "AX": 0, "AY": 0, "AZ": -1, "KM": 0.05, "CT": 6.5}
            *vectors, km, ct = (self.saved.get(f"CA_ROTOR{i}_{k}", v) for k, v in usual.items())
            arm, axis = np.reshape(vectors, (2, 3))
            force = ct * axis / np.linalg.norm(axis)
            columns.append([*(np.cross(arm, force) - km * force), *force])
        effects = np.array(columns).T
        effects[np.abs(effects).max(axis=1) <= 0.05] = 0
        # Its inverse is in float32, and takes 6 epsilon of the largest square for zero.
        roll, pitch, yaw, _, _, down = np.linalg.pinv(effects, math.sqrt(6 * 2**-23)).T
        tilt = max(
            np.linalg.norm(axis) / math.sqrt(max(np.sum(np.abs(axis) > 1e-3), 1) / 2)
            for axis in (roll, pitch)
        )
        scales = np.array([np.abs(down).mean(), tilt, tilt, yaw.max()])
        return np.column_stack([-down, roll, pitch, yaw]) / np.where(scales > 1e-7, scales, 1)

    def arm(self, pilot):
        """Its SITL asks for 0.5 s of good fixes."""
        readings, fixes = [], {}
        while not readings or readings[-1].time < 0.62:
            readings.append(pilot.exchange([0] * len(self.mixer)))
            fixes[pilot.latest[HIL_GPS][0]] = pilot.latest[HIL_GPS]
        rate = (len(readings) - 1) / (readings[-1].time - readings[0].time)
        require(abs(rate - self.saved["IMU_INTEG_RATE"]) <= 0.5, "IMU_INTEG_RATE is not the IMU's")
        require(len({one.gyro for one in readings[-101:]}) > 1, "the gyro is stale")
        require(drift(list(fixes.values()), self.is_old).max() <= 1, "the GPS drifts")
        _, _, _, _, eph, epv, *_, fix, satellites, _, _ = pilot.latest[HIL_GPS]
        require(fix >= 3 and satellites >= 6 and eph <= 300 and epv <= 500, "the fix is poor")
        self.check_compass(
            rotate(np.array(readings[-1].quaternion), pilot.latest[HIL_SENSOR][7:10])
        )

    def check_compass(self, field):
        """Its field states start from its table, and its gate is 3 times 0.05 gauss."""
        declination, inclination, strength = PX4_FIELDS[self.home]
        d, i = math.radians(declination), math.radians(inclination)
        tabled = np.array([math.cos(i) * math.cos(d), math.cos(i) * math.sin(d), math.sin(i)])
        require(np.abs(field - strength * tabled).max() < 0.15, "the compass is rejected")
        source = self.saved.get("EKF2_DECL_TYPE", 3)
        if not source & 1:
            declination = self.saved.get("EKF2_MAG_DECL", 0) if self.is_old or source & 2 else 0
        error = math.degrees(math.atan2(field[1], field[0])) - declination
        require(abs((error + 180) % 360 - 180) < 10, "the heading is wrong")

    def throttles(self, lift, *torques):
        hover = max(self.saved["MPC_THR_HOVER"], self.saved["MPC_THR_MIN"])
        thrust = max(lift * hover, self.saved["MPC_THR_MIN"])
        motors = inverse_curve(self.mixer @ [thrust, *torques], self.saved["THR_MDL_FAC"])
        return [motors[self.saved[f"PWM_MAIN_FUNC{i + 1}"] - 101] for i in range(len(motors))]


class ArduPilot:
    """`is_old` is 4.6, which reads no battery from JSON and finds its presets by `-f`."""

    RANGES: ClassVar = {
        "FRAME_(CLASS|TYPE)": (0, 19),
        "SIM_RATE_HZ|RNGFND1_M(IN|AX)_CM": (0, 32767),
        "MOT_PWM_M(IN|AX)": (0, 2000),
        "MOT_SPIN_(ARM|MIN|MAX)": (0.0, 1.0),
        "MOT_THST_EXPO": (-1.0, 1.0),
        "MOT_THST_HOVER|MOT_BAT_VOLT_MAX|BATT_LOW_VOLT|SIM_BATT_VOLTAGE": (0.0, math.inf),
        "MOT_HOVER_LEARN": (0, 2),
        "SCR_ENABLE": (0, 1),
        "BATT_MONITOR|RNGFND1_(TYPE|ORIENT)": (0, 100),
        "BATT_CAPACITY": (0, 2**31),
        "RNGFND1_M(IN|AX)": (0.0, math.inf),
        "RNGFND1_POS_[XYZ]": (-5.0, 5.0),
    }
    USUAL: ClassVar = {
        "BATT_LOW_VOLT": 10.5,
        "SIM_BATT_VOLTAGE": 12.6,
        "MOT_HOVER_LEARN": 2,
        "RNGFND1_TYPE": 0,
        "RNGFND1_MIN": 0.2,
        "RNGFND1_MAX": 7,
        "RNGFND1_MIN_CM": 20,
        "RNGFND1_MAX_CM": 700,
    }
    PRESETS: ClassVar = {"BATT_MONITOR": 4, "MOT_BAT_VOLT_MAX": 12.8}
    FRAMES: ClassVar = {(1, 1): stand_ins.QUAD_X, (2, 1): stand_ins.HEX_X, (4, 1): stand_ins.X8}

    def __init__(self, printed, is_old=False, saved=()):
        files = re.findall(r"--add-param-file=(\S+)", printed["command"])
        has_presets = is_old or files[0] == "Tools/autotest/default_params/copter.parm"
        require(has_presets and files[-1] == "quadc.parm", "the presets are lost")
        self.is_old, self.values = is_old, self.USUAL | self.PRESETS
        for name, value in map(str.split, printed["settings"]["Save these as quadc.parm"]):
            require(knows(name, self.RANGES), f"{name} is unknown")
            self.values[name] = checked(name, value, self.RANGES)
        self.values |= dict(saved)
        self.hover = min(max(self.values["MOT_THST_HOVER"], 0.125), 0.6875)

        altitude = float(re.search(r"--custom-location=(\S+)", printed["command"])[1].split(",")[2])
        kelvin = 288.15 - 0.0065 * altitude
        density = (kelvin / 288.15) ** (9.80665 / (287.053 * 0.0065) - 1)
        self.boost = 1 / max(density, 0.5) if density > 0.3 else 1

        frame = self.values["FRAME_CLASS"], self.values["FRAME_TYPE"]
        rows = self.scripted(printed) if frame[0] == 15 else np.array(factors(self.FRAMES[frame]))
        self.mixer = rows / np.abs(rows).max(axis=0) * (1, 0.5, 0.5, 0.5)

    def scripted(self, printed):
        script = "\n".join(printed["settings"]["Save these as scripts/quadc_mixer.lua"])
        rows = np.array([row.split(",") for row in re.findall(r"raw\((.*)\)", script)], float)
        lifts = np.array(re.findall(r"throttle_factor\(\d+, (.*)\)", script) or 1, float)
        is_whole = f"init({len(rows)})" in script and lifts.min() >= 0
        require(self.values.get("SCR_ENABLE") and is_whole, "the frame is not set up")
        return np.column_stack([lifts * np.ones(len(rows)), rows[:, 1:4]])

    def saved_after_a_flight(self):
        return {"MOT_THST_HOVER": self.hover} if self.values["MOT_HOVER_LEARN"] == 2 else {}

    def arm(self, pilot):
        values, pilot.rate = self.values, self.values["SIM_RATE_HZ"]
        before, after = (pilot.exchange([0] * len(self.mixer)).time for _ in range(2))
        require(1 / (after - before) >= 1.8 * 400, "the gyro is too slow")
        require(values["MOT_SPIN_ARM"] <= values["MOT_SPIN_MIN"] <= 0.3, "the idle is wrong")
        battery = {} if self.is_old else pilot.state.get("battery", {})
        voltage = battery.get("voltage", values["SIM_BATT_VOLTAGE"])
        require(not values["BATT_MONITOR"] or voltage >= values["BATT_LOW_VOLT"], "low voltage")
        require(not values["RNGFND1_TYPE"] or "rng_1" in pilot.state, "no rangefinder data")
        self.distance = None

    def range_of(self, state):
        """The distance that it would trust, if any."""
        suffix, unit = ("_CM", 0.01) if self.is_old else ("", 1)
        low, high = (unit * self.values[f"RNGFND1_{end}{suffix}"] for end in ("MIN", "MAX"))
        self.distance = state.get("rng_1", self.distance)
        is_good = self.values["RNGFND1_TYPE"] == 100 and low <= self.distance <= high
        return self.distance if is_good else None

    def throttles(self, lift, *torques):
        values = self.values
        require(values["MOT_BAT_VOLT_MAX"] == 0, "it makes up for a three-cell pack")
        thrusts = self.boost * self.mixer @ [lift * self.hover, *torques]
        curve = inverse_curve(thrusts, values["MOT_THST_EXPO"])
        spins = values["MOT_SPIN_MIN"] + (values["MOT_SPIN_MAX"] - values["MOT_SPIN_MIN"]) * curve
        pulses = values["MOT_PWM_MIN"] + (values["MOT_PWM_MAX"] - values["MOT_PWM_MIN"]) * spins
        return ((pulses - 1000) / 1000).tolist()


class Betaflight:
    """`is_old` is 4.5. It has no hover of its own: the pilot holds the one that quadc names."""

    FRAMES: ClassVar = {"QUADX": stand_ins.BETAFLIGHT_QUAD_X, "HEX6X": stand_ins.BETAFLIGHT_HEX_X}

    def __init__(self, printed, is_old=False):
        lines = [line.split() for line in lines_of(printed)]
        self.values = {words[1]: words[3] for words in lines if words[0] == "set"}
        self.modes = [words[2:4] for words in lines if words[0] == "aux"]
        ranges = {"min_throttle": (750, 2250)} if is_old else {"motor_idle": (0, 2000)}
        for name in self.values.keys() - {"yaw_motors_reversed", "motor_pwm_protocol"}:
            require(knows(name, ranges), f"{name} is unknown")
            self.values[name] = checked(name, self.values[name], ranges)
        idle = self.values.get("min_throttle", 1070) - 1000
        self.idle = (idle if is_old else self.values.get("motor_idle", 550) / 10) / 1000
        self.hover = int(re.search(r"about (\d+) us", " ".join(printed["notes"]))[1]) / 1000 - 1

        if lines[0] == ["mixer", "CUSTOM"]:
            rows = np.array([words[2:] for words in lines if len(words) == 6], float)
            require(len(rows) <= 8 and rows[:, 0].all(), "the mixer is cut short")
            self.mixer = rows * (1, 1, -1, 1)
        else:
            self.mixer = np.array(factors(self.FRAMES[lines[0][1]]))
        self.mixer[:, 3] *= {"OFF": 1, "ON": -1}[self.values["yaw_motors_reversed"]]

    def arm(self, pilot):
        require(self.values.get("motor_pwm_protocol") == "PWM", "no motor protocol")
        require(["0", "0"] in self.modes, "AUX1 does not arm")
        roll, pitch, _ = pilot.exchange([0] * len(self.mixer)).euler
        require(math.cos(roll) * math.cos(pitch) > math.cos(math.radians(25)), "it is tilted")

    def throttles(self, lift, *torques):
        stick = max(lift * (self.hover - self.idle) / (1 - self.idle), 0) / self.mixer[:, 0].mean()
        outputs = np.clip(self.mixer @ [stick, *torques], 0, 1)
        return (self.idle + (1 - self.idle) * outputs).tolist()


RULES = {"px4": PX4, "ardupilot": ArduPilot, "betaflight": Betaflight}
