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
        double epsilon
    const char *const qc_tape_operations[]
    int qc_record(const char *function, const qc_tape_subject *subject, qc_node *nodes, int room)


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


def record_tape(str function, int rotors, unsigned effects, bint is_tapered, double epsilon):
    """A row for each node: its operation, three operands, and a literal or an array's name."""
    if effects & (WORLD | KEEPS_CRASH | EFFECTS["PUSHED"]):
        raise ValueError("a tape cannot hold a world, a crash or a push")
    cdef qc_tape_subject subject = [checked_rotors(rotors), effects, is_tapered, epsilon]
    cdef bytes name = function.encode()
    cdef int i, count = qc_record(name, &subject, NULL, 0)
    if count < 0:
        raise ValueError(f"there is no function {function!r} to record")
    cdef qc_node *nodes = <qc_node *>PyMem_Malloc(count * sizeof(qc_node))
    if nodes == NULL:
        raise MemoryError
    try:
        qc_record(name, &subject, nodes, count)
        return [node_row(nodes + i) for i in range(count)]
    finally:
        PyMem_Free(nodes)
