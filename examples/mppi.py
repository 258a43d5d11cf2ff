"""Flies to a goal behind a pillar by MPPI: it tries many plans at once, and takes their mean."""

import numpy as np

import quadc

SAMPLES, HORIZON, DT, STEPS = 512, 24, 0.005, 10  # a plan looks 1.2 s ahead
GOAL, PILLAR, RADIUS = np.array([6, 0, 2]), np.array([3, 0.1]), 0.6  # m

vehicle = quadc.load_vehicle("crazyflie")
plant, rollouts = quadc.Batch(vehicle, 1), quadc.Batch(vehicle, SAMPLES)
plant.reset(quadc.Model(vehicle, "float32").hover((0, 0, 2)))

rng = np.random.default_rng(0)
plan = np.tile(vehicle.hover_wrench, (HORIZON, 1))  # a thrust, and three body rates
spread = np.array([0.2 * plan[0, 0], 1.5, 1.5, 0.2])
nearest = np.inf
for _ in range(120):
    tried = plan[:, None] + spread * rng.normal(size=(HORIZON, SAMPLES, 4))
    rollouts.reset(plant.state(0))
    vectors = rollouts.step_through(tried, DT, STEPS, kind="rates")

    position, velocity = vectors[..., :3], vectors[..., 3:6]
    is_too_close = np.linalg.norm(position[..., :2] - PILLAR, axis=-1) < RADIUS + 0.3
    costs = np.linalg.norm(position - GOAL, axis=-1) + 0.05 * (velocity**2).sum(axis=-1)
    costs = (costs + 100 * is_too_close).sum(axis=0)
    weights = np.exp(costs.min() - costs)
    plan = np.einsum("s,tsm->tm", weights / weights.sum(), tried)

    plant.step(plan[:1], DT, STEPS, kind="rates")
    plan = np.vstack([plan[1:], vehicle.hover_wrench])
    nearest = min(nearest, float(np.linalg.norm(plant.position[0, :2] - PILLAR)) - RADIUS)

print(f"After 6 s it is {np.linalg.norm(plant.position[0] - GOAL):.2f} m from the goal.")
print(f"It passed the pillar at {nearest:.2f} m.")
