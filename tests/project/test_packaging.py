"""The sdist and the wheel are complete, and the wheel works away from the checkout."""

import importlib.metadata
import os
import pickle
import shutil
import struct
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest

import quadc
from quadc.binding._native import ENGINES
from quadc.support.optional import how_to_install, import_extra
from tests.identification.autopilot_formats import dataflash_of
from tests.identification.flights import independent_flight
from tests.portability.flights import assert_same_bits, cases_for, flight_of, pythons_bits
from tests.portability.toolchains import FUSED
from tests.support import ROOT, SCALARS, require_system_packages, run

INSIDE_THE_PACKAGE = ("firmware", "precision", "scenarios", "vehicles")
NOT_INSTALLED = ("benchmarks", "buildtools", "docs", "examples", "scripts", "tests")
NOT_SOURCE = shutil.ignore_patterns(".*", "build", "dist", "*.egg-info", "*.so", "__pycache__")


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def files_to_install(source):
    moved = {
        f"bundled/{top}/{name}" for top in INSIDE_THE_PACKAGE for name in files_in(source / top)
    }
    return {f"quadc/{name}" for name in files_in(source / "quadc") | moved}


def build(kind, source, folder, **variables):
    command = sys.executable, "-m", "build", f"--{kind}", "--no-isolation", "--outdir", folder
    run(*command, cwd=source, env=os.environ | variables)
    (made,) = folder.glob({"sdist": "*.tar.gz", "wheel": "*.whl"}[kind])
    return made


def unpacked_sdist(source, folder):
    with tarfile.open(build("sdist", source, folder)) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)
        return folder / archive.getnames()[0]


def test_every_file_ships_with_no_entry_of_its_own(tmp_path):
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=NOT_SOURCE)
    for name in ("quadc/new/__init__.py", "quadc/new/deep/table.dat", "vehicles/more/a.yml"):
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).touch()
    expected = files_to_install(source)
    needed = {name for name in files_in(source) if name.split("/")[0] in NOT_INSTALLED}

    sdist = unpacked_sdist(source, tmp_path)
    assert needed <= files_in(sdist)
    for name in ("quadc/__pycache__/model.cpython-311.pyc", "quadc/binding/_native.old.so"):
        (sdist / name).parent.mkdir(exist_ok=True)
        (sdist / name).touch()  # as in a checkout that has been used
    run(sys.executable, "setup.py", "build_py", "--build-lib", tmp_path / "lib", cwd=sdist)
    assert files_in(tmp_path / "lib") == expected


def test_every_package_beside_quadc_is_installed_or_known_not_to_be():
    packages = {path.parent.name for path in ROOT.glob("*/__init__.py")}
    assert packages <= {"quadc", *NOT_INSTALLED}


@pytest.mark.parametrize(
    ("has_pip", "has_uv", "command"),
    [
        (True, True, "'/a b/python' -m pip install h5py"),
        (False, True, "uv pip install --python '/a b/python' h5py"),
        (False, False, "'/a b/python' -m ensurepip && '/a b/python' -m pip install h5py"),
    ],
)
def test_the_command_installs_into_this_python(tmp_path, monkeypatch, has_pip, has_uv, command):
    (tmp_path / ("uv" if has_uv else "other")).touch(mode=0o755)
    (tmp_path / ("pip.py" if has_pip else "other.py")).touch()
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "executable", "/a b/python")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "path", [str(tmp_path)])
        said = how_to_install("h5py", "hdf5")
    assert said.endswith(f": {command}")


def test_a_broken_extra_is_not_called_missing(tmp_path, monkeypatch):
    (tmp_path / "half_there.py").write_text("import the_other_half")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(quadc.InputError, match=r"half_there, which failed to load.*the_other_half"):
        import_extra("half_there", "hdf5", "this")


# The rest builds a wheel, and installs it from the package index into new environments.


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Clang builds it, since the other tests have the usual compiler's build."""
    require_system_packages("clang")
    folder = tmp_path_factory.mktemp("wheel")
    source = shutil.copytree(ROOT, folder / "source", ignore=NOT_SOURCE)
    expected, sdist = files_to_install(source), unpacked_sdist(source, folder)
    made = build("wheel", sdist, folder, CC="clang", CXX="clang++")
    with zipfile.ZipFile(made) as archive:
        names = {name for name in archive.namelist() if name.startswith("quadc/")}
    assert [Path(name).suffix for name in names ^ expected] == [".so"]
    shutil.rmtree(source)
    shutil.rmtree(sdist)
    return made


