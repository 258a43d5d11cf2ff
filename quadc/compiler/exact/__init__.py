"""Compiles the step for a vehicle's exact shape, at run time."""
