"""Trains a policy by gradients through its flights."""

from quadc.learning.training.interface import train
