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
cdef unsigned LAYOUT = COMPENSATED | CARRIES_SUMS | KEEPS_CRASH | WORLD  # of a stored state


cdef int checked_rotors(int rotors) except -1:
    if not 1 <= rotors <= min(core.qc_max_rotors, MAX_COMMAND):
        raise ValueError(f"cannot have {rotors} rotors")
    return rotors


cdef int parameter_count(int rotors) except -1:
    return core.qc_counts_for(checked_rotors(rotors)).parameters


cdef int constant_count(int rotors) except -1:
    return core.qc_counts_for(checked_rotors(rotors)).constants


cdef int extra_count(int rotors) except -1:
    return core.qc_counts_for(checked_rotors(rotors)).extras


def bad_parameter(parameters, int rotors):
    """The name of the first parameter that breaks I1, or None."""
    cdef const double *given = doubles_of(parameters, parameter_count(rotors))
    cdef const char *name = core.qc_bad_parameter(given, rotors)
    return name.decode() if name else None


def speed_for_thrust(parameters, int rotors, thrusts):
    cdef const double *given = doubles_of(parameters, parameter_count(rotors))
    cdef const double *wanted = doubles_of(thrusts, rotors)
    cdef int i
    return np.array([core.qc_speed_for_thrust(given, rotors, i, wanted[i]) for i in range(rotors)])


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
    for i in range(room.shape[0]):
        core.qc_fit_queue(
            &room[i, 0, 0], room.shape[2], in_use[i], steps[i], rows, dt, &present[i, 0]
        )
    return fitted[:, :rows]


def prepare(parameters, int rotors, bint scaled, Engine trimmer=None):
    """For each row of parameters: its constants, extras, state units and outline.

    An outline is the effects, the controllable axes, the longest time step, and the units of
    rotor speed, energy, moment and pulse width. The first is trimmed for `trimmer`, if given.
    """
    cdef Py_ssize_t row, count = len(parameters), width = parameter_count(rotors)
    cdef double[:, ::1] constants = np.empty((count, constant_count(rotors)))
    cdef double[:, ::1] extras = np.empty((count, extra_count(rotors)))
    cdef double[:, ::1] units = np.empty((count, core.qc_vector_size(rotors, 0)))
    cdef double[:, ::1] outlines = np.empty((count, 7))
    cdef const double *given = doubles_of(parameters, count * width)
    cdef core.qc_outline outline
    for row in range(count):
        core.qc_choose_units(given + row * width, rotors, scaled, &outlines[row, 3])
        if trimmer is not None:
            core.qc_prepare(
                given + row * width, rotors, &outlines[row, 3], &constants[row, 0],
                &extras[row, 0], &units[row, 0]
            )
            outlines[row, 3] *= trimmer.single().trim(&constants[row, 0], rotors)
        outline = core.qc_prepare(
            given + row * width, rotors, &outlines[row, 3], &constants[row, 0], &extras[row, 0],
            &units[row, 0]
        )
        outlines[row, 0], outlines[row, 1] = outline.effects, outline.controllable
        outlines[row, 2] = outline.longest_timestep
    return np.asarray(constants), np.asarray(extras), np.asarray(units), np.asarray(outlines)
