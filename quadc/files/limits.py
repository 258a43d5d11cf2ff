"""How much a file may ask for. `docs/limits.md` lists these, and the limits of other parts."""

# A YAML file. Values and characters are counted with aliases written out.
FILE_BYTES = 1 << 20
DEPTH = 20
VALUES = 100_000
CHARACTERS = 4_000_000
TEXT_LENGTH = 10_000  # of a name or a summary

# An SDF or URDF description. Each of its files has at most FILE_BYTES.
IMPORT_INCLUDES = 100
IMPORT_DEPTH = 20  # of models within models
IMPORT_FRAMES = 1000  # links, joints, frames and nested models

# A scenario. Components, changes and faults are counted over all its vehicles.
VEHICLES = 1000
COMPONENTS = 20_000
CHANGES = 50_000
FAULTS = 2000
COPIED_VALUES = 1_000_000  # of top-level keys, for the vehicles after the first
WORLD_ITEMS = 10_000  # boxes, waters or gusts
WORLD_COPIES = 10_000_000  # all those, times the vehicles and changes
GATES = 200
TERMS = 20  # in a sum such as `hover + 2 left`
SECONDS = 1e9
SHORTEST_DT = 1e-7  # s
STEPS = 10**12
HISTORY_STEPS = 1_000_000  # of a sensor's delay and averaging
SIGNAL_SIZE = 100_000  # numbers
GLOBS = 1000
WORKING_BYTES = 1 << 30  # of states, tables and sensors' histories
RECORDED_BYTES = 4 << 30  # of rows that are kept in memory
EVENTS = 10_000  # of each kind; the rest are counted

# A control law in C.
LAW_FILES = 100  # with those that it includes, which together have at most FILE_BYTES
LAW_SETTINGS = 1000  # numbers
LAW_SIGNALS = 64  # numbers; QC_MAX_LAW_SIGNALS
LAW_MEMORY = 1 << 20  # bytes

# A policy.
POLICY_BYTES = 32 << 20  # of its ONNX file
POLICY_LAYERS = 20
POLICY_WIDTH = 1024
POLICY_WEIGHTS = 500_000

# A trace.
COLUMNS = 1_000_000  # numbers in a row, and in all a simulation's signals
NAME_LENGTH = 1000  # of a signal, or a glob
ABOUT_BYTES = 64 << 20
ABOUT_DEPTH = 40
LINE_LENGTH = 64 << 20  # characters, at the top of a CSV file
EXPANDED_BYTES = 1 << 30  # any file may expand to this,
EXPANSION = 100  # and a large one to this many times its size

# The network service. It has at most VEHICLES at a time, and as many in its trace.
MESSAGE_BYTES = 1 << 18  # of a command or a request
LINK_BYTES = 1 << 20  # of any message that Zenoh takes in
WAITING_MESSAGES = 1024
STEPS_AT_ONCE = 100_000
SENSORS = 16  # of a vehicle
SENSOR_HISTORY = 1.0  # s, of a sensor's delay and averaging
CAMERAS = 8  # of a vehicle
PIXELS = 1920 * 1080
SERVED_COLUMNS = 200_000  # of its trace
SERVED_ABOUT_BYTES = 16 << 20  # of its trace's vehicles and their changes

# A sweep.
RUNS = 1_000_000
