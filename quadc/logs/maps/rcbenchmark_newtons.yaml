# As rcbenchmark.yaml, with the thrust in newtons.
format: 1
commands: {columns: ESC signal (µs), unit: throttle, range: [1000, 2000]}
thrust: {columns: Thrust (N), unit: N}
voltage: {columns: Voltage (V), unit: V}
rotor_speeds: {columns: Motor Electrical Speed (RPM), unit: rpm}
