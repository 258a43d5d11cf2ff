"""A CSV trace reads the same after a spreadsheet has saved it, or says what is in doubt."""

import re

import numpy as np
import pytest

import quadc
from quadc.files import csv_table as sheet
from quadc.trace.files import load_about
from quadc.trace.formats import table
from quadc.viewer.flight import flights_in


def german(text):
    return text.replace(",", ";").replace(".", ",")


def by_row(change, delimiter=","):
    """Changes the cells of each row, once all rows are padded to one width."""

    def save(text):
        rows = [line.split(",") for line in text.splitlines()]
        padded = [row + [""] * (len(rows[0]) - len(row)) for row in rows]
        return "".join(delimiter.join(change(row)) + "\n" for row in padded)

    return save


SAVES = {
    "semicolons": german,
    "tabs": lambda text: german(text).replace(";", "\t"),
    "title": lambda text: "Flight 3;time\n;;\n" + german(text),
    "sep": lambda text: "sep=;\n" + german(text),
    "blank rows": lambda text: text.replace("\n", "\n,,,\n\n"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "capitals": str.upper,
    "minus signs": lambda text: text.replace(",-", ",\u2212"),
    "thousands": lambda text: re.sub(r";(\d)(\d{3},)", r";\1.\2", german(text)),
    "padded": by_row(lambda row: [*(f" {cell} " for cell in row), "", ""]),
    "quoted": by_row(lambda row: [f'"{cell}"' for cell in row]),
    "quoted commas": by_row(lambda row: [f'"{cell.replace(".", ",")}"' for cell in row]),
    "reordered": by_row(lambda row: row[::-1]),
    "first column empty": by_row(lambda row: ["", *row], "\t"),
    "remarks": by_row(lambda row: [*row, "My remarks" if row[0] == "time" else '"fine, so far"']),
    "comments first": lambda text: text[text.index("#") :] + text[: text.index("#")],
}


@pytest.fixture
def saved(flight, tmp_path):
    flight.save(tmp_path / "a.csv")
    return tmp_path / "a.csv"


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(sheet, "_BLOCK", 9000)
    monkeypatch.setattr(table, "_TAIL", 900)


def load_text(tmp_path, text):
    (tmp_path / "a.csv").write_text(text, "utf-8")
    return quadc.load_trace(tmp_path / "a.csv")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("how", SAVES)
def test_it_reads_the_same(flight, saved, how, encoding):
    saved.write_bytes(SAVES[how](saved.read_text()).encode(encoding))
    loaded = quadc.load_trace(saved)
    assert loaded == flight
    assert loaded.about == load_about(saved) == flight.about


def test_fifteen_digits_compare_as_the_same(flight, saved):
    saved.write_text(re.sub(r"\d+\.\d+", lambda m: f"{float(m[0]):.15g}", saved.read_text()))
    assert quadc.load_trace(saved) != flight
    assert quadc.compare_traces(flight, saved)


def test_deleted_columns_leave_the_rest(flight, saved):
    saved.write_text(by_row(lambda row: row[:2] + row[3:4] + row[7:])(saved.read_text()))
    loaded = quadc.load_trace(saved)
    assert np.array_equal(loaded["position"], flight["position"] * [1, np.nan, 1], equal_nan=True)
    assert loaded.about["signals"]["position"] == {"unit": "m", "components": ["x", "y", "z"]}
    assert list(loaded.about["signals"]) == [name for name in flight if name != "velocity"]
    assert "position_y is 0.0 in A, and nan in B" in str(quadc.compare_traces(flight, saved))


@pytest.fixture(params=["with # lines", "without"])
def text(request, saved):
    return saved.read_text() if request.param != "without" else saved.read_text().partition("#")[0]


@pytest.mark.parametrize(
    ("column", "signal", "place"),
    [
        ("position_x", "position", 0),
        ("attitude_w", "attitude", 0),
        ("wind_y", "wind", 1),
        ("rotor_speeds_0", "rotor_speeds", 0),
    ],
)
@pytest.mark.parametrize("heading", ["", "mine"])
def test_no_component_moves_up_for_a_lost_one(
    flight, text, tmp_path, column, signal, place, heading
):
    expected = flight[signal].copy()
    expected[:, place] = np.nan
    loaded = load_text(tmp_path, text.replace(column, heading))
    assert np.array_equal(loaded[signal], expected, equal_nan=True)


def test_a_replay_draws_the_components_that_are_left(flight, text, tmp_path):
    (shown,) = flights_in(load_text(tmp_path, text.replace("position_x", "")), 0, "a")
    assert np.array_equal(shown.poses(np.arange(301)).position, flight["position"] * [0, 1, 1])


@pytest.mark.parametrize("unit", [" m", " (m)", "[m]"])
def test_a_heading_may_have_its_own_unit(flight, text, tmp_path, unit):
    assert load_text(tmp_path, text.replace("position_x", f"position_x{unit}")) == flight


def test_any_other_unit_is_refused(text, tmp_path):
    with pytest.raises(quadc.InputError, match=r"'position_x mm' should be 'position_x', .* in m"):
        load_text(tmp_path, text.replace("position_x", "position_x mm"))
    with pytest.raises(quadc.InputError, match=r":2: '0\.0 m' under 'position_x' is not a number"):
        load_text(tmp_path, re.sub(r"(?m)^([\d.]+,[^,]+)", r"\1 m", text))


@pytest.mark.parametrize(
    "recase",
    [str.upper, str.title, lambda text: "time" + text[4:].title().replace("_", " ", 20)]
    + [
        lambda text, one=one: text.replace(one, one.upper()) for one in ("position_x", "_z", "wind")
    ],
)
def test_headings_in_capitals(flight, text, tmp_path, recase):
    assert load_text(tmp_path, recase(text)) == flight


@pytest.mark.parametrize(
    ("header", "signals"),
    [
        ("Time,Height,Temp_Max,temp_min", {"Height": "", "Temp_Max": "", "temp_min": ""}),
        ("time,A/wind_z,a/wind_z,Aim_X", {"A/wind": "xyz", "a/wind": "xyz", "Aim": "x"}),
        ("time,aim_y,aim_z,run_2024", {"aim_y": "", "aim_z": "", "run_2024": ""}),
        ("time,aim_x,motor_2,motor_1", {"aim": "x", "motor": "12"}),
        (
            "time,motor_0,motor_2,cmd/throttle_1",
            {"motor_0": "", "motor_2": "", "cmd/throttle": "01"},
        ),
    ],
)
def test_columns_of_ones_own(tmp_path, header, signals):
    found = load_text(tmp_path, f"{header}\n0,1,2,3\n").about["signals"]
    assert {name: "".join(found[name]["components"]) for name in found} == {"time": ""} | signals


def test_a_column_may_begin_with_many_empty_cells(tmp_path):
    rows = "".join(f"{row},,\n" for row in range(300))
    loaded = load_text(tmp_path, f"time,lap,remark\n{rows}300,12.5,a good one\n")
    assert (list(loaded), loaded["lap"][-1]) == (["time", "lap"], 12.5)


@pytest.mark.parametrize("how", ["crlf", "semicolons", "quoted", "thousands"])
@pytest.mark.parametrize("last", ["position_y", "velocity_z", "rotor_speeds_3", "energy_used"])
def test_a_cut_in_the_last_row_is_refused_or_loses_nothing(flight, saved, tmp_path, how, last):
    rows = [line.split(",") for line in saved.read_text().partition("#")[0].splitlines()]
    kept = [",".join((row[0], row[rows[0].index(last)])) for row in rows[:30]]
    text = SAVES[how]("\n".join(kept)).rstrip()
    whole = load_text(tmp_path, text + "\n")
    assert load_text(tmp_path, text) == whole
    refusals = []
    for end in range(text.rindex("\n") + 3, len(text)):
        try:
            loaded = load_text(tmp_path, text[:end])
        except quadc.InputError as error:
            refusals.append(str(error))
        else:
            assert quadc.compare_traces(whole, loaded, atol=0, rtol=1e-12), text[end - 30 : end]
    assert len(refusals) >= 12
    assert all("cut off in line 30" in words for words in refusals)


@pytest.mark.parametrize(
    ("cells", "is_whole"),
    [
        ("1658.2 1659.1 1659.7", True),
        ("1658.2 1659.1 1659.", False),
        ("1658.2 1659.1 1659", False),
        ("1658.2 1659.1 165", False),
        ("1658.2 1659.1 ", False),
        ("1658.2 1659.1 -", False),
        ("10.25 10.05 9.85", True),
        ("9.8765432 9.99876543 10.1234567", True),
        ("9.9945 9.9994 10.018", False),
        ("-9.01e-05 -9.02e-05 -0.00", False),
        ("0.5 0.0 0.0", True),
        ("5 9 12", True),
        ("12 9 1", False),
        ("1.5 2.5 nan", True),
        ("2.5e-05 2.8e-05 3.1e-05", True),
        ("2.5e-05 2.8e-05 3.1e-0", False),
        ("2.5e-05 2.8e-05 3.1", False),
        ("0 0 165", False),
        ("0.0 0.0 1659.7", False),
        ("0 0 0", True),
        ("0.0 0.0 1659.7212345678912", True),
        ("0.0 0.0 -8.172209575718625", False),
        ("2.0 1.0 -8.172209575718625", False),
        ("2.0 1.0 -8.1722095", False),
        ("2.0 1.0 -8.172209575718625e-13", True),
        ("-8.1 -8.15 -8.172209575718625", True),
        ("0 0.5 1.25", True),
        ("0.00031234 0.00011234 9.1234567890123456", False),
    ],
)
def test_a_last_number_with_no_line_end(tmp_path, cells, is_whole):
    text = "time,x" + "".join(f"\n{row},{cell}" for row, cell in enumerate(cells.split(" ")))
    if is_whole:
        assert load_text(tmp_path, text) == load_text(tmp_path, text + "\n")
    else:
        with pytest.raises(quadc.InputError, match=r"may be cut off in line 4.*add a line end"):
            load_text(tmp_path, text)


def test_without_comments_the_columns_give_the_signals(flight, saved):
    saved.write_text(SAVES["reordered"](saved.read_text().partition("#")[0]))
    loaded = quadc.load_trace(saved)
    assert loaded == flight
    assert (loaded.units["velocity"], loaded.about["vehicles"]) == ("m/s", [])


def test_a_lost_comment_line_is_noticed(saved):
    saved.write_text(re.sub(r"#about_2_.*\n", "", saved.read_text()))
    with pytest.raises(quadc.InputError, match="'#about' lines are changed or missing"):
        quadc.load_trace(saved)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("time;x\n0;1,234\n0,5;2\n", [1.234, 2]),
        ("time;x\n0;1.234\n0.5;2\n", [1.234, 2]),
        ("time;x\n0,5;1.5e-09\n1;1,234\n", [1.5e-9, 1.234]),
        ("time,x\n0,1.234\n1,\n", [1.234, np.nan]),
        ('time,x\n0,"1,234.5"\n1,1 234\n', [1234.5, 1234]),
        (",time,x\n0,0,5\n1,1,6\n", [5, 6]),
        ("# time,x\n0,5\n", [5]),
    ],
)
def test_cells_with_one_reading(tmp_path, text, values):
    assert np.array_equal(load_text(tmp_path, text)["x"], values, equal_nan=True)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("time;x\n0;1,234\n", ":2: '1,234' under 'x' could have decimals or thousands"),
        ("time;x\n0,5;1\n\n1;1.234\n", ":4: '1.234' under 'x' could have decimals or thousands"),
        ("time;x\n0.5;1.659.721\n", ":2: '1.659.721' under 'x' could"),
        ("time,x\n0,1\n0,5,2,5\n", ":3: has 4 cells, but the header has 2. Are commas both"),
        ("time,x\n0,1\n1\n", ":3: has 1 cells"),
        ("time,x\n0,1\n#REF!,2\n", ":3: '#REF!' under 'time' is not a number"),
        ("time,x\n0,1\n1,02.Jan\n", ":3: '02.Jan' under 'x' is not a number"),
        ("time,x\n1,1\n\n0,1\n", ":4: time must increase, but 0.0 follows 1.0"),
        ("time,x,x\n0,1,2\n", ":1: two columns are named 'x'"),
        ("time (ms),x\n0,1\n", "no header with a 'time' column"),
        ("time,x\n", "has no rows"),
    ],
)
def test_doubtful_cells_are_named(tmp_path, text, words):
    with pytest.raises(quadc.InputError, match=re.escape(words)):
        load_text(tmp_path, text)
