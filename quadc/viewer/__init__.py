"""Replays of traces: a page that works offline, a film, or a still."""

from quadc.viewer.writing import notebook_html, write_replay

__all__ = ["notebook_html", "write_replay"]
