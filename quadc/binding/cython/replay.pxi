# Drives a float64 model along a log. Each row has a state vector, a command, a wind and a voltage.

cdef enum:
    ATTITUDE_AT = 6
    RATES_AT = 10
    SPEEDS_AT = 13


@cython.final
cdef class Replay:
    """`states` holds the body's logged motion, and valid rotor speeds and energy in its first row.

    Rows are `dt` apart, which is crossed in `substeps`. The model's command delay plays no part.
    """

    cdef const core.qc_engine *engine
    cdef Kernel kernel
    cdef core.qc_fleet fleet
    cdef core.qc_order order
    cdef double *states
    cdef const double *commands
    cdef const double *voltages
    cdef const double *winds
    cdef Py_ssize_t rows, size
    cdef double dt
    cdef tuple kept

    def __cinit__(self, Stepper model not None, states, commands, kind, voltages, winds,
                  double dt, int substeps):
        cdef Format form = model._format
        if form is None or form.engine.scalar != "float64" or form.effects != KEEPS_CRASH:
            raise ValueError("a replay needs a plain float64 model")
        if kind not in ("speed", "throttle") or substeps < 1 or not states.flags.writeable:
            raise ValueError("a replay needs speeds or throttles, steps, and states to fill")
        self.engine, self.fleet, self.dt = form.engine.c, model.fleet, dt
        self.fleet.effects &= ~KEEPS_CRASH  # a row holds only the vector
        self.rows, self.size = len(states), form.size
        self.states = doubles_of(states, self.rows * self.size)
        self.commands = doubles_of(commands, self.rows * form.rotors)
        self.voltages = NULL if voltages is None else doubles_of(voltages, self.rows)
        self.winds = NULL if winds is None else doubles_of(winds, self.rows * 3)
        if winds is not None:
            self.fleet.effects |= <unsigned>EFFECTS["WIND"]
        self.order.kind, self.order.commands_are_float = KINDS[kind], False
        self.order.dt, self.order.steps = dt / substeps, substeps
        self.kernel = kernel_for(form.engine, form.rotors, self.fleet.effects, self.order.kind)
        self.kept = (model, states, commands, voltages, winds)

    cdef void point_at(self, Py_ssize_t row, double *x) noexcept nogil:
        self.fleet.states = x
        self.order.commands = self.commands + row * self.fleet.rotors
        self.order.voltages = self.voltages + row if self.voltages else NULL
        if self.winds:
            self.fleet.wind.first = self.winds + 3 * row

    def follow(self):
        """Fill in every row's rotor speeds and energy, with the body held to the log.

        Returns for each row the acceleration, and the mean angular acceleration to the next row.
        """
        result = np.empty((self.rows, 6))
        cdef double *out = doubles_of(result, self.rows * 6)
        cdef double x[MAX_VECTOR]
        cdef double rate[MAX_VECTOR]
        cdef double *logged
        cdef Py_ssize_t row, i
        cdef core.qc_step_blocks *step_blocks = self.kernel.for_work(self.rows * self.order.steps)
        with nogil:
            for row in range(self.rows):
                logged = self.states + row * self.size
                if row > 0:
                    for i in range(SPEEDS_AT, self.size):
                        logged[i] = x[i]
                memcpy(x, logged, self.size * sizeof(double))
                self.point_at(row, x)
                self.engine.single.derivative(&self.fleet, &self.order, rate)
                step_blocks(&self.fleet, &self.order, 0, 1)
                for i in range(3):
                    out[6 * row + i] = rate[3 + i]
                    out[6 * row + 3 + i] = (x[RATES_AT + i] - logged[RATES_AT + i]) / self.dt
        return result

    def predict(self, Py_ssize_t start, Py_ssize_t marks, Py_ssize_t stride):
        """After `follow`: the position after each of `marks` times `stride` rows from `start`.

        Position and velocity run free. Attitude, rates and rotor speeds are each row's own.
        """
        if not (0 <= start < self.rows and 0 < stride <= self.rows
                and 0 <= marks <= (self.rows - start) // stride):
            raise ValueError("the prediction must lie within the rows")
        result = np.empty((marks, 3))
        cdef double *out = doubles_of(result, marks * 3)
        cdef double x[MAX_VECTOR]
        cdef Py_ssize_t row, carried = (self.size - ATTITUDE_AT) * sizeof(double)
        cdef core.qc_step_blocks *step_blocks = self.kernel.for_work(
            marks * stride * self.order.steps
        )
        memcpy(x, self.states + start * self.size, ATTITUDE_AT * sizeof(double))
        for row in range(start, start + marks * stride):
            memcpy(x + ATTITUDE_AT, self.states + row * self.size + ATTITUDE_AT, carried)
            self.point_at(row, x)
            step_blocks(&self.fleet, &self.order, 0, 1)
            memcpy(out + 3 * ((row - start) // stride), x, 3 * sizeof(double))
        return result
