# A column map in format 1. Every later release must read it, so never change it.
format: 1
commands: {columns: duty, unit: throttle, range: [0, 100]}
thrust: {columns: "load [kg]", unit: kgf, rotors: 2}
voltage: {columns: supply, unit: V}
rotor_speeds: {columns: [left, right], unit: rpm}
