"""The study of a scenario that has a law."""

from pathlib import Path

import pytest

import quadc
from quadc.precision.course import course_of
from quadc.precision.formats import FORMATS, PROBE, probing
from quadc.precision.variants import STACK
from tests.control.flights import BREAKABLE, IN_FLOAT, PD_LAW, stack
from tests.support import require_system_packages


def scenario(**settings):
    law = stack({"waypoints": [[0.3, 0, 1]]}, truth=True, **settings)
    return {"name": "step", "duration": 1, "components": [law]}


def study(source, **keys):
    return quadc.study_precision(source, **{"scalars": "float16", "quick": True} | keys)


def test_the_probe_rounds_a_law_and_its_static_tables_as_the_type_does(tmp_path):
    text = Path(PD_LAW).read_text().replace("settings->damping", "gains[1]")
    table = "static const real gains[] = {REAL(0), REAL(3.1234567)};\nstatic law_command"
    (law := tmp_path / "tabled.c").write_text(text.replace("static law_command", table))
    course = course_of(scenario(law=law), None, None, None)
    with probing(FORMATS["bfloat16"]):
        probed = course.fly(PROBE, STACK).signals["position"]
    assert probed.tobytes() == course.fly("bfloat16", STACK).signals["position"].tobytes()


def test_a_law_that_overflows_fails_though_the_cascade_saves_the_flight():
    settings = {"thrust_sign": 1e4, "divisor": 1e4}  # right in any type that holds 98,000
    found = study(
        scenario(law=BREAKABLE, law_settings=settings), scalars=["float16", "bfloat16"], tolerance=1
    )
    flights = {name: each["stack"] for name, each in found["scenarios"]["step"]["scalars"].items()}
    assert (flights["float16"]["flaw"], flights["float16"]["passes"]) == ("overruled", False)
    assert flights["bfloat16"]["passes"]
    assert "that stack has the law breakable.c, in the same type" in " ".join(found["answer"])


def test_it_says_that_it_cannot_vary_plain_c():
    found = study(scenario(), law=IN_FLOAT)
    assert "cannot vary the law in_float.c: at in_float.c:2" in " ".join(found["answer"])
    assert found["laws"][0]["plain_at"] == "in_float.c:2"


@pytest.mark.slow
def test_it_counts_the_laws_instructions(tmp_path):
    require_system_packages("arm", "qemu")
    (law,) = study(
        scenario(), law=PD_LAW, scalars=["float32", "posit16"], quick=False, out=tmp_path
    )["laws"]
    native, software = (law["costs"][name]["law_instructions"] for name in ("float32", "posit16"))
    assert 300 < native < 5000
    assert software > 10 * native
    assert f"{software:,}" in (tmp_path / "index.html").read_text("utf-8")
