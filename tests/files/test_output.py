"""quadc replaces only its own unedited output of the same kind, and loses nothing."""

import csv
import json
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest
from PIL import Image

import quadc
from quadc import InputError
from quadc.export import project
from quadc.files.output import write_files
from tests.files.outputs import ENDINGS, RUN, STUDY, SWEEP, as_if_from_0_1_0, cli, edit, everything

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def test_one_failure_leaves_every_old_file(tmp_path):
    write_files(tmp_path, {"a.c": "old"})
    (tmp_path / "b.c").mkdir()
    with pytest.raises(InputError, match="it is a folder"):
        write_files(tmp_path, {"a.c": "new", "b.c": "new"})
    assert (tmp_path / "a.c").read_text().startswith("old")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.c", "b.c"]


@pytest.mark.parametrize(
    ("words", "name"),
    [
        *((f"{RUN} --out a{ending}", f"a{ending}") for ending in ENDINGS),
        *((f"view t.npz --out a{end}", f"a{end}") for end in (".html", ".png", ".gif", ".mp4")),
        *((f"{SWEEP} --out .", name) for name in ("index.html", "table.csv", "journal.jsonl")),
        *((f"{STUDY} --out .", name) for name in ("index.html", "summary.json", "float32.html")),
        ("export rp1 --out .", "quadc.h"),
        ("export rp1 --out .", "quadc_stack.c"),
        ("fly --out .", "index.html"),
        ("identify t.npz --base rp1 --out a.yaml", "a.yaml"),
        ("identify t.npz --base rp1 --out a.yaml", "a.html"),
        ("validate rp1 t.npz --out a.html", "a.html"),
        ("sitl ardupilot --port 0 --out a.csv", "a.csv"),
    ],
)
def test_anothers_file_stays(words, name, refused):
    run = "run figure_eight --duration 3" if words.startswith(("identify", "validate")) else RUN
    assert cli(f"{run} --out t.npz") == 0
    Path(name).write_text("time,mine\n0,1\n")
    refused(words, name, "quadc did not write it")


def test_a_still_is_replaced_until_it_is_drawn_on(refused):
    assert cli(f"{RUN} --out t.npz") == cli("view t.npz --out a.png") == 0
    assert cli("view t.npz --out a.png") == 0
    with Image.open("a.png") as picture:
        picture.verify()
    with Image.open("a.png") as picture:
        picture.putpixel((500, 500), (255, 0, 0))
        picture.save("a.png")
        refused("view t.npz --out a.png", "a.png", "edited")
        picture.paste("white", (1500, 875, 1600, 900))  # as 0.1.0 drew it
        picture.save("a.png")
    assert cli("view t.npz --out a.png") == 0


@pytest.mark.parametrize("is_old", [False, True])
def test_a_sweeps_folder(is_old, refused, no_workers):
    assert cli(f"{SWEEP} --out first") == cli(f"{RUN} --out t.npz") == 0
    as_if_from_0_1_0(*["first/index.html"] * is_old)
    shutil.copytree("first", "a")
    refused(f"{STUDY} --out a", "a/index.html", "sweep|did not write")
    refused(f"{RUN} --out a/table.csv", "a/table.csv", "sweep|did not write")
    refused("view t.npz --out a/index.html", "a/index.html", "sweep|did not write")
    edit("a/table.csv", ",2.0,", ",2,")  # as a spreadsheet saves it
    refused(f"{SWEEP} --out a", "a/table.csv", "edited")

    Path("first/journal.jsonl").unlink()
    assert cli(f"{SWEEP} --out first") == 0
    table = Path("first/table.csv").read_text()
    assert [row["gravity"] for row in csv.DictReader(table.splitlines())] == ["1", "2"]
    assert cli("sweep free_fall --vary mass=-1 --out first") == 2
    assert Path("first/table.csv").read_text() == table


def test_a_report_leaves_no_page_of_an_earlier_one(refused):
    assert cli(f"{STUDY} --scalar bfloat16 --out a") == 0
    assert {"bfloat16.html", "replay_1_free_fall_bfloat16.html"} < everything("a").keys()
    shutil.copytree("a", "old")
    as_if_from_0_1_0(*Path("old").iterdir())
    shutil.copy("old/bfloat16.html", "old/for_the_thesis.html")
    summary = quadc.study_precision("free_fall", scalars="float32", quick=True, dt=0.01, out="old")
    pages = {"index.html", "float32.html", "for_the_thesis.html"}
    assert everything("old").keys() == {"summary.json", *pages}
    assert json.loads(Path("old/summary.json").read_text()) == summary

    edit("a/bfloat16.html", "<h1>", "<h1>My ")
    refused(f"{STUDY} --out a", "a/bfloat16.html", "edited")
    edit("old/summary.json", "RP-1", "mine")
    refused(f"{STUDY} --out old", "old/summary.json", "edited")


