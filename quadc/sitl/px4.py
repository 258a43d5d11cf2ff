"""PX4's simulator link: MAVLink over TCP, in lockstep once PX4 has booted."""

import math
import socket

from quadc.simulation import flight_of
from quadc.sitl import mavlink, network
from quadc.sitl.airframe import Airframe
from quadc.sitl.bridge import SILENCE, Bridge, Settings
from quadc.sitl.instructions import Instructions
from quadc.sitl.plant import Needs
from quadc.sitl.px4_setup import for_px4
from quadc.support.errors import InputError

PERIOD = 0.004  # s of simulated time between sensor messages
PATIENCE = 0.25  # s for an answer, before time goes on without it

_CHUNK = 1 << 16
# m. A receiver's error wanders, and little of it changes between fixes. At rest, PX4 would take
# white noise of the whole error for drift.
_GPS_NOISE = (0.05, 0.05, 0.1)


class PX4(Bridge):
    NAME, PORT, KIND, MOST_MOTORS = "PX4", 4560, socket.SOCK_STREAM, 12
    NEEDS = Needs(
        dt=0.001,
        period=PERIOD,
        sensors=("barometer", "magnetometer"),
        true_place=True,
        gps_noise=_GPS_NOISE,
    )
    OWN_SETTINGS = ("speed",)

    def _prepare(self, settings: Settings, airframe: Airframe) -> Instructions:
        self._speed = 1.0 if settings.speed is None else settings.speed
        if not self._speed >= 0.01:
            raise InputError(f"speed must be at least 0.01, or inf, got {self._speed:g}")
        self._peer: socket.socket | None = None
        self._begin()
        return for_px4(airframe, self.plant, self.address, PERIOD)

    def _begin(self) -> None:
        self._codec = mavlink.Codec()
        self._sent = self._answered = -1  # PX4's clock, in microseconds
        self._is_lockstep = self._is_live = False
        self._due = self._sent_at = self._heard = self._clock()

    @property
    def _next_step_at(self) -> float:
        is_waiting = self._is_lockstep and self._answered < self._sent
        return max(self._due, self._sent_at + PATIENCE) if is_waiting else self._due

    def turn(self) -> None:
        if self._peer is None:
            if network.readable([self._link], math.inf):
                self._accept()
            return
        # A second connection waits its turn, unless the first has gone silent.
        is_silent = self._clock() - self._heard > SILENCE
        links = [self._peer, self._link] if is_silent else [self._peer]
        ready = network.readable(links, self._next_step_at - self._clock())
        try:
            if self._peer in ready:
                self._read(self._peer)
            if self._link in ready:
                self._accept()
            elif self._clock() >= self._next_step_at:
                self._step(self._peer)
        except OSError:
            self._hang_up()
            self._say("PX4 disconnected")

    def _accept(self) -> None:
        try:
            peer, source = self._link.accept()
        except OSError:  # it has gone again
            return
        self._hang_up()
        self._peer = peer
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        peer.settimeout(SILENCE)  # for a peer that has stopped reading
        if self.plant.simulation.time:
            self._restart()
        self._say(f"PX4 connected from {source[0]}:{source[1]}")
        self._begin()

    def _read(self, peer: socket.socket) -> None:
        if not (data := peer.recv(_CHUNK)):
            raise ConnectionResetError
        rejected = self._codec.rejected
        for controls in self._codec.controls_in(data):
            if controls.microseconds <= self._answered:
                self.ignored += 1
                continue
            # A stamp from the future must not make every later one look old.
            self._answered = min(controls.microseconds, self._sent)
            self._is_lockstep, self._is_live = controls.is_lockstep, True
            self._heard = self._clock()
            self.accepted += 1
            self.plant.drive(self._rotors, controls.motors)
        self.ignored += self._codec.rejected - rejected

    def _step(self, peer: socket.socket) -> None:
        now, simulation = self._clock(), self.plant.simulation
        self._is_lockstep &= self._answered >= self._sent
        if self._is_live and now - self._heard > SILENCE:
            self._is_live = False
            self.plant.stop_motors()
            self._say("PX4 is silent: the motors are off")

        before = simulation.time
        self.plant.advance(PERIOD)
        # Outside lockstep nothing holds the simulation back, so it keeps to real time.
        period = (simulation.time - before) / (self._speed if self._is_lockstep else 1)
        self._due, self._sent_at = max(self._due + period, now), now
        self._sent = round(1e6 * simulation.time)
        if not flight_of(simulation).divergence:
            peer.sendall(self._codec.sensors(self.plant, self._sent))

    def _hang_up(self) -> None:
        if self._peer:
            self._peer.close()
        self._peer = None

    def close(self) -> None:
        self._hang_up()
        super().close()
