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
    cdef tuple kept, rate_arrays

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
        if extras is not None or effects & ~BASE_EFFECTS:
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

    def step(self, commands, double dt, steps, int threads, kind, voltages):
        """Step in place. False, with nothing done, unless `commands` is a finite plain array."""
        cdef core.qc_order order
        cdef int64_t left = read_steps(steps)
        order.kind, order.dt = RATES if kind == "rates" else KINDS[kind] & 3, dt
        if order.kind == RATES and self.c.rate_loops == NULL:
            raise ValueError("this kind of command needs rate loops")
        cdef int width = 4 if order.kind >= WRENCH else self.c.rotors
        if order.kind != SPEED and self.c.extras.first == NULL:
            raise ValueError("this kind of command needs the extras")
        order.voltages = NULL if voltages is None else doubles_of(voltages, self.c.count)
        if not self.is_plain(commands, width):
            return False
        order.commands = cnp.PyArray_DATA(commands)
        order.commands_are_float = cnp.PyArray_TYPE(commands) == cnp.NPY_FLOAT
        if not self.engine.c.commands_are_finite(&order, self.c.count * width):
            return False

        cdef int64_t cost = self.blocks * (SOFTWARE_COST if self.engine.is_software else 1)
        cdef int64_t chunk = max(1, BLOCK_STEPS_BETWEEN_SIGNAL_CHECKS // cost)
        while left > 0:
            order.steps = min(left, chunk)
            with nogil:
                core.qc_step_fleet(self.engine.c, &self.c, &order, threads)
            left -= order.steps
            if left > 0:
                PyErr_CheckSignals()
        return True

    cdef bint is_plain(self, commands, int width) noexcept:
        return (
            cnp.PyArray_CheckExact(commands)
            and cnp.PyArray_ISCARRAY_RO(commands)
            and cnp.PyArray_TYPE(commands) in (cnp.NPY_FLOAT, cnp.NPY_DOUBLE)
            and cnp.PyArray_NDIM(commands) == 2
            and <size_t>cnp.PyArray_DIM(commands, 0) == self.c.count
            and cnp.PyArray_DIM(commands, 1) == width
        )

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
