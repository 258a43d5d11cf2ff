"""Other simulators, and the yardsticks that quadc is timed beside."""
