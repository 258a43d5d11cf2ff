"""Text reads the same in each encoding that the manual names, however little of it is not ASCII."""

import random

import pytest

import quadc
from quadc.files.text import read_text
from tests.support import ROOT

WESTERN = [*"°µéüß²€\u2019\u201c", "Müller", "20 °C", "kg·m²"]
OTHERS = ["四旋翼", "一号机", "ドローン", "Квадрокоптер", "🚁"]
BODIES = ["duration: 2", (ROOT / "vehicles/rp1.yaml").read_text("utf-8")]
LAYOUTS = ["{body}", "# {word}\n{body}\n", "{body}\n# {word}\n", "{body}\nname: {word}"]
SAVED_AS = [
    *(("", encoding) for encoding in ("utf-8", "cp1252", "utf-16-le", "utf-16-be")),
    *(("\ufeff", f"utf-{form}") for form in ("8", "16-le", "16-be", "32-le", "32-be")),
]


@pytest.mark.parametrize(("mark", "encoding"), SAVED_AS)
def test_a_file_reads_as_it_was_written(tmp_path, mark, encoding):
    rng, path = random.Random(0), tmp_path / "a.yaml"
    words = WESTERN if encoding == "cp1252" else WESTERN + OTHERS
    for _ in range(60):
        text = rng.choice(LAYOUTS).format(body=rng.choice(BODIES), word=rng.choice(words))
        saved = text.replace("\n", rng.choice(["\n", "\r\n"])) + rng.choice(["", "", "\x1a"])
        path.write_bytes((mark + saved).encode(encoding))
        assert read_text(path) == text


@pytest.mark.parametrize(("mark", "encoding"), SAVED_AS)
def test_a_heading_keeps_its_letters(tmp_path, mark, encoding):
    (tmp_path / "a.csv").write_bytes(f"{mark}time;höhe\n0;1\n".encode(encoding))
    assert list(quadc.load_trace(tmp_path / "a.csv")) == ["time", "höhe"]


@pytest.mark.parametrize("place", range(4092, 4098))
def test_utf_8_may_first_show_where_the_head_of_a_csv_ends(tmp_path, place):
    text = "time,x\n0,".ljust(place) + "\u22121.5\n"
    (tmp_path / "a.csv").write_text(text, "utf-8")
    assert quadc.load_trace(tmp_path / "a.csv")["x"].tolist() == [-1.5]


def test_binary_junk_is_no_text(tmp_path):
    rng, path = random.Random(0), tmp_path / "a.yaml"
    for _ in range(20):
        path.write_bytes(rng.randbytes(3000))
        with pytest.raises(quadc.InputError, match="is not a text file"):
            read_text(path)
