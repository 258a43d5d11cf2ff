"""Formats that quadc knows but does not read, and what to do with each."""

import re
from pathlib import Path

from quadc.support.errors import InputError

_AS_CSV = "as CSV, and give a column map (--columns MAP.yaml)."
_UNPACK = "Unpack it, and give the log inside."
_DJI = f"Export it {_AS_CSV}"

# A pattern for the file's first bytes, one for its name, what it is, and what to do.
_FORMATS = (
    (rb"#ROSBAG", "", "a ROS 1 bag", f"Export its topics {_AS_CSV}"),
    (rb"SQLite format 3", r".*\.db3", "a ROS 2 bag", f"Export its topics {_AS_CSV}"),
    (rb"SQLite format 3", "", "an SQLite database", f"Export its table {_AS_CSV}"),
    (rb"\x89MCAP", "", "an MCAP file", f"Export its topics {_AS_CSV}"),
    (
        rb"\0[\0-\x07].{6}[\xfd\xfe]",  # a time in microseconds, and a packet
        "",
        "a MAVLink telemetry log",
        "Give the vehicle's own .bin or .ulg log, which has the motors' commands and faster data.",
    ),
    (
        rb"(\xef\xbb\xbf)?FMT, ?128,",
        "",
        "an ArduPilot log as text",
        "Give the .bin file that it was made from.",
    ),
    (
        rb"fieldname, fieldvalue",
        "",
        "the header of a blackbox log",
        "Give the CSV file beside it, and quadc will read both.",
    ),
    (rb"ULogEnc", "", "an encrypted ULog", "Decrypt it with PX4's tools, and give the .ulg file."),
    (rb"\xa3\x95", r".*\.px4log", "a PX4 log from before ULog", f"Export it {_AS_CSV}"),
    (rb".{16}BUILD", "", "a DJI flight log", _DJI),
    (
        rb".*\0\0",
        r"(fly\d+|.*(dji|flight).*)\.dat|(dji)?flightrecord.*\.txt",
        "a DJI flight log",
        _DJI,
    ),
    (rb"MATLAB \d", "", "a MATLAB file", f"Save its table {_AS_CSV}"),
    (rb"PAR1", "", "a Parquet file", f"Save its table {_AS_CSV}"),
    (rb"ARROW1", "", "an Arrow file", f"Save its table {_AS_CSV}"),
    (rb"\x93NUMPY", "", "a NumPy array", f"Save it {_AS_CSV}"),
    (rb"PK\x03\x04|\xd0\xcf\x11\xe0", r".*\.(xls.?|ods)", "a spreadsheet", f"Save it {_AS_CSV}"),
    (rb"PK\x03\x04", "", "a zip archive", _UNPACK),
    (rb"\x1f\x8b", "", "compressed with gzip", "Unpack it with gunzip, and give the log inside."),
    (rb"BZh\d1AY", "", "compressed with bzip2", _UNPACK),
    (rb"\xfd7zXZ", "", "compressed with xz", _UNPACK),
    (rb"\x28\xb5\x2f\xfd", "", "compressed with Zstandard", _UNPACK),
    (rb"7z\xbc\xaf", "", "a 7-Zip archive", _UNPACK),
    (rb"Rar!\x1a", "", "a RAR archive", _UNPACK),
    (rb".{257}ustar", "", "a tar archive", _UNPACK),
    (rb".{0,300}<(gpx|kml)\b", "", "a GPS track", "Give the autopilot's own log."),
)


def refuse_unread_format(path: Path, start: bytes) -> None:
    """`start` is the file's first bytes."""
    for signature, name, what, advice in _FORMATS:
        if re.match(signature, start, re.DOTALL) and re.fullmatch(name or ".*", path.name.lower()):
            raise InputError(f"{path}: is {what}, which quadc does not read. {advice}")
