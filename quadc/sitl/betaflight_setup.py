"""The command and the settings that make Betaflight match a vehicle."""

import numpy as np

from quadc.sitl.airframe import Airframe, reversed_spins
from quadc.sitl.instructions import Instructions, reachable, text
from quadc.sitl.network import LOOPBACK, Address
from quadc.vehicle import LAYOUTS

# By mixer and yaw_motors_reversed. The orders are those of Betaflight's mixer_init.c.
_FRAMES = {
    (mixer, switch): reversed_spins(layout) if switch == "ON" else layout
    for mixer, layout in (
        ("QUADX", LAYOUTS["quad_x_betaflight"]),
        ("QUADP", "180 cw, 90 ccw, 270 ccw, 0 cw"),
        ("HEX6X", "150 ccw, 30 ccw, 210 cw, 330 cw, 90 cw, 270 ccw"),
    )
    for switch in ("OFF", "ON")
}


def for_betaflight(
    airframe: Airframe, address: Address, target: Address, release: tuple[int, int]
) -> Instructions:
    stock, airframe = airframe.as_stock(_FRAMES)
    mixer, is_reversed = stock or ("CUSTOM", "OFF")
    lines = [f"mixer {mixer}"]
    if not stock:
        rows = airframe.mixer() * (1, 1, 1, -1)  # its yaw factor is positive for a ccw rotor
        # It mixes throttles, and thrust goes as their square: u = sqrt(T), du = dT / (2 u).
        rows /= np.sqrt(rows[:, :1])
        rows /= np.abs(rows).max(axis=0)
        lines.append("mmix reset")
        lines += [f"mmix {i} {' '.join(map(text, row))}" for i, row in enumerate(rows)]
    lines += [
        f"set yaw_motors_reversed = {is_reversed}",
        "set motor_pwm_protocol = PWM",
        *_idle(airframe.hover_throttle, release),
        "aux 0 0 0 1700 2100 0 0",
        "aux 1 1 1 1700 2100 0 0",
        "save",
    ]

    command = "obj/main/betaflight_SITL.elf"
    if address[0] != LOOPBACK:
        flag = "--ip " if release >= (2026, 6) else ""
        command += f" {flag}{reachable(address)}"
    notes = [
        f"States go to UDP {target[0]}:{target[1]}, with the signs of Betaflight "
        f"{release[0]}.{release[1]}. For another, give --release.",
        "Send it sticks on UDP 9004. AUX1 arms, AUX2 is angle mode, and the motors hover at about "
        f"{1000 + 1000 * airframe.hover_throttle:.0f} us.",
    ]
    if address[1] != 9001:
        notes.append(f"Betaflight sends to UDP 9001: forward that to {address[1]}.")
    where = "Send # to its TCP port 5761, enter these, once, and start it again"
    return Instructions(mixer, airframe, command, {where: lines}, notes)


def _idle(hover_throttle: float, release: tuple[int, int]) -> list[str]:
    """Half the hover throttle, where the usual idle is more: the vehicle must be able to sink."""
    idle = hover_throttle / 2
    if release < (2025, 12):
        return [f"set min_throttle = {1000 + 1000 * idle:.0f}"] if idle < 0.07 else []
    return [f"set motor_idle = {10_000 * idle:.0f}"] if idle < 0.055 else []
