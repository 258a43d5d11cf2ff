"""Vehicle files as people write and save them."""

import codecs
import pickle

import numpy as np
import pytest

import quadc
from quadc import InputError
from tests.support import ROOT, G

CLEAN = """\
name: RP-1
mass: 1
inertia: [0.003, 0.003, 0.005]
arm_length: 0.11  # m
thrust_coefficient: 8.9e-7
torque_coefficient: 0.016
max_thrust: 12
motor_time_constant: 0.02
"""
LISTED = (
    CLEAN.replace("arm_length: 0.11  # m\n", "")
    + """\
rotors:
  - &first {position: [0.08, -0.08, 0], spin: ccw}
  - {<<: *first, position: [-0.08, 0.08, 0], axis: [0, 3, 4], max_thrust: 10}
"""
)


@pytest.fixture
def load(tmp_path):
    def from_content(content, **overrides):
        path = tmp_path / "quad.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return quadc.load_vehicle(path, **overrides)

    return from_content


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
        CLEAN.encode("utf-16-le"),
        CLEAN.encode("utf-32"),
        (CLEAN + "# kg m², 20 °C\n").encode("cp1252"),
        CLEAN + "battery_capacity: 1e5\n",
        CLEAN + "battery_capacity: 1.0E5\nformat: 1\n",
        CLEAN.replace("12", "012").replace("8.9e-7", "89e\u22128"),
        CLEAN.replace("0.11", '".11"').replace(": ", ":\t"),
        CLEAN.replace(": ", ":\xa0").replace("\n", " \t\n\t\n"),
        f"---\n{CLEAN}---\n",
        CLEAN.replace("[0.003, 0.003, 0.005]", "[[3e-3, 0, 0], [0, 3e-3, 0], [0, 0, 5e-3]]"),
    ],
)
def test_other_spellings_load_as_the_clean_file_does(load, rp1, content):
    assert load(content) == load(CLEAN) == rp1


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (
            CLEAN.replace("motor_time_constant", "motor_tau"),
            r"yaml:8: unknown key 'motor_tau'.*'motor_time_constant'",
        ),
        (CLEAN + "mass: 2\n", r"yaml:9: repeated key 'mass', first on line 2"),
        (CLEAN.replace("mass: 1\n", ""), r"missing key 'mass' \(kg\)"),
        (CLEAN.replace("max_thrust: 12\n", ""), "missing key 'max_thrust'"),
        (CLEAN.replace("mass: 1", "mass: -1"), "yaml:2: mass must be above 0, got -1"),
        (CLEAN.replace("mass: 1", "mass: 0"), "mass must be above 0"),
        (CLEAN.replace("mass: 1", "mass: .nan"), "mass must be a finite number"),
        (CLEAN.replace("mass: 1", "mass: 1e999"), "mass must be a finite number"),
        (CLEAN.replace("mass: 1", "mass: 1:30"), "mass must be a number, got '1:30'"),
        (CLEAN.replace("mass: 1", "mass: true"), "mass must be a number"),
        (CLEAN.replace("mass: 1", "mass: 250 g"), "SI units, with no unit"),
        (CLEAN.replace("mass: 1", "mass:"), "got nothing"),
        (CLEAN.replace("mass: 1", "mass:1"), "yaml:2: write 'mass: value'"),
        (CLEAN.replace("mass: 1", "\tmass: 1"), "yaml:2: is indented with a tab"),
        (CLEAN.replace("0.11", "0,11"), "yaml:4: .*decimal comma"),
        (CLEAN.replace("8.9e-7", "8,9e-7"), "yaml:5: .*decimal comma"),
        (CLEAN.replace("0.003, 0.003, 0.005", "0,003, 0,003, 0,005"), "yaml:3: .*decimal comma"),
        (CLEAN.replace("0.003, 0.003, 0.005", "0,003; 0,003; 0,005"), "yaml:3: .*decimal comma"),
        (CLEAN + "drag_linear: [0.1, 0,1, 0.2]\n", "yaml:9: .*decimal comma"),
        (LISTED.replace("10}", "10,5}"), "yaml:10: .*decimal comma"),
        (CLEAN.replace("0.005", "0.0061"), "yaml:3: inertia.*triangle inequality"),
        (CLEAN.replace("0.005", "0"), "must all be above 0"),
        (CLEAN.replace(", 0.005", ""), "inertia must be 3 numbers"),
        (CLEAN + "battery_sag: 1\n", "battery_sag must be below 1"),
        (CLEAN + "drag_linear: [0, -1, 0]\n", r"drag_linear\[1\] must be at least 0"),
        (CLEAN + "layout: hexa_x\n", "Did you mean 'hex_x'"),
        (CLEAN + "format: 2\n", "newer release"),
        (CLEAN + "---\nmass: 2\n", "second document"),
        (LISTED + "arm_length: 0.1\n", "'arm_length' would do nothing"),
        (CLEAN + "center_of_mass: [0,01, 0]\n", "yaml:9: '0,01' has a decimal comma"),
        (CLEAN + "pulse_band: [2000, 1000]\n", "yaml:9: pulse_band must increase"),
        (CLEAN + "pulse_band: [1000, 1000]\n", "pulse_band must increase"),
        (CLEAN + "thrust_curve: [1e-6, 0, 0]\n", "'thrust_curve' would do nothing"),
        (CLEAN + "ground_effect: true\n", "yaml:9: 'ground_effect' needs 'rotor_radius'"),
        (CLEAN + "ground_effect: 2\n", "must be true or false"),
        (CLEAN + "motor_kv: 2000\n", "'motor_kv' needs 'motor_resistance'"),
        (CLEAN + "motor_kv: 2000\nmotor_resistance: 0.1\n", "needs a supply"),
        (CLEAN + "battery_mah: 1300\n", "needs 'battery_cells'"),
        (CLEAN + "battery_cells: 4\nbattery_mah: 1300\n", "needs a load"),
        (CLEAN + "battery_cells: 4.5\n", "whole number"),
        (CLEAN + "coaxial_spacing: 0.1\n", "only with 'layout: octo_coax'"),
        (CLEAN + "frame: ned\n", "frame is not known"),
        (CLEAN + "envelope: {air_speed: 3}\n", "Did you mean 'airspeed'"),
        (LISTED.replace("axis", "axes"), r"yaml:10: unknown key 'rotors\[1\].axes'.*'axis'"),
        (LISTED.replace("0, 3, 4", "0, 0, 0"), r"rotors\[1\].axis must be a direction"),
        (LISTED.replace(", spin: ccw", ""), r"missing key 'rotors\[0\].spin'"),
        (LISTED + "  - *first\n" * 15, "1 to 16 rotors"),
        ("", "is empty"),
        ("- 1\n", "key: value"),
        ("mass: [1\n", "not valid YAML"),
        ("mass: &a [*a]\n", "nested"),
        ("mass: " + "[" * 5000, "nested"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\r", "text file"),
        (b"#" * 2_000_000, "larger than"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) and "\n" not in value else "",
)
def test_a_bad_file_gets_its_cause(load, content, words):
    with pytest.raises(InputError, match=words):
        load(content)


