format: 1
name: Stored rotors
fitted_from: rp1
frame: frd
mass: 0.8
inertia: [[0.003, 0.0001, 0], [0.0001, 0.004, 0], [0, 0, 0.006]]
center_of_mass: [0.002, 0.001, -0.01]
drag_linear: [0.1, 0.2, 0.3]
drag_quadratic: 0.01
gravity: 9.8
ground_z: -1
command_delay: 0.002
air_mode: true
body_radius: 0.04
crash_speed: 5
envelope: {airspeed: 20, body_rate: 12, rotor_speed: [0.05, 0.9]}
battery_cells: 4
battery_mah: 1500
battery_resistance: 0.02
nominal_voltage: 16
avionics_power: 3
thrust_curve: [1.0e-6, 1.0e-5, -0.01]
torque_curve: [1.5e-8, 1.0e-7, 0]
max_thrust: 9
motor_time_constant: 0.02
motor_time_constant_down: 0.03
motor_kv: 2400
motor_resistance: 0.1
power_coefficient: 1.0e-9
rotor_radius: 0.06
rotor_inertia: 4.0e-6
rotor_drag: [3.0e-5, 2.0e-5]
translational_lift: 0.002
flapping: 1.0e-7
ground_effect: true
rotors:
  - &ccw {position: [0.1, 0.1, 0], spin: ccw}
  - {<<: *ccw, position: [-0.1, -0.1, 0]}
  - {position: [0.1, -0.1, 0], spin: cw, axis: [0, 0.41, -8.4]}
  - {position: [-0.1, 0.1, 0], spin: cw, max_thrust: 8, thrust_coefficient: 1.1e-6}
