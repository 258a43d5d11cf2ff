"""Seeded flights that drop to the ground and take off again, as Python's results and as C data."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

import quadc
from tests.portability.batches import DT, STEPS_A_PHASE
from tests.support import busy_world, held_by, random_effects, random_vehicle

PHASES, FALLING_PHASES = 40, 14
NATIVE = ("float64", "float32")
WIND = quadc.World(wind=(2.3, -1.1, 0.4))
HUB_AIR = {"rotor_drag": [8e-5, 1e-4], "flapping": 1e-6, "rotor_inertia": 4e-6}
HUB_AIR |= {"ground_effect": True, "rotor_radius": 0.06, "motor_time_constant_down": 0.04}
RACER = {"command_delay": 0.005, "crash_speed": 2}


def quad(name, **keys):
    bundled = quadc.load_vehicle(name, **keys)
    return lambda rng: quadc.load_vehicle(bundled, mass=bundled.mass * rng.uniform(0.8, 1.2))


# A maker of vehicles, their world, and their kind of command. Quads have steps of their own.
FAMILIES = {
    "plain": lambda: (quad("rp1"), quadc.World(), "speed"),
    "drag": lambda: (quad("rp1", drag_linear=[0.1, 0.1, 0.2]), quadc.World(), "speed"),
    "wind": lambda: (quad("rp1", drag_linear=0.1, drag_quadratic=0.02), WIND, "speed"),
    "battery": lambda: (quad("racing_250", battery_sag=0.3, battery_capacity=500), WIND, "speed"),
    "hub_air": lambda: (quad("rp1", **HUB_AIR), WIND, "speed"),
    "lopsided": lambda: (lambda rng: random_vehicle(rng, 6), WIND, "speed"),
    "every_effect": lambda: (lambda rng: random_effects(rng, 3), WIND, "speed"),
    "racer": lambda: (quad("racer_5in", **RACER), busy_world("impulse"), "throttle"),
    "mixed": lambda: (lambda rng: random_effects(rng, 5), busy_world("stop"), "wrench"),
}

# Families that the native types fly once more, with compensation on or off.
COMPENSATIONS = [("lopsided", True), ("battery", False)]


def cases_for(scalar):
    """What an engine flies: pairs of a family, and whether sums are compensated."""
    usual = False if scalar == "fixed32" else None  # the C program does not tune its unit of speed
    return [(family, usual) for family in FAMILIES] + COMPENSATIONS * (scalar in NATIVE)


@dataclass(frozen=True)
class Flight:
    """Vehicles of one shape. `commands` has a row for each phase and vehicle."""

    vehicles: list[quadc.Vehicle]
    world: quadc.World
    kind: str
    starts: np.ndarray
    commands: np.ndarray

    def in_python(self, scalar, compensated=None):
        """The bits of each vehicle's state after each phase, as (phases, vehicles, entries)."""
        bits = []
        for index, vehicle in enumerate(self.vehicles):
            model = quadc.Model(vehicle, scalar, compensated=compensated, world=self.world)
            states = [model.state(self.starts[index])]
            for command in self.commands[:, index]:
                states.append(model.step(states[-1], command, DT, STEPS_A_PHASE, kind=self.kind))
            if index == 0:
                self._assert_eventful(states)
            bits.append([state.bits for state in states[1:]])
        return np.swapaxes(bits, 0, 1)

    def _assert_eventful(self, states):
        heights = [state.position[2] for state in states]
        if self.world.contact == "impulse":
            assert states[-1].crash
        else:
            assert min(heights) == 0 < max(heights[np.argmin(heights) :])

    def as_c(self, layout=0):
        """The text of `flight.h`. `layout` is the flags of how an engine is to store a state."""
        world, turbulence = self.world, self.world.turbulence
        macros = {"DT": DT, "STEPS_A_PHASE": STEPS_A_PHASE, "PHASES": PHASES}
        macros |= {"VEHICLES": len(self.vehicles), "ROTORS": len(self.vehicles[0].rotors)}
        macros |= {"WIDTH": self.commands.shape[-1], "LAYOUT": layout}
        macros |= {"KIND": ("speed", "throttle", "pulse", "wrench").index(self.kind)}
        macros |= {"HAS_WORLD": int(bool(turbulence)), "HAS_WIND": int(any(world.wind))}
        macros |= {"WIND_VELOCITY": braced(world.wind)}
        macros |= {"STARTS": braced(self.starts), "COMMANDS": braced(self.commands)}
        macros |= {"PARAMETERS": braced([vehicle._parameters for vehicle in self.vehicles])}
        macros |= {"DELAYS": braced([vehicle.command_delay for vehicle in self.vehicles])}
        if turbulence:
            (gust,) = world.gusts
            numbers = world.restitution, world.friction, *turbulence.intensity
            macros |= {"WORLD_NUMBERS": braced([*numbers, *turbulence.length_scale])}
            macros |= {"SEED": turbulence.seed, "HAS_IMPULSES": int(world.contact == "impulse")}
            macros |= {"SOLIDS": len(world.boxes), "PONDS": len(world.water)}
            macros |= {"BOXES": braced([box_numbers(box) for box in (*world.boxes, *world.water)])}
            macros |= {"GUST_START": round(1e9 * gust.start), "GUST": braced(gust.velocity)}
            macros |= {"GUST_END": round(1e9 * (gust.start + gust.duration))}
        return "".join(f"#define {name} {value}\n" for name, value in macros.items())


