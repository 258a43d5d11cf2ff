"""The most that one log may hold. Each bounds the time or the memory that it takes to use."""

MAX_BYTES = 2 << 30
MAX_HOURS = 2  # of commands, less their pauses
MAX_STEPS_BACK = 100  # of the clock
MAX_ULOG_TOPICS = 2_000
MAX_ULOG_FIELDS = 10_000  # in one topic, with its arrays and nested types written out
MAX_BLACKBOX_BYTES = 256 << 20  # of a raw log, which is decoded in Python
MAX_BLACKBOX_FLIGHTS = 1_000
MAX_BLACKBOX_FIELDS = 256  # in one frame
MAX_BLACKBOX_BAD_FRAMES = 100_000  # in one flight
MAX_BLACKBOX_SETTINGS = 1_000  # lines above a CSV file's headings

LARGEST = 1e12  # in SI: a value beyond it counts as no number
LEAST_VOLTAGE = 1.0  # V: so does a lower reading
