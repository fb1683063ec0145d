"""Turns tokens into ids, and counts and renumbers ids."""

from cpython.dict cimport PyDict_GetItemWithError
from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint32_t

from fastvec._kernels.domain cimport word_t

import numpy as np


def number_tokens(list tokens, dict numbers):
    """Each token's id in `numbers`, to which new tokens are added with the next ids."""
    ids = np.empty(len(tokens), np.int32)
    cdef word_t[::1] view = ids
    cdef PyObject* known
    cdef Py_ssize_t at
    for at in range(view.shape[0]):
        token = tokens[at]
        known = PyDict_GetItemWithError(numbers, token)
        if known != NULL:
            view[at] = <object>known
        else:
            view[at] = len(numbers)
            numbers[token] = view[at]
    return ids


def count(const word_t[::1] ids, int64_t[::1] counts):
    """Add each id's occurrences to `counts`. Ids outside it are left out."""
    cdef int64_t at
    with nogil:
        for at in range(ids.shape[0]):
            if <uint32_t>ids[at] < counts.shape[0]:
                counts[ids[at]] += 1


def renumber(word_t[::1] ids, const word_t[::1] new_ids):
    """Replace each id with `new_ids[id]`, or with -1 if it has none."""
    cdef int64_t at
    with nogil:
        for at in range(ids.shape[0]):
            ids[at] = new_ids[ids[at]] if <uint32_t>ids[at] < new_ids.shape[0] else -1