@pytest.mark.slow
def test_a_fitted_vehicle_stays_once_it_is_tuned_or_is_the_base(refused):
    identify = "identify t.npz --base rp1 --out fit.yaml"
    assert cli("run figure_eight --duration 3 --out t.npz") == cli(identify) == 0
    refused("identify t.npz --base fit.yaml --out ./fit.yaml", "fit.yaml", "one of the inputs")
    with pytest.raises(InputError, match="one of the inputs"):
        quadc.identify("t.npz", quadc.load_vehicle("fit.yaml"), out="fit.yaml")
    refused("validate fit.yaml t.npz --out fit.html", "fit.html", "the report of a fit")
    as_if_from_0_1_0("fit.yaml", "fit.html")
    assert cli(identify) == 0
    edit("fit.yaml", "mass: 1", "mass: 2")
    refused(identify, "fit.yaml", "edited")


@pytest.mark.parametrize("is_old", [False, True])
def test_a_second_export(is_old, refused, capsys):
    assert cli("export whoop --lqr --vectors 1 --out a") == 0
    if is_old:
        Path("a/quadc_stack_tuning.c").unlink()
        as_if_from_0_1_0(*Path("a").iterdir())
    shutil.copytree("a", "b")
    assert cli("export rp1 --out a") == cli("export rp1 --out fresh") == 0
    assert everything("a") == everything("fresh")

    edit("b/CMakeLists.txt", "STATIC quadc.c", "STATIC quadc.c mine.c")
    edit("b/example.cpp", "speeds[] = {", "speeds[] = {1")
    Path("b/quadc_mine.c").write_text("mine")
    mine = {name: everything("b")[name] for name in (*project._EDITABLE, "quadc_mine.c")}
    assert cli("export rp1 --out b") == 0
    assert capsys.readouterr().err.count("left as it is") == 2
    assert everything("b") == everything("fresh") | mine
    edit("b/quadc_stack.c", "#define", "#define  ")
    refused("export rp1 --scalar posit16 --out b", "b/quadc_stack.c", "edited")


KILLED_AT_EACH_CHANGE = """
import os, shutil, signal, sys
from itertools import count
from pathlib import Path
from quadc.cli import export, main

def hook(event, _):
    if event in ("os.rename", "os.remove") and next(changes) == step:
        os.kill(os.getpid(), signal.SIGKILL)

written, write = [], export.ExportFolder.write
export.ExportFolder.write = lambda _, files: written.append(files) or ([], [])
main(["export", "rp1", "--out", "unused"])
for step in count():
    shutil.copytree("old", str(step))
    if not os.fork():
        os.chdir(str(step))
        changes = count()
        sys.addaudithook(hook)
        write(export.ExportFolder(Path(), export.load_vehicle("rp1"), {}), written[0])
        os._exit(0)
    if not os.wait()[1]:
        break
"""


@pytest.mark.slow
def test_an_export_that_is_killed_at_any_change_leaves_no_mixture():
    assert cli("export whoop --lqr --out old") == cli("export rp1 --out new") == 0
    for folder in ("old", "new"):
        Path(folder, "main.c").write_text("mine")
    subprocess.run([sys.executable, "-c", KILLED_AT_EACH_CHANGE], check=True)
    old, new = everything("old"), everything("new")
    for step in count():
        if not Path(str(step)).exists():
            break
        left = {name: text for name, text in everything(str(step)).items() if name[0] != "."}
        assert left.items() <= old.items() or left.items() <= new.items()
        assert left in (old, new) or ("quadc.h" not in left and "main.c" in left)
        if step % 6 == 3:
            assert cli(f"export rp1 --out {step}") == 0
            assert everything(str(step)) == new
    assert step > len(old) + len(new)


@pytest.mark.parametrize("failing", range(5))
def test_a_rename_that_fails_puts_the_old_files_back(tmp_path, monkeypatch, failing):
    write_files(tmp_path, {"a.c": "old", "b.c": "old"})
    before, calls, replace = everything(), count(), Path.replace

    def unreliable(path, target):
        if next(calls) == failing:
            raise OSError(5, "Input/output error")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", unreliable)
    with pytest.raises(InputError, match="Input/output error"):
        write_files(tmp_path, dict.fromkeys(("a.c", "b.c", "c.c"), "new"))
    assert everything() == before
