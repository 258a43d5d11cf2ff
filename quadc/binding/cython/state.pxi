# A vehicle's state, and the format that says how its bits are read.

@cython.final
cdef class Format:
    """How a state is stored. `units` holds what a stored 1 stands for, in each entry.

    The vector comes first, then any remainders, the crash's code, and a world's turbulence.
    """

    cdef readonly Engine engine
    cdef readonly int rotors, size, crash_index, stored_size
    cdef readonly unsigned effects
    cdef readonly bint compensated, has_memory
    cdef readonly tuple names
    cdef dict slices
    cdef Py_ssize_t nbytes
    cdef const core.qc_single *single
    cdef double units[MAX_VECTOR]
    cdef double per_speed_unit
    cdef tuple key

    def __cinit__(self, scalar, int rotors, unsigned effects, units):
        self.engine = find_engine(scalar)
        self.single = self.engine.single()
        self.rotors = checked_rotors(rotors)
        self.effects = effects & LAYOUT | KEEPS_CRASH
        self.compensated = self.effects & COMPENSATED != 0
        self.has_memory = self.effects & WORLD != 0
        self.size = core.qc_vector_size(rotors, self.effects)
        self.crash_index = core.qc_memory_index(rotors, self.effects)
        self.stored_size = core.qc_stored_size(rotors, self.effects)
        self.nbytes = self.stored_size * self.engine.c.scalar_bytes
        if self.size > MAX_VECTOR:
            raise ValueError("the state vector is too long")
        given = np.array(units, np.float64)
        memcpy(self.units, doubles_of(given, self.size), self.size * sizeof(double))
        self.key = (self.engine.scalar, rotors, self.effects, tuple(given.tolist()))
        self.name_entries()
        self.per_speed_unit = 1 / given[self.slices["rotor_speeds"].start]

    cdef name_entries(self):
        names = []
        self.slices = {}
        for field, _, components, _ in TABLES["state_fields"]:
            start = len(names)
            if components:
                suffixes = range(self.rotors) if components == "#" else components
                names += [f"{field}_{suffix}" for suffix in suffixes]
                self.slices[field] = slice(start, len(names))
            else:
                names.append(field)
                self.slices[field] = start
        if len(names) != self.size:
            raise ValueError("the state's fields do not match its size")
        self.names = tuple(names)

    @property
    def fields(self):
        """Where each field is in the vector: a slice, or the index of a single number."""
        return dict(self.slices)

    @property
    def state_units(self):
        return new_vector(self.units, self.size)

    def __reduce__(self):
        return Format, self.key

    def __eq__(self, other):
        return type(other) is Format and self.key == (<Format>other).key

    def __hash__(self):
        return hash(self.key)

    def __str__(self):
        kind = "compensated " if self.compensated else ""
        world = "in a world with obstacles or moving air" if self.has_memory else "in plain air"
        return f"{kind}{self.engine.scalar} with {self.rotors} rotors {world}"

    cdef State blank(self):
        global format_of_next_state
        format_of_next_state = self
        return State.__new__(State)

    cdef void decode(self, const void *stored, double *values) noexcept nogil:
        """The vector, in SI."""
        self.single.decode(self.rotors, self.effects, stored, self.units, values)

    cdef int crash_in(self, const void *stored) noexcept nogil:
        """The core's code for why the vehicle crashed, or 0."""
        cdef double code = 0
        cdef Py_ssize_t at = self.crash_index * self.engine.c.scalar_bytes
        self.single.widen(<const char *>stored + at, &code, 1)
        return <int>code if 0 <= code < 8 else 0

    def from_vector(self, vector):
        """Round an SI vector to a state with no remainders."""
        values = np.zeros(self.stored_size)
        with np.errstate(all="ignore"):
            values[: self.size] = vector / new_vector(self.units, self.size)
        return self.from_bits(self.engine.narrow(values))

    def from_bits(self, bits, clock=(0, 0), queue=None, double queue_dt=0):
        """The state that stores these patterns, remainders and memory included."""
        cdef State state = self.blank()
        stored = np.ascontiguousarray(bits)
        memcpy(state.data, self.engine.bits_of(stored, self.stored_size), self.nbytes)
        state.clock[0], state.clock[1] = clock
        if queue is not None and len(queue):
            state.queue = np.array(queue, self.engine.bits_type).reshape(-1, self.rotors)
            state.queue_dt = queue_dt
        return state

    def adopt(self, State state not None):
        """`state` in this format, or None if they differ in more than carrying the sums."""
        cdef Format its = state._format
        if its.key == self.key:
            return state
        if its.key != (*self.key[:2], self.effects ^ CARRIES_SUMS, *self.key[3:]):
            return None
        stored, given = np.zeros(self.stored_size, self.engine.bits_type), state._stored
        stored[: self.size], stored[self.crash_index :] = state.bits, given[its.crash_index :]
        return self.from_bits(stored, *state._history)

    cdef State in_own_units(self, State state):
        """Another release may have chosen another unit of speed for a compensated model.

        Entries whose unit differs are rounded again, and lose their remainders.
        """
        cdef Format its = state._format
        stored, ratios = np.array(state._stored), its.state_units / self.state_units
        changed = np.flatnonzero(ratios != 1)
        stored[changed] = self.engine.narrow(self.engine.widen(stored[changed]) * ratios[changed])
        stored[self.size + changed] = 0
        clock, queue, queue_dt = state._history
        if queue is not None:
            speeds = self.engine.widen(np.array(queue, self.engine.bits_type))
            queue = self.engine.narrow(speeds * (self.per_speed_unit / its.per_speed_unit))
        return self.from_bits(stored, clock, queue, queue_dt)


