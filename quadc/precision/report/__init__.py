"""The study as pages."""
