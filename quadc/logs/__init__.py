"""Reads flight logs and thrust-stand sweeps into SI units and quadc's frames."""

from quadc.logs.cleaning import fault_notes
from quadc.logs.column_map import G, load_map
from quadc.logs.limits import MAX_HOURS
from quadc.logs.log import Airframe, Log, Progress, Series, Sweep
from quadc.logs.reading import listed, read_logs
from quadc.logs.replaying import load_for_replay