def restore_state(Format form not None, bits, *history):
    if len(bits) == form.crash_index:  # as 0.1.0 stored a state in plain air
        bits = [*bits, 0]
    return form.from_bits(np.array(bits, form.engine.bits_type), *history)


# Passing it as an argument would cost a tenth of `Model.step`. No Python runs in between.
cdef Format format_of_next_state = None

CRASHES = (None, "impact", "inverted", "water")


@cython.final
@cython.no_gc
@cython.freelist(16)
cdef class State:
    """One vehicle's state in one number type. Immutable; a `Model` makes it.

    The fields are float64 copies in SI units, widened exactly.
    """

    cdef readonly Format _format
    cdef void *data  # `room`, if that is large enough
    cdef double room[19]
    cdef bytes more_room  # an object, since a `__dealloc__` would slow every step
    cdef uint64_t clock[2]  # nanoseconds, and the stream of turbulence
    cdef object queue  # delayed speeds, newest first, or None; never changed once it is here
    cdef double queue_dt

    def __cinit__(self):
        global format_of_next_state
        cdef Format form = format_of_next_state
        format_of_next_state = None
        if form is None:
            raise TypeError("a State comes from model.hover(), model.rest() or model.state()")
        self._format = form
        self.data = self.room
        if <size_t>form.nbytes > sizeof(self.room):
            self.more_room = PyBytes_FromStringAndSize(NULL, form.nbytes)
            self.data = PyBytes_AS_STRING(self.more_room)

    cdef field(self, str name):
        cdef double values[MAX_VECTOR]
        cdef int start, stop
        self._format.decode(self.data, values)
        where = self._format.slices[name]
        if type(where) is not slice:
            return values[<int>where]
        start, stop = where.start, where.stop
        return new_vector(values + start, stop - start)

    @property
    def position(self):
        """Of the centre of mass, in m, east-north-up."""
        return self.field("position")

    @property
    def velocity(self):
        """In m/s, east-north-up."""
        return self.field("velocity")

    @property
    def attitude(self):
        """The quaternion (w, x, y, z) that turns body vectors into world vectors."""
        return self.field("attitude")

    @property
    def body_rates(self):
        """In rad/s, forward-left-up."""
        return self.field("body_rates")

    @property
    def rotor_speeds(self):
        """In rad/s."""
        return self.field("rotor_speeds")

    @property
    def energy_used(self):
        """In J."""
        return self.field("energy_used")

    @property
    def vector(self):
        """Every field, in the order of `model.state_names`."""
        cdef double values[MAX_VECTOR]
        self._format.decode(self.data, values)
        return new_vector(values, self._format.size)

    @property
    def scalar(self):
        """The name of the number type."""
        return self._format.engine.scalar

    @property
    def crash(self):
        """None, or why the vehicle first crashed: "impact", "inverted", "water" or "diverged"."""
        cdef int code = self._format.crash_in(self.data)
        return "diverged" if code == len(CRASHES) else CRASHES[code % len(CRASHES)]

    @property
    def _history(self):
        """What `Format.from_bits` takes after the bits."""
        queue = None if self.queue is None else tuple(map(tuple, self.queue.tolist()))
        return (self.clock[0], self.clock[1]), queue, self.queue_dt

    @property
    def bits(self):
        """The stored bit pattern of each entry of `vector`, as unsigned integers."""
        return self._stored[: self._format.size]

    @property
    def _stored(self):
        stored = np.empty(self._format.stored_size, self._format.engine.bits_type)
        memcpy(cnp.PyArray_DATA(stored), self.data, self._format.nbytes)
        return stored

    def replace(self, **fields):
        """A copy with these fields rounded to the state's type. The result is not checked."""
        cdef Format form = self._format
        vector, replaced = np.zeros(form.size), np.zeros(form.size, bool)
        for name, value in fields.items():
            where = form.slices[arguments.choice("state field", name, form.slices)]
            vector[where] = arguments.array(name, value, vector[where].shape, finite=False)
            replaced[where] = True
        everywhere = np.zeros(form.stored_size, bool)
        remainders = replaced
        if form.effects & CARRIES_SUMS:  # a sum that is given back as it was keeps its remainder
            remainders = (replaced & (vector != self.vector))[[0, 1, 2, -1]]
        everywhere[: form.crash_index] = np.append(replaced, remainders)[: form.crash_index]
        stored = np.where(everywhere, form.from_vector(vector)._stored, self._stored)
        return form.from_bits(stored, *self._history)

    cdef tuple identity(self):
        return self._format.key, (<char *>self.data)[: self._format.nbytes], self._history

    def __eq__(self, other):
        if type(other) is not State:
            return NotImplemented
        return self.identity() == (<State>other).identity()

    def __hash__(self):
        return hash(self.identity())

    def __reduce__(self):
        return restore_state, (self._format, self._stored.tolist(), *self._history)

    def __repr__(self):
        shown = [
            f"{name}={np.round(self.field(name), 6).tolist()}" for name in self._format.slices
        ]
        shown += [f"crash={self.crash!r}"] if self.crash else []
        return f"State({self.scalar}, {', '.join(shown)})"
