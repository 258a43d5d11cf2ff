"""Takes off and holds 2 m by pulse widths. Start `quadc serve`, and then run this."""

import sys

import numpy as np

import quadc

with quadc.connect(*sys.argv[1:2]) as client:
    id = client.create(*sys.argv[2:3])  # RP-1, or the bundled vehicle named after the endpoint
    airframe = client.request(f"{id}/srv/rotors")
    low, high = np.transpose([rotor["pulse_band"] for rotor in airframe["rotors"]])
    hover = np.divide(airframe["hover_speeds"], airframe["max_speeds"])  # a share of the band

    for _ in range(400):
        state = client.state(id)
        climb = 6 * (2 - state["position"][2]) - 5 * state["velocity"][2]  # m/s^2
        share = hover * np.sqrt(np.clip(1 + climb / 9.81, 0.2, 2))  # thrust goes as speed squared
        client.send(id, "pulses", low + (high - low) * share.clip(0, 1))
        client.advance(0.01)

    print(f"height: {client.state(id)['position'][2]:.2f} m")
    client.request(f"{id}/srv/delete")
