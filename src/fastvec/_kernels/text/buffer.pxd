# A growing array that needs no GIL. Its owner starts it zeroed and frees `data`.
from libc.stdint cimport int64_t, uint8_t
from libc.stdlib cimport realloc

ctypedef struct Buffer:
    char* data
    int64_t size
    int64_t capacity


cdef inline int reserve(Buffer* buffer, int64_t size) except -1 nogil:
    cdef char* grown
    if size > buffer.capacity:
        size = max(size, 2 * buffer.capacity)
        grown = <char*>realloc(buffer.data, size)
        if grown == NULL:
            with gil:
                raise MemoryError
        buffer.data, buffer.capacity = grown, size
    return 0


cdef inline void* append(Buffer* buffer, int64_t size) except NULL nogil:
    """Add `size` bytes, at least one, and return where they start."""
    reserve(buffer, buffer.size + size)
    buffer.size += size
    return buffer.data + buffer.size - size


cdef inline void copy_as_line(uint8_t* target, const uint8_t* source, int64_t size) noexcept nogil:
    """Write `size + 1` bytes: the text with spaces for its own line breaks and NULs, and a line break."""
    cdef int64_t at
    cdef uint8_t byte
    for at in range(size):
        byte = source[at]
        target[at] = 32 if (byte == 10) | (byte == 13) | (byte == 0) else byte
    target[size] = 10
