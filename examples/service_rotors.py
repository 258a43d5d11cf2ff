"""Turns a quadrotor into a hexarotor in flight. Start `quadc serve`, and then run this."""

import math
import sys

import numpy as np

import quadc

SIX = [
    {
        "position": [0.15 * math.cos(n * math.pi / 3), 0.15 * math.sin(n * math.pi / 3), 0],
        "spin": ("ccw", "cw")[n % 2],
        "pulse_band": [1100, 1900],
        "pulse_speed": [4, -4400],  # rad/s, a line in us
        "pulse_thrust": [1.25e-5, -0.0275, 15.125],  # N, a parabola in us
        "max_thrust": 8,
    }
    for n in range(6)
]

with quadc.connect(*sys.argv[1:2]) as client:
    id = client.create("rp1", start={"state": "hover", "height": 1, "euler": [0.2, 0, 0]})
    inertia = np.array(client.request(f"{id}/srv/physical_params")["inertia"])
    for tick in range(400):
        if tick == 50:
            client.request(f"{id}/srv/rotors", rotors=SIX)
            client.request(f"{id}/srv/skin", skin="gold")
        state = client.state(id)
        thrust = 9.81 + 9 * (2 - state["position"][2]) - 6 * state["velocity"][2]
        turn = -72 * np.array(state["attitude"][1:]) - 12 * np.array(state["body_rates"])
        client.send(id, "wrench", [thrust, *inertia * turn])  # the mixer knows the new rotors
        client.advance(0.01)

    state = client.state(id)
    print("pulses:", *np.round(state["pulses"]))
    print(f"height: {state['position'][2]:.2f} m")
    client.request(f"{id}/srv/delete")
