"""The parts of the neural language model that are not matrix products. Rows are aligned and padded."""

from libc.math cimport log
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memset

from fastvec._kernels.training.blockstep cimport (
    MAX_INPUTS, Outputs, Workspace, find_gradients, flush_loss, score, separate_steps
)
from fastvec._kernels.domain cimport random_bits, word_t
from fastvec._kernels.training.hotrows cimport Rows, without_copies
from fastvec._kernels.training.paths cimport Tree, choose_path, tree_of
from fastvec._kernels.simd.rowmath cimport exp_of_minus, prefetch_floats
from fastvec._kernels.simd.primitives cimport (
    LANES, vabs, vec, vlargest, vload, vmax, vsplat, vstore, vsum, vwhere_bit, vwhere_less
)

cdef enum:
    CHANCE_BITS = 5
    EXAMPLES = 4  # Of the tree, in one block.

DROPOUT_STEPS = 1 << CHANCE_BITS

ctypedef struct Dropout:
    uint64_t seed
    int dropped  # Of DROPOUT_STEPS.
    float scale


cdef inline Dropout dropout_of(uint64_t seed, int dropped) noexcept nogil:
    return Dropout(seed, dropped, <float>(1 << CHANCE_BITS) / ((1 << CHANCE_BITS) - dropped))


cdef inline uint64_t dropped_bits(const Dropout* dropout, uint64_t counter) noexcept nogil:
    """64 bits, each set with the chance of being dropped, whose binary digits say how to fold random words."""
    cdef uint64_t bits = 0, drawn
    cdef int digit
    for digit in range(CHANCE_BITS if dropout.dropped else 0):
        drawn = random_bits(dropout.seed, counter * CHANCE_BITS + digit)
        bits = bits | drawn if dropout.dropped >> digit & 1 else bits & drawn
    return bits


