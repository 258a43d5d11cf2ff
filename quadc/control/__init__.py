"""The flight stack, as Python sees it. Its laws are in `core/control/`."""

from quadc.control.design import Design
from quadc.control.flight_stack import FlightStack
from quadc.control.laws import (
    ACTIONS,
    CASCADE,
    OBSERVATIONS,
    FittedLaw,
    Law,
    Layer,
    Policy,
    PolicyInterface,
    explained,
    hover_speeds,
    label_texts,
    labelled_policy,
    labels_of,
    load_law,
    load_model,
    model_of,
    names_a_policy,
    names_code,
    outline_of,
    policy_in,
    set_labels,
)
from quadc.control.lqr import design_regulator
from quadc.control.route import Route
from quadc.control.stack_types import StackTypes
from quadc.control.tables import CAUSES, REQUESTS, SETTINGS, STATES, slices_of
