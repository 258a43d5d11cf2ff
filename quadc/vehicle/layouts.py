"""Named rotor layouts, each in its makers' motor order."""

import math

# Each motor's bearing, in degrees clockwise from the nose, and its spin seen from above.
LAYOUTS = {
    "quad_x": "45 ccw, 225 ccw, 315 cw, 135 cw",
    "quad_plus": "90 ccw, 270 ccw, 0 cw, 180 cw",
    "hex_x": "90 cw, 270 ccw, 330 cw, 150 ccw, 30 ccw, 210 cw",
    "octo_x": "22.5 cw, 202.5 cw, 67.5 ccw, 157.5 ccw, 337.5 ccw, 247.5 ccw, 292.5 cw, 112.5 cw",
    "octo_coax": "45 ccw, 315 cw, 225 ccw, 135 cw, 315 ccw, 45 cw, 135 ccw, 225 cw",
    "quad_x_betaflight": "135 cw, 45 ccw, 225 ccw, 315 cw",
    "quad_x_crazyflie": "45 ccw, 135 cw, 225 ccw, 315 cw",
    "quad_x_flybots": "225 ccw, 135 cw, 45 ccw, 315 cw",
}


def place_rotors(
    layout: str, arm_length: float, is_reversed: bool = False
) -> list[tuple[tuple[float, float, float], str]]:
    """Each rotor's position, forward-left-up, and its spin."""
    rotors = []
    for motor in LAYOUTS[layout].split(", "):
        bearing, spin = motor.split()
        spin = {"cw": "ccw", "ccw": "cw"}[spin] if is_reversed else spin
        forward, left = _cosine(float(bearing)), _cosine(float(bearing) + 90)
        rotors.append(((arm_length * forward, arm_length * left, 0.0), spin))
    return rotors


# Square roots round the same way on every machine, which cos does not promise.
_COSINES = {
    0: 1.0,
    22.5: math.sqrt(2 + math.sqrt(2)) / 2,
    30: math.sqrt(3) / 2,
    45: math.sqrt(0.5),
    60: 0.5,
    67.5: math.sqrt(2 - math.sqrt(2)) / 2,
    90: 0.0,
}


def _cosine(degrees: float) -> float:
    """Mirrored angles give exactly mirrored values, so that a hover has no stray torque."""
    folded = abs((degrees + 180) % 360 - 180)
    return _COSINES[folded] if folded <= 90 else -_COSINES[180 - folded]