cdef inline vec keep_factors(const Dropout* dropout, uint64_t* bits, int64_t row, int64_t at) noexcept nogil:
    """The factors of a row's values from `at` on, which must be visited in order."""
    if at % 64 == 0:
        bits[0] = dropped_bits(dropout, row << 24 | at // 64)
    return vwhere_bit(bits[0] >> at % 64, vsplat(0), vsplat(dropout.scale))


def contexts_of(const word_t[::1] text, const int64_t[::1] positions, word_t opening, word_t[:, ::1] contexts):
    """The words before each position, earliest first. The sentence's opening word fills what lies before it."""
    cdef int64_t row, column, at
    with nogil:
        for row in range(positions.shape[0]):
            at = positions[row] - 1
            for column in range(contexts.shape[1] - 1, -1, -1):
                contexts[row, column] = text[at]
                at -= text[at] != opening


def embed(
    const float[:, ::1] vectors, const word_t[:, ::1] contexts, float[:, ::1] joined, uint64_t seed, int dropped,
    bint back,
):
    """Lay each context's vectors side by side under dropout or, with `back`, add such rows to the vectors.

    Only then must the vectors be writable.
    """
    cdef Dropout dropout = dropout_of(seed, dropped)
    cdef int64_t width = vectors.shape[1], total = contexts.shape[0] * contexts.shape[1], slot, column, at
    cdef const word_t* words = &contexts[0, 0]
    cdef float* vector
    cdef float* place
    cdef uint64_t bits = 0
    cdef vec factors
    with nogil:
        for slot in range(total):
            prefetch_floats(&vectors[words[min(slot + 8, total - 1)], 0], width)
            vector, place = <float*>&vectors[words[slot], 0], &joined[0, 0] + slot * width
            for column in range(width // LANES):
                at = column * LANES
                factors = keep_factors(&dropout, &bits, slot, at)
                if back:
                    vstore(vector + at, vload(vector + at) + factors * vload(place + at))
                else:
                    vstore(place + at, factors * vload(vector + at))


def activate(float[:, ::1] hidden, const float[::1] biases, float[:, ::1] slopes, uint64_t seed, int dropped):
    """hidden = tanh(hidden + biases) under dropout, and its derivative."""
    cdef Dropout dropout = dropout_of(seed, dropped)
    cdef int64_t row, column, at
    cdef uint64_t bits = 0
    cdef vec value, tail, size, factors
    with nogil:
        for row in range(hidden.shape[0]):
            for column in range(hidden.shape[1] // LANES):
                at = column * LANES
                value = vload(&hidden[row, at]) + vload(&biases[at])
                tail = exp_of_minus(vabs(value + value))
                size, factors = (vsplat(1) - tail) / (vsplat(1) + tail), keep_factors(&dropout, &bits, row, at)
                # Adding 0 * value passes NaN on, which the exponential would hide.
                vstore(&hidden[row, at], vwhere_less(value, vsplat(0), -size, size) * factors + vsplat(0) * value)
                vstore(&slopes[row, at], (vsplat(1) - size * size) * factors)


def softmax(float[:, ::1] scores, const float[::1] biases, const word_t[::1] targets, float rate, float[::1] logs):
    """Give each target's log-probability, and turn the scores into rate * (target - probability)."""
    cdef int64_t row, column, at, columns = scores.shape[1] // LANES
    cdef float* values
    cdef vec value, top, sums
    cdef float largest, own
    cdef double total
    with nogil:
        for row in range(scores.shape[0]):
            values, top, total = &scores[row, 0], vsplat(-3e38), 0
            for column in range(columns):
                top = vmax(top, vload(values + column * LANES) + vload(&biases[column * LANES]))
            largest, own, sums = vlargest(top), values[targets[row]] + biases[targets[row]], vsplat(0)
            for column in range(columns):
                at = column * LANES
                value = exp_of_minus(vsplat(largest) - vload(values + at) - vload(&biases[at]))
                vstore(values + at, value)
                sums = sums + value
                if column % 256 == 255:
                    total, sums = total + vsum(sums), vsplat(0)
            total += vsum(sums)
            logs[row], value = own - largest - log(total), vsplat(-rate / total)
            for column in range(columns if rate else 0):
                vstore(values + column * LANES, vload(values + column * LANES) * value)
            values[targets[row]] += rate


def tree_steps(
    float[:, ::1] hidden, float[:, ::1] nodes, tree, const word_t[::1] targets, float rate, float[:, ::1] errors
):
    """Train the nodes on each target's path, and set `errors` to the change that each hidden row is due.

    Return the loss.
    """
    cdef Tree paths = tree_of(tree.paths, tree.lengths, tree.codes)
    cdef Rows weights = without_copies(&nodes[0, 0], nodes.shape[1])
    cdef int64_t width = nodes.shape[1], rows = hidden.shape[0], first = 0, i, count, at
    cdef Workspace space
    cdef Outputs outputs[EXAMPLES]
    cdef float* inputs[MAX_INPUTS]
    cdef float* changes[MAX_INPUTS]
    cdef word_t word
    with nogil:
        memset(&space, 0, sizeof(Workspace))
        memset(&errors[0, 0], 0, rows * width * sizeof(float))
        flush_loss(&space.loss)
        space.width = width
        while first < rows:
            count = min(EXAMPLES, rows - first)
            for i in range(count):
                word = targets[min(first + i + EXAMPLES, rows - 1)]
                for at in range(min(paths.lengths[word], 4)):
                    prefetch_floats(&nodes[paths.paths[word * paths.depth + at], 0], width)
                word, inputs[i], changes[i] = targets[first + i], &hidden[first + i, 0], &errors[first + i, 0]
                choose_path(&paths, word, weights, outputs + i)
            separate_steps(&space, inputs, changes, count, outputs, rate)
            first += count
        flush_loss(&space.loss)
    return space.loss.total


def tree_logs(const float[:, ::1] hidden, const float[:, ::1] nodes, tree, const word_t[::1] targets, float[::1] logs):
    """Give each target's log-probability."""
    cdef Tree paths = tree_of(tree.paths, tree.lengths, tree.codes)
    cdef Rows weights = without_copies(&nodes[0, 0], nodes.shape[1])
    cdef Workspace space
    cdef Outputs path
    cdef float* inputs[1]
    cdef int64_t row
    cdef word_t word
    with nogil:
        memset(&space, 0, sizeof(Workspace))
        flush_loss(&space.loss)
        space.width = nodes.shape[1]
        for row in range(hidden.shape[0]):
            word, inputs[0], space.loss.total = targets[row], <float*>&hidden[row, 0], 0
            choose_path(&paths, word, weights, &path)
            score(&space, inputs, 0, 1, &path)
            find_gradients(&space, 0, 1, &path, 0)
            flush_loss(&space.loss)
            logs[row] = -space.loss.total
