# The tape of a kernel's operations.

cdef extern from "instruments/tape.h":
    enum:
        QC_TAPE_LITERAL, QC_TAPE_INPUT, QC_TAPE_OUTPUT
    ctypedef struct qc_node:
        int operation
        int operands[3]
        const char *array
        double literal
    ctypedef struct qc_tape_subject:
        int rotors
        unsigned effects
        bint is_tapered
        double epsilon, largest
    ctypedef struct qc_preparation:
        int rotors
        bint is_compensated, has_rate_loop
        const double *values
        const unsigned char *varies
    const char *const qc_tape_operations[]
    int qc_record(const char *function, const qc_tape_subject *subject, qc_node *nodes, int room)
    int qc_record_preparation(const qc_preparation *, qc_node *nodes, int room)


cdef tuple operation_names():
    names = []
    while qc_tape_operations[len(names)]:
        names.append(qc_tape_operations[len(names)].decode())
    return tuple(names)


TAPE_OPERATIONS = operation_names()


cdef tuple node_row(qc_node *node):
    if node.operation == QC_TAPE_LITERAL:
        return "literal", (), node.literal
    if node.operation == QC_TAPE_INPUT:
        return "input", (), node.array.decode()
    if node.operation == QC_TAPE_OUTPUT:
        return "output", (node.operands[0],), node.array.decode()
    return TAPE_OPERATIONS[node.operation], tuple(node.operands), None


def record_tape(str function, int rotors, unsigned effects, Engine engine not None):
    """A row for each node: its operation, three operands, and a literal or an array's name."""
    if effects & (WORLD | KEEPS_CRASH | EFFECTS["PUSHED"]):
        raise ValueError("a tape cannot hold a world, a crash or a push")
    family, _, bits = SCALARS[engine.scalar][0]
    scales = {"float": 2 ** (bits - 1) - 1, "posit": np.inf, "fixed": bits - 1}
    is_posit, largest = family == "posit", 2.0 ** scales[family]
    cdef qc_tape_subject subject = [
        checked_rotors(rotors), effects, is_posit, engine.epsilon, largest
    ]
    cdef bytes name = function.encode()
    cdef int count = qc_record(name, &subject, NULL, 0)
    if count < 0:
        raise ValueError(f"there is no function {function!r} to record")
    room = bytearray(count * sizeof(qc_node))
    qc_record(name, &subject, <qc_node *><char *>room, count)
    return node_rows(room)


def record_preparation(values, varies, int rotors, bint is_compensated, bint has_rate_loop):
    """Rows as for `record_tape`. `values` are the parameters and dt, and `varies` marks inputs."""
    cdef Py_ssize_t size = parameter_count(rotors) + 1
    cdef qc_preparation given = [
        rotors, is_compensated, has_rate_loop, doubles_of(values, size),
        <const unsigned char *>buffer_of(varies, size, 1)
    ]
    cdef int count = qc_record_preparation(&given, NULL, 0)
    room = bytearray(count * sizeof(qc_node))
    qc_record_preparation(&given, <qc_node *><char *>room, count)
    return node_rows(room)


cdef list node_rows(bytearray room):
    cdef qc_node *nodes = <qc_node *><char *>room
    cdef size_t i
    return [node_row(nodes + i) for i in range(len(room) // sizeof(qc_node))]
