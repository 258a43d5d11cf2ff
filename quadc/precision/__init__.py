"""The precision study: what each number type does to a flight."""

from quadc.precision.flights import STATE, STUDY, fly
from quadc.precision.interface import study_precision
from quadc.precision.wording import length
