# An engine's step for one shape and kind of command: the general one, until an exact one is built.

cdef void *symbol_in(bytes path, const char *name) except NULL:
    """The library is never unloaded: a thread may be inside it."""
    cdef void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL)
    cdef void *symbol = dlsym(library, name) if library else NULL
    if symbol == NULL:
        raise OSError(dlerror().decode(errors="replace"))
    return symbol


@cython.final
cdef class Kernel:
    """`work` counts steps of a block. When it reaches `due`, `review` is called, and sets it."""

    cdef core.qc_step_blocks *steps
    cdef readonly Engine engine
    cdef readonly int rotors, kind
    cdef readonly unsigned effects
    cdef readonly int64_t work
    cdef public int64_t due
    cdef public object review

    def __cinit__(self, Engine engine not None, int rotors, unsigned effects, int kind):
        if engine.c == NULL:
            raise ValueError("a kernel needs an engine")
        self.engine, self.rotors, self.effects, self.kind = engine, rotors, effects, kind
        self.steps, self.due = engine.c.step_blocks, INT64_MAX

    @property
    def is_exact(self):
        return self.steps != self.engine.c.step_blocks

    def load(self, bytes path):
        """Step by this library from now on."""
        self.steps = <core.qc_step_blocks *>symbol_in(path, "qc_exact_steps")

    cdef inline core.qc_step_blocks *for_work(self, int64_t block_steps) except NULL:
        self.work += block_steps
        if self.work >= self.due:
            return self.reviewed()
        return self.steps

    cdef core.qc_step_blocks *reviewed(self) except NULL:
        cdef Kernel held = self  # while Python runs, its owner may move on to another
        self.due = INT64_MAX  # so that no other thread reviews it meanwhile
        self.review(held)
        return held.steps


# Every model and batch of a shape shares its kernel, and so adds to its work.
KERNELS = {}
cdef object new_review = None


def review_kernels_by(factory):
    """`factory()` makes each new kernel's `review`."""
    global new_review
    new_review = factory


cdef Kernel kernel_for(Engine engine, int rotors, unsigned effects, int kind):
    key = engine, rotors, effects, kind
    cdef Kernel kernel = KERNELS.get(key)
    if kernel is None:
        kernel = Kernel(*key)
        # A flapper's time goes to its wings, so its body keeps the general step.
        if new_review is not None and rotors and type(engine.scalar) is not Instrument:
            kernel.review, kernel.due = new_review(), 0
        kernel = KERNELS.setdefault(key, kernel)
    return kernel


def recipes():
    """How the engines were built, and from which sources, as JSON."""
    return <bytes>core.qc_recipes
