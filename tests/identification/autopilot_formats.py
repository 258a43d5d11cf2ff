"""A flight's columns as the bytes of ArduPilot's log or of Betaflight's."""

import struct

import numpy as np
from scipy.spatial.transform import Rotation

from quadc.logs import read_logs
from tests.identification.formats import DEGREES, in_ned_frd, packed, table
from tests.support import G

RPM = 60 / (2 * np.pi)


def read(path, contents=None):
    if contents is not None:
        path.write_bytes(contents)
    return read_logs([path], None, 4, lambda *_: None)[0][0]


CODES = {"Q": "<u8", "I": "<u4", "B": "u1", "H": "<u2", "h": "<i2", "f": "<f4", "N": "S16"}
CODES |= {"Z": "S64", "c": "<i2", "C": "<u2"}
COPTER = {"FRAME_CLASS": 1, "FRAME_TYPE": 1, "MOT_PWM_MIN": 1100, "MOT_PWM_MAX": 1900}


def dataflash_messages(kind, name, codes, fields):
    """The definition, and then the data."""
    count, parts = max(map(np.size, fields.values())), []
    for code, values in zip(codes, fields.values(), strict=True):
        values = np.broadcast_to(values, count)
        if code not in "fNZ":
            values = np.round(values * (100 if code in "cC" else 1))
        parts.append((CODES[code], values))
    rows = [b"\xa3\x95" + bytes([kind]) + row for row in packed(*parts)]
    texts = (text.encode() for text in (name, codes, ",".join(fields)))
    return [b"\xa3\x95\x80" + struct.pack("<BB4s16s64s", kind, len(rows[0]), *texts), *rows]


def dataflash_of(
    columns,
    parameters=COPTER,
    outputs=(1, 2, 3, 4),
    pulses=(1100, 1900),
    text="ArduCopter V4.5.7",
    is_old=False,
    status=0b111111,
    without=(),
):
    """In Copter 4's layout, second instances read 0. `is_old` gives Copter 3.2's layout."""
    ned, time = in_ned_frd(columns), columns["t"] + 30
    stamp, clock, tick = ("I", "TimeMS", 1e3) if is_old else ("Q", "TimeUS", 1e6)

    def named(names, *groups):
        return dict(zip(names.split(), np.hstack(groups).T, strict=True))

    def doubled(key, codes, fields):
        if is_old:
            return codes, time, fields
        both = {name: np.c_[0 * time + v, 0 * time].ravel() for name, v in fields.items()}
        return "B" + codes, time.repeat(2), {key: np.tile([0, 1], len(time))} | both

    widths = pulses[0] + np.diff(pulses) * table(columns, "commands")
    channels = dict.fromkeys(range(1, 9), 1500) | dict(zip(outputs, widths.T, strict=True))
    channels = {f"{'Ch' if is_old else 'C'}{number}": v for number, v in channels.items()}
    angles = Rotation.from_quat(table(ned, "attitude")).as_euler("xyz", degrees=True)
    angles[:, 2] %= 360
    imu = named("GyrX GyrY GyrZ AccX AccY AccZ", table(ned, "gyro"), table(ned, "accel"))
    states = named("VN VE VD PN PE PD", table(ned, "velocity"), table(ned, "position"))
    escs = np.tile(np.subtract(outputs, 1), len(time))
    rpm, ekf = RPM * table(columns, "rotor_speeds").ravel(), "EKF" if is_old else "XKF"
    messages = {
        "PARM": ("Nf", 1, {"Name": list(parameters), "Value": list(parameters.values())}),
        "MSG": ("Z", 1, {"Message": text.split("\n")}),
        "EV": ("B", np.array([29, 30.5, 31]), {"Id": [10, 28, 17]}),
        "RCOU": ("H" * 8, time + 0.002, channels),  # mid-way through each command
        "IMU": doubled("I", "f" * 6, imu),
        "ATT": ("ccC", time, named("Roll Pitch Yaw", angles)),
        f"{ekf}1": doubled("C", "f" * 6, states),
        f"{ekf}4": doubled("C", "H", {"SS": status}),
    }
    if is_old:
        messages["CURR"] = "h", time, {"Volt": 100 * columns["volts"]}
    else:
        messages["BAT"] = doubled("Inst", "f", {"Volt": columns["volts"]})
        messages["ESC"] = "Bf", time.repeat(4), {"Instance": escs, "RPM": rpm}
    return b"".join(
        message
        for kind, (name, (codes, times, fields)) in enumerate(messages.items())
        if name not in without
        for message in dataflash_messages(kind, name, stamp + codes, {clock: times * tick} | fields)
    )


