"""A simulation, laid out here, as the page takes it: its words, and where things are among them."""

import base64

import numpy as np

from quadc.control import CAUSES, REQUESTS, SETTINGS, STATES, slices_of
from quadc.simulation import Flight, Keys, laid_out_words, load_scenario
from quadc.support.arguments import Bits
from quadc.trace import CRASH_SHIFT, CRASH_WORDS, CRASHES

BLOCK_ROWS = 1000


def encoded(array: Bits) -> str:
    return base64.b64encode(array.tobytes()).decode()


def ready(keys: Keys) -> Flight:
    return Flight(load_scenario(keys, {}))


def snapshot(flight: Flight) -> Keys:
    """Places count 8-byte words."""
    (plant,), (plant_record,) = flight.parts.plants, flight.parts.plant_records
    assert plant.design
    words, places = laid_out_words(flight, BLOCK_ROWS)
    turbulence = flight.scenario.world.turbulence
    return {
        "words": encoded(words),
        "places": places,
        "plant": plant_record,
        "pilot": plant.pilot,
        "rotors": plant.rotors,
        "columns": flight.parts.recording.columns.tolist(),
        "settings": encoded(plant.design.given),
        "turbulence_seed": str(turbulence.seed) if turbulence else None,
    }


def shared_scenery(flight: Flight) -> Keys:
    """The world as the core takes it."""
    world, options = flight.scenario.world, flight.parts.plants[0].model.options
    numbers, gusts = options.scenery_arrays()
    counts = {"boxes": len(world.boxes), "water": len(world.water), "gust_count": len(gusts)}
    return counts | {
        "numbers": encoded(numbers),
        "gusts": encoded(gusts),
        "wind": encoded(np.array(world.wind)),
    }


def core_tables() -> Keys:
    """The numbers and words that the page shares with the core."""
    settings = slices_of(list(SETTINGS.values()))
    return {
        "states": STATES,
        "requests": REQUESTS,
        "takeovers": [cause.meaning * cause.name.startswith("LAW_") for cause in CAUSES],
        "crashes": CRASHES,
        "crash_shift": CRASH_SHIFT,
        "crash_words": CRASH_WORDS,
        "settings": {name: place.start for name, place in settings.items()},
        "block_rows": BLOCK_ROWS,
    }
