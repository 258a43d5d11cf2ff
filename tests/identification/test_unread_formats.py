"""A format that is known but not read is named, with what to do."""

import bz2
import gzip
import lzma

import pytest

import quadc
from tests.identification.autopilot_formats import read


@pytest.mark.parametrize(
    ("name", "start", "message"),
    [
        ("a.bbl.gz", gzip.compress(b"log", mtime=0), "gzip.*gunzip"),
        ("a.bz2", bz2.compress(b"log"), "bzip2.*Unpack"),
        ("a.xz", lzma.compress(b"log"), "xz.*Unpack"),
        ("a.zip", b"PK\3\4", "zip archive.*Unpack"),
        ("a.XLSX", b"PK\3\4", "spreadsheet.*--columns"),
        ("a.bag", b"#ROSBAG V2.0\n", "ROS 1 bag.*--columns"),
        ("a.db3", b"SQLite format 3\0", "ROS 2 bag"),
        ("a.mcap", b"\x89MCAP0\r\n", "MCAP"),
        ("a.tlog", (1_700_000_000 * 10**6).to_bytes(8, "big") + b"\xfd", r"telemetry.*\.ulg"),
        ("a.log", b"FMT, 128, 89, FMT, BBnNZ", r"as text.*\.bin"),
        ("FLY012.DAT", b"\x55\0\0", "DJI"),
        ("DJIFlightRecord_2024-01-01.txt", b"\x29\0\0\0", "DJI"),
        ("a.mat", b"MATLAB 5.0 MAT-file", "MATLAB"),
        ("a.parquet", b"PAR1", "Parquet"),
        ("a.01.headers.csv", b"fieldname, fieldvalue\n", "header of a blackbox log"),
        ("flight.dat", b"1 2 3\n", "no format that quadc knows"),
    ],
)
def test_the_error_names_it(tmp_path, name, start, message):
    with pytest.raises(quadc.InputError, match=message):
        read(tmp_path / name, start)
