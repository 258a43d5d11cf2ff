# Many vehicles' targets, as seen from on board.

cdef extern from "observations.h" nogil:
    ctypedef struct qc_sighting:
        size_t count, lanes, stored_size
        int rotors
        bint target_moves
        const float *states
        const float *targets
        const float *per_hover
        float bound
    void qc_view_from_on_board(const qc_sighting *, float *rows, float *sizes)


def view_from_on_board(const float[:, :, ::1] states not None, const float[:, ::1] targets not None,
                       const float[::1] per_hover not None, bint target_moves, float bound):
    """The rows and the sizes. `states` is in blocks, and `targets` has a column a vehicle."""
    cdef Py_ssize_t count = targets.shape[1], rotors = checked_rotors(per_hover.shape[0])
    if targets.shape[0] != 9 or not 0 < count <= states.shape[0] * states.shape[2]:
        raise ValueError("the targets do not match the states")
    if states.shape[1] < core.qc_vector_size(rotors, 0):
        raise ValueError("the states are too short for so many rotors")
    cdef qc_sighting sighting = [
        count, states.shape[2], states.shape[1], rotors, target_moves, &states[0, 0, 0],
        &targets[0, 0], &per_hover[0], bound,
    ]
    rows = np.empty((count, 12 + rotors + 6 * target_moves), np.float32)
    sizes = np.empty((2, count), np.float32)
    qc_view_from_on_board(
        &sighting, <float *>cnp.PyArray_DATA(rows), <float *>cnp.PyArray_DATA(sizes)
    )
    return rows, sizes
