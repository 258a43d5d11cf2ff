"""A scenario's keys and what they are made into: vehicles, components and their plugins."""
