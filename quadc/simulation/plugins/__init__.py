"""Finds plugins by name, built in or from other packages."""
