# The field lists, and `prepare` with its neighbours. Parameters are one flat row a vehicle.

cdef dict read_tables():
    cdef const core.qc_field *field = core.qc_tables
    tables, rows = {}, []
    while field.name:
        name = field.name.decode()
        if field.count < 0:
            rows = tables.setdefault(name, [])
        else:
            rows.append((name, field.count, field.components.decode(), field.meaning.decode()))
        field += 1
    return tables


TABLES = read_tables()
EFFECTS = {name: flag for name, flag, _, _ in TABLES["effects"]}
MAX_ROTORS = core.qc_max_rotors
REMAINDER_GAIN = core.qc_remainder_gain

cdef unsigned COMPENSATED = EFFECTS["COMPENSATED"], BASE_EFFECTS = EFFECTS["BASE_EFFECTS"]
cdef unsigned WORLD = EFFECTS["WORLD"], IMPULSE = EFFECTS["IMPULSE"]
cdef unsigned CARRIES_SUMS = EFFECTS["CARRIES_SUMS"], KEEPS_CRASH = EFFECTS["KEEPS_CRASH"]
cdef unsigned ZERO_TERMS = EFFECTS["ZERO_TERMS"]
cdef unsigned LAYOUT = COMPENSATED | CARRIES_SUMS | KEEPS_CRASH | WORLD  # of a stored state


cdef int checked_rotors(int rotors) except -1:
    if not 0 <= rotors <= min(core.qc_max_rotors, MAX_COMMAND):
        raise ValueError(f"cannot have {rotors} rotors")
    return rotors


cdef int parameter_count(int rotors) except -1:
    return core.qc_counts_for(checked_rotors(rotors)).parameters


cdef int constant_count(int rotors) except -1:
    return core.qc_counts_for(checked_rotors(rotors)).constants


cdef int extra_count(int rotors) except -1:
    return core.qc_counts_for(checked_rotors(rotors)).extras


def bad_parameter(parameters, int rotors):
    """The first row that breaks I1 and the name of its parameter, or (0, None)."""
    cdef Py_ssize_t row, count = len(parameters), width = parameter_count(rotors)
    cdef const double *given = doubles_of(parameters, count * width)
    cdef const char *name
    for row in range(count):
        name = core.qc_bad_parameter(given + row * width, rotors)
        if name:
            return row, name.decode()
    return 0, None


def speed_for_thrust(parameters, int rotors, thrusts):
    """For each row of parameters, and each rotor."""
    cdef Py_ssize_t i, count = len(parameters), width = parameter_count(rotors)
    cdef const double *given = doubles_of(parameters, count * width)
    cdef const double *wanted = doubles_of(thrusts, count * rotors)
    speeds = np.empty((count, rotors))
    cdef double *out = doubles_of(speeds, count * rotors)
    for i in range(count * rotors):
        own = given + i // rotors * width
        out[i] = core.qc_speed_for_thrust(own, rotors, i % rotors, wanted[i])
    return speeds


def longest_prediction(parameters, int rotors):
    """The longest stable step, in s."""
    return core.qc_longest_prediction(doubles_of(parameters, parameter_count(rotors)), rotors)


def delays_in_steps(const double[:] delays, double dt):
    cdef int[::1] steps = np.empty(delays.shape[0], np.intc)
    cdef Py_ssize_t i
    for i in range(delays.shape[0]):
        steps[i] = core.qc_delay_in_steps(delays[i], dt)
    return np.asarray(steps)


def step_weights(double dt, bint compensated):
    """The numbers of a `qc_timestep`, before they are rounded."""
    cdef double weights[4]
    core.qc_step_weights(dt, compensated, weights)
    return new_vector(weights, 4)


def cell_voltage(double spent):
    """Of a lithium cell at rest, once this fraction of its energy is spent."""
    return core.qc_cell_voltage(spent)


cdef enum:
    MAX_QUEUE_ROWS = 10000  # more would make every step slow


