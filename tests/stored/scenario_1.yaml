format: 1
name: Stored scenario
summary: Nearly every key and plugin.
dt: 0.002
duration: 0.02
seed: 7
guards: {enabled: true, max_rate: 40}
controller: float64
world:
  wind: [1, 2, 0]
  gusts: [{velocity: [0, 3, 0], start: 0.004, duration: 0.5}]
  turbulence: {intensity: [0.5, 0.4, 0.3], length_scale: [60, 50, 10], seed: 3}
  gravity: 9.81
  ground_z: -0.5
  boxes: [{center: [5, 0, 1], size: [1, 2, 3], yaw: 0.3}]
  water: [{center: [0, 9, 0], size: [4, 4, 1], yaw: 0.1}]
  contact: impulse
  restitution: 0.2
  friction: 0.5
components:
  - {use: recorder/signals, signals: ["*"], rate: 250}
vehicles:
  - id: stack
    vehicle: {base: rp1, mass: 1.1}
    start: {state: hover, height: 2, euler: [0, 0, 1], velocity: [0.1, 0, 0]}
    components:
      - use: sensor/imu
        rate: 500
        mount: [0.01, 0, 0]
        gyro: {bandwidth: 100, delay: 0.002, bias: [-0.01, 0.02], noise: 0.01, limits: [-30, 30]}
        accel: {lag: 0.004, average: 0.004, resolution: 0.001}
      - {use: sensor/barometer, elevation: 400}
      - {use: sensor/magnetometer, earth: [0, 2.0e-5, -4.0e-5]}
      - {use: sensor/gps, origin: [50, 4, 10], until: 1}
      - {use: sensor/battery, ideal: true}
      - use: controller/flight_stack
        scalar: float32
        in_flight: true
        max_tilt: 0.5
        rate_p: [20, 20, 10]
        notch: 80
        mission:
          - waypoints: {points: [[1, 0, 2, 0], [1, 1, 2, 1]], speed: 2, acceleration: 3, dwell: 1}
          - wait: 1
          - circle: {center: [0, 0, 2], radius: 1, period: 5, laps: 2, yaw: 0}
          - at: 30
          - land
  - id: tilting
    scalar: posit16
    scaled: true
    compensated: true
    start: {position: [0, 3, 1], attitude: [0, 0, 0, 1], body_rates: [0, 0, 1], energy_used: 8}
    changes: [{time: 0.01, mass: 1.2}]
    components:
      - use: controller/schedule
        interpolate: true
        at: {0: hover, 0.01: 1.1 hover + 2 left, 1: [1700, 1700, 1600, 1600]}
      - {use: controller/external, signal: servo/target, size: 1, unit: rad}
      - use: actuator/servo
        lag: 0.03
        max_rate: 5
        limits: [-1, 1]
        tilt: {rotors: [0, 2], about: [0, 1, 0]}
      - {use: actuator/sinusoid, name: wave, amplitude: 0.2, frequency: 2, phase: 1, offset: 0.1}
      - {use: actuator/pd_position, target: wave/angle, inertia: 0.001, stiffness: 1, damping: 0.05}
      - {use: force/schedule, frame: body, at: {0: {force: [1, 0, 0], torque: [0, 0, 0.01]}}}
  - id: stand
    vehicle: vehicle_1_layout.yaml
    fixed: true
    start: {state: rest, height: 1, rotor_speeds: 100}
    components:
      - controller/hover_thrust
      - {use: sensor/wrench, tare: false}
      - {use: sensor/encoder, counts: 1024}
      - {use: sensor/rangefinder, axis: [0, 0, -1], reach: 8}
      - {use: sensor/camera, width: 8, height: 6, fov_deg: 60, euler: [0, 0.3, 0], reach: 50}
  - id: regulated
    components:
      - sensor/mocap
      - use: controller/lqr
        position: [2, 1, 3]
        yaw: 1.5
        weights: {position: 9}
        state: {position: mocap/position}
  - id: predictive
    components:
      - use: controller/mpc
        horizon: 0.5
        nodes: 4
        max_speed: 3
        mission:
          - minimum_snap: {points: [[0, 0, 1], [1, 0, 2]], times: [0, 2]}
          - figure_eight: {center: [0, 0, 2], size: [4, 2], period: 6}
  - id: racer
    components:
      - {use: controller/flight_stack, truth: true, mission: [angle]}
      - use: controller/racer
        speed: 5
        acceleration: 4
        gates: &gates [{center: [0, -3, 2], yaw: 0, size: [3, 2]}, {center: [0, 3, 2], yaw: 3}]
      - {use: sensor/laps, gates: *gates}