class Environment:
    """A new virtual environment, whose programs run in its own folder."""

    def __init__(self, folder, *options):
        run(sys.executable, "-m", "venv", *options, folder / "venv")
        self.folder, self.program = folder, folder / "venv/bin/python"
        # Python compiles the few modules that are imported, where pip would compile them all.
        variables = {"PIP_COMPILE": "0", "PYTHONDONTWRITEBYTECODE": "", "PYTHONPATH": ""}
        variables |= {"XDG_CACHE_HOME": str(folder / "cache")}
        (folder / "constraints.txt").write_text("torch==2.13.0")  # as the other tests have
        variables |= {"PIP_CONSTRAINT": str(folder / "constraints.txt")}
        self.options = {"cwd": folder, "env": os.environ | variables}
        (self.packages,) = folder.glob("venv/lib/*/site-packages")

    def python(self, *arguments):
        return run(self.program, *arguments, **self.options)

    def quadc(self, words):
        return run(self.program.with_name("quadc"), *words.split(), **self.options)


@pytest.fixture(scope="module")
def bare(wheel, tmp_path_factory):
    environment = Environment(tmp_path_factory.mktemp("bare"))
    environment.python("-m", "pip", "install", wheel)
    return environment


@pytest.mark.slow
def test_the_commands_work_with_no_extra(bare):
    bare.quadc("precision take_off --scalar posit16 --dt 0.005 --out report")
    assert (bare.folder / "report/posit16.html").exists()
    bare.quadc("export rp1 --out export")
    run("cc", "-c", *bare.folder.glob("export/*.c"), cwd=bare.folder)
    bare.quadc("sweep hop --seeds 1 --out runs")
    bare.quadc("run hop --out a.npz")
    bare.quadc("view a.npz --out a.html")
    bare.quadc("diff a.npz a.npz")
    bare.quadc("run figure_eight --duration 2 --out b.csv")
    bare.quadc("run figure_eight_mpc --duration 0.1 --out c.npz")
    bare.quadc("identify b.csv --base rp1 --out fit.yaml")
    bare.quadc("sitl ardupilot --port 0 --duration 0")
    assert "racer_5in" in bare.quadc("vehicles")
    assert "full_throttle_roll" in bare.quadc("scenarios")
    require_system_packages("arm", "qemu")
    bare.quadc("run mission --controller firmware --duration 0.1 --out d.npz")


@pytest.mark.slow
def test_the_wheel_compiles_an_exact_step(bare):
    options = bare.options | {"env": bare.options["env"] | {"QUADC_COMPILE": "always"}}
    run(bare.program.with_name("quadc"), "run", "hop", "--out", "exact.npz", **options)
    assert list(bare.folder.glob("cache/quadc/step-*.so"))


IMPORT_EVERY_MODULE = """
import importlib, pkgutil, quadc
for module in pkgutil.walk_packages(quadc.__path__, "quadc.", onerror=lambda _: None):
    try:
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)
    except ImportError as error:
        print((error.__cause__ or error).name)
"""


@pytest.mark.slow
def test_no_module_imports_an_undeclared_library(bare):
    assert set(bare.python("-c", IMPORT_EVERY_MODULE).split()) == {
        "casadi",
        "gymnasium",
        "h5py",
        "jax",
        "torch",
    }


SWEEP_ON_A_CLUSTER = """
import contextlib, importlib.util, socket, sys
from quadc.cli import main
with contextlib.ExitStack() as stack:
    if importlib.util.find_spec("distributed"):
        from distributed import LocalCluster
        here = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
        address = stack.enter_context(LocalCluster(n_workers=1, **here)).scheduler_address
    else:
        unused = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
    status = main(["sweep", "hop", "--seeds", "2", "--scheduler", address, "--out", "runs"])
print(status or f"{len(open('runs/table.csv').readlines()) - 1} rows")
sys.exit(status)
"""
USE_GYM = "import quadc.gym, gymnasium; print(gymnasium.make('quadc/Hover-v0').reset())"
USE_HDF5 = """import quadc
quadc.Simulation("hop").run().save("a.h5")
print(*quadc.load_trace("a.h5"))
"""
USE_FUNCTION = """import quadc
model = quadc.Model(quadc.load_vehicle("rp1"), "{1}")
print(type(model.function("{0}")(model.pack(model.hover()), [0] * 4)))
"""
USE_SERVICE = """
import threading, quadc
from quadc.service.server import Server
from quadc.service.world import ServedWorld
with Server(ServedWorld(lockstep=True), "tcp/127.0.0.1:0", None) as server:
    thread = threading.Thread(target=server.serve)
    thread.start()
    with quadc.connect(server.endpoint) as client:
        print(client.state(client.create()))
    server.stop()
    thread.join()
"""
# For each extra: Python's arguments that need it, and a part of what they then print.
FEATURES = {
    "ardupilot": (["-m", "quadc", "view", "a.bin", "--out", "a.html"], "a.html"),
    "casadi": (["-c", USE_FUNCTION.format("casadi", "float64")], "DM"),
    "jax": (["-c", USE_FUNCTION.format("jax", "float32")], "Array"),
    "torch": (["-c", USE_FUNCTION.format("torch", "float32")], "Tensor"),
    "cluster": (["-c", SWEEP_ON_A_CLUSTER], "2 rows"),
    "fly": (["-m", "quadc", "fly", "--out", "site"], "index.html"),
    "gym": (["-c", USE_GYM], "array("),
    "hdf5": (["-c", USE_HDF5], "position"),
    "onnx": (["-m", "quadc", "train", "rp1", "--out", "p.onnx"], "The policy flies"),
    "px4": (["-m", "quadc", "sitl", "px4", "--port", "0", "--duration", "0"], "Listening"),
    "serve": (["-c", USE_SERVICE], "'id': 1"),
    "ulog": (["-m", "quadc", "validate", "rp1", "a.ulg"], "a.ulg"),
}


