# Between a batch and a learned policy: observations, actions and pushes.

cdef extern from "observations.h" nogil:
    enum:
        QC_TARGET_ROWS
        QC_KICK_SIZE
    ctypedef struct qc_episodes:
        size_t count
        const uint64_t *keys
        const int *steps
    ctypedef struct qc_sighting:
        qc_episodes episodes
        size_t lanes, stored_size, crash_index
        int rotors, actions, name_count
        const int *names
        const float *states
        const float *targets
        const float *past
        const float *per_hover
        const float *noise
        float bound
    size_t qc_observed_width(const qc_sighting *)
    void qc_view_from_on_board(const qc_sighting *, float *rows, size_t stride, float *sizes)
    bint qc_commands_for_actions(size_t count, size_t width, const float *actions,
                                 const float *ranges, size_t ages, float *past, float *commands)
    size_t qc_choose_kicks(const qc_episodes *, double chance, ptrdiff_t *rows, double *kicks)


cdef qc_episodes episodes_of(const uint64_t[::1] keys, const int[::1] steps) except *:
    if not 0 < keys.shape[0] == steps.shape[0]:
        raise ValueError("each episode needs a key and a count of steps")
    cdef qc_episodes episodes = [keys.shape[0], &keys[0], &steps[0]]
    return episodes


def view_from_on_board(const float[:, :, ::1] states not None, size_t crash_index,
                       const float[:, ::1] targets not None,
                       const float[:, :, ::1] past not None, keys not None, steps not None,
                       const int[::1] names not None, const float[::1] per_hover not None,
                       const float[::1] noise, float bound, Py_ssize_t spare):
    """The rows, each with `spare` numbers left unset at its end, and the sizes.

    `states` is in blocks, and `targets` has a column a vehicle.
    """
    cdef qc_episodes episodes = episodes_of(keys, steps)
    cdef Py_ssize_t count = episodes.count, rotors = checked_rotors(per_hover.shape[0])
    if targets.shape[0] != QC_TARGET_ROWS or targets.shape[1] != count:
        raise ValueError("the targets do not match the episodes")
    if past.shape[0] != 3 or past.shape[1] != count or past.shape[2] == 0:
        raise ValueError("the past actions do not match the episodes")
    if count > states.shape[0] * states.shape[2]:
        raise ValueError("the states do not match the episodes")
    if states.shape[1] < core.qc_vector_size(rotors, 0) or crash_index >= <size_t>states.shape[1]:
        raise ValueError("the states are too short for so many rotors")
    if names.shape[0] == 0 or spare < 0:
        raise ValueError("nothing is observed")
    cdef qc_sighting sighting = [
        episodes, states.shape[2], states.shape[1], crash_index, rotors, past.shape[2],
        names.shape[0], &names[0], &states[0, 0, 0], &targets[0, 0], &past[0, 0, 0], &per_hover[0],
        NULL, bound,
    ]
    cdef Py_ssize_t width = qc_observed_width(&sighting)
    if width == 0 or (noise is not None and noise.shape[0] != width):
        raise ValueError("these are no observations, or the noise does not match them")
    if noise is not None:
        sighting.noise = &noise[0]
    rows, sizes = np.empty((count, width + spare), np.float32), np.empty((3, count), np.float32)
    qc_view_from_on_board(
        &sighting, <float *>cnp.PyArray_DATA(rows), width + spare, <float *>cnp.PyArray_DATA(sizes)
    )
    return rows, sizes


def commands_for_actions(const float[:, ::1] actions not None, const float[:, ::1] ranges not None,
                         float[:, :, ::1] past not None):
    """The commands, with the actions noted in `past`; or None, with nothing done, for a NaN."""
    cdef Py_ssize_t count = actions.shape[0], width = actions.shape[1]
    if count * width == 0 or ranges.shape[0] != width or ranges.shape[1] != 3:
        raise ValueError("the ranges do not match the actions")
    if past.shape[0] not in (1, 3) or past.shape[1] != count or past.shape[2] != width:
        raise ValueError("the past actions do not match the actions")
    commands = np.empty((count, width), np.float32)
    cdef float *out = <float *>cnp.PyArray_DATA(commands)
    if qc_commands_for_actions(
        count, width, &actions[0, 0], &ranges[0, 0], past.shape[0], &past[0, 0, 0], out
    ):
        return commands
    return None


def choose_kicks(keys not None, steps not None, double chance):
    """The rows that are pushed at this step, and six numbers from -1 to 1 for each."""
    cdef qc_episodes episodes = episodes_of(keys, steps)
    rows, kicks = np.empty(episodes.count, np.intp), np.empty((episodes.count, QC_KICK_SIZE))
    cdef Py_ssize_t chosen = qc_choose_kicks(
        &episodes, chance, <ptrdiff_t *>cnp.PyArray_DATA(rows), <double *>cnp.PyArray_DATA(kicks)
    )
    return rows[:chosen], kicks[:chosen]
