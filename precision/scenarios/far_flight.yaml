format: 1
summary: The flight stack flies a leg of 20 m on GPS, 1.5 km from the origin.
vehicle: rp1
duration: 9
start: {state: hover, position: [1300.3, -750.6, 20]}
components:
  - sensor/imu
  - sensor/barometer
  - sensor/magnetometer
  - sensor/gps
  - use: controller/flight_stack
    mission:
      - at: 1
      - waypoints: {points: [[1316, -738, 22]], speed: 4}
