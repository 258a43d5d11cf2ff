# Many vehicles, in arrays of shape (blocks, values, lanes) that the caller owns.

cdef enum:
    BLOCK_STEPS_BETWEEN_SIGNAL_CHECKS = 1 << 17
    SOFTWARE_COST = 64


@cython.final
cdef class Fleet:
    """A checked view of those arrays. Constants, extras and wind may have one block for all.

    Clocks and delays have a row for every lane. What the shape does not use may be None.
    """

    cdef Engine engine
    cdef core.qc_fleet c
    cdef Py_ssize_t blocks
    cdef tuple kept, rate_arrays, nominal_arrays
    cdef Kernel kernel  # for the last kind of command

    def __cinit__(self, Engine engine not None, Py_ssize_t count, int rotors, unsigned effects,
                  constants, extras, wind, states, Scenery scenery, clocks, queues, delays):
        if engine.c == NULL or not 0 < count < (<Py_ssize_t>1 << 40):
            raise ValueError("a fleet needs an engine and at least one vehicle")
        self.engine, self.blocks = engine, (count + engine.lanes - 1) // engine.lanes
        cdef Py_ssize_t places = self.blocks * engine.lanes
        self.c.count, self.c.rotors, self.c.effects = count, rotors, effects
        self.c.constants = self.own_or_shared(constants, constant_count(rotors))
        self.c.wind = self.own_or_shared(wind, 3)
        self.c.states = engine.bits_of(states, self.blocks * core.qc_stored_size(rotors, effects))
        if extras is not None or effects & ~(BASE_EFFECTS | ZERO_TERMS):
            self.c.extras = self.own_or_shared(extras, extra_count(rotors))
        attach_scenery(&self.c, scenery, engine)
        if clocks is not None or self.c.scenery.is_turbulent or self.c.scenery.gust_count:
            self.c.clocks = <uint64_t *>buffer_of(clocks, places * 16, 8)
        if queues is not None:
            delays = np.array(delays, np.intc)  # a copy, which stays as it was checked
            self.c.delays = <const int *>buffer_of(delays, places * sizeof(int), sizeof(int))
            self.c.queue_rows = max(0, delays.max())
            self.c.queues = engine.bits_of(queues, self.blocks * self.c.queue_rows * rotors)
        self.kept = (constants, extras, wind, states, scenery, clocks, queues, delays)

    cdef core.qc_strided own_or_shared(self, array, Py_ssize_t width) except *:
        cdef bint shared = len(array) == 1
        cdef core.qc_strided values
        values.stride = 0 if shared else width * self.engine.lanes * self.engine.c.scalar_bytes
        values.first = self.engine.bits_of(array, width if shared else width * self.blocks)
        return values

    def set_rate_loops(self, gains, loops):
        """What the kind of command "rates" needs. Gains may have one block for all."""
        cdef core.qc_strided strided = self.own_or_shared(gains, core.qc_stack_sizes.rate_gains)
        self.c.rate_loops = self.engine.bits_of(loops, self.blocks * LOOP_SIZE)
        self.c.rate_gains = strided
        self.rate_arrays = (gains, loops)

    def set_nominal(self, constants, extras, speed_ratios):
        """One block of the vehicle that the rate loops believe in. The ratios may be None."""
        cdef const void *base = self.engine.bits_of(constants, constant_count(self.c.rotors))
        cdef const void *further = self.engine.bits_of(extras, extra_count(self.c.rotors))
        cdef core.qc_strided ratios = [NULL, 0]
        if speed_ratios is not None:
            ratios = self.own_or_shared(speed_ratios, 1)
        self.c.nominal_constants, self.c.nominal_extras, self.c.speed_ratios = base, further, ratios
        self.nominal_arrays = (constants, extras, speed_ratios)

    def set_delays(self, const Py_ssize_t[::1] rows not None, const int[::1] delays not None):
        """These vehicles' delays in steps. False, with nothing done, if a queue is too short."""
        cdef Py_ssize_t i
        if rows.shape[0] != delays.shape[0]:
            raise ValueError("each row needs a delay")
        for i in range(rows.shape[0]):
            if not 0 <= rows[i] < <Py_ssize_t>self.c.count:
                raise ValueError("there is no such vehicle")
            if not 0 <= delays[i] <= self.c.queue_rows:
                return False
        for i in range(rows.shape[0] if self.c.delays else 0):
            (<int *>self.c.delays)[rows[i]] = delays[i]
        return True

    def own_kernel(self, int kind):
        """A kernel that this fleet alone uses, and that nothing reviews."""
        self.kernel = Kernel(self.engine, self.c.rotors, self.c.effects, kind)
        return self.kernel

    def step(self, commands, double dt, steps, int threads, kind, voltages):
        """Step in place. False, with nothing done, unless `commands` is a finite plain array."""
        cdef core.qc_order order
        cdef int64_t left = read_steps(steps)
        if not self.read_order(commands, 2, dt, kind, voltages, &order):
            return False
        self.take_steps(&order, left, threads)
        return True

    def step_through(self, commands, double dt, steps, int threads, kind, voltages, units):
        """`step` for each row of `commands`. Returns the vectors before and after each, or None."""
        cdef core.qc_order order
        cdef int64_t each = read_steps(steps)
        if not self.read_order(commands, 3, dt, kind, voltages, &order):
            return None
        cdef Py_ssize_t left = len(commands), size = core.qc_vector_size(self.c.rotors, 0)
        vectors = np.empty((left + 1, self.c.count, size), self.shown_type())
        cdef core.qc_sequence sequence
        sequence.command_stride = commands.nbytes // max(left, 1)
        sequence.reading_stride = vectors.strides[0]
        sequence.reading = self.reading(0, size, units, vectors)
        self.engine.c.read_vectors(&self.c, &sequence.reading, 0, self.blocks)
        sequence.reading.rows = <char *>sequence.reading.rows + sequence.reading_stride

        cdef int64_t together = self.steps_between_signal_checks() // max(each, 1)
        while left > 0:
            sequence.length, order.steps = min(left, max(together, 1)), each
            if together:
                self.run(&order, &sequence, threads)
            else:
                self.take_steps(&order, each, threads)
                self.engine.c.read_vectors(&self.c, &sequence.reading, 0, self.blocks)
            left -= sequence.length
            order.commands = <char *>order.commands + sequence.length * sequence.command_stride
            sequence.reading.rows = (
                <char *>sequence.reading.rows + sequence.length * sequence.reading_stride
            )
            PyErr_CheckSignals()
        return vectors

    cdef bint read_order(self, commands, int axes, double dt, kind, voltages,
                         core.qc_order *order) except -1:
        order.kind, order.dt = RATES if kind == "rates" else KINDS[kind] & 3, dt
        if order.kind == RATES and self.c.rate_loops == NULL:
            raise ValueError("this kind of command needs rate loops")
        if order.kind != SPEED and self.c.extras.first == NULL:
            raise ValueError("this kind of command needs the extras")
        order.voltages = NULL if voltages is None else doubles_of(voltages, self.c.count)
        if not self.is_plain(commands, axes, 4 if order.kind >= WRENCH else self.c.rotors):
            return False
        order.commands, order.applied = cnp.PyArray_DATA(commands), NULL
        order.commands_are_float = cnp.PyArray_TYPE(commands) == cnp.NPY_FLOAT
        return self.engine.c.commands_are_finite(order, cnp.PyArray_SIZE(commands))

    cdef bint is_plain(self, commands, int axes, int width) noexcept:
        return (
            cnp.PyArray_CheckExact(commands)
            and cnp.PyArray_ISCARRAY_RO(commands)
            and cnp.PyArray_TYPE(commands) in (cnp.NPY_FLOAT, cnp.NPY_DOUBLE)
            and cnp.PyArray_NDIM(commands) == axes
            and <size_t>cnp.PyArray_DIM(commands, axes - 2) == self.c.count
            and cnp.PyArray_DIM(commands, axes - 1) == width
        )

    cdef inline int64_t steps_between_signal_checks(self) noexcept:
        cdef int64_t cost = self.blocks * (SOFTWARE_COST if self.engine.is_software else 1)
        return max(1, BLOCK_STEPS_BETWEEN_SIGNAL_CHECKS // cost)

    cdef int take_steps(self, core.qc_order *order, int64_t left, int threads) except -1:
        while left > 0:
            order.steps = min(left, self.steps_between_signal_checks())
            self.run(order, NULL, threads)
            left -= order.steps
            if left > 0:
                PyErr_CheckSignals()
        return 0

    cdef int run(self, const core.qc_order *order, const core.qc_sequence *sequence,
                 int threads) except -1:
        cdef int kind = order.kind
        if self.kernel is None or self.kernel.kind != kind:
            self.kernel = kernel_for(self.engine, self.c.rotors, self.c.effects, kind)
        cdef core.qc_step_blocks *step_blocks = self.kernel.for_work(
            self.blocks * order.steps * (sequence.length if sequence else 1)
        )
        with nogil:
            core.qc_step_fleet(self.engine.c, step_blocks, &self.c, order, sequence, threads)
        return 0

    def columns(self, Py_ssize_t start, Py_ssize_t stop, units):
        """These entries of each vector. `units` has a row for each vehicle, or one for all."""
        if not 0 <= start < stop <= core.qc_vector_size(self.c.rotors, 0):
            raise ValueError("these are no entries of a state vector")
        rows = np.empty((self.c.count, stop - start), self.shown_type())
        cdef core.qc_reading reading = self.reading(start, stop, units, rows)
        self.engine.c.read_vectors(&self.c, &reading, 0, self.blocks)
        return rows

    cdef shown_type(self):
        return np.float32 if self.engine.scalar == "float32" else np.float64

    cdef core.qc_reading reading(self, size_t start, size_t stop, units, rows) except *:
        cdef core.qc_reading reading
        cdef Py_ssize_t size = core.qc_vector_size(self.c.rotors, 0)
        cdef bint shared = len(units) == 1
        reading.start, reading.stop, reading.rows = start, stop, cnp.PyArray_DATA(rows)
        reading.units.first = doubles_of(units, size if shared else size * self.c.count)
        reading.units.stride = 0 if shared else size * sizeof(double)
        return reading

    def valid(self):
        valid = np.empty(self.c.count, bool)
        self.engine.c.mark_valid(&self.c, <unsigned char *>cnp.PyArray_DATA(valid))
        return valid

    def observe(self, out):
        """Fill blocks with each vehicle's wind and electrics."""
        if self.c.extras.first == NULL:
            raise ValueError("observing needs the extras")
        cdef Py_ssize_t width = core.QC_OBSERVED_BEFORE_MOTORS + self.c.rotors
        self.engine.c.observe(&self.c, self.engine.bits_of(out, self.blocks * width))


ctypedef fused word:
    unsigned short
    unsigned int
    uint64_t


cdef void copy_rows(word *blocks, Py_ssize_t width, Py_ssize_t lanes, const Py_ssize_t[::1] rows,
                    const word *values) noexcept:
    cdef Py_ssize_t i, k
    cdef word *first
    for i in range(rows.shape[0]):
        first = blocks + rows[i] // lanes * width * lanes + rows[i] % lanes
        for k in range(width):
            first[k * lanes] = values[i * width + k]


def put_rows(cnp.ndarray blocks not None, const Py_ssize_t[::1] rows not None,
             cnp.ndarray values not None):
    """Copy a row of `values` into each of these rows of `blocks`, if both are plain and alike.

    Returns whether they were.
    """
    cdef Py_ssize_t i, size = cnp.PyArray_ITEMSIZE(blocks)
    if not (
        cnp.PyArray_ISCARRAY(blocks) and cnp.PyArray_NDIM(blocks) == 3 and size in (2, 4, 8)
        and cnp.PyArray_ISCARRAY_RO(values) and cnp.PyArray_NDIM(values) == 2
        and cnp.PyArray_TYPE(values) == cnp.PyArray_TYPE(blocks)
        and cnp.PyArray_ISNUMBER(values)
        and cnp.PyArray_DIM(values, 0) == rows.shape[0]
        and cnp.PyArray_DIM(values, 1) == cnp.PyArray_DIM(blocks, 1)
    ):
        return False
    cdef Py_ssize_t width = cnp.PyArray_DIM(blocks, 1), lanes = cnp.PyArray_DIM(blocks, 2)
    for i in range(rows.shape[0]):
        if not 0 <= rows[i] < cnp.PyArray_DIM(blocks, 0) * lanes:
            raise IndexError("there is no such row")
    cdef void *to = cnp.PyArray_DATA(blocks)
    cdef void *given = cnp.PyArray_DATA(values)
    if size == 2:
        copy_rows(<unsigned short *>to, width, lanes, rows, <unsigned short *>given)
    elif size == 4:
        copy_rows(<unsigned int *>to, width, lanes, rows, <unsigned int *>given)
    else:
        copy_rows(<uint64_t *>to, width, lanes, rows, <uint64_t *>given)
    return True
