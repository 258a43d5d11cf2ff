"""Turns other simulators' descriptions of a vehicle into vehicle files."""

from quadc.importing.interface import import_vehicle