@pytest.mark.parametrize(
    ("inertia", "is_possible"),
    [
        ([1, 1, 2], True),
        ([1, 1, 2.02], True),
        ([1, 1, 2.021], False),
        ([[1, 0.4, 0], [0.4, 1, 0], [0, 0, 1]], True),
        ([[1, 0.6, 0], [0.6, 1, 0], [0, 0, 1]], False),
        ([[1, 0.1, 0], [0, 1, 0], [0, 0, 1]], False),
        ([-1, -1, -1], False),
    ],
)
def test_the_triangle_inequality_holds_for_the_principal_moments(inertia, is_possible):
    if is_possible:
        assert np.array_equal(quadc.load_vehicle("rp1", inertia=inertia).inertia, inertia)
    else:
        with pytest.raises(InputError, match="impossible"):
            quadc.load_vehicle("rp1", inertia=inertia)


def test_listed_rotors_inherit_and_their_axes_are_normalised(load):
    first, second = load(LISTED).rotors
    assert (first.max_thrust, second.max_thrust) == (12, 10)
    assert (first.axis, second.axis, second.spin) == ((0, 0, 1), (0, 0.6, 0.8), "ccw")


@pytest.mark.parametrize("name", ["no", "007", "1e5"])
def test_a_name_stays_text(load, name):
    assert load(CLEAN.replace("RP-1", name)).name == name


def test_the_name_defaults_to_the_files(load):
    assert load(CLEAN.replace("name: RP-1\n", "")).name == "quad"


def test_overrides(load, rp1):
    heavy = quadc.load_vehicle("rp1", mass=np.float32(2), drag_linear=0.1)
    assert (heavy.mass, heavy.drag_linear, rp1.mass) == (2, (0.1, 0.1, 0.1), 1)
    assert quadc.load_vehicle(heavy, mass=1, drag_linear=None) == rp1
    assert quadc.load_vehicle(rp1, rotors=rp1.rotors) == rp1
    assert quadc.load_vehicle(rp1, name=None).name == "RP-1"
    assert load(LISTED, layout="quad_x", arm_length=0.11) == rp1
    with pytest.raises(InputError, match=r"override for rp1: unknown key 'mas'.*'mass'"):
        quadc.load_vehicle("rp1", mas=2)
    with pytest.raises(InputError, match="mass must be a finite number, got nan"):
        quadc.load_vehicle("rp1", mass=np.nan)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("RP-1", "Did you mean 'rp1'"),
        ("absent.yaml", "No such file"),
        (ROOT, "directory"),
        (5, "path"),
    ],
)
def test_a_vehicle_that_is_not_there(source, words):
    with pytest.raises(InputError, match=words):
        quadc.load_vehicle(source)


def test_what_follows_from_the_keys(rp1):
    np.testing.assert_allclose(rp1.max_speed, [3671.94] * 4, atol=0.005)
    assert rp1.hover_wrench.tolist() == [G, 0, 0, 0]
    assert rp1.speed_for(12).tolist() == rp1.max_speed.tolist()
    with pytest.raises(InputError, match="at least 0"):
        rp1.speed_for(-1)


def test_a_vehicle_is_immutable_and_can_be_pickled(load, rp1):
    with pytest.raises(AttributeError, match="immutable"):
        rp1.mass = 2
    rp1.hover_speed[:] = 0
    assert rp1.hover_speed.all()
    for vehicle in (rp1, load(LISTED)):
        assert {pickle.loads(pickle.dumps(vehicle))} == {vehicle}


def test_the_manuals_first_vehicle_flies_a_mission(load):
    page = (ROOT / "docs/vehicles.md").read_text("utf-8")
    vehicle = load(page.split("```")[1].removeprefix("yaml"))
    trace = quadc.Simulation("mission", vehicle=vehicle).run()
    assert [event.cause for event in trace.events if event.kind == "stack"][-1] == "disarmed"
