"""A comma that could be within a number is refused. One that could not reads as a separator."""

import pytest

import quadc
from quadc.files.document import parse_document
from quadc.files.schema import validate
from quadc.simulation.plugins.installed import plugin_from
from quadc.sweeps.axes import grid_axis
from quadc.sweeps.plan import Plan

STACK = "components:\n- use: controller/flight_stack\n  truth: true\n  mission:\n  - "
MPC = "components:\n- use: controller/mpc\n  mission:\n  - "
FORCE = "components:\n- use: force/schedule\n  at:\n    0: "
OWN = "components:\n- use: controller/schedule\n  signal: aim\n  at:\n    0: "


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "a.yaml").write_text(f"duration: 0.05\n{text}\n")
        return str(tmp_path / "a.yaml")

    return save


@pytest.mark.parametrize(
    "text",
    [
        STACK + "waypoints: [[1,5, 0, 2]]",
        STACK + "waypoints: [[-1,5, 0, 2], [0, 0, 2,25]]",
        STACK + "minimum_snap: {points: [[0, 0, 1], [0, 3,5, 2]]}",
        MPC + "waypoints: [[1,5, 0, 2]]",
        FORCE + "[1,5, 2,5, 3,5e-1]",
        OWN + "[1,5, 2]",
    ],
)
def test_a_list_with_two_readings_is_refused(saved, text):
    line = text.count("\n") + 2
    words = rf"^\S*a.yaml:{line}: '\[.*is ambiguous.*space.*decimal comma"
    with pytest.raises(quadc.InputError, match=words):
        quadc.Simulation(saved(text))
    with pytest.raises(quadc.InputError, match=words):
        Plan(saved(text), vary=["mass=1,2"])


@pytest.mark.parametrize(
    "text",
    [
        STACK + "waypoints: [[1,5,0,2]]",
        STACK + "waypoints: [[1,5, 2]]",
        STACK + "waypoints: [[1.0,5, 0, 2]]",
        STACK + "waypoints: [[1,-5, 0, 2]]",
        STACK + "waypoints: [[1,5, 0, 2], [1, 2, 3, 0]]",
        STACK + "minimum_snap: {points: [[0,0,1], [0,0,2], [1,1,1]], times: [0,5, 9]}",
        FORCE + "[1,0,0, 0,0,1]",
        FORCE + "[1,5, 2]",
        OWN + "[1,5, 2]\n    0.01: [1, 2, 3]",
        OWN + "[1,5, 2]\n  size: 3",
        OWN.replace("aim", "cmd/rotor_speeds") + "[900,900, 800,800]",
        "vehicle: {base: rp1, mass: 1,drag_linear: [0,1, 2]}\nstart: {velocity: [1,2, 3]}",
    ],
)
def test_a_list_with_one_reading_is_read_so(saved, text):
    assert (
        quadc.Simulation(saved(text)).run()
        == quadc.Simulation(saved(text.replace(",", ", "))).run()
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("vehicle: {base: rp1, mass: 1,5}", "'1,5' has a decimal comma"),
        ("changes: [{time: 0,5, mass: 2}]", "'0,5' has a decimal comma"),
        ("components: [{use: force/schedule, at: {0,5: 0}}]", "'0,5' has a decimal comma"),
        ("vehicle: {base: rp1, mass: 1, 5}", "unknown key '5'"),
        ("vehicle: {base: rp1, mass:1.5}", "unknown key 'mass:1.5'"),
        ("changes: [{time: 0, mass 1.5}]", "unknown key 'mass 1.5'"),
    ],
)
def test_a_mapping_that_yaml_splits_is_refused(saved, text, words):
    with pytest.raises(quadc.InputError, match=f"a.yaml:2: {words}"):
        quadc.Simulation(saved(text))


def test_a_plugins_setting_is_ambiguous_if_its_type_takes_both():
    def factory(setup, gains: tuple[float, ...] = (), axis: tuple[float, float, float] = (0, 0, 1)):
        pass

    def read(text):
        schema = plugin_from("controller/mine", factory, __name__).schema
        return validate(schema, parse_document(f"use: controller/mine\n{text}", "a.yaml"))

    assert read("axis: [1,5, 2]").axis == read("gains: [1,5,2]").gains == (1, 5, 2)
    with pytest.raises(quadc.InputError, match=r"a\.yaml:2: .* is ambiguous"):
        read("gains: [1,5, 2]")


def test_the_values_of_a_sweep(saved):
    assert grid_axis("mass=1,5,2")[1] == grid_axis("mass=1, 5, 2")[1] == [1, 5, 2]
    assert grid_axis("mass=0.8,1, 1.2")[1] == [0.8, 1, 1.2]
    assert grid_axis("world.wind=[1,0, 0], [2,0,0]")[1] == [[1, 0, 0], [2, 0, 0]]
    with pytest.raises(quadc.InputError, match=r"--vary mass.* is ambiguous"):
        grid_axis("mass=1,5, 2,5")

    vary = ["flight_stack.mission=[{waypoints: [[1,5, 0, 2]]}]"]
    (run,) = Plan(saved(STACK + "hover"), vary=vary).runs()
    with pytest.raises(quadc.InputError, match="is ambiguous"):
        quadc.Simulation(run.scenario)
