"""The docs' code and every example run, and the links lead somewhere."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
import yaml

import quadc
from quadc.cli import main, parse
from quadc.logs.column_map import load_map
from quadc.simulation import load_course
from tests.support import ROOT, run, slow

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)

# These are only parsed: they need a port, a real log or model, or another program, or take long.
NOT_RUN = re.compile(
    r"quadc (fly|sitl|serve|topic|sweep|precision(?!.*--quick))|\.ulg|\.mp4"
    r"|--controller firmware|board\.npz|x500"
)


def named(path):
    return path.name


def blocks_of(page):
    return BLOCK.findall(page.read_text("utf-8"))


def prose_of(page):
    return BLOCK.sub("", page.read_text("utf-8"))


class Reader:
    """Follows a page in the present folder, with a method for each language."""

    def __init__(self, capsys):
        self.capsys, self.program, self.export = capsys, [], None

    def follow(self, language, text):
        file = re.match(r"(?:#|//) (\S+\.\w+)\n", text)
        if file:
            Path(file[1]).write_text(text, "utf-8")
        if language and not (file and language in ("python", "c")):
            getattr(self, language)(text)

    def python(self, text):
        self.program.append(text)

    def json(self, text):
        assert isinstance(json.loads(text), dict)

    def toml(self, text):
        """Installs the package whose entry points these are."""
        Path("theirs-1.dist-info").mkdir()
        Path("theirs-1.dist-info/METADATA").write_text("Name: theirs\nVersion: 1\n")
        points = re.sub(r'project\.entry-points\.|"| +#.*', "", text)
        Path("theirs-1.dist-info/entry_points.txt").write_text(points)

    def yaml(self, text):
        path, keys = Path("block.yaml"), yaml.safe_load(text)
        path.write_text(text, "utf-8")
        if "wings" in keys:
            assert quadc.Simulation("flapper", vehicle=path).run().about["outcome"] == "finished"
        elif "mass" in keys:
            assert quadc.Model(quadc.load_vehicle(path)).hover().rotor_speeds.all()
        elif "rotors" in keys:
            assert len(quadc.load_vehicle("rp1", **keys).rotors) == len(keys["rotors"])
        elif "gates" in keys:
            assert len(load_course(path).gates) == len(keys["gates"])
        elif keys.keys() & {"commands", "airspeed"}:
            assert load_map(path)
        elif "budgets" in keys:
            assert main(["precision", "--check", "--budgets", str(path)]) in (0, 1)
        else:
            assert quadc.Simulation(path).run(1.5).about["outcome"] == "finished"

    def sh(self, text):
        for line in re.findall(r"^quadc .*", text, re.MULTILINE):
            command, _, output = re.sub(r" +#.*", "", line).partition(" > ")
            _, name, *words = shlex.split(command)
            options = parse(name, words)
            if NOT_RUN.search(command):
                continue
            self.capsys.readouterr()
            status, printed = main([name, *words]), self.capsys.readouterr()
            assert status in ((0, 1) if name == "diff" else (0,)), f"{line}\n{printed.err}"
            if output:
                Path(output).write_text(printed.out, "utf-8")
            if name == "export":
                self.export = options.out

    def c(self, text):
        (self.export / "main.c").write_text(text)
        flags = "-std=c99", "-Wall", "-Werror"
        sources = sorted(path.name for path in self.export.glob("*.c"))
        run("cc", *flags, *sources, "-o", "main", "-lm", cwd=self.export)
        run("./main", cwd=self.export)


@pytest.fixture(scope="module")
def readers_files(tmp_path_factory):
    """What the pages take a reader to have already."""
    folder = tmp_path_factory.mktemp("files")
    shutil.copy(ROOT / "vehicles/rp1.yaml", folder / "my_quad.yaml")
    shutil.copytree(ROOT / "examples", folder / "examples")
    quadc.Simulation("mission", duration=1).record(folder / "flight.npz")
    for scalar in ("float64", "posit16"):
        quadc.Simulation("tumble", scalar=scalar, duration=0.1).record(folder / f"{scalar}.npz")
    return folder


WITH_CODE = [page for page in PAGES if any(dict(blocks_of(page)))]
LONG = "identification.md", "c.md", "gradients.md", "policies.md"


@pytest.mark.parametrize("page", [slow(p) if p.name in LONG else p for p in WITH_CODE], ids=named)
def test_a_pages_code_runs(page, readers_files, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(readers_files, tmp_path / "folder"))
    reader = Reader(capsys)
    for language, text in blocks_of(page):
        reader.follow(language, text)
    if reader.program:
        run(sys.executable, "-W", "error", "-c", "\n".join(reader.program))


TESTED_APART = {ROOT / "examples/sb3_policy.py", *ROOT.glob("examples/service_*.py")}
EXAMPLES = sorted({*ROOT.glob("examples/*.py")} - TESTED_APART)


@pytest.mark.parametrize("example", EXAMPLES, ids=named)
@pytest.mark.slow
def test_an_example_prints_its_result(example, tmp_path):
    assert run(sys.executable, "-W", "error", example, cwd=tmp_path).strip()


def anchors_of(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=named)
def test_links_and_paths_lead_somewhere(page):
    text = prose_of(page)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"

    folders = "quadc|precision|firmware|buildtools|tests|examples|benchmarks"
    paths = re.findall(rf"`((?:{folders})/[a-z_0-9/]*(?:\.\w+)?)`", text)
    paths = [path for path in paths if not path.startswith("quadc/srv/")]  # those are Zenoh keys
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\((docs/.*?)\)", prose_of(PAGES[0]), re.MULTILINE)
    assert sorted(ROOT / path for path in listed) == PAGES[1:]
