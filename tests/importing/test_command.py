"""`quadc import`: the files that it finds, refuses and writes."""

import json
from pathlib import Path

import numpy as np
import pytest
import yaml

import quadc
from quadc.cli import main
from quadc.files import limits
from tests.identification.flights import SHARED, needs_real_logs
from tests.importing.descriptions import (
    BULLET,
    FRAME,
    MOTORS,
    QUAD,
    imported,
    joint,
    link,
    model,
    motor,
    tags,
    write,
)


def include(uri):
    return tags(include=tags(uri=uri))


def quad_with(extra):
    return model(FRAME + MOTORS + extra)


def check_flies_mission(file):
    trace = quadc.Simulation("mission", vehicle=file).run()
    for waypoint in ([3, 0, 2], [3, 3, 3], [0, 3, 2]):
        assert np.linalg.norm(trace["position"] - waypoint, axis=1).min() < 0.2
    assert (trace.about["outcome"], trace.events[-1].cause) == ("finished", "disarmed")


@needs_real_logs
@pytest.mark.parametrize(("name", "mass"), [("x500.sdf", 2.064), ("cf2x.urdf", 0.027)])
def test_a_real_description_flies(name, mass):
    assert main(["import", str(SHARED / "vehicle_descriptions" / name), "--out", "a.yaml"]) == 0
    assert round(quadc.load_vehicle("a.yaml").mass, 3) == mass
    check_flies_mission("a.yaml")


