"""A damaged file gives a result that works, or an InputError. It gives nothing else."""

import io
import json
import shutil
import warnings
import zipfile
import zlib

import h5py
import numpy as np
import pytest
import yaml

import quadc
from quadc.sweeps.journal import Journal
from quadc.sweeps.plan import Plan
from quadc.sweeps.sweep import fly_sweep
from quadc.trace.files import load_about
from tests import fuzzing
from tests.support import ROOT, SCALARS

STORED = ROOT / "tests/stored"
VEHICLES = [path.read_bytes() for path in sorted(STORED.glob("vehicle_*.yaml"))]
VEHICLES += [
    b"mass_kg: 1\ninertia_kgm2: [0.003, 0.003, 0.005]\narm_length_m: 0.1\nrotor_count: 6\nrotor:\n"
    b"  {thrust_coefficient: 1e-6, torque_coefficient: 0.02, max_thrust_n: 9, time_constant_s: 1}\n"
]
VEHICLE_KEYS = list(map(yaml.safe_load, VEHICLES))
FLEET = yaml.safe_load((STORED / "scenario_1.yaml").read_text())
SCENARIO_KEYS = [FLEET | {"vehicles": [entry]} for entry in FLEET.pop("vehicles")]
for keys in SCENARIO_KEYS[1:]:
    del keys["controller"]  # which only a flight stack takes
SCENARIOS = [
    yaml.safe_dump(keys, default_flow_style=None, sort_keys=False).encode()
    for keys in SCENARIO_KEYS
]
TRACE = quadc.load_trace(STORED / "trace_1.npz")


def as_yaml(keys):
    return json.dumps(keys, indent=0, ensure_ascii=False).encode(errors="replace")


def written(path, content):
    path.write_bytes(content)
    return path


def vehicle_text(rng, folder):
    content = fuzzing.damaged_text(rng, rng.choice(VEHICLES))
    step_vehicle(rng, written(folder / "a.yaml", content))


def vehicle_keys(rng, folder):
    keys = fuzzing.damaged_data(rng, rng.choice(VEHICLE_KEYS))
    step_vehicle(rng, written(folder / "a.yaml", as_yaml(keys)))


def step_vehicle(rng, path):
    warnings.filterwarnings("ignore", ".*cannot hover")
    vehicle = quadc.load_vehicle(path)
    assert quadc.load_vehicle(vehicle) == vehicle
    model = quadc.Model(vehicle, rng.choice(SCALARS))
    start = model.hover() if rng.randrange(2) else model.rest()
    assert len(model.rollout(start, [0.5 * vehicle.max_speed] * 3, 0.001)["time"]) == 4


def scenario_text(rng, folder):
    content = fuzzing.damaged_text(rng, rng.choice(SCENARIOS))
    step_scenario(written(folder / "a.yaml", content))


def scenario_keys(rng, folder):
    keys = fuzzing.damaged_data(rng, rng.choice(SCENARIO_KEYS))
    step_scenario(written(folder / "a.yaml", as_yaml(keys)) if rng.randrange(2) else keys)


def step_scenario(source):
    warnings.filterwarnings("ignore", ".*(diverged at|does not act on the vehicle)")
    simulation = quadc.Simulation(source)
    simulation.step(7)
    dict(simulation.signals)
    assert quadc.load_trace(simulation.trace.to_dict()) == simulation.trace


def npz_bytes(rng, folder):
    content = fuzzing.damaged_bytes(rng, (STORED / "trace_1.npz").read_bytes())
    use_trace(rng, written(folder / "a.npz", content))


def npz_members(rng, folder):
    """The archive and its checksums are sound, and the arrays within are not."""
    arrays = damaged_arrays(rng)
    victim = rng.choice([*arrays, *[None] * 4])
    with zipfile.ZipFile(folder / "a.npz", "w", rng.choice((0, zipfile.ZIP_DEFLATED))) as archive:
        for name, values in arrays.items():
            np.save(member := io.BytesIO(), values)
            header, numbers = member.getvalue()[:128], member.getvalue()[128:]
            header = fuzzing.damaged_text(rng, header) if name == victim else header
            archive.writestr(f"{name}.npy", header + numbers)
    use_trace(rng, folder / "a.npz")


def hdf5_bytes(rng, folder):
    content = fuzzing.damaged_bytes(rng, (STORED / "trace_1.h5").read_bytes())
    use_trace(rng, written(folder / "a.h5", content))


def hdf5_datasets(rng, folder):
    with h5py.File(folder / "a.h5", "w") as file:
        for name, values in damaged_arrays(rng).items():
            match rng.randrange(30):
                case 0:
                    file.create_dataset(name, (rng.choice((0, 3, 2**40)), 2**20), "f8", chunks=True)
                case 1:
                    file[name] = rng.choice((h5py.SoftLink(f"/{name}"), h5py.Empty("f8"), file))
                case _:
                    file[name] = values.astype("S") if values.dtype.kind == "U" else values
    use_trace(rng, folder / "a.h5")


def damaged_arrays(rng):
    arrays = {**TRACE, "about": np.array(json.dumps(TRACE.about))}
    values = arrays[name := rng.choice(list(TRACE))]
    kind = rng.choice(["?", "i1", "u8", ">f4", "f2", "g", "c16", "S3", "f8,f8"])
    with np.errstate(all="ignore"):
        changed = [values[:2], values[:0], values.T, values[..., None], values[0], values[::-1]]
        changed += [values.astype(kind), values * 1e300, np.empty((3, 0)), np.empty((0, 2**40))]
    arrays[name] = np.asarray(rng.choice([*changed, *[values] * 4]))
    if not rng.randrange(3):
        del arrays[rng.choice(list(arrays))]
    return arrays