def box_numbers(box):
    return [*box.center, *np.divide(box.size, 2), math.cos(box.yaw), math.sin(box.yaw)]


def braced(values):
    if np.ndim(values) == 0:
        return float(values).hex()
    return "{" + ", ".join(map(braced, values)) + "}"


@cache
def flight_of(family, count=1):
    """Each vehicle differs, and lands in a step of its own, so that SIMD lanes disagree."""
    rng = np.random.default_rng(list(family.encode()))
    make, world, kind = FAMILIES[family]()
    vehicles = [held_by("fixed32", make, rng) for _ in range(count)]
    starts = [start_of(rng, vehicle, world) for vehicle in vehicles]
    commands = [commands_for(rng, vehicle, kind) for vehicle in vehicles]
    return Flight(vehicles, world, kind, np.array(starts), np.swapaxes(commands, 0, 1))


@cache
def pythons_bits(family, count, scalar, compensated=None):
    return flight_of(family, count).in_python(scalar, compensated)


def start_of(rng, vehicle, world):
    attitude = np.array([1, *rng.normal(size=3) * 0.1])
    sinking = rng.uniform(5, 7) if world.contact == "impulse" else rng.uniform(2, 3)
    position = -0.3, -0.2, rng.uniform(0.15, 0.25)
    velocity, rates = (*rng.normal(size=2) / 2, -sinking), rng.normal(size=3)
    speeds = vehicle.max_speed * rng.uniform(0.3, 0.4, len(vehicle.rotors))
    return [*position, *velocity, *attitude / np.linalg.norm(attitude), *rates, *speeds, 0]


def commands_for(rng, vehicle, kind):
    """Low and then high, and often beyond what the rotors can do."""
    shares = rng.uniform(-0.3, 0.2, (PHASES, len(vehicle.rotors)))
    shares[FALLING_PHASES:] += 1
    if kind == "wrench":
        torques = rng.normal(size=(PHASES, 3)) * (0.2, 0.2, 0.1)
        return vehicle.mass * np.column_stack([40 * shares[:, 0], torques])
    return np.clip(shares, 0, 1) if kind == "throttle" else shares * vehicle.max_speed


def assert_same_bits(found, expected):
    """`found` is the bytes of the states that a program flew, in the order of `expected`."""
    flown = np.frombuffer(found, expected.dtype.newbyteorder("<")).reshape(expected.shape)
    places = np.argwhere(flown != expected)
    assert not len(places), f"the bits differ, first at (phase, vehicle, entry) {places[0]}"
