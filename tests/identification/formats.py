"""A flight's columns as the bytes of a Crazyflie's log or of PX4's."""

import struct
import zlib

import numpy as np
from scipy.spatial.transform import Rotation

from tests.identification.flights import GROUPS
from tests.support import G

DEGREES = 180 / np.pi
ULOG_HEADER = b"ULog\x01\x12\x35\x01" + bytes(8)


def table(columns, group):
    return np.column_stack([columns[name] for name in GROUPS[group][0].split()])


def in_ned_frd(columns):
    to_ned, to_flu = np.array([[0, 1, 0], [1, 0, 0], [0, 0, -1]]), np.diag([1, -1, -1])
    matrices = to_ned @ Rotation.from_quat(table(columns, "attitude")).as_matrix() @ to_flu
    turned = {"attitude": Rotation.from_matrix(matrices).as_quat()}
    turned |= {name: table(columns, name) @ to_ned for name in ("position", "velocity")}
    turned |= {name: table(columns, name) @ to_flu for name in ("gyro", "accel")}
    return columns | {
        name: column
        for group, values in turned.items()
        for name, column in zip(GROUPS[group][0].split(), values.T, strict=True)
    }


def packed(*parts):
    """Each part is a type and its column or columns. Returns the bytes of each row."""
    arrays = [np.ascontiguousarray(values, kind).reshape(len(values), -1) for kind, values in parts]
    return list(map(bytes, np.hstack([array.view(np.uint8) for array in arrays])))


def usd_of(columns, version=2):
    """Without its checksum. A record of another event follows each row."""
    names = [f"{sensor}.{axis}(f)" for sensor in ("acc", "gyro") for axis in "xyz"]
    names += [*(f"motor.m{i}(H)" for i in range(1, 5)), "pm.vbat(f)"]
    raw = b"\xbc" + struct.pack("<HHH", version, 2, 7) + b"other\0\1\0count(B)\0"
    raw += struct.pack("<H16sH", 9, b"fixedFrequencyX", 11) + "\0".join([*names, ""]).encode()
    stamp, per_second = {1: ("<u4", 1e3), 2: ("<u8", 1e6)}[version]
    ticks, ones = (stamp, np.round((columns["t"] + 20) * per_second)), np.ones(len(columns["t"]))
    imu = np.column_stack([table(columns, "accel") / G, table(columns, "gyro") * DEGREES])
    pulses = np.round(table(columns, "commands") * 65535)
    row = ("<u2", 9 * ones), ticks, ("<f4", imu), ("<u2", pulses), ("<f4", columns["volts"])
    return raw + b"".join(packed(*row, ("<u2", 7 * ones), ticks, ("u1", ones)))


def with_checksum(raw):
    return raw + struct.pack("<I", zlib.crc32(raw))


def ulog_message(kind, body):
    return struct.pack("<Hc", len(body), kind) + body


def ulog_of(columns, commands="actuator_motors", parameters=None, more=None):
    """The file's header, then each message. `more` has further topics, by field."""
    px4 = in_ned_frd(columns)
    spare = np.pad(table(columns, "commands"), ((0, 0), (0, 8)), constant_values=np.nan)
    pulses = np.nan_to_num(1000 + 1000 * spare, nan=900)
    topics = {
        "vehicle_attitude": {"q": np.roll(table(px4, "attitude"), 1, axis=1)},
        "vehicle_local_position": {a: px4[f"p{a}"] for a in "xyz"}
        | {f"v{a}": px4[f"v{a}"] for a in "xyz"},
        "battery_status": {"voltage_v": px4["volts"]},
        "sensor_combined": {
            "gyro_rad": table(px4, "gyro"),
            "accelerometer_m_s2": table(px4, "accel"),
        },
        commands: {"control": spare} if commands == "actuator_motors" else {"output": pulses},
    }
    topics |= more or {}
    messages = [ULOG_HEADER]
    for name, value in (parameters or {}).items():
        key = f"float {name}".encode()
        messages.append(ulog_message(b"P", bytes([len(key)]) + key + struct.pack("<f", value)))
    for name, fields in topics.items():
        types = [f"float{list(v.shape[1:]) or ''} {field};" for field, v in fields.items()]
        messages.append(ulog_message(b"F", f"{name}:uint64_t timestamp;{''.join(types)}".encode()))
    for number, name in enumerate(topics):
        messages.append(ulog_message(b"A", struct.pack("<BH", 0, number) + name.encode()))
    for number, (name, fields) in enumerate(topics.items()):
        time = columns["t"] + 5 + 0.002 * (name == commands)  # mid-way through each command
        values = np.column_stack(list(fields.values()))
        rows = packed(("<u2", [number] * len(time)), ("<u8", np.round(1e6 * time)), ("<f4", values))
        messages += [ulog_message(b"D", row) for row in rows]
    return messages
