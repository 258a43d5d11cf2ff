"""A piloted flight's memory, for a runner in another place, such as the browser."""

import numpy as np

from quadc.binding._native import TASK_TYPES
from quadc.binding.records import place_of, record_type
from quadc.simulation.flight import Flight
from quadc.support.arguments import Floats


def laid_out_words(flight: Flight, block_rows: int) -> tuple[Floats, dict[str, int]]:
    """A copy of its 8-byte words, and where each signal and each field of the run is among them."""
    parts = flight.parts
    (plant,), (plant_record,) = parts.plants, parts.plant_records
    assert plant.pilot
    words = parts.memory.words.copy()
    words.view(np.int64)[place_of("run", 0, "block_rows")] = block_rows
    urgent = int(parts.memory.view("pilot", plant.pilot)["urgent"][0])
    places = {name: wire.place for name, wire in parts.wires.items()}
    places |= {name: place_of("run", 0, name) for name in record_type("run").names or ()}
    places |= {
        "bits": place_of("plant", plant_record, "bits"),
        "cause": place_of("pilot", plant.pilot, "cause"),
        "request": place_of("order", urgent, "request"),
    }
    for task in (task for builder in parts.builders for task in builder.tasks):
        if task["type"] == TASK_TYPES["schedule"]:
            places["sticks"] = int(parts.memory.view("schedule", task["record"])["values"][0])
    return words, places
