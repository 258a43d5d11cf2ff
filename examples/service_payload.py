"""Adds a payload under a running controller. Start `quadc serve`, and then run this."""

import sys

import quadc

PERIOD = 0.01  # s

with quadc.connect(*sys.argv[1:2]) as client:
    id = client.create("rp1", start={"state": "hover", "height": 2})
    integral, lowest = 0.0, 2.0
    for tick in range(600):
        if tick == 100:
            print("mass:", client.request(f"{id}/srv/physical_params", mass=1.4)["mass"], "kg")
        state = client.state(id)
        error = 2 - state["position"][2]
        integral, lowest = integral + error * PERIOD, min(lowest, state["position"][2])
        thrust = 9.81 + 27 * error + 27 * integral - 9 * state["velocity"][2]  # tuned for 1 kg
        client.send(id, "wrench", [thrust, 0, 0, 0])
        client.advance(PERIOD)

    print(f"it sank to {lowest:.2f} m, and recovered on {thrust:.1f} N")
    print(f"height: {client.state(id)['position'][2]:.2f} m")
    client.request(f"{id}/srv/delete")
