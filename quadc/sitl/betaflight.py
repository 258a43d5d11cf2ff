"""Betaflight's SITL: evenly spaced states out, motor pulses in. It has no lockstep."""

import math
import re
import struct

from quadc.simulation import RealTime
from quadc.sitl import network
from quadc.sitl.airframe import Airframe
from quadc.sitl.betaflight_setup import for_betaflight
from quadc.sitl.bridge import SILENCE, Bridge, Settings
from quadc.sitl.instructions import Instructions
from quadc.sitl.plant import Needs
from quadc.support.errors import InputError, shown

PERIOD = 0.002  # s
OPEN_LOOP = 0.008  # s that the vehicle may fly on one answer, before it waits for the next
BOOT = 1.0  # s that Betaflight is given, from opening its port
STATE_PORT = 9003
RELEASE = "2026.6"

_STATE = struct.Struct("<18d")
_MOTORS = struct.Struct("<H2x16f")
_HALF_ROOT = math.sqrt(0.5)


def _numbered(release: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,4})\.(\d{1,2})(\.\d+)?", release)
    number = (int(match[1]), int(match[2])) if match else (0, 0)
    if number != (4, 5) and number < (2025, 12):
        raise InputError(f"release must be 4.5, 2025.12, 2026.6 or later, got {shown(release)}")
    return number


class Betaflight(Bridge):
    NAME, PORT, MOST_MOTORS = "Betaflight", 9001, 8
    NEEDS = Needs(dt=0.001, period=0.001, sensors=("barometer",), own_sensors=("magnetometer",))
    OWN_SETTINGS = ("release", "send_to")

    def _prepare(self, settings: Settings, airframe: Airframe) -> Instructions:
        release = _numbered(RELEASE if settings.release is None else settings.release)
        self._has_gazebo_signs = release >= (2026, 6)  # the conventions of its Gazebo plugin
        send_to = network.LOOPBACK if settings.send_to is None else settings.send_to
        target = network.destination("send-to", send_to, STATE_PORT)
        if network.is_loopback(self.address[0]) and not network.is_loopback(target[0]):
            raise InputError(f"{target[0]} cannot be reached from loopback: give --host too")
        self._states = self._sockets.enter_context(network.sender(self.address[0], target))

        self._peer: network.Address | None = None
        self._driver: RealTime | None = None  # the vehicle waits for the first answer
        self._began = self._due = self._heard = self._absent_at = self._clock()
        self._ticked, self._flight_clock, self._allowance = self._began, 0.0, 0.0
        self._is_live, self._motor_count = False, len(airframe.rotors)
        self._first_fix = self.plant.sensors["gps"]["geodetic"].tolist()
        return for_betaflight(airframe, self.address, target, release)

    def turn(self) -> None:
        if packet := network.receive(self._link, self._due - self._clock()):
            self._take(*packet)
        if (now := self._clock()) < self._due:
            return
        # Packets that are overdue are skipped, and not sent in a burst.
        self._due = max(self._due + PERIOD, now + PERIOD / 2)
        if now - self._heard > SILENCE:
            self._lose("is silent")
        self._fly_until(now)
        try:
            self._states.send(self._state(self._stamp(now)))
        except ConnectionRefusedError:
            self._absent_at = now
            self._lose("has closed its port")
        except OSError:  # lost, as any datagram may be
            return

    def _fly_until(self, now: float) -> None:
        """On a busy machine, time is dropped: a racer would tumble in one stall of the loop."""
        passed, self._ticked = now - self._ticked, now
        if self._driver:
            flown = min(passed, self._allowance) if self._is_live else passed
            self._allowance -= flown
            self._flight_clock += flown
            self.dropped += passed - flown
            self._driver.advance()

    def _lose(self, how: str) -> None:
        if self._is_live:
            self._is_live = False
            self.plant.stop_motors()
            self._say(f"Betaflight {how}: the motors are off")

    def _stamp(self, now: float) -> float:
        # A state that it accepts before its sensors exist crashes it. It drops ever older ones.
        if not self._is_live and now - self._absent_at < BOOT:
            return -1 - (now - self._began)
        # It scales its clock by any step under 20 ms over the time between arrivals, which jitter
        # makes a gain. Steps of 0 or 0.1 s leave it on the wall clock, as the vehicle is.
        return math.floor(10 * (now - self._began)) / 10

    def _take(self, data: bytes, source: network.Address) -> None:
        count, *pulses = _MOTORS.unpack(data) if len(data) == _MOTORS.size else (0,)
        is_sound = 1 <= count <= len(pulses) and all(0 <= p <= 3000 for p in pulses[:count])
        if not is_sound or (self._is_live and source != self._peer):
            self.ignored += 1
            return
        if source != self._peer:  # each run of Betaflight sends from a port of its own
            if self._peer:
                self._restart()
            else:
                self._say(f"Betaflight connected from {source[0]}:{source[1]}")
            self._driver = RealTime(self.plant.simulation, clock=lambda: self._flight_clock)
            self._driver.advance()
        self._peer, self._heard, self._is_live = source, self._clock(), True
        self._allowance = OPEN_LOOP
        self.accepted += 1

        fits = count == len(self._rotors)
        if not fits and count != self._motor_count:
            self._say(
                f"Betaflight drives {count} motors and the vehicle has {len(self._rotors)}, so "
                "they stay off: give it the settings above"
            )
        self._motor_count = count
        self.plant.drive(self._rotors, [(p - 1000) / 1000 for p in pulses] if fits else ())

    def _state(self, stamp: float) -> bytes:
        plant, motion = self.plant, self.plant.motion()
        (p, q, r), (forward, right, down) = motion.gyro, motion.accel
        w, x, y, z = motion.attitude
        gps, barometer = plant.sensors["gps"], plant.sensors["barometer"]
        latitude, longitude, altitude = gps["geodetic"].tolist()
        if self._has_gazebo_signs:
            r = -r
            w, x, y, z = (_HALF_ROOT * part for part in (w - z, x - y, y + x, z + w))
            # It works out the pressure from this, and mirrors places about the first that it gets.
            altitude = barometer["height"] + barometer.settings.elevation
            first = self._first_fix
            latitude = 2 * first[0] - latitude if self._is_live else first[0]
            longitude = 2 * first[1] - longitude if self._is_live else first[1]
        return _STATE.pack(
            stamp,
            *(p, q, r),
            *(-forward, right, down),
            *(w, x, y, z),
            *gps["velocity"],
            *(longitude, latitude, altitude),
            barometer["pressure"],
        )
