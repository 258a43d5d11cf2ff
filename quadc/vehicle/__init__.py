"""Vehicles, and the files that describe them."""

from quadc.binding import fields
from quadc.binding.fields import STATE_FIELDS, constant_names
from quadc.vehicle.alternatives import displaced_by
from quadc.vehicle.assembly import MEAN_CELL
from quadc.vehicle.geometry import guessed_rotor_radius, tensor
from quadc.vehicle.layouts import LAYOUTS, place_rotors
from quadc.vehicle.loading import bundled_multirotors, bundled_vehicles, load_vehicle
from quadc.vehicle.rotor import SPINS, Rotor
from quadc.vehicle.rotor_list import WEAKENED, core_parameters
from quadc.vehicle.schema import RotorDefaults, VehicleFile
from quadc.vehicle.variation import columns_for, has_per_rotor, present_value
from quadc.vehicle.vehicle import (
    Vehicle,
    file_keys,
    full_torques,
    given_keys,
    hover_imbalance,
    vehicle_from,
    with_rotors,
)
from quadc.vehicle.wings import (
    MIRRORS,
    SIDES,
    AcuteAngle,
    Wings,
    chords_at,
    frequency_for,
    mean_load,
    wing_words,
)
