# The simulation runner. It trusts the layout of its memory, which `quadc.simulation` makes.

PAUSED, FULL = core.QC_PAUSED, core.QC_FULL
DIVERGED, BAD_INPUT = core.QC_DIVERGED, core.QC_BAD_INPUT


cdef dict record_fields():
    cdef const core.qc_record_field *field = core.qc_record_fields
    records, current = {}, []
    while field.kind:
        if field.kind == b"RECORD":
            current = records.setdefault(field.name.decode(), [])
        else:
            current.append((field.kind.decode(), field.name.decode()))
        field += 1
    return records


cdef dict task_types():
    types = {}
    cdef int code = 0
    while core.qc_task_names[code]:
        types[core.qc_task_names[code].decode()] = code
        code += 1
    return types


RECORD_FIELDS, TASK_TYPES = record_fields(), task_types()


cdef enum:
    STEPS_BETWEEN_KERNEL_CHECKS = 64


@cython.final
cdef class Runner:
    """`memory` is a sealed `records.Memory`. Each plant is a model and its record's place."""

    cdef core.qc_runner c
    cdef const core.qc_compiled_law **laws
    cdef tuple kept
    cdef list kernels  # each plant's
    cdef int64_t counted  # the step up to which they know their work

    def __cinit__(self, memory, block, list plants not None, laws=()):
        words = memory.words
        self.kept, self.kernels = (words, block, tuple(plants)), [None] * len(plants)
        self.c.memory = doubles_of(words, len(words))
        self.c.block = doubles_of(block, block.size)
        self.c.plants = <core.qc_plant *>PyMem_Calloc(len(plants), sizeof(core.qc_plant))
        self.laws = <const core.qc_compiled_law **>PyMem_Calloc(len(laws) + 1, sizeof(void *))
        if self.c.plants == NULL or self.laws == NULL:
            raise MemoryError
        for index, law in enumerate(laws):
            self.laws[index] = (<CompiledLaw?>law).c
        self.c.laws = self.laws
        cdef Stepper model
        cdef Py_ssize_t place
        cdef core.qc_plant *plant = self.c.plants
        for model, place in self.kept[2]:
            plant.engine, plant.fleet = model._format.engine.c, model.fleet
            plant.memory, plant.record = self.c.memory, self.c.memory + place
            plant += 1
            self.c.plant_count += 1
        for index, scalar in zip(range(core.QC_MAX_ENGINES), (*ENGINES, *INSTRUMENTS)):
            self.c.engines[index] = (<Engine>find_engine(scalar)).c

    def __dealloc__(self):
        PyMem_Free(self.c.plants)
        PyMem_Free(self.laws)

    def start(self):
        core.qc_start(&self.c)
        self.counted = -1

    def run(self, int64_t last):
        cdef int outcome
        cdef int64_t step = core.qc_step_of(&self.c)
        if self.counted < 0 or step - self.counted >= STEPS_BETWEEN_KERNEL_CHECKS:
            self.choose_kernels(0 if self.counted < 0 else step - self.counted)
            self.counted = step
        with nogil:
            outcome = core.qc_run(&self.c, last)
        return outcome

    cdef choose_kernels(self, int64_t steps):
        """A change or a fault may have given a plant another shape."""
        cdef core.qc_plant *plant
        cdef Kernel kernel
        cdef int i
        for i in range(self.c.plant_count):
            plant, kernel = self.c.plants + i, self.kernels[i]
            if kernel is None or kernel.effects != plant.fleet.effects:
                kernel = self.kernels[i] = kernel_for(
                    (<Stepper>self.kept[2][i][0])._format.engine, plant.fleet.rotors,
                    plant.fleet.effects, core.qc_kind_of(plant)
                )
            plant.exact = kernel.for_work(steps)
            plant.exact_effects, plant.exact_kind = kernel.effects, kernel.kind

    def observe(self):
        core.qc_observe(&self.c)

    def refit(self, int plant):
        if not 0 <= plant < self.c.plant_count:
            raise IndexError(plant)
        core.qc_refit(&self.c, plant)


def mean_wing_load(wing, double amplitude, double pace, motion):
    """The force, moment and power of `core/components/wings.h`, for a record and its chords."""
    cdef double means[7]
    core.qc_mean_wing_load(
        doubles_of(wing, len(wing)), amplitude, pace, doubles_of(motion, 6), means
    )
    return new_vector(means, 7)


def rollout_bits(limits, double dt, vectors, winds):
    """For each state vector, the bits of `core/components/envelope.h`."""
    cdef int rotors = checked_rotors((len(limits) - 3) // 2)
    cdef Py_ssize_t count = len(vectors)
    bits = np.empty(count, np.int64)
    core.qc_rollout_bits(
        doubles_of(limits, 3 + 2 * rotors),
        rotors,
        dt,
        doubles_of(vectors, count * core.qc_vector_size(rotors, 0)),
        doubles_of(winds, 3 * count),
        count,
        <int64_t *>buffer_of(bits, count * sizeof(int64_t), 8),
    )
    return bits


def cast_pictures(words, size_t camera, int height, int width):
    """RGBA and depth, for the camera whose record, with this size, is at that place."""
    cdef const double *memory = doubles_of(words, len(words))
    cdef unsigned char[:, :, ::1] rgba = np.empty((height, width, 4), np.uint8)
    cdef float[:, ::1] depth = np.empty((height, width), np.float32)
    cdef int row
    for row in range(0, height, 32):
        with nogil:
            core.qc_cast_picture(
                memory, camera, row, min(row + 32, height), &rgba[0, 0, 0], &depth[0, 0]
            )
        PyErr_CheckSignals()
    return np.asarray(rgba), np.asarray(depth)
