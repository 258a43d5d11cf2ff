"""How an ArduPilot vehicle was set up: its kind, its frame, and its motors' outputs.

The numbers are those of ArduPilot's AP_Motors and SRV_Channel libraries.
"""

import re
from collections.abc import Mapping
from pathlib import Path

from quadc.logs.log import Airframe
from quadc.logs.settings import airframe_on_a_ring
from quadc.support.errors import InputError

Parameters = Mapping[str, float]

_OTHER_FIRMWARE = {
    "a plane": "(Ardu|APM:)Plane",
    "a rover": "(Ardu|APM:)Rover",
    "a submarine": "ArduSub",
    "a blimp": "(Ardu)?Blimp",
    "an antenna tracker": "AntennaTracker",
}
_HELICOPTER, _TRICOPTER = 6, 7
# By FRAME_CLASS.
_OTHER_CLASSES: dict[float, str] = dict.fromkeys((_HELICOPTER, 11, 13), "a helicopter")
_OTHER_CLASSES |= {_TRICOPTER: "a tricopter", 8: "a single copter", 9: "a coaxial copter"}
_OTHER_CLASSES |= {10: "a bicopter"}
_MOTOR_COUNTS: dict[float, int] = {1: 4, 2: 6, 3: 8, 4: 8, 5: 6, 12: 12, 14: 10}
# Before Copter 3.5, the class is in a line of text.
_OLD_CLASSES = {"QUAD": 1, "HEXA": 2, "OCTA": 3, "OCTA_QUAD": 4, "Y6": 5}
_OLD_CLASSES |= {"HELI": _HELICOPTER, "TRI": _TRICOPTER, "SINGLE": 8, "COAX": 9}

# By FRAME_CLASS and FRAME_TYPE: each motor's bearing, and "+" if it turns counter-clockwise.
_FRAMES: dict[tuple[float, float], tuple[tuple[float, ...], str]] = {
    (1, 0): ((90, 270, 0, 180), "++--"),  # plus
    (1, 1): ((45, 225, 315, 135), "++--"),  # X
    (1, 3): ((45, 225, 315, 135), "--++"),  # H
    (1, 6): ((90, 270, 0, 180), "--++"),  # plus, reversed
    (1, 12): ((135, 45, 225, 315), "-++-"),  # Betaflight's X
    (1, 13): ((45, 315, 225, 135), "+-+-"),  # DJI's X
    (1, 14): ((45, 135, 225, 315), "+-+-"),  # clockwise X
    (1, 18): ((135, 45, 225, 315), "+--+"),  # Betaflight's X, reversed
    (2, 0): ((0, 180, 240, 60, 300, 120), "-+-++-"),
    (2, 1): ((90, 270, 330, 150, 30, 210), "-+-++-"),
    (2, 13): ((30, 330, 270, 210, 150, 90), "+-+-+-"),
    (2, 14): ((30, 90, 150, 210, 270, 330), "+-+-+-"),
    (3, 0): ((0, 180, 45, 135, 315, 225, 270, 90), "--++++--"),
    (3, 1): ((22.5, 202.5, 67.5, 157.5, 337.5, 247.5, 292.5, 112.5), "--++++--"),
    (3, 13): ((22.5, 337.5, 292.5, 247.5, 202.5, 157.5, 112.5, 67.5), "+-+-+-+-"),
    (3, 14): ((22.5, 67.5, 112.5, 157.5, 202.5, 247.5, 292.5, 337.5), "+-+-+-+-"),
    (4, 0): ((0, 270, 180, 90, 270, 0, 90, 180), "+-+-+-+-"),
    (4, 1): ((45, 315, 225, 135, 315, 45, 135, 225), "+-+-+-+-"),
    (4, 3): ((45, 315, 225, 135, 315, 45, 135, 225), "-+-+-+-+"),
    (4, 12): ((135, 45, 225, 315, 135, 45, 225, 315), "-++-+--+"),
    (4, 14): ((45, 45, 135, 135, 225, 225, 315, 315), "+--++--+"),
    (4, 18): ((135, 45, 225, 315, 135, 45, 225, 315), "+--+-++-"),
}

_MOTOR_FUNCTIONS = (*range(33, 41), *range(82, 86), *range(160, 180))  # of SERVOn_FUNCTION
_OUTPUTS = range(1, 33)
_DSHOT, _PER_OUTPUT = (4, 5, 6, 7), (8, 9)  # of MOT_PWM_TYPE
_USUAL_PULSES = (1000.0, 2000.0)  # us


class Setup:
    """From a log's parameters and lines of text. `notes` say what had to be assumed."""

    def __init__(self, path: Path, parameters: Parameters, text: str) -> None:
        self._parameters, self.notes = parameters, list[str]()
        named = re.search(r"^Frame: (\w+)", text, re.MULTILINE)
        old_class = _OLD_CLASSES.get(named[1] if named else "", 0)
        self._class = parameters.get("FRAME_CLASS", old_class)
        if "H_COL_MAX" in parameters:
            self._class = _HELICOPTER
        others = (what for what, name in _OTHER_FIRMWARE.items() if re.search(f"{name} V", text))
        if other := next(others, _OTHER_CLASSES.get(self._class)):
            raise InputError(
                f"{path}: is ArduPilot's log of {other}. quadc reads only those of multirotors "
                "that steer by their rotors' speeds."
            )

    def outputs(self, rotors: int) -> list[int]:
        """Each motor's output, from 1. One that no output names is on that of its own number."""
        functions = {
            self._parameters.get(f"{group}{output}_FUNCTION"): output
            for group in ("RC", "SERVO")
            for output in reversed(_OUTPUTS)
        }
        named = {n: functions[f] for n, f in enumerate(_MOTOR_FUNCTIONS, 1) if f in functions}
        if not (count := _MOTOR_COUNTS.get(self._class) or max(named, default=0)):
            self.notes.append(f"names no frame; took the first {rotors} outputs as the motors")
        return [named.get(motor, motor) for motor in range(1, (count or rotors) + 1)]

    def pulse_range(self, output: int) -> tuple[float, float]:
        """The pulses of no throttle and of full throttle."""
        protocol = self._parameters.get("MOT_PWM_TYPE")
        if protocol in _DSHOT:
            return _USUAL_PULSES
        stick = f"RC{self._parameters.get('RCMAP_THROTTLE', 3):.0f}"
        for group in [f"SERVO{output}"] if protocol in _PER_OUTPUT else ["MOT_PWM", stick]:
            low, high = (self._parameters.get(f"{group}_{end}", 0) for end in ("MIN", "MAX"))
            if 0 < low < high:
                return low, high
        if (note := "gives no range of pulses; took 1000 to 2000 us") not in self.notes:
            self.notes.append(note)
        return _USUAL_PULSES

    def airframe(self) -> Airframe | None:
        """None for an uncommon frame."""
        key = "FRAME_TYPE" if "FRAME_TYPE" in self._parameters else "FRAME"
        kind = self._parameters.get(key, -1)
        if (self._class, kind) not in _FRAMES:
            return None
        bearings, signs = _FRAMES[self._class, kind]
        settings = f"FRAME_CLASS {self._class:.0f} and FRAME_TYPE {kind:.0f}"
        spins = [1 if sign == "+" else -1 for sign in signs]
        return airframe_on_a_ring(
            settings if key == "FRAME_TYPE" else f"FRAME {kind:.0f}", bearings, spins
        )