def write_ulog(path):
    """RP-1 climbs straight up for five seconds."""
    model, time = quadc.Model(quadc.load_vehicle("rp1")), np.arange(1250) * 0.004
    throttles = np.repeat(0.47 + 0.02 * np.sin(5 * time)[:, None], 4, axis=1)
    trace = model.rollout(model.hover(), throttles[:-1], 0.004, kind="throttle")
    still, climb = np.zeros(len(time)), trace["velocity"][:, 2]
    force = np.column_stack([still, still, -np.gradient(climb, time) - model.vehicle.gravity])
    topics = {
        "actuator_motors": {"control": throttles},
        "sensor_combined": {"gyro_rad": trace["body_rates"], "accelerometer_m_s2": force},
        "vehicle_attitude": {"q": trace["attitude"]},
        "vehicle_local_position": dict.fromkeys(("x", "y", "vx", "vy"), still)
        | {"z": -trace["position"][:, 2], "vz": -climb},
    }
    formats, data = [], []
    for number, (name, fields) in enumerate(topics.items()):
        types = "".join(f"float{list(v.shape[1:]) or ''} {key};" for key, v in fields.items())
        formats.append(f"F{name}:uint64_t timestamp;{types}".encode())
        data.append(b"A" + struct.pack("<BH", 0, number) + name.encode())
        for index, row in enumerate(np.column_stack([*fields.values()]).astype("<f4")):
            data.append(b"D" + struct.pack("<HQ", number, 4000 * (index + 1)) + row.tobytes())
    messages = (struct.pack("<H", len(message) - 1) + message for message in formats + data)
    path.write_bytes(b"ULog\x01\x12\x35\x01" + bytes(8) + b"".join(messages))


@pytest.mark.slow
def test_every_extra_has_a_feature_here(bare):
    (installed,) = importlib.metadata.distributions(name="quadc", path=[str(bare.packages)])
    assert set(installed.metadata.get_all("Provides-Extra")) == {*FEATURES, "lint", "test"}


@pytest.mark.slow
@pytest.mark.parametrize("extra", FEATURES)
def test_a_feature_gives_the_command_that_makes_it_work(tmp_path, wheel, bare, extra):
    own = Environment(tmp_path, "--without-pip")
    (own.packages / "bare.pth").write_text(str(bare.packages))
    arguments, printed = FEATURES[extra]
    if extra == "ulog":
        write_ulog(tmp_path / "a.ulg")
    if extra == "ardupilot":
        (tmp_path / "a.bin").write_bytes(dataflash_of(independent_flight(1.0)))

    refused = subprocess.run(
        [own.program, *arguments], capture_output=True, text=True, **own.options
    )
    assert refused.returncode != 0
    reason, _, command = refused.stderr.splitlines()[-1].partition(" Install it with: ")
    assert f"the {extra} extra" in reason
    run("sh", "-c", command, **own.options)
    assert printed in own.python(*arguments)

    # The extra asks for nothing that the command left out.
    own.python("-m", "pip", "install", "--no-index", f"{wheel}[{extra}]")


@pytest.mark.slow
@pytest.mark.parametrize("scalar", SCALARS)
def test_clangs_build_gives_this_builds_bits_at_every_simd_width(bare, scalar):
    count = 17 if len(ENGINES[scalar]) > 1 else 2
    cases = [(unit, *case) for unit in ENGINES[scalar] for case in cases_for(scalar)]
    jobs = [
        (scalar, unit, vars(flight_of(family, count)) | {"compensated": compensated})
        for unit, family, compensated in cases
    ]
    (bare.folder / "jobs.pickle").write_bytes(pickle.dumps(jobs))
    flown = bare.python(ROOT / "tests/portability/batches.py", "jobs.pickle")
    for line, (_, family, compensated) in zip(flown.splitlines(), cases, strict=True):
        assert_same_bits(bytes.fromhex(line), pythons_bits(family, count, scalar, compensated))


@pytest.mark.slow
def test_clangs_build_fuses_nothing(bare):
    """This covers the instruction sets that the processor cannot run, too."""
    code = run("objdump", "-d", *bare.packages.glob("quadc/binding/*.so"))
    assert "sqrt" in code
    assert not FUSED.search(code)
