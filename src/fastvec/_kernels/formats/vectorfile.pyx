"""Splits the rows of vector files, text and binary, and formats rows as text."""

import numpy as np

from libc.math cimport fabsf, isfinite
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memchr, memcpy

from fastvec._kernels.domain cimport start_of

cdef extern from *:
    """
    /* The standard library's conversions between floats and text that ignore the locale. */
    #ifdef __cplusplus
    #include <charconv>
    #endif
    #ifdef __cpp_lib_to_chars
    static const char *read_number(const char *text, const char *end, double *value) {
        auto result = std::from_chars(text, end, *value);
        return result.ec == std::errc() ? result.ptr : text;
    }
    static char *write_number(char *text, float value) { return std::to_chars(text, text + 16, value).ptr; }
    #define prepare_numbers() 1
    #else
    #include <locale.h>
    #ifdef __APPLE__
    #include <xlocale.h>
    #endif
    static locale_t c_locale;
    static const char *read_number(const char *text, const char *end, double *value) {
        char *stop = (char *)text;
        if (*text > ' ') *value = strtod_l(text, &stop, c_locale);
        return stop;
    }
    static char *write_number(char *text, float value) {
        locale_t before = uselocale(c_locale);
        text += snprintf(text, 16, "%.9g", value);
        uselocale(before);
        return text;
    }
    #define prepare_numbers() ((c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0)) != 0)
    #endif
    """
    const char* read_number(const char* text, const char* end, double* value) nogil
    char* write_number(char* text, float value) nogil
    bint prepare_numbers()

if not prepare_numbers():
    raise MemoryError


cdef inline bint ends_line(char byte) noexcept nogil:
    return byte == c"\n" or byte == c"\r" or byte == 0


cdef inline bint read_row(const char** cursor, const char* end, float* row, int64_t width) noexcept nogil:
    """Whether the rest of the line is exactly `width` finite numbers."""
    cdef const char* at = cursor[0]
    cdef const char* after
    cdef double value = 0
    cdef int64_t column
    for column in range(width):
        if at[0] != c" ":
            return False
        while at[0] == c" ":
            at += 1
        at += at[0] == c"+" and at[1] != c"-"
        after = read_number(at, end, &value)
        row[column] = <float>value
        if after == at or not isfinite(row[column]):
            return False
        at = after
    while at[0] == c" " or at[0] == c"\t":
        at += 1
    cursor[0] = at
    return ends_line(at[0])


