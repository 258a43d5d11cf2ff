"""The simulator around the model: scenarios, components and recording."""

from quadc.simulation.assembly import Assembly
from quadc.simulation.components.conditioner import Output
from quadc.simulation.components.racing import GateEntry, Gates, line_through
from quadc.simulation.components.sensors import GpsKeys
from quadc.simulation.course import OWN_COURSE, RACING_HEIGHT, Course, Keys, load_course
from quadc.simulation.faults import steps_of
from quadc.simulation.flight import Flight, flight_recording
from quadc.simulation.live.members import read_camera
from quadc.simulation.live.vehicle import LiveVehicle
from quadc.simulation.live.viewfinder import Viewfinder
from quadc.simulation.live.world import LiveWorld
from quadc.simulation.plant import COMMANDS, Plant
from quadc.simulation.plugins.registry import code_named_by, find_plugin, plugin_names
from quadc.simulation.reading import load_scenario, world_from
from quadc.simulation.real_time import RealTime
from quadc.simulation.scenario import watching
from quadc.simulation.scenario.component import Component
from quadc.simulation.scenario.scenario import Member, Scenario, keys_to_repeat
from quadc.simulation.scenario.schema import FaultEntry, ScenarioFile, Word, WorldEntry
from quadc.simulation.scenario.sources import bundled_scenarios, scenario_document
from quadc.simulation.scenario.vehicles import overridden
from quadc.simulation.scenario.watching import fingerprint
from quadc.simulation.simulation import Simulation, flight_of
from quadc.simulation.snapshot import laid_out_words
from quadc.simulation.to_file import recorded_to_file
