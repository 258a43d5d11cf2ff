"""Calls everything in the package with junk. `test_binding.py` runs it, and looks for a crash."""

import contextlib
import inspect
import random
import warnings

import numpy as np

import quadc
from quadc.binding import _native

warnings.simplefilter("ignore")
random.seed(1)

vehicle = quadc.load_vehicle("rp1")
model, narrow = (
    quadc.Model(vehicle),
    quadc.Model(quadc.load_vehicle("rp1", layout="hex_x"), "posit16"),
)
batch = quadc.Batch(vehicle, 9, threads=2)
classes = [quadc.Model, quadc.State, quadc.Batch, quadc.Vehicle, quadc.World, quadc.Trace]
classes += [value for value in vars(_native).values() if isinstance(value, type)]

objects = [
    vehicle,
    model,
    narrow,
    batch,
    model.hover(),
    narrow.hover(),
    batch._storage.fleet,
    batch._storage.engine,
]
world = quadc.World(contact="impulse", turbulence=quadc.Turbulence(1))
busy = quadc.Model(quadc.load_vehicle("whoop", command_delay=0.01), world=world)
objects += [busy, busy.step(busy.rest(), [0] * 4, 0.001), world, quadc.Mixer(vehicle), busy.limits]
objects += [quadc.Batch(busy.vehicle, 9, world=world), busy.options.scenery(busy._format.engine)]
objects += [model._format, narrow._format, model._format.engine]
simulation = quadc.Simulation("hop", duration=0.01)
objects += [quadc.RealTime(simulation), simulation.trace, simulation.signals]
for kind in classes:
    with contextlib.suppress(TypeError):
        objects.append(kind.__new__(kind))

junk = [None, True, -1, 0, 1, 4, 9, 17, 2**70, 0.001, np.nan, "float32", "", b"x", [], {}, [[1], 2]]
junk += [
    np.ones(shape, kind) for shape in (0, 3, 4, 18, (9, 4), (1, 72), (2, 18, 8)) for kind in "dfO"
]
junk += [np.ones(8)[::2], vehicle._parameters, vehicle._parameters[None], *objects]

targets = [*classes, *filter(inspect.isroutine, vars(_native).values()), quadc.load_vehicle]
for owner in objects:
    for name in dir(owner):
        with contextlib.suppress(Exception):
            member = getattr(owner, name)
            if callable(member) and (not name.startswith("__") or name in ("__init__", "__eq__")):
                targets.append(member)

calls = 0
for target in targets:
    for _ in range(400):
        with contextlib.suppress(Exception):
            calls += 1
            repr(
                target(
                    *random.choices(junk, k=random.randrange(8) % 5 + random.randrange(4) // 3 * 3)
                )
            )
print(calls)
