"""A scenario runs the code that it names, as it is now. A trace runs none unless allowed."""

import importlib
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

import quadc
from quadc import InputError
from quadc.cli import main

LAW = """
import os
os.makedirs(os.path.join(os.path.dirname(__file__), "imported"), exist_ok=True)
def push(time, signals):
    return [{}, 0, 0, 0, 0, 0]
"""
PLUGIN = """
import os
os.makedirs(os.path.join(os.path.dirname(__file__), "imported"), exist_ok=True)
def push(setup, table: str = ""):
    return lambda time, signals: None
"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    for name in ("law", "helper", "pusher"):
        sys.modules.pop(name, None)


def cli(words):
    return main(words.split())


def project(function="law.py:push", folder="work", force=1):
    """Returns the scenario's file."""
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "law.py").write_text(LAW.format(force))
    push = {"use": "force/callback", "function": function}
    keys = {"duration": 0.01, "start": {"height": 5}, "components": [push]}
    Path(folder, "s.yaml").write_text(json.dumps(keys))
    return f"{folder}/s.yaml"


def force_in(trace):
    return quadc.load_trace(trace)["external/force"][-1, 0]


@pytest.mark.parametrize(
    "words",
    [
        "run a.npz --out b.npz",
        "sweep a.npz --seeds 1 --workers 1 --out b",
        "precision a.npz --quick --scalar float64 --out b",
        "precision --check --budgets budgets.yaml",
        "sitl ardupilot --scenario a.npz --port 0 --duration 0",
        "export rp1 --scenario a.npz --out b",
    ],
)
def test_each_command_runs_a_traces_code_only_if_allowed(words, capsys):
    keys = json.loads(Path(project()).read_text())
    keys["components"] += ["controller/lqr"] * words.startswith("export")
    Path("work/s.yaml").write_text(json.dumps(keys))
    Path("budgets.yaml").write_text("budgets: [{scenario: a.npz, scalar: float32, drift: 1}]")
    assert cli("run work/s.yaml --out a.npz --json") == 0
    said = capsys.readouterr()
    assert json.loads(said.out)["outcome"] == "finished"
    assert said.err == f"quadc run: runs law.py:push, from {Path('work').absolute()}\n"

    Path("work/imported").rmdir()
    assert cli(words) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert "law.py:push" in message
    assert "--run-code" in message
    assert not Path("work/imported").exists()
    assert not list(Path().glob("b")) + list(Path().glob("b.*"))
    assert cli(f"{words} --run-code") == 0
    assert Path("work/imported").exists()


def test_a_vehicles_own_callback_is_refused_and_the_callers_is_not():
    project()
    push = {"use": "force/callback", "function": "work/law.py:push"}
    trace = quadc.Simulation(vehicles=[{"id": "a", "components": [push]}]).run(0.01)
    for fly in (quadc.Simulation, quadc.study_precision):
        with pytest.raises(InputError, match="run_code=True"):
            fly(trace)
    assert quadc.Simulation(trace, run_code=True).run() == trace
    plain = quadc.Simulation("tumble").run(0.01)
    assert force_in(quadc.Simulation(plain, components=[push]).run()) == 1


def test_an_installed_plugin_is_code_too(tmp_path, monkeypatch):
    Path("pusher.py").write_text(PLUGIN)
    Path("pusher-1.dist-info").mkdir()
    Path("pusher-1.dist-info/METADATA").write_text("Name: pusher\nVersion: 1\n")
    Path("pusher-1.dist-info/entry_points.txt").write_text("[quadc.plugins]\nforce.x = pusher:push")
    monkeypatch.syspath_prepend(tmp_path)
    component = {"use": "force/x", "table": str(tmp_path / "data/table.txt")}
    trace = quadc.Simulation(components=[component]).run(0.01)
    assert trace.about["scenario"]["components"][0]["table"] == "data/table.txt"
    del sys.modules["pusher"]
    with pytest.raises(InputError, match=r"the plugin force/x \(pusher:push\)"):
        quadc.Simulation(trace)
    assert "pusher" not in sys.modules


