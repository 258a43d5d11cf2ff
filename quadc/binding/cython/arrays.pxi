# Pointers into NumPy arrays. C trusts what it is given, so each array is checked here.

cdef enum:
    MAX_COMMAND = 16
    MAX_VECTOR = 64

cdef enum:  # the core's qc_command_kind
    SPEED, THROTTLE, PULSE, WRENCH, RATES

KINDS = {"speed": SPEED, "throttle": THROTTLE, "pulse": PULSE, "wrench": WRENCH}


cdef void *buffer_of(array, Py_ssize_t nbytes, size_t alignment) except NULL:
    """The data of a contiguous array of exactly `nbytes`."""
    if not cnp.PyArray_Check(array) or not cnp.PyArray_ISCARRAY_RO(array):
        raise TypeError("expected a contiguous NumPy array in native byte order")
    if cnp.PyArray_TYPE(array) > cnp.NPY_CDOUBLE:
        raise TypeError("expected an array of plain numbers")
    if <Py_ssize_t>cnp.PyArray_NBYTES(array) != nbytes:
        raise ValueError(f"expected an array of {nbytes} bytes, got {array.nbytes}")
    if <size_t>cnp.PyArray_DATA(array) % alignment:
        raise ValueError(f"expected an array aligned to {alignment} bytes")
    return cnp.PyArray_DATA(array)


cdef double *doubles_of(array, Py_ssize_t count) except NULL:
    cdef void *data = buffer_of(array, count * sizeof(double), sizeof(double))
    if cnp.PyArray_TYPE(array) != cnp.NPY_DOUBLE:
        raise TypeError("expected a float64 array")
    return <double *>data


cdef cnp.ndarray new_vector(const double *values, cnp.npy_intp count):
    cdef cnp.ndarray vector = cnp.PyArray_EMPTY(1, &count, cnp.NPY_DOUBLE, 0)
    memcpy(cnp.PyArray_DATA(vector), values, count * sizeof(double))
    return vector


cdef inline bint read_plain_vector(given, int count, double *values) noexcept:
    """Copy a float64 array or a list of floats. False for all else, and for what is not finite."""
    cdef int i
    cdef const double *numbers
    if cnp.PyArray_CheckExact(given):
        if not (
            cnp.PyArray_NDIM(given) == 1
            and cnp.PyArray_DIM(given, 0) == count
            and cnp.PyArray_TYPE(given) == cnp.NPY_DOUBLE
            and cnp.PyArray_ISCARRAY_RO(given)
        ):
            return False
        numbers = <const double *>cnp.PyArray_DATA(given)
        for i in range(count):
            if not isfinite(numbers[i]):
                return False
            values[i] = numbers[i]
    elif (type(given) is list or type(given) is tuple) and len(given) == count:
        for i in range(count):
            item = given[i]
            if not isinstance(item, float) or not isfinite(PyFloat_AS_DOUBLE(item)):
                return False
            values[i] = PyFloat_AS_DOUBLE(item)
    else:
        return False
    return True
