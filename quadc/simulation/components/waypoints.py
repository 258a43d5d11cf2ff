"""A flapper's waypoints, and when it is to be at each."""

import cmath
import math
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from quadc import frames
from quadc.files import limits
from quadc.files.commas import SplitList
from quadc.files.schema import NotNegative, Positive, to_number
from quadc.simulation.builder import ComponentBuilder
from quadc.simulation.scenario.schema import ComponentKeys
from quadc.support.arguments import Floats
from quadc.support.errors import InputError


def _to_waypoints(rows: Any) -> tuple[tuple[float, ...], ...]:
    def is_waypoint(row: Any) -> bool:
        return isinstance(row, list | tuple) and len(row) in (3, 4)

    if not isinstance(rows, list | tuple) or not all(map(is_waypoint, rows)):
        raise ValueError("must be a list of [x, y, z] or [x, y, z, yaw]")
    for row in rows:
        if isinstance(row, SplitList) and len(row.joined) == 3:
            raise row.error()
    points = tuple(tuple(map(to_number, row)) for row in rows)
    if any(abs(number) > 1e6 for point in points for number in point):
        raise ValueError("must hold numbers of at most 1e6")
    return points


class WaypointKeys(ComponentKeys):
    waypoints: Annotated[tuple[tuple[float, ...], ...], BeforeValidator(_to_waypoints)] = Field(
        default=(), description="each [x, y, z] or [x, y, z, yaw]; with none it holds its start"
    )
    speed: Annotated[Positive, Field(ge=1e-3)] = Field(default=1.0, description="m/s, at most")
    hold: Annotated[NotNegative, Field(le=limits.SECONDS)] = Field(
        default=1.0, description="s at each waypoint"
    )


def _is_on_a_surface(builder: ComponentBuilder, point: Floats) -> bool:
    """The ground, or the top of a box."""
    for box in builder.workspace.scenario.world.boxes:
        (x, y, z), (length, width, height) = point - box.center, box.size
        within = complex(x, y) * cmath.exp(-1j * box.yaw)
        is_over = abs(within.real) <= length / 2 and abs(within.imag) <= width / 2
        if is_over and abs(z - height / 2) < 1e-6:
            return True
    return bool(point[2] < builder.plant.model.constants["ground_z"] + 1e-6)


def timetable(
    builder: ComponentBuilder, settings: WaypointKeys, acceleration: float
) -> list[dict[str, Any]]:
    """The start and each waypoint. A leg of least jerk, d long in the time T, peaks at a speed of
    1.875 d / T and an acceleration of 5.77 d / T^2."""
    start = builder.member.start
    position, yaw = start.position, float(frames.to_euler_state(start)[5])
    rows, time = [], 0.0
    for index, point in enumerate([(*position, yaw), *(settings.waypoints or [position])]):
        if point[2] < builder.plant.model.constants["ground_z"]:
            with builder.blaming("waypoints", index - 1):
                raise InputError(f"the waypoint {list(point)} is below the ground")
        goal = np.array(point[:3])
        turn = math.remainder(point[3] - yaw, 2 * math.pi) if len(point) > 3 else 0.0
        distance = math.dist(goal, position)
        is_landed, lands = (_is_on_a_surface(builder, place) for place in (position, goal))
        if lands and (is_landed or position[2] <= goal[2]) and (distance > 1e-6 or turn):
            with builder.blaming("waypoints", index - 1):
                raise InputError(f"it must take off and be above {list(point)} to land there")
        span = max(
            1.875 * max(distance / settings.speed, abs(turn) / math.sqrt(2 * acceleration)),
            math.sqrt(5.77 * distance / acceleration),
            builder.dt,
        )
        position, yaw = goal, yaw + turn
        row = {"position": goal, "yaw": yaw, "departure": time, "arrival": time + span}
        rows.append(row | {"is_on_ground": lands})
        time += (span + settings.hold) * (index > 0)
    return rows
