# A word's path through the Huffman tree, as the outputs of a block step.

from libc.stdint cimport int64_t, uint8_t, uint64_t

from fastvec._kernels.training.blockstep cimport Outputs
from fastvec._kernels.domain cimport first_row, start_of, word_t
from fastvec._kernels.training.hotrows cimport Rows, row_at


ctypedef struct Tree:
    const word_t* paths
    const uint8_t* lengths
    const uint64_t* codes
    int64_t depth


cdef inline Tree tree_of(const word_t[:, ::1] paths, const uint8_t[::1] lengths, const uint64_t[::1] codes) noexcept:
    """The arrays must outlive the result."""
    return Tree(first_row(paths), start_of(lengths), start_of(codes), paths.shape[1])


cdef inline void choose_path(const Tree* tree, word_t word, Rows rows, Outputs* path) noexcept nogil:
    cdef const word_t* nodes = tree.paths + word * tree.depth
    cdef int at, length = tree.lengths[word]
    path.count, path.labels = length, tree.codes[word]
    for at in range(length):
        path.rows[at] = row_at(&rows, nodes[at])
