"""The most that one log may hold. Each bounds the time or the memory that it takes to use."""

MAX_BYTES = 2 << 30
MAX_HOURS = 2  # of commands, less their pauses
MAX_STEPS_BACK = 100  # of the clock
MAX_ULOG_TOPICS = 2_000
MAX_ULOG_FIELDS = 10_000  # in one topic, with its arrays and nested types written out

LARGEST = 1e12  # in SI: a value beyond it counts as no number
LEAST_VOLTAGE = 1.0  # V: so does a lower reading