@pytest.mark.parametrize("text", [QUAD, BULLET], ids=["sdf", "urdf"])
def test_the_summary_tells_of_a_vehicle_that_flies(text, capsys):
    assert main(["import", write("a.xml", text), "--out", "a.yaml", "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert (summary["rotors"], summary["sources"]) == (4, ["a.xml"])
    words = " ".join(Path("a.yaml").read_text().replace("#", "").split())
    assert all(note in words for note in summary["notes"])
    check_flies_mission("a.yaml")


@pytest.mark.parametrize(
    ("uri", "place"),
    [
        ("model://frame", "models/frame/model.sdf"),
        ("frame", "models/frame/model.sdf"),
        ("model://frame/", "models/quad/frame.sdf"),
        ("package://frame", "listed/frame/model.sdf"),
        ("model://frame", "../.gazebo/models/frame/model.sdf"),
        ("file://parts/a.sdf", "models/quad/parts/a.sdf"),
    ],
)
def test_where_includes_are_found(uri, place, monkeypatch):
    monkeypatch.setenv("GAZEBO_MODEL_PATH", ":absent:listed")
    write(place, model(FRAME, "frame"))
    motors = motor(0, "frame::") + motor(1, "quad::frame::") + motor(2) + motor(3)
    assert imported(model(include(uri) + motors), "models/quad/model.sdf")[0].mass == 1.2


def test_a_models_folder_gives_its_newest_file():
    write("quad/model.config", '<m><sdf version="1.9">a</sdf><sdf version="1.10">b.sdf</sdf></m>')
    write("quad/b.sdf.jinja", quad_with('<plugin filename="link"><port>{{ port }}</port></plugin>'))
    assert main(["import", "quad", "--out", "a.yaml"]) == 0
    assert "b.sdf.jinja is a Jinja template" in Path("a.yaml").read_text()


@pytest.mark.parametrize(
    ("text", "mass", "words"),
    [
        (quad_with('<plugin filename="libLiftDragPlugin.so"/>'), 1.2, "wings (libLiftDrag"),
        (quad_with('<plugin filename="mine"><gz:a/></plugin>'), 1.2, "the plugins mine"),
        (quad_with(motor(0, motorType="position")), 1.2, "with motorType position"),
        (quad_with(link("loose", 1)), 1.2, "connects to the vehicle: loose"),
        (quad_with(link("arm", 1) + joint("arm", "revolute")), 2.2, "held at 0: arm_joint."),
        (quad_with('<link name="a"/>' + joint("a")), 2.2, "a has no mass, so it has SDF's default"),
        (quad_with(link("a", 3) + joint("a")), 4.2, "Warning: its rotors lift only 3.3 kg"),
        (QUAD.replace("</link>", '<sensor type="imu"/></link>'), 1.2, "a scenario: imu."),
        (QUAD.replace("</link>", "<gravity>0</gravity></link>", 1), 1.2, "gravity of base"),
        (QUAD.replace("maxRotV", "maxV"), 1.2, "no maxRotVelocity, so it has the plugin's default"),
        (QUAD.replace("maxRotV", "maxV"), 1.2, "Left out: the motors' <maxVelocity>"),
        (QUAD, 1.2, "Left out: rollingMomentCoefficient"),
        (BULLET.replace("0.05", "0.1"), 0.5, "would overlap"),
    ],
    ids=range(13),
)
def test_what_is_guessed_or_left_out_is_named(text, mass, words):
    vehicle, notes = imported(text)
    assert vehicle.mass == mass
    assert words in notes


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "a.sdf:1: is not valid XML"),
        ("<mujoco/>", "starts with <mujoco>"),
        ("<sdf><world/></sdf>", "is a world"),
        ('<!DOCTYPE sdf [<!ENTITY m "1">]>' + QUAD.replace(">1<", ">&m;<"), "expands no entities"),
        ('<!DOCTYPE sdf SYSTEM "a.dtd">' + QUAD, "expands no entities"),
        ("<robot>\n<xacro:property/></robot>", "a.sdf:2: it has xacro macros"),
        (quad_with("{% if a %}{% endif %}"), "Jinja template"),
        (QUAD.replace(">900<", ">{{ top }}<"), "<maxRotVelocity> of <plugin> has no value yet"),
        (quad_with(include("https://example.invalid/gps")), "is a URL"),
        (quad_with(include("model://gps")), "cannot find the model 'model://gps'"),
        (quad_with(include("x" * 5000)), "cannot find the model"),
        (quad_with(include("model://a")), "includes itself"),
        (quad_with("<include><experimental:params/></include>"), "cannot apply"),
        (model(FRAME + '<plugin filename="ArduPilotPlugin"/>'), "It has 'ArduPilotPlugin'"),
        (QUAD.replace(">1<", ">1,5<", 1), "a.sdf:3: <mass> of <inertial> must be a number"),
        (QUAD.replace(">1<", ">-1<", 1), "must be 0 or more, got '-1'"),
        (QUAD.replace(">900<", ">1e300<"), "max_thrust"),
        (QUAD.replace("0.025", "-1"), "must all be above 0"),
        (QUAD.replace("0.06 0", "1e300 0"), "too large to combine"),
        (QUAD.replace("0.06 0 0 0", "0.06"), "<pose> must be 6 numbers"),
        (QUAD.replace("<inertial>", '<inertial auto="true">'), "'auto' inertia"),
        (QUAD.replace("<pose>", '<pose relative_to="b">'), "no link, joint or frame 'b'"),
        (QUAD.replace("<pose>", '<pose relative_to="rotor0_joint">'), "in a circle"),
        (QUAD.replace("</child>", "</child><axis><xyz>1 0 0</xyz></axis>"), "along the z of"),
        (QUAD.replace("<parent>base", "<parent>rotor0", 1), "no joints connect the rotors"),
        (QUAD.replace(">ccw<", ">left<"), "must be ccw or cw"),
        (quad_with(link("base", 1)), "'base' is used twice"),
        (quad_with(motor(0)), "that no other motor has"),
        (quad_with(motor(0, motorNumber=4, linkName="b")), "there is no link 'b'"),
        (quad_with("".join(motor(0, motorNumber=n) for n in range(4, 17))), "1 to 16 rotors"),
        (BULLET.replace("kf=", "k="), "'kf' of <properties> is missing"),
        (BULLET.replace('child link="prop3"', 'child link="prop2"'), "child of two joints"),
    ],
    ids=range(32),
)
def test_bad_input_is_one_line_and_writes_nothing(text, words, capsys):
    assert main(["import", write("a.sdf", text), "--out", "a.yaml"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert words in line
    assert not Path("a.yaml").exists()


@pytest.mark.parametrize(
    ("most", "extra"),
    [
        (limits.IMPORT_FRAMES - 9, lambda n: "".join(f'<frame name="{i}"/>' for i in range(n))),
        (limits.IMPORT_DEPTH - 1, lambda n: '<model name="m">' * n + "</model>" * n),
        (
            limits.IMPORT_INCLUDES,
            lambda n: "".join(tags(include=tags(uri="part", name=i)) for i in range(n)),
        ),
    ],
)
def test_a_limit_is_met_and_not_passed(most, extra):
    write("part.sdf", model(""))
    assert imported(quad_with(extra(most)))[0].mass == 1.2
    with pytest.raises(quadc.InputError, match="more than the limit"):
        imported(quad_with(extra(most + 1)))


@pytest.mark.parametrize("name", ["no", "1e3", "a: [b # é", "a&#10;mass: 9", "a&#x2028;mass: 9"])
def test_a_users_text_stays_text(name):
    text = model(FRAME + MOTORS + f'<plugin filename="{name}"/>', name).replace("rotor0", name)
    vehicle, _ = imported(text)
    keys = yaml.safe_load(Path("out.yaml").read_text("utf-8"))
    assert vehicle.name == keys["name"] == name.replace("&#10;", "?").replace("&#x2028;", "?")
    assert vehicle.mass == keys["mass"] == 1.2


def test_only_its_own_unedited_output_is_replaced():
    imported(QUAD)
    assert imported(BULLET)[0].mass == 0.5
    write("out.yaml", edited := Path("out.yaml").read_text().replace("mass: 0.5", "mass: 0.6"))
    with pytest.raises(quadc.InputError, match="edited since"):
        imported(QUAD)
    assert Path("out.yaml").read_text() == edited

    write("out.yaml", model(FRAME))
    with pytest.raises(quadc.InputError, match="one of the inputs"):
        imported(model(include("out.yaml") + MOTORS))
