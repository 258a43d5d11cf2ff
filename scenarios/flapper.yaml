format: 1
summary: A 12 g flapper takes off, flies a square as it turns, and lands.
vehicle: flapper
duration: 14
start: rest
components:
  - use: controller/hover_pid
    hold: 0.8
    waypoints:
      - [0, 0, 0.6]
      - [0.8, 0, 0.6]
      - [0.8, 0.8, 1.0, 1.57]
      - [0, 0.8, 1.0]
      - [0, 0, 0.6, 0]
      - [0, 0, 0]
  - actuator/sinusoidal_stroke   # or actuator/dc_motor_crank
  - {use: actuator/servo, name: roll, tilt: {wings: [left, right], about: [1, 0, 0]}}
  - {use: actuator/servo, name: left, tilt: {wings: left, about: [0, 1, 0]}}
  - {use: actuator/servo, name: right, tilt: {wings: right, about: [0, 1, 0]}}
  - force/wings
