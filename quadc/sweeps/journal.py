"""Results as they come in, a line each, so that a sweep can go on where it stopped."""

import hashlib
import json
import math
from functools import cache
from pathlib import Path

from quadc.simulation import fingerprint
from quadc.support.errors import InputError
from quadc.sweeps.flying import MEASURES, OUTCOMES
from quadc.sweeps.plan import Keys
from quadc.sweeps.survival import VERDICTS

FORMAT = 1


def _is_sound(result: object) -> bool:
    return (
        isinstance(result, dict)
        and result.get("outcome") in OUTCOMES
        and isinstance(result.get("error", ""), str)
        and result.get("verdict", "survived") in VERDICTS
        and all(
            isinstance(result[name], float) and math.isfinite(result[name])
            for name in result.keys() & MEASURES
        )
    )


def _name_of(files: Keys) -> str:
    return hashlib.blake2b(json.dumps(files, sort_keys=True).encode(), digest_size=8).hexdigest()


class Journal:
    """`known` has each result by its run's digest. A damaged line is passed over.

    A run with users' code names, as its `code`, the set of files that the code depended on. The
    first line to name a set lists those `files`, with their fingerprints.
    """

    def __init__(self, path: Path) -> None:
        self._path, self.known, self._separator = path, dict[str, Keys](), ""
        self._code_of: dict[str, str] = {}
        self._files_of: dict[str, Keys] = {}
        try:
            with path.open("rb") as file:
                for line in file:
                    self._read(line)
                    self._separator = "" if line.endswith(b"\n") else "\n"
        except FileNotFoundError:
            pass
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None

    def _read(self, line: bytes) -> None:
        try:
            entry = json.loads(line, parse_int=float)
        except (ValueError, RecursionError):
            return
        match entry:
            case {"format": float(version)} if version > FORMAT:
                raise InputError(
                    f"{self._path} is from a later quadc. Upgrade, or use a new folder."
                )
            case {"format": float(), "run": str(digest), "result": result} if _is_sound(result):
                self.known[digest] = result
                code = self._code_of[digest] = str(entry.get("code", ""))
                if isinstance(files := entry.get("files"), dict) and _name_of(files) == code:
                    self._files_of[code] = files

    def reusable(self, names_code: bool) -> dict[str, Keys]:
        """The results that did not fail, and whose code and files are as they were."""
        present = cache(fingerprint)
        current = {
            code
            for code, files in self._files_of.items()
            if all(present(name) == was for name, was in files.items())
        }
        return {
            digest: result
            for digest, result in self.known.items()
            if result["outcome"] != "failed"
            and (not names_code or self._code_of[digest] in current)
        }

    def add(self, digest: str, result: Keys, files: Keys | None) -> None:
        entry: Keys = {"format": FORMAT, "run": digest}
        if files is not None:
            code = entry["code"] = _name_of(files)
            entry |= {} if code in self._files_of else {"files": files}
            self._files_of[code] = files
        line = json.dumps(entry | {"result": result})
        try:
            with self._path.open("a", encoding="utf-8") as file:
                file.write(f"{self._separator}{line}\n")
        except OSError as error:
            raise InputError(f"cannot write {self._path}: {error.strerror}") from None
        self._separator = ""
