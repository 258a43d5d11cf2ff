"""Fits and validations as pages and as text."""
