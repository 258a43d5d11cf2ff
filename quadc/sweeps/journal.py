"""Results as they come in, a line each, so that a sweep can go on where it stopped."""

import json
import math
from pathlib import Path

from quadc.errors import InputError
from quadc.sweeps.flying import MEASURES, OUTCOMES
from quadc.sweeps.plan import Keys

FORMAT = 1


def _is_sound(result: object) -> bool:
    return (
        isinstance(result, dict)
        and result.get("outcome") in OUTCOMES
        and isinstance(result.get("error", ""), str)
        and all(
            isinstance(result[name], float) and math.isfinite(result[name])
            for name in result.keys() & MEASURES
        )
    )


class Journal:
    """`known` has each result by its run's digest. A damaged line is passed over."""

    def __init__(self, path: Path) -> None:
        self._path, self.known, self._separator = path, dict[str, Keys](), ""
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

    def add(self, digest: str, result: Keys) -> None:
        line = json.dumps({"format": FORMAT, "run": digest, "result": result})
        try:
            with self._path.open("a", encoding="utf-8") as file:
                file.write(f"{self._separator}{line}\n")
        except OSError as error:
            raise InputError(f"cannot write {self._path}: {error.strerror}") from None
        self._separator = ""
