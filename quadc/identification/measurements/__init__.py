"""Logs made ready for a fit: resampled, checked, and laid out as measured outputs."""
