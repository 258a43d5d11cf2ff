"""Control laws that take the cascade's place: the user's own C, and the onboard MPC."""

from quadc.control.laws.choosing import BUILT_IN, CASCADE, load_law, names_code
from quadc.control.laws.compiling import explained
from quadc.control.laws.fitted import FittedLaw
from quadc.control.laws.law import Law, suffix_for
from quadc.control.laws.policy_interface import ACTIONS, OBSERVATIONS, PolicyInterface, hover_speeds