def parse_text(bytes block, int64_t width):
    """Read lines of a word and `width` numbers, until the first line that is anything else. Blank lines pass.

    Return the words, each with a space after it, the vectors, and the numbers of bytes and of lines read.
    """
    cdef const char* start = block
    cdef const char* end = start + len(block)
    cdef const char* line = start
    cdef const char* at
    cdef int64_t count = 0, lines = 0, size = 0, length
    vectors, words = np.empty((len(block) // (2 * width) + 1, width), np.float32), np.empty(len(block) + 1, np.uint8)
    cdef float[:, ::1] rows = vectors
    cdef uint8_t[::1] text = words
    with nogil:
        while line < end:
            at = line
            while at[0] == c" ":
                at += 1
            if not ends_line(at[0]):
                at = line
                while at[0] != c" " and not ends_line(at[0]):
                    at += 1
                length = at - line + 1
                if not read_row(&at, end, &rows[count, 0], width) or at[0] == 0:
                    break
                memcpy(&text[size], line, length)
                size += length
                count += 1
            elif at[0] == 0:
                break
            line = at + 1 + (at[0] == c"\r" and at[1] == c"\n")
            lines += 1
    return words[:size].tobytes(), vectors[:count], line - start, lines


cdef enum:
    LONGEST_SPACED_WORD = 1024


cdef inline const uint8_t* next_space(const uint8_t* at, const uint8_t* end) noexcept nogil:
    """The end of a run of text, or NULL if a control character or the end comes before any space."""
    while at < end and at[0] > c" " and at[0] != 0x7F:
        at += 1
    return at if at < end and at[0] == c" " else NULL


cdef inline bint starts_row(const uint8_t* at, const uint8_t* end) noexcept nogil:
    """Whether a word, or nothing more, follows a vector that ends here."""
    while at < end and at[0] == c"\n":
        at += 1
    return at == end or next_space(at, end) != NULL


cdef inline bint ends_lines(const uint8_t* at, const uint8_t* end, int64_t width) noexcept nogil:
    """Whether there is a line break here, and after the next row too. One alone may be a byte of a float."""
    if at[0] != c"\n" or at + 1 == end:
        return at[0] == c"\n"
    at += 1
    while at < end and at[0] != c" " and at[0] != c"\n":
        at += 1
    return end - at > 4 * width + 1 and at[0] == c" " and at[4 * width + 1] == c"\n"


cdef inline int64_t odd_values(const uint8_t* at, int64_t width) noexcept nogil:
    """How many floats have a size that training does not give. Text, and floats read from a wrong byte, mostly do."""
    cdef int64_t column, odd = 0
    cdef float value
    for column in range(width):
        memcpy(&value, at + 4 * column, 4)
        odd += value != 0 and not 1e-12 < fabsf(value) < 1e5
    return odd


cdef inline const uint8_t* word_end(
    const uint8_t* row, const uint8_t* first, const uint8_t* end, int64_t width,
) noexcept nogil:
    """The space that ends a word. gensim writes words with spaces too, and the format does not mark which is the last.

    It is the `first`, unless more text follows, and after that a sounder vector and then another row.
    """
    cdef const uint8_t* last = first + min(<int64_t>LONGEST_SPACED_WORD, end - first - 4 * width)
    cdef const uint8_t* space = next_space(first + 1, last)
    cdef const uint8_t* after = first + 1 + 4 * width
    cdef const uint8_t* best = first
    cdef int64_t odd, least
    if space == NULL:
        return first
    # A row between line breaks gives way only to another such row, whatever its values are.
    cdef bint is_line = row[0] == c"\n" and ends_lines(after, end, width)
    least = min(odd_values(first + 1, width) + (not starts_row(after, end)), width // 8 + 1)
    while space != NULL:
        odd, after = odd_values(space + 1, width), space + 1 + 4 * width
        if odd < least and starts_row(after, end) and (not is_line or (after < end and after[0] == c"\n")):
            best, least = space, odd
        space = next_space(space + 1, last)
    return best


def parse_binary(const uint8_t[::1] block, float[:, ::1] rows, bint is_last):
    """Read whole rows into `rows`. Return the words, each with a NUL after it, and the rows and bytes read.

    Unless the block `is_last`, its final rows are left for the next call, since `word_end` looks beyond a row.
    """
    cdef const uint8_t* start = start_of(block)
    cdef const uint8_t* end = start + block.shape[0]
    cdef const uint8_t* row = start
    cdef const uint8_t* space
    cdef int64_t count = 0, size = 0, row_bytes = 4 * rows.shape[1]
    cdef int64_t needed = row_bytes if is_last else 2 * (row_bytes + LONGEST_SPACED_WORD)
    words = np.empty(block.shape[0] + 1, np.uint8)
    cdef uint8_t[::1] text = words
    with nogil:
        while count < rows.shape[0]:
            space = <const uint8_t*>memchr(row, c" ", end - row)
            if space == NULL or end - space <= needed:
                break
            space = word_end(row, space, end, rows.shape[1])
            while row[0] == c"\n":
                row += 1
            memcpy(&text[size], row, space - row)
            memcpy(&rows[count, 0], space + 1, row_bytes)
            size += space + 1 - row
            text[size - 1] = 0
            count += 1
            row = space + 1 + row_bytes
    return words[:size].tobytes(), count, row - start


def format_text(const uint8_t[::1] words, const float[:, ::1] rows):
    """Lines of text from words that each have a space after them. Numbers have enough digits to read back exactly."""
    lines = np.empty(words.shape[0] + 16 * rows.shape[0] * rows.shape[1] + 16, np.uint8)
    cdef uint8_t[::1] text = lines
    cdef char* at = <char*>&text[0]
    cdef int64_t row, column, read = 0
    with nogil:
        for row in range(rows.shape[0]):
            while read < words.shape[0] and words[read] != c" ":
                at[0] = words[read]
                at, read = at + 1, read + 1
            read += 1
            for column in range(rows.shape[1]):
                at[0] = c" "
                at = write_number(at + 1, rows[row, column])
            at[0] = c"\n"
            at += 1
    return lines[:at - <char*>&text[0]].tobytes()


def format_ngrams(
    const uint8_t[::1] spellings, const int64_t[::1] starts, const int32_t[:, ::1] ngrams, const float[::1] logs,
    const float[::1] weights,
):
    """The lines of an ARPA file. Word w, with a space after it, is spellings[starts[w]:starts[w + 1]]."""
    cdef int64_t row, column, size = 36 * ngrams.shape[0] + 1
    with nogil:
        for row in range(ngrams.shape[0]):
            for column in range(ngrams.shape[1]):
                size += starts[ngrams[row, column] + 1] - starts[ngrams[row, column]]
    lines = np.empty(size, np.uint8)
    cdef uint8_t[::1] text = lines
    cdef char* at = <char*>&text[0]
    with nogil:
        for row in range(ngrams.shape[0]):
            at = write_number(at, logs[row])
            at[0] = c"\t"
            for column in range(ngrams.shape[1]):
                size = starts[ngrams[row, column] + 1] - starts[ngrams[row, column]]
                memcpy(at + 1, &spellings[starts[ngrams[row, column]]], size)
                at += size
            if weights.shape[0]:
                at[0] = c"\t"
                at = write_number(at + 1, weights[row])
            at[0] = c"\n"
            at += 1
    return lines[:at - <char*>&text[0]].tobytes()
