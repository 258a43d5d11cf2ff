# A world's arrays, laid out for one engine.

cdef enum:
    WORLD_NUMBERS = 8
    BOX_NUMBERS = 8
    NODE_NUMBERS = 7


@cython.final
cdef class Scenery:
    """`numbers` are qc_world_numbers, the boxes, then the water. `gusts` are qc_gust's bytes.

    `trees` are those of the boxes and of the water, each as `box_tree` gives it.
    """

    cdef Engine engine
    cdef core.qc_scenery c
    cdef tuple arrays
    cdef public object source  # kept alive for whoever shares this by its identity
    cdef object __weakref__

    def __cinit__(self, Engine engine not None, numbers, unsigned short boxes,
                  unsigned short water, gusts, bint is_turbulent, uint64_t seed,
                  tuple trees=(None, None)):
        if engine.c == NULL:
            raise ValueError("scenery needs an engine")
        cdef Py_ssize_t size = engine.c.scalar_bytes * engine.lanes
        cdef Py_ssize_t gust_size = (16 + 3 * engine.c.scalar_bytes + 7) // 8 * 8
        cdef const char *first = <const char *>engine.bits_of(
            numbers, WORLD_NUMBERS + BOX_NUMBERS * (boxes + water)
        )
        self.engine, self.arrays = engine, (numbers, gusts, trees)
        self.c.box_tree, self.c.water_tree = tree_of(trees[0], boxes), tree_of(trees[1], water)
        self.c.numbers = first
        self.c.boxes = first + WORLD_NUMBERS * size
        self.c.water = first + (WORLD_NUMBERS + BOX_NUMBERS * boxes) * size
        self.c.box_count, self.c.water_count, self.c.gust_count = boxes, water, len(gusts)
        self.c.gusts = buffer_of(gusts, self.c.gust_count * gust_size, 8)
        self.c.is_turbulent, self.c.seed = is_turbulent, seed


cdef const double *tree_of(nodes, Py_ssize_t boxes) except? NULL:
    if nodes is None:
        return NULL
    cdef const double *first = doubles_of(nodes, len(nodes) * NODE_NUMBERS)
    leaves = nodes[len(nodes) // 2 :, -1]
    if len(nodes) % 2 or not (len(leaves) and 0 <= leaves.min() <= nodes[:, -1].max() < boxes):
        raise ValueError("a tree must end in leaves that name its boxes")
    return first


cdef int attach_scenery(core.qc_fleet *fleet, Scenery scenery, Engine engine) except -1:
    """The caller keeps `scenery` alive."""
    if fleet.effects & IMPULSE and not fleet.effects & WORLD:
        raise ValueError("impulses need a world")
    if fleet.effects & WORLD:
        if scenery is None or scenery.engine is not engine:
            raise ValueError("this shape needs scenery for its engine")
        fleet.scenery = scenery.c
    return 0
