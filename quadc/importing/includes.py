"""Finds the local file that an SDF <include> names."""

import os
import re
from pathlib import Path

from quadc.importing.xml_file import Node, read_xml
from quadc.support.errors import InputError, shown

_VARIABLES = ("GZ_SIM_RESOURCE_PATH", "IGN_GAZEBO_RESOURCE_PATH", "GAZEBO_MODEL_PATH", "SDF_PATH")


def included_file(include: Node, top: Path) -> Path:
    """`top` is the file being imported."""
    uri = include.word("uri")
    name = re.sub(r"^(model|package|file)://", "", uri).rstrip("/")
    if "://" in name:
        raise include.error(
            f"{shown(uri)} is a URL, and quadc reads only local files. "
            "Download that model, put it beside this one, and include it as model://NAME."
        )
    for folder in _folders(include.path, top):
        for place in (folder / name, folder / f"{name}.sdf"):
            if found := model_file(place):
                return found
    raise include.error(
        f"cannot find the model {shown(uri)}. "
        f"Put it beside this one, or add the folder that holds it to {_VARIABLES[0]}."
    )


def _folders(*files: Path) -> list[Path]:
    near = [folder for file in files for folder in file.resolve().parents[:2]]
    listed = [part for name in _VARIABLES for part in os.getenv(name, "").split(os.pathsep)]
    home = os.path.expanduser("~/.gazebo/models")  # noqa: PTH111 (Path's version can raise)
    return [*near, *map(Path, filter(None, listed)), Path(home)]


def model_file(place: Path) -> Path | None:
    """That file, or the SDF of the model whose folder that is."""
    if _is_file(place):
        return place
    if not _is_file(config := place / "model.config"):
        return path if _is_file(path := place / "model.sdf") else None
    entries = read_xml(config).children("sdf")
    newest = max(entries, key=version_of, default=None)
    path = place / (newest.word(".") if newest is not None else "model.sdf")
    # PX4 keeps only the template of some models, until it is built.
    for each in (path, path.parent / f"{path.name}.jinja"):
        if _is_file(each):
            return each
    raise InputError(f"{config}: its model {shown(path.name)} is not there")


def version_of(node: Node) -> list[int]:
    """As in [1, 10], which is newer than [1, 9]."""
    return [int(part) for part in re.findall(r"\d{1,9}", node.word("@version", ""))]


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (Path's version can raise)
