"""Parses the dictionary in fastText's model file."""

import numpy as np

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memchr, memcpy

from fastvec._kernels.domain cimport start_of

cdef enum:
    TAIL = 9  # After a word and its NUL come an int64 count and a byte for the entry's type.


def parse_entries(const uint8_t[::1] data, int64_t most):
    """Parse up to `most` whole entries.

    Return their words, each with its NUL, a row of the bytes that follow each, and how many bytes were used.
    """
    cdef int64_t size = data.shape[0], used = 0, written = 0, count = 0, length
    arrays = np.empty(size + 1, np.uint8), np.empty((min(most, size // (TAIL + 1)), TAIL), np.uint8)
    cdef uint8_t[::1] words = arrays[0]
    cdef uint8_t[:, ::1] tails = arrays[1]
    cdef const uint8_t* start = start_of(data)
    cdef const uint8_t* end
    with nogil:
        while count < most and size - used > TAIL:
            end = <const uint8_t*>memchr(start + used, 0, size - used - TAIL)
            if end == NULL:
                break
            length = end + 1 - (start + used)
            memcpy(&words[written], start + used, length)
            memcpy(&tails[count, 0], end + 1, TAIL)
            used, written, count = used + length + TAIL, written + length, count + 1
    return arrays[0][:written].tobytes(), arrays[1][:count], used