def fitted_queues(queues, held, old_dts, int rows, double dt, speeds):
    """Queues of (vehicles, rows, rotors) for steps of `dt`, from ones with `held` rows in use.

    An empty queue is filled with its vehicle's row of `speeds`.
    """
    if rows > MAX_QUEUE_ROWS:
        raise InputError(
            f"at dt = {dt:g} s the command_delay is {rows} steps, and the limit is {MAX_QUEUE_ROWS}"
        )
    speeds = np.ascontiguousarray(speeds)
    (count, rotors), length = speeds.shape, np.shape(queues)[1]
    fitted = np.zeros((count, max(rows, length, 1), rotors), speeds.dtype)
    fitted[:, :length] = queues
    cdef unsigned char[:, :, ::1] room = fitted.view(np.uint8)
    cdef const unsigned char[:, ::1] present = speeds.view(np.uint8)
    cdef const int[:] in_use = np.clip(held, 0, length).astype(np.intc)
    cdef const double[:] steps = np.asarray(old_dts, float)
    cdef Py_ssize_t i
    for i in range(room.shape[0] if rotors else 0):
        core.qc_fit_queue(
            &room[i, 0, 0], room.shape[2], in_use[i], steps[i], rows, dt, &present[i, 0]
        )
    return fitted[:, :rows]


cdef enum:
    MOST_CONSTANTS = 1024  # of either kind


def prepare(parameters, int rotors, bint scaled, Engine trimmer=None, Engine rounder=None,
            bint keeps_extras=True):
    """For each row of parameters: its constants, extras, state units and outline.

    The first two are in float64, or else the bit patterns of `rounder`. An outline is the effects,
    the controllable axes, the longest time step, the units of rotor speed, energy, moment and
    pulse width, the zero terms, and the size of the largest constant. The first unit is trimmed
    for `trimmer`, if given.
    """
    cdef Py_ssize_t row, count = len(parameters), width = parameter_count(rotors)
    cdef Py_ssize_t base = constant_count(rotors), further = extra_count(rotors)
    if max(base, further) > MOST_CONSTANTS:
        raise ValueError("the constants do not fit")
    cdef Engine engine = rounder or find_engine("float64")
    cdef const core.qc_single *single = engine.single()
    kind = engine.bits_type if rounder else np.float64
    constants = np.empty((count, base), kind)
    extras = np.empty((count * keeps_extras, further), kind)
    cdef char *constants_at = <char *>cnp.PyArray_DATA(constants)
    cdef char *extras_at = <char *>cnp.PyArray_DATA(extras)
    cdef double[:, ::1] units = np.empty((count, core.qc_vector_size(rotors, 0)))
    cdef double[:, ::1] outlines = np.empty((count, 9))
    cdef const double *given = doubles_of(parameters, count * width)
    cdef double exact[2 * MOST_CONSTANTS]
    cdef double *line
    cdef core.qc_outline outline
    for row in range(count):
        line = &outlines[row, 0]
        core.qc_choose_units(given, rotors, scaled, line + 3)
        if trimmer is not None:
            core.qc_prepare(given, rotors, line + 3, exact, exact + base, &units[row, 0])
            line[3] *= trimmer.single().trim(exact, rotors)
        outline = core.qc_prepare(given, rotors, line + 3, exact, exact + base, &units[row, 0])
        single.refine(exact)
        line[0], line[1], line[2] = outline.effects, outline.controllable, outline.longest_timestep
        line[7], line[8] = outline.zero_terms, largest_size(exact, base + further)
        single.narrow(exact, constants_at + row * base * engine.c.scalar_bytes, base)
        if keeps_extras:
            single.narrow(exact + base, extras_at + row * further * engine.c.scalar_bytes, further)
        given += width
    return constants, extras, np.asarray(units), np.asarray(outlines)


cdef double largest_size(const double *values, Py_ssize_t count) noexcept:
    """Or NaN. Without their signs, the bit patterns have the order of the sizes."""
    cdef uint64_t bits, largest = 0
    cdef double size
    cdef Py_ssize_t i
    for i in range(count):
        memcpy(&bits, values + i, sizeof(bits))
        largest = max(largest, bits << 1)
    largest >>= 1
    memcpy(&size, &largest, sizeof(size))
    return size
