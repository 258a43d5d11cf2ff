"""ArduPilot's JSON backend: one step for each servo packet, and a reply to its source."""

import struct

from quadc.sitl import network
from quadc.sitl.airframe import Airframe
from quadc.sitl.ardupilot_setup import for_ardupilot
from quadc.sitl.bridge import SILENCE, Bridge, Settings
from quadc.sitl.instructions import Instructions
from quadc.sitl.plant import Needs

PERIOD = 1 / 1200  # s

# By size: the magic number, and the layout of magic, frame rate, frame count and pulses.
_SERVO_PACKETS = {40: (18458, struct.Struct("<HHI16H")), 72: (29569, struct.Struct("<HHI32H"))}
_SLOWEST = 50  # Hz
_COUNTS = 1 << 32
_REORDERING = 8  # frames by which a packet may be overtaken

# ArduPilot finds a value at a fixed offset from its key: so no spaces, and `velocity` first.
_VECTOR = "[%.9g,%.9g,%.9g]"
_STATE = (
    f'"timestamp":%.9f,"imu":{{"gyro":{_VECTOR},"accel_body":{_VECTOR}}},"position":{_VECTOR},'
    f'"velocity":{_VECTOR},"quaternion":[%.9g,%.9g,%.9g,%.9g],"velocity_wind":{_VECTOR}'
)


class ArduPilot(Bridge):
    NAME, PORT, MOST_MOTORS = "ArduPilot", 9002, 12
    NEEDS = Needs(
        dt=PERIOD,
        period=PERIOD,
        longest_step=0.00138,
        why="ArduPilot arms only with a gyro faster than 720 Hz, so it",
        own_sensors=("gps", "barometer", "magnetometer"),
    )

    def _prepare(self, settings: Settings, airframe: Airframe) -> Instructions:
        self._peer: network.Address | None = None
        self._count, self._reply, self._heard = 0, b"", 0.0
        self._stray: tuple[network.Address, int] | None = None
        self._skipped: int | None = None  # the count that was due when the last one leapt ahead
        return for_ardupilot(airframe, self.plant, self.address, PERIOD)

    def turn(self) -> None:
        if (packet := network.receive(self._link, SILENCE)) is None:
            return
        data, source = packet
        magic, layout = _SERVO_PACKETS.get(len(data), (None, None))
        if layout is None or (fields := layout.unpack(data))[0] != magic or not fields[1]:
            self.ignored += 1
            return
        _, rate, count, *pulses = fields

        ahead = (count - self._count) % _COUNTS
        if count == self._skipped:  # then the leap was a wrong count, and not lost frames
            ahead = 1
        has_leapt = source == self._peer and _REORDERING < ahead <= _COUNTS // 2
        if self._peer is None:
            self._say(f"ArduPilot connected from {source[0]}:{source[1]}")
        elif source == self._peer and ahead == 0:
            network.send(self._link, self._reply, source)
            return
        elif source != self._peer or ahead > _COUNTS // 2:
            if not self._is_a_restart(source, count):
                self._stray = source, count
                self.ignored += 1
                return
            self._restart()

        self._skipped = (self._count + 1) % _COUNTS if has_leapt else None
        self._peer, self._count, self._heard, self._stray = source, count, self._clock(), None
        self.accepted += 1
        self.plant.drive(self._rotors, [(pulse - 1000) / 1000 for pulse in pulses])
        self.plant.advance(1 / max(rate, _SLOWEST))
        self._reply = self._state()
        network.send(self._link, self._reply, source)

    def _is_a_restart(self, source: network.Address, count: int) -> bool:
        """A late packet comes once. A new ArduPilot counts from the start, and asks again."""
        if count <= 1 and (source != self._peer or self._count - count > _REORDERING):
            return True
        return self._stray == (source, count) and self._clock() - self._heard >= SILENCE / 2

    def _state(self) -> bytes:
        plant, signals = self.plant, self.plant.simulation.signals
        motion = plant.motion()
        text = _STATE % (
            plant.simulation.time,
            *motion.gyro,
            *motion.accel,
            *motion.position,
            *motion.velocity,
            *motion.attitude,
            *motion.wind,
        )
        if rangefinder := plant.sensors.get("rangefinder"):
            # ArduPilot trusts any distance up to the reach, and keeps the last if none comes.
            has_echo = rangefinder.works and rangefinder["valid"]
            distance = rangefinder["range"] if has_echo else rangefinder.settings.reach + 1
            text += f',"rng_1":{distance:.9g}'
        if "voltage" in signals and "current" in signals:
            monitor = plant.sensors.get("battery")
            volts = monitor["voltage"] if monitor else signals["voltage"]
            text += f',"battery":{{"voltage":{volts:.9g},"current":{signals["current"]:.9g}}}'
        return f"\n{{{text}}}\n".encode()