BETAFLIGHT_ORDER = [3, 0, 1, 2]  # of RP-1's rotors
BETAFLIGHT = {
    "Firmware revision": "Betaflight 4.5.1 (77d01ba3b) STM32F7X2",
    "gyro_scale": "0x3f800000",
    "motorOutput": "158,1900",
    "acc_1G": "4096",
    "vbatref": "1640",
    "motor_poles": "12",
    "blackbox_high_resolution": "1",
}


def blackbox_fields(columns, outputs=(48, 2047), start=30):
    """Integers, to suit BETAFLIGHT."""
    from_north = Rotation.from_euler("z", -np.pi / 2) * Rotation.from_quat(
        table(columns, "attitude")
    )
    groups = {
        "gyroADC": 10 * DEGREES * table(columns, "gyro"),
        "accSmooth": 4096 / G * table(columns, "accel"),
        "imuQuaternion": 32767 * from_north.as_quat(canonical=True)[:, :3],
        "motor": outputs[0] + np.diff(outputs) * table(columns, "commands")[:, BETAFLIGHT_ORDER],
        "eRPM": 6 * RPM / 100 * table(columns, "rotor_speeds")[:, BETAFLIGHT_ORDER],
    }
    fields = {"loopIteration": np.arange(len(columns["t"])), "time": 1e6 * (columns["t"] + start)}
    fields["vbatLatest"] = 100 * columns["volts"]
    for name, values in groups.items():
        fields |= {f"{name}[{index}]": column for index, column in enumerate(values.T)}
    return {name: np.round(values).astype(int) for name, values in fields.items()}


def unsigned(value):
    return bytes([value]) if value < 128 else bytes([value % 128 + 128]) + unsigned(value // 128)


def signed(value):
    return unsigned(2 * value if value >= 0 else -2 * value - 1)


def blackbox_of(fields, settings=BETAFLIGHT):
    """One flight, with Betaflight's predictors, and with events and slow frames among the rest."""
    names = list(fields)
    # Each field's predictor and encoding in an I frame, and then in a P frame.
    kinds = {"loopIteration": (0, 1, 6, 9), "time": (0, 1, 2, 0), "vbatLatest": (9, 3, 1, 6)}
    kinds |= {"motor[0]": (11, 0, 3, 0)} | {f"motor[{i}]": (5, 0, 3, 0) for i in range(1, 8)}
    kinds = [kinds.get(name, (0, 0, 3, 0)) for name in names]
    header = {"Product": "Blackbox flight data recorder", "Field I name": ",".join(names)}
    keys = ("I predictor", "I encoding", "P predictor", "P encoding")
    for key, numbers in zip(keys, zip(*kinds, strict=True), strict=True):
        header[f"Field {key}"] = ",".join(map(str, numbers))
    header |= {"Field S encoding": "1,7,7,7"} | settings
    parts = [f"H {key}:{value}\n".encode() for key, value in header.items()]

    rows = np.column_stack(list(fields.values())).tolist()
    writers = {0: signed, 1: lambda v: unsigned(v % 2**32), 3: lambda v: unsigned(-v % 2**14)}
    writers |= {6: signed, 9: lambda _: b""}
    offsets = {0: 0, 9: int(settings["vbatref"]), 11: int(settings["motorOutput"].split(",")[0])}
    for number, row in enumerate(rows):
        age = number % 8
        parts.append(b"P" if age else b"I")
        for at, (first, first_code, later, later_code) in enumerate(kinds):
            last, before = rows[number - 1][at], rows[number - min(age, 2)][at]
            if age:
                guess = {2: 2 * last - before, 3: int((last + before) / 2)}.get(later, last)
            else:
                guess = row[names.index("motor[0]")] if first == 5 else offsets[first]
            parts.append(writers[later_code if age else first_code](row[at] - guess))
        parts.append({3: b"S\x01\x00", 5: b"E\x1e\x01\x00"}.get(number % 100, b""))
    return b"".join(parts) + b"E\xffEnd of log\0"


def blackbox_csv_of(fields, separator=", "):
    rows = zip(*(values.tolist() for values in fields.values()), strict=True)
    lines = [[*fields, "stateFlags (flags)"], *([*map(str, row), "SMALL_ANGLE"] for row in rows)]
    return "".join(separator.join(line) + "\n" for line in lines)
