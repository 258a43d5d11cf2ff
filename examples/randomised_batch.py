"""Flies 1,000 vehicles of different masses on the same command, and shows how they spread."""

import numpy as np

import quadc

nominal = quadc.load_vehicle("rp1", drag_linear=0.1)
masses = np.random.default_rng(0).uniform(0.9, 1.1, 1000)
batch = quadc.Batch(nominal, len(masses), threads=2)
batch.set_parameters(mass=masses)

batch.reset(quadc.Model(nominal).hover(position=(0, 0, 10)))
batch.step(np.tile(nominal.hover_speed, (len(batch), 1)), dt=0.001, steps=2000)

heights = batch.position[:, 2]
print(f"After 2 s, heights run from {heights.min():.2f} to {heights.max():.2f} m.")
