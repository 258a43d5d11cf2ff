"""One multirotor flight model in C, with the same bits on every target.

The names in `__all__` are the public interface. The other submodules are private.
"""

import importlib
import threading
from typing import TYPE_CHECKING

from quadc.support import notebook
from quadc.support.errors import InputError
from quadc.support.version import __version__

__all__ = [
    "Batch",
    "Box",
    "FlightStack",
    "Gust",
    "InputError",
    "Mixer",
    "Model",
    "RealTime",
    "Route",
    "Simulation",
    "State",
    "Trace",
    "Turbulence",
    "Vehicle",
    "World",
    "__version__",
    "compare_traces",
    "connect",
    "frames",
    "identify",
    "label_policy",
    "load_trace",
    "load_vehicle",
    "study_precision",
    "train",
    "validate",
    "write_replay",
]

# Threads that enter one subpackage by different modules can deadlock Python's import locks.
_LOADING = threading.RLock()

# Type checkers and editors read the first branch. At run time, each name loads on first use.
if TYPE_CHECKING:
    from quadc import frames
    from quadc.batch import Batch
    from quadc.control import FlightStack, Route
    from quadc.identification import identify, validate
    from quadc.learning.labelling import label_policy
    from quadc.learning.training import train
    from quadc.model import Mixer, Model, State
    from quadc.precision import study_precision
    from quadc.service.client import connect
    from quadc.simulation import RealTime, Simulation
    from quadc.trace import Trace, compare_traces, load_trace
    from quadc.vehicle import Vehicle, load_vehicle
    from quadc.viewer import write_replay
    from quadc.world import Box, Gust, Turbulence, World
else:
    _NAMES_BY_MODULE = {
        "frames": ("frames",),
        "batch": ("Batch",),
        "control": ("FlightStack", "Route"),
        "identification": ("identify", "validate"),
        "learning.labelling": ("label_policy",),
        "learning.training": ("train",),
        "model": ("Mixer", "Model", "State"),
        "precision": ("study_precision",),
        "service.client": ("connect",),
        "simulation": ("RealTime", "Simulation"),
        "trace": ("Trace", "compare_traces", "load_trace"),
        "vehicle": ("Vehicle", "load_vehicle"),
        "viewer": ("write_replay",),
        "world": ("Box", "Gust", "Turbulence", "World"),
    }

    def __getattr__(name: str) -> object:
        for home, names in _NAMES_BY_MODULE.items():
            if name in names:
                with _LOADING:
                    module = importlib.import_module(f"quadc.{home}")
                globals()[name] = module if name == home else getattr(module, name)
                return globals()[name]
        raise AttributeError(f"module 'quadc' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list(__all__)


def _replay_html(trace: "Trace") -> str:
    with _LOADING:
        from quadc.viewer import notebook_html
    return notebook_html([trace])


notebook.DISPLAYS["trace"] = _replay_html
