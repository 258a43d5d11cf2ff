"""Fits a vehicle's mass and drag to a noisy trace, by gradient descent in PyTorch."""

import numpy as np
import torch

import quadc

DT, STEPS = 0.002, 50  # each command is held for a tenth of a second

# The flight to explain. A real one would come from `quadc.load_trace`.
rng = np.random.default_rng(0)
truth = quadc.Model(quadc.load_vehicle("rp1", mass=1.2, drag_linear=(0.3, 0.2, 0.4)))
start = truth.hover((0, 0, 500)).replace(velocity=(8, -6, 3))
commands = (
    truth.vehicle.hover_speed * rng.uniform(0.8, 1.2, (40, 1)) * rng.normal(1, 0.001, (40, 4))
)
trace = truth.rollout(start, commands.repeat(STEPS, axis=0), DT)
fields = ("position", "velocity", "attitude", "body_rates", "rotor_speeds", "energy_used")
vectors = np.column_stack([trace[name][::STEPS] for name in fields])
vectors[:, 3:6] += rng.normal(0, 0.005, (len(vectors), 3))

# All the stretches fly side by side, each from its own recorded start.
model = quadc.Model(quadc.load_vehicle("rp1"))
fly = model.function("torch", DT, STEPS, parameters=["mass", "drag_linear"])
before = torch.tensor(model.pack([model.state(vector) for vector in vectors[:-1]], DT))
measured = torch.tensor(vectors[1:, 3:6])

logarithms = torch.tensor([1.0, 0.1, 0.1, 0.1]).log().requires_grad_()  # which keep them above 0
optimiser = torch.optim.Adam([logarithms], lr=0.05)
for _ in range(400):
    optimiser.zero_grad()
    velocity = fly(before, commands, logarithms.exp())[:, 3:6]
    (velocity - measured).square().mean().backward()
    optimiser.step()

mass, *drag = logarithms.exp().tolist()
print(f"The mass is {mass:.3f} kg, and truly 1.2.")
print(f"The drag is {np.round(drag, 2)} N/(m/s), and truly [0.3 0.2 0.4].")
