"""Plans the quickest flight through three gates with IPOPT, and flies it again in `Model`."""

import casadi as ca
import numpy as np

import quadc

GATES = np.array([[4, 1, 3], [7, -1, 4], [4, -4, 3]])  # m
NODES, STEPS = 16, 2  # commands from one gate to the next, and steps for each command

vehicle = quadc.load_vehicle("rp1", drag_linear=0.1)
model = quadc.Model(vehicle, world=quadc.World(ground_z=-100))  # so that no iterate lands
start, top = model.hover((0, 0, 2)), vehicle.max_speed
fly = model.function("casadi", 0.02, STEPS, parameters=["dt"])
scale = np.concatenate([np.ones(13), top, [1]])  # the solver likes numbers near 1

problem = ca.Opti()
x = problem.variable(18, NODES * len(GATES) + 1)
u = problem.variable(4, NODES * len(GATES))
dt = problem.variable(len(GATES))  # one for each leg
for k in range(u.shape[1]):
    after = fly(x[:, k] * scale, u[:, k] * top, dt[k // NODES])
    problem.subject_to(x[:, k + 1] == after / scale)
for leg, gate in enumerate(GATES):
    problem.subject_to(ca.sumsqr(x[:3, (leg + 1) * NODES] - gate) <= 0.2**2)
problem.subject_to(x[:, 0] == model.pack(start, 0.02) / scale)
problem.subject_to(problem.bounded(0.1, u, 0.99))
problem.subject_to(problem.bounded(0.002, dt, 0.03))
duration = NODES * STEPS * ca.sum1(dt)
problem.minimize(duration + 0.01 * ca.sumsqr(ca.diff(u, 1, 1)))

guess = np.tile(start.vector / scale, (x.shape[1], 1))
corners, nodes = np.vstack([start.position, GATES]), np.arange(len(guess)) / NODES
guess[:, :3] = np.column_stack([np.interp(nodes, range(len(corners)), each) for each in corners.T])
problem.set_initial(x, guess.T)
problem.set_initial(u, np.tile(vehicle.hover_speed / top, (u.shape[1], 1)).T)
problem.set_initial(dt, 0.03)
problem.solver("ipopt", {"print_time": False}, {"print_level": 0, "sb": "yes", "tol": 1e-5})
plan = problem.solve()

# The same commands, with no feedback, in steps ten times as short.
state, misses = start, []
for leg, gate in enumerate(GATES):
    for share in plan.value(u).T[leg * NODES :][:NODES]:
        state = model.step(state, share * top, plan.value(dt)[leg] / 10, 10 * STEPS)
    misses.append(np.linalg.norm(state.position - gate))
print(f"The gates take {plan.value(duration):.2f} s. The plan passes within 0.2 m of each centre,")
print(f"and the flight at {np.round(misses, 2)} m.")