@pytest.mark.parametrize("function", ["law.py:push", "law:push", "{}/work/law.py:push"])
def test_a_trace_finds_its_code_without_an_absolute_path(function, tmp_path, monkeypatch):
    scenario = tmp_path / project(function.format(tmp_path))
    assert cli(f"run {scenario} --out out/a.csv") == 0
    assert str(tmp_path) not in json.dumps(quadc.load_trace("out/a.csv").about)
    quadc.load_trace("out/a.csv").save("out/deeper/a.npz")
    for folder in ("out", "work"):
        shutil.move(folder, f"moved/{folder}")
    project(folder="elsewhere", force=2)  # which has the same names
    monkeypatch.chdir("elsewhere")
    for trace in ("a.csv", "deeper/a.npz"):
        assert cli(f"run ../moved/out/{trace} --run-code --out b.npz") == 0
        assert force_in("b.npz") == 1
    shutil.copy("../moved/out/deeper/a.npz", "copy.npz")
    assert force_in(quadc.Simulation("copy.npz", run_code=True).run()) == 2


def test_two_files_of_one_name_are_told_apart(tmp_path):
    components = [
        {"use": "force/callback", "name": name, "function": f"{tmp_path}/{name}/law.py:push"}
        for name in "ab"
    ]
    for force, name in enumerate("ab", 1):
        project(folder=name, force=force)
    quadc.Simulation(components=components).record("t.npz", 0.01)
    again = quadc.Simulation("t.npz", run_code=True).run()
    assert (again["a/force"][-1, 0], again["b/force"][-1, 0]) == (1, 2)


def test_an_older_trace_flies_and_says_that_its_bits_may_differ(tmp_path, capsys):
    plain = quadc.Simulation(project()).run().to_dict()
    plain["about"]["quadc"] = "0.0.9"
    plain["about"]["scenario"]["components"][0]["function"] = f"{tmp_path}/work/law.py:push"
    quadc.load_trace(plain).save("old.npz")
    assert cli("run old.npz --run-code --out new.npz") == 0
    assert "its bits may differ" in capsys.readouterr().err
    new = quadc.load_trace("new.npz")
    assert new == quadc.load_trace("old.npz")
    assert str(tmp_path) not in json.dumps(new.about)
    assert [(event.kind, "0.0.9" in event.detail) for event in new.events] == [("note", True)]
    assert not quadc.Simulation(new, run_code=True).events


def test_no_text_in_a_trace_holds_an_absolute_path(tmp_path):
    def failing(time, signals):
        raise OSError(f"no '{tmp_path}/my data/gains.txt', nor /nowhere/else/more.txt, at 2 m/s")

    vehicle = quadc.load_vehicle("rp1", fitted_from=str(tmp_path / "base.yaml"))
    law = {"use": "controller/callback", "function": failing}
    simulation = quadc.Simulation(vehicle=vehicle, components=[law])
    with pytest.raises(OSError, match="gains"):
        simulation.run(1)
    assert "no 'gains.txt', nor more.txt, at 2 m/s" in simulation.trace.events[-1].detail
    assert str(tmp_path) not in json.dumps(simulation.trace.about)


@pytest.mark.parametrize(
    ("function", "law"),
    [
        ("law:push", "from helper import FORCE\ndef push(t, s): return [FORCE, 0, 0, 0, 0, 0]"),
        ("law.py:push", "def push(t, s):\n import helper\n return [helper.FORCE, 0, 0, 0, 0, 0]"),
    ],
)
def test_one_process_flies_each_edit_and_each_folders_own_code(function, law):
    for folder, force in (("a", 1), ("a", 2), ("b", 3), ("a", 2)):
        scenario = project(function, folder)
        Path(folder, "law.py").write_text(law)
        Path(folder, "helper.py").write_text(f"FORCE = {force}")
        os.utime(f"{folder}/helper.py", (1e9, 1e9))  # so that a .pyc would pass for current
        assert force_in(quadc.Simulation(scenario).run()) == force


@pytest.mark.parametrize("is_flown_first", [False, True])
def test_a_module_that_the_program_imports_is_left_to_it(is_flown_first, monkeypatch):
    def flown():
        return force_in(quadc.Simulation(scenario).run())

    scenario, law = project("law:push"), "K = {}\ndef push(t, s): return [K, 0, 0, 0, 0, 0]"
    Path("work/law.py").write_text(law.format(1))
    monkeypatch.syspath_prepend(Path("work").absolute())
    if is_flown_first:
        assert flown() == 1
    module = importlib.import_module("law")
    assert flown() == 1
    Path("work/law.py").write_text(law.format(20))
    module.K = 3
    assert flown() == 3
    assert importlib.reload(module) is module
    assert flown() == 20
    module.K = 4
    assert flown() == 4
