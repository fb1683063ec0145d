# Decodes one character.

from libc.stdint cimport int32_t, uint8_t


cdef enum:
    INVALID = 0x110000

ctypedef struct Character:
    int32_t code
    int32_t size


cdef inline Character decode(const uint8_t* at) noexcept nogil:
    """Strict UTF-8. NUL is invalid too, and so stops every loop at the padding."""
    cdef int32_t first = at[0], code
    if first < 0x80:
        return Character(first if first else INVALID, 1)
    if first >= 0xC2 and at[1] & 0xC0 == 0x80:
        if first < 0xE0:
            return Character((first & 0x1F) << 6 | at[1] & 0x3F, 2)
        if at[2] & 0xC0 == 0x80:
            code = (first & 0x0F) << 12 | (at[1] & 0x3F) << 6 | at[2] & 0x3F
            if first < 0xF0:
                if code >= 0x800 and not 0xD800 <= code < 0xE000:
                    return Character(code, 3)
            elif first < 0xF5 and at[3] & 0xC0 == 0x80:
                code = code << 6 | at[3] & 0x3F
                if 0x10000 <= code < INVALID:
                    return Character(code, 4)
    return Character(INVALID, 1)
