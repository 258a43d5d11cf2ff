"""The record of a flight: in memory, in files, and beside another."""

from quadc.binding._native import CRASHES
from quadc.trace.about import About
from quadc.trace.compare import TOLERANCE, Comparison, Difference, compare_traces
from quadc.trace.events import CRASH_SHIFT, CRASH_WORDS
from quadc.trace.formats.headings import signals_in, values_of
from quadc.trace.formats.table import recorded_about
from quadc.trace.names import signals_of
from quadc.trace.trace import Trace, load_trace
