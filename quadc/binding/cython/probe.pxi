# The probe, whose number format each thread chooses for itself.

cdef extern from "instruments/probe.h":
    ctypedef struct qc_probe:
        pass
    void qc_use_probe(qc_probe *probe)

PROBE_WORDS = sizeof(qc_probe) // sizeof(int64_t)


def use_probe(words):
    """The caller keeps `words` alive until it has given None."""
    if words is None:
        qc_use_probe(NULL)
    else:
        qc_use_probe(<qc_probe *>buffer_of(words, sizeof(qc_probe), sizeof(int64_t)))
