"""Finds where the rows of a CSV file end, and turns a table's column into lines for the scanner."""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memchr

from fastvec._kernels.domain cimport offset_t, start_of
from fastvec._kernels.text.buffer cimport copy_as_line


cdef inline bint is_line_break(uint8_t byte) noexcept nogil:
    return (byte == 10) | (byte == 13)


cdef inline int64_t next_quote(const uint8_t* text, int64_t start, int64_t size) noexcept nogil:
    cdef const uint8_t* found = <const uint8_t*>memchr(text + start, c'"', size - start)
    return found - text if found else size


def check_quotes(bytes lines not None, uint8_t delimiter):
    """Follow the quotes of whole lines that start with a row. pyarrow would read on past one that is never closed.

    Return where the last whole row ends; where a quoted cell starts that goes on after its closing quote, or -1; and
    whether a quote stands inside a cell that does not start with one.
    """
    cdef const uint8_t* text = lines
    cdef int64_t size = len(lines), at = 0, rows_end = 0, broken = -1, opening, before
    cdef bint has_strays = False
    with nogil:
        while at < size:
            opening = before = next_quote(text, at, size)
            while before > at and not is_line_break(text[before - 1]):
                before -= 1
            rows_end = before if before > at else rows_end
            if opening == size:
                break
            if opening and text[opening - 1] != delimiter and not is_line_break(text[opening - 1]):
                at, has_strays = opening + 1, True
                continue
            at = next_quote(text, opening + 1, size) + 1
            while at < size and text[at] == c'"':  # Two quotes stand for one.
                at = next_quote(text, at + 1, size) + 1
            if at < size and text[at] != delimiter and not is_line_break(text[at]):
                broken = opening
                break
    return rows_end, broken, has_strays


def cells_as_lines(const offset_t[::1] offsets, const uint8_t[::1] data):
    """As the scanner's `as_lines`, for strings in Arrow's layout. The offsets must rise and lie within the data."""
    cdef int64_t count = offsets.shape[0] - 1, cell, size
    lines = PyBytes_FromStringAndSize(NULL, offsets[count] - offsets[0] + count)
    cdef uint8_t* target = <uint8_t*>PyBytes_AS_STRING(lines)
    cdef const uint8_t* source
    with nogil:
        for cell in range(count):
            source, size = start_of(data) + offsets[cell], offsets[cell + 1] - offsets[cell]
            copy_as_line(target, source, size)
            target += size + 1
    return lines
