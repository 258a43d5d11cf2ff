"""One vehicle's flight model in one number type."""

from quadc.binding._native import Replay, State
from quadc.model.flapper import flapper_performance, simulated_model
from quadc.model.mixer import Mixer
from quadc.model.model import Model
from quadc.model.options import Options, checked_vehicle, out_of_range
from quadc.model.performance import HARD, Performance, lifting_power, performance_of
