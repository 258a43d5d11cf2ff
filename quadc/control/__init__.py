"""The flight stack, as Python sees it. Its laws are in `core/control/`."""

from quadc.control.design import Design
from quadc.control.flight_stack import FlightStack
from quadc.control.laws import (
    ACTIONS,
    CASCADE,
    OBSERVATIONS,
    FittedLaw,
    Law,
    PolicyInterface,
    explained,
    hover_speeds,
    load_law,
    names_code,
)
from quadc.control.lqr import design_regulator
from quadc.control.route import Route
from quadc.control.tables import CAUSES, REQUESTS, SETTINGS, STATES, slices_of
