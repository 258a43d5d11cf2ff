"""Errors, checks on arguments, and other help that every layer uses. Import its modules by name."""
