# Jacobians, by dual numbers.

cdef extern from "instruments/linearize.h" nogil:
    ctypedef struct qc_points:
        size_t count
        const double *states
        const uint64_t *clocks
        const int64_t *steps
        bint attitude_as_error, has_contact
        double *values
        double *by_state
        double *by_command
    bint qc_linearize(const core.qc_fleet *, const core.qc_order *, const qc_points *)


def linearize(Stepper model not None, states, clocks, commands, str kind, voltages, double dt,
              steps, bint attitude_as_error, bint has_contact):
    """For each point, the Jacobians and the value. With no `steps` it is of the derivative."""
    cdef Format form = model._format
    if form is None or form.engine.scalar != "float64" or form.compensated:
        raise TypeError("expected a plain float64 model")
    cdef Py_ssize_t count = len(states), rows = form.size - attitude_as_error
    cdef Py_ssize_t width = 4 if kind == "wrench" else form.rotors
    cdef const double *given = doubles_of(commands, count * width)
    cdef core.qc_order order = [KINDS[kind], given, False, NULL, dt, 1, NULL]
    if voltages is not None:
        order.voltages = doubles_of(voltages, count)

    by_state, by_command = np.empty((count, rows, rows)), np.empty((count, rows, width))
    values = np.empty((count, form.size))
    cdef qc_points points = [
        count, doubles_of(states, count * form.stored_size),
        <const uint64_t *>buffer_of(clocks, 16 * count, 8), NULL, attitude_as_error, has_contact,
        doubles_of(values, values.size), doubles_of(by_state, by_state.size),
        doubles_of(by_command, by_command.size),
    ]
    if steps is not None:
        points.steps = <const int64_t *>buffer_of(steps, 8 * count, 8)
    cdef bint had_room
    with nogil:
        had_room = qc_linearize(&model.fleet, &order, &points)
    if not had_room:
        raise MemoryError
    return by_state, by_command, values
