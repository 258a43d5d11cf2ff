"""The kinds of file that quadc writes, and how to know those of 0.1.0, which have no mark."""

import csv
import io
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

INDEX = "index.html"
# These have no room for a mark, so the index beside them has their checksums.
LISTED = {"table.csv": "sweep", "summary.json": "precision"}

_NAMES = {
    "trace": "a trace",
    "replay": "a replay",
    "export": "part of an export",
    "sweep": "part of a sweep",
    "precision": "part of a precision report",
    "vehicle": "a fitted vehicle",
    "imported": "an imported vehicle",
    "identification": "the report of a fit",
    "validation": "the report of a validation",
    "fly": "the page of quadc fly",
    "policy": "a trained policy",
    "training": "the report of a training",
}

_LONGEST = 1 << 30  # bytes
_FOOTER = r"<footer>\n  Made by quadc 0\.1\.0\.\n(?:(?!</footer>).)*</footer>\n</body>\n</html>\n?"
_REPLAY = r"<title>[^<]*: quadc replay</title>.*</script>\n</body>\n</html>\n*"


@dataclass(frozen=True)
class Kind:
    """`word` is in the mark. `is_evident` is whether quadc evidently wrote a file that has none."""

    word: str
    is_evident: Callable[[Path], bool]


def name_of(word: str) -> str:
    return _NAMES.get(word, "another kind of output")


def text_of(path: Path) -> str:
    """Empty for a file that is missing, or that quadc cannot have written."""
    if not path.is_file() or path.stat().st_size > _LONGEST:
        return ""
    return path.read_text("utf-8", errors="replace")


def _is_page(path: Path, rest: str) -> bool:
    head = r'<!doctype html>\n<html lang="en">\n<head>\n(?:(?!<title>).)*'
    return bool(re.fullmatch(head + rest, text_of(path), re.DOTALL))


def _report(title: str) -> Callable[[Path], bool]:
    return lambda path: _is_page(path, f"<title>{title}.*{_FOOTER}")


def is_replay_page(path: Path) -> bool:
    return _is_page(path, _REPLAY)


def _is_source(path: Path) -> bool:
    """The firmware's build adds two tables to an export."""
    heading = r"(/\*|//) [^\n]*ritten by quadc 0\.1\.0"
    tables = r'#include "(flights|step_cost)\.h"\n\nconst (flight|quadc_timestep) '
    return bool(re.match(f"{heading}|{tables}", text_of(path)))


def _is_of_a_study(path: Path) -> bool:
    if path.suffix == ".json":
        summary = json.loads(text := text_of(path))
        keys = "format vehicle quick answer verdicts scenarios step_sweep costs"
        is_as_written = json.dumps(summary, indent=1) + "\n" == text
        return is_as_written and isinstance(summary, dict) and list(summary) == keys.split()
    if path.name.startswith("replay_"):
        return is_replay_page(path)
    return _report(r'.*?<body>\n<nav>\n  <a href="index\.html"')(path)


def _is_of_a_sweep(path: Path) -> bool:
    if path.suffix == ".jsonl":
        entry, text = '{"format": 1, "run": "', text_of(path)
        return entry.startswith(text) or bool(re.search(r'^\{"format": \d+, "run', text, re.M))
    return _is_table(path) if path.suffix == ".csv" else _report("A sweep of ")(path)


def _is_table(path: Path) -> bool:
    """It must be spelt as quadc spells it, and agree with the page and the journal beside it."""
    text, again = text_of(path), io.StringIO()
    header, *rows = table = list(csv.reader(io.StringIO(text)))
    csv.writer(again, lineterminator="\n").writerows(table)
    if again.getvalue() != text or header[:1] + header[-1:] != ["run", "error"]:
        return False
    if [(row[:1], len(row)) for row in rows] != [([str(n)], len(header)) for n in range(len(rows))]:
        return False
    split = header.index("outcome")
    page, journal = (text_of(path.with_name(name)) for name in (INDEX, "journal.jsonl"))
    if page and f" {len(rows):,} runs over {', '.join(header[1:split])}:" not in page:
        return False
    flown = set()
    for result in re.findall(r'"result": (\{.*\})\}$', journal, re.M):
        values = json.loads(result)
        error = " ".join(values.get("error", "").splitlines()).lstrip("'")
        flown.add((*(str(values.get(name, "")) for name in header[split:-1]), error))
    if journal:
        return all((*row[split:-1], row[-1].lstrip("'")) in flown for row in rows)
    numbers = (cell for row in rows for cell in row[split + 1 : -1] if cell)
    return bool(page) and all(repr(float(cell)) == cell for cell in numbers)


def _is_fitted(path: Path) -> bool:
    """A heading of comments, then a key a line, with each remark in its column."""
    parts = re.fullmatch(r"# Fitted by quadc 0\.1\.0, .*\n(?:# .*\n)*((?:.+\n)+)", text_of(path))
    for line in parts[1].splitlines() if parts else ():
        entry, remark, _ = line.partition(" # ")
        if not re.match(r"[a-z_]+:|  - \{", entry) or (remark and entry != f"{entry.rstrip():44}"):
            return False
    return bool(parts)


EXPORT = Kind("export", _is_source)
PREFIXED_EXPORT = Kind("export", lambda _: False)  # 0.1.0 wrote none
POLICY, TRAINING = (Kind(word, lambda _: False) for word in ("policy", "training"))
SWEEP = Kind("sweep", _is_of_a_sweep)
PRECISION = Kind("precision", _is_of_a_study)
FITTED_VEHICLE = Kind("vehicle", _is_fitted)
IMPORTED_VEHICLE = Kind("imported", lambda _: False)
IDENTIFICATION = Kind("identification", _report("Identification of "))
VALIDATION = Kind("validation", _report("Validation of "))
FLYING_PAGE = Kind(
    "fly", lambda path: _is_page(path, r"<title>[^<]* quadc fly</title>.*</html>\n*")
)
