# A 12 g flapper with the size and mass of Purdue's robotic hummingbird. Figures marked "Purdue" are
# from its simulator (Fei, Tu, Yang, Zhang and Deng, 2019; purdue-biorobotics/flappy). That robot
# has a sprung motor for each wing and no servos, so this is no model of it.
format: 1
name: Flapper
mass: 0.01245                          # kg; Purdue, with the wings
inertia: [4.24e-6, 3.97e-6, 2.44e-6]   # kg m^2; Purdue, of the torso alone
drag_quadratic: 0.0006                 # N/(m/s)^2; a guess, for 10 cm^2 of body
wings:
  length: 0.07                         # m; Purdue
  chord: [0.023, 0.0255, 0.0235, 0.019, 0.0105]   # m; a guessed outline, with Purdue's mean of 0.0212
  hinge: [0, 0.014, 0.019]             # m; Purdue
  angle_of_attack: 0.785               # rad; Purdue, where the wing's rotation stops
  amplitude: 1.1                       # rad; a guess, which makes it hover near Purdue's 34 Hz
  max_frequency: 48                    # Hz; a guess
  inertia: 1.1e-7                      # kg m^2; Purdue's membrane and spar, each about its own centre
envelope:
  airspeed: 3                          # m/s; a guess
  body_rate: 25                        # rad/s; a guess. Each wingbeat pitches the body at several rad/s
