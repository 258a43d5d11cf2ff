"""Fits a vehicle to logs, and scores one against them. SciPy is loaded only by a call."""

from quadc.identification.interface import identify, validate
