"""Keys that say the same thing in different ways, so that only one of each group can count."""

ALTERNATIVES = (
    ("rotors", "layout"),
    ("rotors", "arm_length"),
    ("rotors", "reversed_spins"),
    ("thrust_coefficient", "thrust_curve", "pulse_thrust"),
    ("torque_coefficient", "torque_curve", "pulse_torque"),
    ("throttle_curve", "motor_kv"),
    ("throttle_curve", "motor_resistance"),
    ("battery_capacity", "battery_mah"),
)


def displaced_by(key: str) -> set[str]:
    """The keys that give way when `key` is overridden, or is set for one rotor."""
    return {other for group in ALTERNATIVES if key in group for other in group} - {key}
