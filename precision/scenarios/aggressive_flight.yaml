format: 1
summary: >-
  The flight stack catches a vehicle that is thrown at 4 m/s, tilted and turning. It then flies
  a slalom, from an IMU and motion capture.
vehicle: rp1
duration: 8
start: {state: hover, height: 15, velocity: [4, 0, 1], euler: [0.8, -0.5, 0], body_rates: [5, 3, 2]}
components:
  - sensor/imu
  - sensor/mocap
  - use: controller/flight_stack
    mission:
      - at: 1.5
      - minimum_snap: {points: [[4, 0, 15], [7, 2, 16], [10, -2, 14], [13, 2, 16], [16, 0, 15]], speed: 4}
