"""Control laws that take the cascade's place: the user's own C, the onboard MPC, and policies."""

from quadc.control.laws.choosing import (
    BUILT_IN,
    CASCADE,
    CHOICES,
    load_law,
    names_a_policy,
    names_code,
)
from quadc.control.laws.compiling import explained
from quadc.control.laws.fitted import FittedLaw
from quadc.control.laws.law import Law, suffix_for
from quadc.control.laws.onnx_files import label_texts, load_model, model_of, policy_in, set_labels
from quadc.control.laws.policy import Layer, Policy, labelled_policy, labels_of, outline_of
from quadc.control.laws.policy_interface import ACTIONS, OBSERVATIONS, PolicyInterface, hover_speeds
