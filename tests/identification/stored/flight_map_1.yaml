# A column map in format 1. Every later release must read it, so never change it.
format: 1
world_frame: ned
body_frame: frd
time: {columns: Time stamp, unit: ms}
commands:
  columns: [m1, m2, m3, m4]
  unit: throttle
  range: [1000, 2000]
gyro: {columns: [gx, gy, gz], unit: deg/s}
accel: {columns: [ax, ay, az], unit: g}
position: {columns: [north, east, down], unit: cm}
velocity: {columns: [vn, ve, vd], unit: mm/s}
attitude: {columns: [qx, qy, qz, qw], unit: xyzw}
voltage: {columns: battery, unit: mV}
rotor_speeds: {columns: [w1, w2, w3, w4], unit: Hz}
