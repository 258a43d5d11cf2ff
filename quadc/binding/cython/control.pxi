# The flight stack alone, and the derivation of its gains.

LOOP_SIZE = core.qc_stack_sizes.onboard_loop


def tune(parameters, int rotors, settings):
    """For each row of parameters: the settings, with every NaN derived, the gains and the times."""
    cdef Py_ssize_t row, count = len(parameters), width = parameter_count(rotors)
    cdef const double *given = doubles_of(parameters, count * width)
    doubles_of(settings, core.qc_stack_sizes.settings)
    cdef double[:, ::1] complete = np.tile(settings, (count, 1))
    cdef double[:, ::1] gains = np.zeros((count, core.qc_stack_sizes.gains))
    cdef int[:, ::1] times = np.zeros((count, core.qc_stack_sizes.times), np.intc)
    for row in range(count):
        core.qc_tune(given + row * width, rotors, &complete[row, 0], &gains[row, 0], &times[row, 0])
    return np.asarray(complete), np.asarray(gains), np.asarray(times)


cdef list law_fields(const core.qc_law_field *field):
    rows = []
    while field.name:
        texts = <bytes>field.name, <bytes>field.type, <bytes>field.unit
        values = [field.values[i] for i in range(5)]
        rows.append((*[text.decode(errors="replace") for text in texts], values))
        field += 1
    return rows


cdef void announce_crash(int number) noexcept nogil:
    cdef const char *words = (
        "quadc: the process crashed with a law in C loaded. Check its indices, pointers and "
        "integer divisions. No earlier file was changed.\n"
    )
    write(2, words, strlen(words))
    signal(number, SIG_DFL)
    raise_(number)


def announce_crashes():
    """Say why the process ends, unless the program has handlers of its own."""
    cdef sigaction_t present
    for number in (SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT):
        if sigaction(number, NULL, &present) == 0 and <void *>present.sa_handler == <void *>SIG_DFL:
            signal(number, announce_crash)


@cython.final
cdef class CompiledLaw:
    """A control law's library. A field is a name, a C type, a unit and default values."""

    cdef const core.qc_compiled_law *c
    cdef readonly int memory_bytes
    cdef readonly bint leads
    cdef readonly double rate
    cdef readonly list settings, signals

    def __cinit__(self, bytes path not None):
        self.c = <const core.qc_compiled_law *>symbol_in(path, "qc_this_law")
        self.memory_bytes, self.leads, self.rate = self.c.memory_bytes, self.c.leads, self.c.rate
        self.settings, self.signals = law_fields(self.c.settings), law_fields(self.c.signals)


