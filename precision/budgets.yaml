# What `quadc precision --check` holds RP-1 to, in metres.
# With no variant, a model has both remedies, and a flight stack flies a float64 plant.
format: 1
budgets:
  - {scenario: full_throttle_roll, scalar: float64, variant: plain, drift: 1e-13}
  - {scenario: full_throttle_roll, scalar: float32, variant: plain, drift: 5e-5}
  - {scenario: full_throttle_roll, scalar: float32, drift: 1e-6}
  - {scenario: full_throttle_roll, scalar: posit32, drift: 1e-7}
  - {scenario: full_throttle_roll, scalar: fixed32, drift: 2e-5}
  - {scenario: full_throttle_roll, scalar: float16, drift: 0.002}
  - {scenario: full_throttle_roll, scalar: posit16, drift: 0.001}
  - {scenario: full_throttle_roll, scalar: bfloat16, drift: 0.01}

  - {scenario: free_fall, scalar: float16, drift: 0.005}
  - {scenario: free_fall, scalar: posit16, drift: 0.002}
  - {scenario: free_fall, scalar: bfloat16, drift: 0.02}

  - {scenario: tumble, scalar: posit16, drift: 0.005}
  - {scenario: tumble, scalar: bfloat16, drift: 0.06}

  - {scenario: battery_sag, scalar: float16, drift: 0.01}
  - {scenario: battery_sag, scalar: posit16, drift: 0.02}

  - {scenario: closed_loop_hover, scalar: posit16, tracking_error: 0.01}
  - {scenario: closed_loop_hover, scalar: bfloat16, tracking_error: 0.04}

  - {scenario: figure_eight, scalar: float32, drift: 1e-5}
  - {scenario: figure_eight, scalar: fixed32, drift: 0.001}
  - {scenario: figure_eight, scalar: posit16, rms_tracking_error: 0.01}
  - {scenario: figure_eight, scalar: bfloat16, rms_tracking_error: 0.04}

  - {scenario: far_flight, scalar: float16, drift: 0.04}
  - {scenario: far_flight, scalar: posit16, drift: 0.04}
