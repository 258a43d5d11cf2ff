"""The reference pages name all that is public, and nothing else."""

import inspect
import re

import pytest

import quadc
from quadc.cli import main
from quadc.service.client import Client
from quadc.simulation.components.conditioner import Output
from quadc.simulation.plugins.registry import find_plugin, plugin_names
from quadc.simulation.scenario.schema import ScenarioFile, StartEntry
from quadc.vehicle.schema import EnvelopeEntry, RotorEntry, VehicleFile
from tests.support import ROOT

WORLD_CLASSES = ("World", "Box", "Gust", "Turbulence")


def page(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def rows_under(heading):
    """For each row of that section of the Python reference, the code in each cell."""
    section = page("python.md").split(f"\n## {heading}\n")[1].split("\n## ")[0]
    rows = [row.split("|")[1:-1] for row in section.splitlines() if row.startswith("| ")]
    return [[re.findall(r"`(.*?)`", cell) for cell in row] for row in rows[1:]]


def listed_under(heading):
    return [entry for row in rows_under(heading) for entry in row[0]]


def names_of(entries):
    return {entry.partition("(")[0] for entry in entries}


def public(thing):
    return {name for name in dir(thing) if not name.startswith("_")}


def assert_signatures(entries, owner):
    """Each call has the names, the order and the defaults of the code. `...` is any default."""
    for name, rest in (entry.split("(", 1) for entry in entries if "(" in entry):
        function = owner
        for part in name.split("."):
            function = getattr(function, part)
        stated = inspect.signature(eval(f"lambda {rest[:-1]}: None")).parameters.values()
        real = inspect.signature(function).parameters.values()
        assert [(p.name, p.kind) for p in stated] == [(p.name, p.kind) for p in real], name
        for ours, theirs in zip(stated, real, strict=True):
            assert ours.default in (..., theirs.default), f"{name}: {ours.name}"


@pytest.fixture(scope="module")
def samples(rp1, model):
    """One object of each public class."""
    simulation = quadc.Simulation("hop")
    return {
        "Vehicle": rp1,
        "Model": model,
        "State": model.hover(),
        "Batch": quadc.Batch(rp1, 2),
        "Mixer": quadc.Mixer(rp1),
        "Simulation": simulation,
        "RealTime": quadc.RealTime(simulation),
        "FlightStack": quadc.FlightStack(rp1),
        "Route": quadc.Route.waypoints([[0, 0, 1]]),
        "Trace": simulation.run(),
        "World": quadc.World(),
        "Box": quadc.Box((0, 0, 0), (1, 1, 1)),
        "Gust": quadc.Gust((1, 0, 0), 0, 1),
        "Turbulence": quadc.Turbulence(1),
    }


def test_the_public_names(samples):
    assert names_of(listed_under("Names")) == set(quadc.__all__)
    assert_signatures(listed_under("Names"), quadc)
    classes = {name for name in quadc.__all__ if inspect.isclass(getattr(quadc, name))}
    assert classes == {*samples, "InputError"}


def test_the_classes_members(samples):
    elsewhere = {"Vehicle": set(VehicleFile.model_fields), "Trace": public(dict)}
    elsewhere["Model"] = {"constants", "limits", "options", "program"}  # for quadc's own layers
    for name in samples.keys() - WORLD_CLASSES:
        entries = listed_under(name)
        assert names_of(entries) == public(samples[name]) - elsewhere.get(name, set()), name
        assert_signatures(entries, samples[name])
    assert public(samples["Vehicle"].rotors[0]) == set(RotorEntry.model_fields)
    assert public(samples["Vehicle"].envelope) == set(EnvelopeEntry.model_fields)


def test_the_clients_members():
    entries = listed_under("Client")
    assert names_of(entries) == public(Client)
    assert_signatures(entries, object.__new__(Client))


def test_the_worlds_classes_show_their_arguments(samples):
    entries = listed_under("World")
    assert_signatures(entries, quadc)
    members = {
        f"{name}.{member}"
        for name in WORLD_CLASSES
        for member in public(samples[name]) - {*inspect.signature(getattr(quadc, name)).parameters}
    }
    assert names_of(entries) == {*WORLD_CLASSES, *members}


def test_the_results_members(samples, model):
    state, trace = samples["State"], samples["Trace"]
    comparison = quadc.compare_traces(trace, quadc.Simulation("hop").run(0.1))
    results = {
        "Model.electrics": model.electrics(state),
        "Model.violation": model.violation(state.replace(attitude=(2, 0, 0, 0))),
        "Mixer.mix": samples["Mixer"].mix(1),
        "RealTime.pose": samples["RealTime"].pose(),
        "Trace.events": trace.events[0],
        "compare_traces": comparison,
        "differences": comparison.first,
    }
    stated = {source: set(members) for (source,), members, _ in rows_under("Results")}
    assert stated == {source: public(result) for source, result in results.items()}


def test_the_frames():
    entries = [entry for row in rows_under("Frames") for cell in row for entry in cell]
    assert names_of(entries) == set(quadc.frames.__all__)
    assert_signatures(entries, quadc.frames)


def test_the_exports_functions_and_constants(tmp_path):
    for folder, options in {"wide": "--full --lqr", "narrow": "--scalar posit16"}.items():
        scenario = ["--scenario", "mission"] * (folder == "wide")
        out = ["--out", str(tmp_path / folder)]
        assert main(["export", "rp1", *options.split(), *scenario, *out]) == 0
    headers = "".join(path.read_text() for path in tmp_path.glob("*/*.h"))
    declared = re.findall(r"^\w[\w *]*?\b(quadc_\w+)(?:\(|(?:\[.*\])?;)", headers, re.MULTILINE)
    declared = {name for name in declared if not re.search(rf"typedef .* {name};", headers)}
    stated = set(re.findall(r"`((?:quadc|QUADC)_\w+)[`(]", page("c.md")))
    assert len(declared) > 25
    assert declared - stated == set()
    assert {name for name in stated if not re.search(rf"\b{name}\b", headers)} == set()


def test_every_vehicle_key():
    keys = {*VehicleFile.model_fields, *RotorEntry.model_fields, *EnvelopeEntry.model_fields}
    assert {key for key in keys if f"`{key}`" not in page("vehicles.md")} == set()


def test_every_scenario_key_and_plugin():
    text = "".join(page(path.name) for path in ROOT.glob("docs/*.md"))
    plugins = list(map(find_plugin, plugin_names()))
    schemas = [ScenarioFile, StartEntry, Output, *(plugin.schema for plugin in plugins)]
    names = {*plugin_names(), *(key for schema in schemas for key in schema.model_fields)}
    assert {name for name in names if not re.search(f"`{name}[`:]", text)} == set()
