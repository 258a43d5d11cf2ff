"""Finds a vehicle by name or path, and applies overrides."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from quadc.files.document import Document, read_document
from quadc.support.errors import InputError, shown, suggestion
from quadc.support.resources import bundled_folder, find_file
from quadc.vehicle.alternatives import displaced_by
from quadc.vehicle.racing_drone import flattened
from quadc.vehicle.schema import VehicleFile
from quadc.vehicle.vehicle import Vehicle, given_keys, vehicle_from

_RACING_DRONE_KEYS = {"mass_kg", "inertia_kgm2", "arm_length_m"}


@cache
def bundled_vehicles() -> dict[str, Path]:
    """The files that ship with quadc, by name."""
    return {path.stem: path for path in sorted(bundled_folder("vehicles").glob("*.yaml"))}


@cache
def bundled_multirotors() -> dict[str, Path]:
    """Those that have rotors."""
    return {name: path for name, path in bundled_vehicles().items() if load_vehicle(name).rotors}


def load_vehicle(source: str | os.PathLike[str] | Vehicle, /, **overrides: Any) -> Vehicle:
    """Load a bundled vehicle by name, a vehicle file by path, or a copy of a `Vehicle`.

    Any key of the file can be overridden, as in `load_vehicle("rp1", mass=1.2)`.
    """
    document = _document(source)
    for key in sorted(overrides.keys() - VehicleFile.model_fields.keys()):
        if overrides[key] is None:  # as YAML reads `{mass:1.5}`; removing it would hide the slip
            advice = suggestion(key, VehicleFile.model_fields)
            raise InputError(f"override for {document.source}: unknown key {shown(key)}. {advice}")
    if isinstance(overrides.get("wings"), Mapping) and isinstance(
        document.data.get("wings"), Mapping
    ):
        merged = {**document.data["wings"], **overrides["wings"]}
        overrides["wings"] = {key: value for key, value in merged.items() if value is not None}
    displaced = {
        key: None
        for name, value in overrides.items()
        if value is not None
        for key in displaced_by(name)
    }
    default_name = {"name": document.data["name"]} if overrides.get("name", "") is None else {}
    return vehicle_from(document.with_overrides(displaced | overrides | default_name))


def _document(source: object) -> Document:
    if isinstance(source, Vehicle):
        return Document(given_keys(source), source.name)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a vehicle is a bundled name or a path, got {shown(source)}")

    path = find_file("vehicle", source, bundled_vehicles())
    document = read_document(path, os.fsdecode(source), bundled_vehicles().values())
    if "mass" not in document.data and document.data.keys() & _RACING_DRONE_KEYS:
        document = flattened(document)
    return replace(document, data={"name": path.stem, **document.data})
