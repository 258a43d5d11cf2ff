# One number type on one instruction set.

@cython.final
cdef class Engine:
    cdef const core.qc_engine *c
    cdef readonly object scalar
    cdef readonly str instruction_set
    cdef readonly int lanes
    cdef readonly bint is_software
    cdef readonly object bits_type
    cdef Engine packer  # the type's engine for one vehicle, if lanes hold its values as floats

    cdef const core.qc_single *single(self) except NULL:
        if self.c == NULL or self.c.single == NULL:
            raise TypeError("this engine does not take single vehicles")
        return self.c.single

    @property
    def epsilon(self):
        return self.c.epsilon() if self.c else 0.0

    @property
    def stack_bytes(self):
        return self.single().stack_bytes

    @property
    def estimator_bytes(self):
        return self.single().estimator_bytes

    @property
    def moves_origin(self):
        """Whether a flight stack holds its positions from an origin that follows the vehicle."""
        return bool(self.single().moves_origin())

    def narrow(self, values):
        """Round float64 values to bit patterns."""
        cdef const core.qc_single *single = self.single()
        wide = np.require(values, np.float64, "CA")
        cdef Py_ssize_t count = wide.size
        bits = np.empty(wide.shape, self.bits_type)
        single.narrow(doubles_of(wide, count), self.bits_of(bits, count), count)
        return bits

    def widen(self, bits):
        """The exact values of bit patterns."""
        cdef const core.qc_single *single = self.single()
        stored = np.require(bits, self.bits_type, "CA")
        cdef Py_ssize_t count = stored.size
        values = np.empty(stored.shape)
        single.widen(self.bits_of(stored, count), doubles_of(values, count), count)
        return values

    def are_finite(self, bits):
        """A saturated number in fixed point is not."""
        stored = np.require(bits, self.bits_type, "CA")
        cdef Py_ssize_t count = stored.size
        finite = np.empty(stored.shape, bool)
        self.single().mark_finite(
            self.bits_of(stored, count), <unsigned char *>cnp.PyArray_DATA(finite), count
        )
        return finite

    def in_lanes(self, bits):
        """Bit patterns as this engine's arrays hold them."""
        if self.packer is None:
            return bits
        return self.packer.widen(bits).astype(np.float32).view(np.uint32)

    def from_lanes(self, held):
        """The inverse of `in_lanes`."""
        return held if self.packer is None else self.packer.narrow(held.view(np.float32))

    def operate(self, int operation, uint64_t a, uint64_t b=0, uint64_t c=0):
        """One of TAPE_OPERATIONS, given by its place there, on bit patterns."""
        return self.single().operate(operation, a, b, c)

    cdef void *bits_of(self, array, Py_ssize_t count) except NULL:
        """The data of an array of `count` values, each a whole block of lanes."""
        cdef Py_ssize_t size = self.c.scalar_bytes * self.c.lanes
        return buffer_of(array, count * size, size if self.c.lanes > 1 else min(size, 8))


class Instrument(str):
    """An instrument's name. No text that a user gives is one."""


cdef register(const core.qc_engine *c, bint is_instrument):
    cdef Engine engine = Engine()
    engine.c = c
    engine.scalar = (Instrument if is_instrument else str)(c.scalar.decode())
    engine.instruction_set = c.instruction_set.decode()
    engine.lanes = c.lanes
    engine.is_software = c.is_software
    engine.bits_type = np.dtype(f"{'c' if c.scalar_bytes > 8 else 'u'}{c.scalar_bytes}")
    if c.is_software and c.lanes > 1:
        engine.packer = ENGINES[engine.scalar]["none"]
        engine.bits_type = engine.packer.bits_type
    if is_instrument:
        INSTRUMENTS[engine.scalar] = engine
    else:
        ENGINES.setdefault(engine.scalar, {})[engine.instruction_set] = engine


def find_engine(scalar):
    """The engine that steps one vehicle in this type."""
    if type(scalar) is Instrument:
        return INSTRUMENTS[scalar]
    return ENGINES[arguments.choice("scalar", scalar, ENGINES)]["none"]
