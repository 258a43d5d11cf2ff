"""The built-in components. Each module lists its plugins in `PLUGINS`."""
