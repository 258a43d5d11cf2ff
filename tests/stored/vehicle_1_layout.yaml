format: 1
name: Stored layout
mass: 3
inertia: estimate
ducted: true
layout: octo_coax
arm_length: 0.3
coaxial_spacing: 0.08
coaxial_efficiency: 0.8
battery_capacity: 2e5
battery_sag: 0.1
motor_time_constant: 0.04
torque_coefficient: 0.02
throttle_curve: [-100, 1100, 0]
pulse_band: [1000, 2000]
pulse_speed: [1, -1000]
pulse_thrust: [1.0e-5, -0.02, 10]
