"""Replays of traces: a page that works offline, a film, or a still."""

from quadc.viewer.airframe import Airframe
from quadc.viewer.flight import Logged
from quadc.viewer.replay import Replay
from quadc.viewer.skins import SKINS
from quadc.viewer.webpage import page
from quadc.viewer.writing import REPLAY, notebook_html, write_replay