@cython.final
cdef class Controller:
    """One stack's memory, in the number type of `model`, whose constants it takes as the truth.

    `law` is None, or a CompiledLaw with the settings and tables that were made for it. A
    mixed stack's `parts` are a model and gains for its estimator, and then for its rate loop.
    """

    cdef core.qc_controller c
    cdef const core.qc_single *single
    cdef tuple kept
    cdef list parts
    cdef object path

    def __cinit__(self, Stepper model not None, gains, times, bint starts_in_flight, law=None,
                  parts=()):
        cdef Engine engine = model._format.engine if model._format else None
        if engine is None:
            raise TypeError("this Model has not been initialised")
        self.single = engine.single()
        cdef Py_ssize_t words = self.single.stack_bytes // 8 + 1
        if law:
            self.c.law = (<CompiledLaw?>law[0]).c
        memory = np.zeros(words + (self.c.law.memory_bytes // 8 + 1 if law else 0))
        numbers = map(np.array, law[1:] if law else ())
        self.kept = (model, np.array(gains), np.array(times), memory, *numbers)
        if law:
            self.c.law_settings = cnp.PyArray_DATA(self.kept[4])
            self.c.law_tables = cnp.PyArray_DATA(self.kept[5])
            self.c.law_memory = <double *>cnp.PyArray_DATA(memory) + words
        self.c.rotors, self.c.memory = model.fleet.rotors, cnp.PyArray_DATA(memory)
        self.c.constants, self.c.extras = model.fleet.constants.first, model.fleet.extras.first
        self.c.gains = engine.bits_of(self.kept[1], core.qc_stack_sizes.gains)
        self.c.times = buffer_of(self.kept[2], core.qc_stack_sizes.times * sizeof(int), sizeof(int))
        self.parts = []
        if parts:
            self.c.estimator = self.part_of(parts[0][0], parts[0][1], False)
            self.c.rate_loop = self.part_of(parts[1][0], parts[1][1], True)
        if starts_in_flight:
            self.single.start_in_flight(&self.c)

    cdef core.qc_part part_of(self, Stepper model, gains, bint is_rate_loop) except *:
        cdef Engine engine = model._format.engine
        cdef const core.qc_single *single = engine.single()
        cdef core.qc_part part
        gains, memory = np.array(gains), np.zeros(single.estimator_bytes // 8 + 1)
        self.parts.append((memory, model, gains))
        part.run = single.run_rate_loop if is_rate_loop else single.run_estimator
        part.rotors, part.memory = model.fleet.rotors, cnp.PyArray_DATA(memory)
        part.constants, part.extras = model.fleet.constants.first, model.fleet.extras.first
        part.gains = engine.bits_of(gains, core.qc_stack_sizes.gains)
        return part

    def take_state_of(self, Controller other not None):
        """Go on from where a controller in the same number types is."""
        self.kept[3][:] = other.kept[3]
        for ours, theirs in zip(self.parts, other.parts):
            ours[0][:] = theirs[0]
        if other.path:
            self.set_path(*other.path)

    def set_path(self, route, segments):
        """Each is an array of bytes."""
        route, segments = np.array(route), np.array(segments)
        cdef const void *head = buffer_of(route, self.single.route_bytes, 8)
        cdef Py_ssize_t count = (<const int *>head)[0]
        self.c.segments = buffer_of(segments, count * self.single.segment_bytes, 8)
        self.c.route, self.path = head, (route, segments)

    def tick(self, unsigned fresh, int request, inputs):
        """The table `status`, and the outputs."""
        cdef int64_t[::1] status = np.empty(len(TABLES["status"]), np.int64)
        signals = 1 + self.c.law.signal_count if self.c.law else 0
        outputs = np.empty(core.qc_stack_sizes.outputs + self.c.rotors + signals)
        self.single.tick(
            &self.c, fresh, request, doubles_of(inputs, core.qc_stack_sizes.inputs),
            &status[0], <double *>cnp.PyArray_DATA(outputs)
        )
        return tuple(status), outputs


@cython.final
cdef class Reference:
    """The stack's reference alone. A point is x, y, z and yaw, and three derivatives of those."""

    cdef object gains, memory, path
    cdef bint joins

    def __cinit__(self, gains, start):
        self.gains, self.memory = np.array(gains), np.zeros(core.qc_reference_bytes // 8)
        self.memory[:16] = np.ravel(start)

    def follow(self, route, segments):
        """Each is an array of bytes, laid out for float64."""
        self.path, self.joins = (np.array(route), np.array(segments)), True

    def advance(self, int ticks):
        """Up to so many points, and whether the route goes on. With no route it halts."""
        cdef const core.qc_single *single = (<Engine>find_engine("float64")).single()
        cdef const void *route = NULL
        cdef const void *segments = NULL
        if self.path:
            route = buffer_of(self.path[0], single.route_bytes, 8)
            segments = buffer_of(self.path[1], (<const int *>route)[0] * single.segment_bytes, 8)
        points = np.empty((ticks, 4, 4))
        cdef int last = core.qc_preview(
            doubles_of(self.gains, core.qc_stack_sizes.gains), cnp.PyArray_DATA(self.memory),
            route, segments, self.joins, ticks, doubles_of(points, 16 * ticks)
        )
        self.path, self.joins = self.path if last > ticks else None, False
        return points[:last], self.path is not None