def csv_text(rng, folder):
    whole = (STORED / "trace_1.csv").read_bytes()
    table, mark, comments = whole.partition(b"#")
    table = rng.choice((table, table.replace(b",", b";").replace(b".", b",")))
    content = fuzzing.damaged_text(rng, table) + rng.choice((b"", mark + comments))
    use_trace(
        rng,
        written(
            folder / "a.csv", content if rng.randrange(5) else fuzzing.damaged_text(rng, whole)
        ),
    )


def trace_about(rng, folder):
    digits = zlib.compress(json.dumps(fuzzing.damaged_data(rng, TRACE.about)).encode()).hex()
    table = (STORED / "trace_1.csv").read_bytes().partition(b"#")[0]
    use_trace(rng, path := written(folder / "a.csv", table + f"#about_0_{digits}\n".encode()))
    step_scenario(path)


def use_trace(rng, path):
    try:
        trace = quadc.load_trace(path)
    except quadc.InputError:
        load_about(path)  # which reads less, and may find nothing wrong
        raise
    assert load_about(path) == trace.about
    assert all(map(str, trace.events))
    if len(trace) > 1:
        assert quadc.compare_traces(trace, trace)
    trace.save(copy := path.with_name("copy" + rng.choice((".npz", ".h5", ".csv"))))
    assert quadc.load_trace(copy) == trace


def sweep_options(rng, folder):
    options = {
        "vary": ["mass=0.8:1.2:3", "world.wind[0]=1,2", "changes=[{time: 0, mass: 1.2}],[]"],
        "draw": ["drag_linear[2]=0:1", "start.height=2+-0.1"],
    }
    texts = rng.choice(list(options.values()))
    texts.append(fuzzing.damaged_text(rng, texts.pop(rng.randrange(2)).encode()).decode("latin-1"))
    run = next(Plan("free_fall", samples=2, **options).runs())
    assert run.digest("")
    run.loaded()


def sweep_journal(rng, folder):
    plan = Plan("free_fall", vary=["mass=1,2"])
    result = json.loads((STORED / "journal_1.jsonl").read_text().partition("\n")[0])["result"]
    entries = [{"format": 1, "run": run.digest(plan.salt), "result": result} for run in plan.runs()]
    is_text = rng.randrange(2)
    lines = map(json.dumps, entries if is_text else fuzzing.damaged_data(rng, entries))
    content = "\n".join([*lines, ""]).encode()
    written(folder / "journal.jsonl", fuzzing.damaged_text(rng, content) if is_text else content)
    table = fly_sweep(plan, folder, 1, None, lambda *_: None)
    assert {row["outcome"] for row in table.rows} == {"finished"}
    json.dumps(table.rows, allow_nan=False)


def in_this_process(fly, runs, _):
    return ((number, fly(run)) for number, run in runs)


def test_the_samples_are_sound_before_their_damage(tmp_path, monkeypatch):
    monkeypatch.chdir(STORED)
    for content in VEHICLES:
        assert quadc.load_vehicle(written(tmp_path / "a.yaml", content)).mass
    for content in SCENARIOS:
        step_scenario(written(tmp_path / "a.yaml", content))


@pytest.mark.parametrize(
    ("attempt", "count"),
    [
        (vehicle_text, 100),
        (vehicle_keys, 100),
        (scenario_text, 30),
        (scenario_keys, 70),
        (npz_bytes, 60),
        (npz_members, 60),
        (hdf5_bytes, 40),
        (hdf5_datasets, 30),
        (csv_text, 60),
        (trace_about, 60),
        (sweep_options, 40),
        (sweep_journal, 20),
    ],
)
def test_damage_is_read_or_refused(attempt, count, tmp_path, monkeypatch):
    shutil.copy(STORED / "vehicle_1_layout.yaml", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("quadc.sweeps.workers.on_local_cores", in_this_process)
    monkeypatch.setattr("quadc.sweeps.report._figure", lambda *_: "")  # for speed
    assert fuzzing.survey(lambda rng: attempt(rng, tmp_path), count)["read"] > 0


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"pulse_speed": [1e300, 0]}, "out of range|no thrust"),
        ({"rotor_radius": 1e300}, "impossible|out of range"),
    ],
)
def test_a_vehicle_whose_derived_numbers_overflow(keys, words):
    with pytest.raises(quadc.InputError, match=words):
        quadc.load_vehicle(STORED / "vehicle_1_layout.yaml", **keys)


@pytest.mark.parametrize(
    ("component", "keys", "words"),
    [
        ({"use": "controller/lqr", "weights": {"position": 1e-300}}, {}, "no LQR holds"),
        ({"use": "controller/mpc"}, {"rotor_inertia": 1e300}, "would be unstable"),
        ({"use": "controller/mpc"}, {"translational_lift": 1e300}, "prediction is not finite"),
    ],
)
def test_a_controller_whose_design_overflows(component, keys, words):
    with pytest.raises(quadc.InputError, match=words):
        step_scenario({"vehicle": {"base": "racer_5in", **keys}, "components": [component]})


@pytest.mark.parametrize(
    "damage",
    [{"outcome": "x"}, {"flown": "2"}, {"flown": np.nan}, {"flown": 10**400}, {"error": 1}],
)
def test_a_damaged_result_is_passed_over(tmp_path, damage):
    results = {"good": {"outcome": "finished", "flown": 2}}
    results["bad"] = results["good"] | damage
    lines = (json.dumps({"format": 1, "run": run, "result": results[run]}) for run in results)
    assert list(Journal(written(tmp_path / "a.jsonl", "\n".join(lines).encode())).known) == ["good"]
