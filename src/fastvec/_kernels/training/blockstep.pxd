# The one update step of word2vec's family: a block of a few input rows against a few labelled output rows.
#
# An output is a node on a word's path through the Huffman tree, labelled with the branch taken there, or a word of
# negative sampling, labelled 1 if it is the true word and 0 if it is noise. Each pair of an input x and an output w is
# a logistic regression, and takes one step of gradient descent:
#
#     g = rate * (label - sigmoid(x . w))        w += g * x        x += g * w
#
# word2vec.c takes the pairs one by one, and loads and stores both rows for each. Here a whole block passes through
# three stages, of which the first and the last are small matrix products that stay in registers:
#
#     1. score           every x . w
#     2. find_gradients  every g, a whole vector of outputs at a time, and the loss
#     3. update          w += the sum of g * x over the inputs, and target += the sum of g * w over the outputs
#
# So all scores see the rows as they were before the block, and x takes its change from each w before that w is updated.
# An input's target is where its change is added. In skip-gram the inputs are the words of a window, and are their own
# targets. In CBOW an input is a pooled window, and its target a row that gathers its error.
# reference/word2vec.py has the same step in NumPy, as block_step.
#
# A `vec` is LANES floats, and rows are padded with zeros to whole vecs. A column here is one vec of a row, and a tile
# is the part of a product whose sums fit in the registers. Arguments in capitals are constants at every call, so their
# loops unroll and their arrays become registers. `vkeep` and `anchor` only steer the compiler.
from libc.math cimport log
from libc.stdint cimport int64_t, uint32_t, uint64_t

from fastvec._kernels.simd.rowmath cimport add_scaled, exp_of_minus
from fastvec._kernels.simd.primitives cimport (
    LANES, REGISTERS, anchor, vabs, vec, vkeep, vlane, vload, vsplat, vstore, vsum, vsum_across_quads,
    vsum_within_quads, vwhere_bit, vwhere_less
)

cdef enum:
    MAX_INPUTS = 6  # With 4 outputs, their 24 sums leave 8 of 32 registers for the rows.
    MAX_OUTPUTS = 64  # One bit of `labels` each.
    MAX_TILES = 16  # Of four outputs.
    MAX_COLUMNS = 8  # Of one tile of the update.
    MAX_FACTORS = 60  # Of Loss.product. Each is at most 2, so all the lanes' product fits a double.

ctypedef struct Outputs:
    float* rows[MAX_OUTPUTS + 1]  # A row that stands twice takes both its updates, one after the other.
    uint64_t labels  # Bit i is the label of row i.
    int count

# The margin z of a pair is its score, negated if the label is 0.
# Its loss is max(-z, 0) + log(1 + exp(-|z|)). The second terms are gathered as a product, so that one logarithm
# serves hundreds of them.
ctypedef struct Loss:
    vec twice_linear
    vec product
    int factors
    double total
    int64_t decisions

ctypedef struct Workspace:
    vec quads[MAX_INPUTS][MAX_TILES]  # Partial scores. Lane j of every four adjacent lanes is of a tile's output j.
    float gradients[MAX_INPUTS][MAX_OUTPUTS]
    Loss loss
    int64_t width
    bint frozen_outputs  # Only the targets change, as when a vector is inferred for a new document.


cdef inline void flush_loss(Loss* loss) noexcept nogil:
    """Add what the lanes have gathered to the total, and start them anew. Call it before the first step too."""
    cdef double product = 1
    cdef int lane
    if loss.factors:
        for lane in range(LANES):
            product *= vlane(loss.product, lane)
        loss.total += log(product) + 0.5 * vsum(loss.twice_linear)
    loss.product, loss.twice_linear, loss.factors = vsplat(1), vsplat(0), 0


cdef inline vec gradient(vec scores, uint32_t labels, uint32_t used, vec rate, Loss* loss) noexcept nogil:
    """rate * (label - sigmoid(score)) in the used lanes, whose loss is added up.

    That is rate * sigmoid(-margin), with the sign of the label. An unused lane gets a margin too large to add any.
    """
    cdef vec margin = vwhere_bit(used, vwhere_bit(labels, scores, -scores), vsplat(30))
    cdef vec tail = exp_of_minus(vabs(margin))
    cdef vec whole = tail + vsplat(1)
    loss.product = loss.product * whole
    loss.twice_linear = loss.twice_linear + (vabs(margin) - margin)
    return vwhere_less(margin, vsplat(0), vsplat(1), tail) * vwhere_bit(labels, rate, -rate) / whole


cdef inline void score_tile(
    Workspace* space, float** inputs, int first, int INPUTS, float** outputs, int tile, int OUTPUTS
) noexcept nogil:
    """The inputs from `first` on against up to four outputs. Each column of a row is loaded once for all its pairs."""
    cdef vec sums[MAX_INPUTS][4]
    cdef vec held[MAX_INPUTS]
    cdef vec output
    cdef int64_t column = 0
    cdef int i, o
    for i in range(INPUTS):
        for o in range(4):
            sums[i][o] = vsplat(0)
    while True:
        for i in range(INPUTS):
            held[i] = vkeep(vload(inputs[first + i] + column))
        for o in range(OUTPUTS):
            output = vload(outputs[4 * tile + o] + column)
            if INPUTS > 1:
                output = vkeep(output)
            for i in range(INPUTS):
                sums[i][o] = sums[i][o] + held[i] * output
        column += LANES
        if column >= space.width:
            break
    for i in range(INPUTS):
        space.quads[first + i][tile] = vsum_within_quads(sums[i][0], sums[i][1], sums[i][2], sums[i][3])


cdef inline void score(Workspace* space, float** inputs, int first, int INPUTS, Outputs* outputs) noexcept nogil:
    cdef int tile = 0
    outputs.rows[outputs.count] = outputs.rows[0]  # Fills a tile of an odd count. Its score is never used.
    while outputs.count - 4 * tile > 2:
        score_tile(space, inputs, first, INPUTS, outputs.rows, tile, 4)
        tile += 1
    if outputs.count > 4 * tile:
        score_tile(space, inputs, first, INPUTS, outputs.rows, tile, 2)


cdef inline void find_gradients(
    Workspace* space, int first, int INPUTS, const Outputs* outputs, float rate
) noexcept nogil:
    """Finish the sums of LANES outputs at a time, which gives a vec of their scores."""
    cdef uint64_t used = ~0ULL >> (64 - max(outputs.count, 1))
    cdef int i, at = 0
    cdef vec scores
    space.loss.decisions += INPUTS * outputs.count
    while at < outputs.count:
        if space.loss.factors + INPUTS > MAX_FACTORS:
            flush_loss(&space.loss)
        space.loss.factors += INPUTS
        for i in range(INPUTS):
            scores = vsum_across_quads(&space.quads[first + i][at // 4])
            scores = gradient(scores, outputs.labels >> at, used >> at, vsplat(rate), &space.loss)
            vstore(&space.gradients[first + i][at], scores)
        at += LANES


cdef inline void update_tile(
    Workspace* space, float** inputs, float** targets, int first, int INPUTS, const Outputs* outputs,
    int64_t start, int COLUMNS
) noexcept nogil:
    """Hold some columns of the inputs and of their changes in registers, while each output passes through once."""
    cdef vec held[MAX_INPUTS][MAX_COLUMNS]
    cdef vec errors[MAX_INPUTS][MAX_COLUMNS]
    cdef vec steps[MAX_INPUTS]
    cdef vec output
    cdef float* row
    cdef int64_t o
    cdef int i, c
    for i in range(INPUTS):
        row = anchor(inputs[first + i] + start)
        for c in range(COLUMNS):
            held[i][c] = vload(row + c * LANES)
            errors[i][c] = vsplat(0)
    for o in range(outputs.count):
        row = anchor(outputs.rows[o] + start)
        for i in range(INPUTS):
            steps[i] = vsplat(space.gradients[first + i][o])
        for c in range(COLUMNS):
            output = vkeep(vload(row + c * LANES))
            for i in range(INPUTS):
                errors[i][c] = errors[i][c] + steps[i] * output
            for i in range(INPUTS):
                output = output + steps[i] * held[i][c]
            vstore(row + c * LANES, output)
    for i in range(INPUTS):
        row = anchor(targets[first + i] + start)
        for c in range(COLUMNS):
            vstore(row + c * LANES, vload(row + c * LANES) + errors[i][c])


cdef inline void update_target(Workspace* space, float* target, int which, const Outputs* outputs) noexcept nogil:
    """The update of one input against frozen outputs."""
    cdef vec sums[4]
    cdef int64_t start = 0
    cdef int o, c
    while start + 4 * LANES <= space.width:
        for c in range(4):
            sums[c] = vload(target + start + c * LANES)
        for o in range(outputs.count):
            for c in range(4):
                sums[c] = sums[c] + vsplat(space.gradients[which][o]) * vload(outputs.rows[o] + start + c * LANES)
        for c in range(4):
            vstore(target + start + c * LANES, sums[c])
        start += 4 * LANES
    for o in range(outputs.count):
        add_scaled(target + start, outputs.rows[o] + start, space.gradients[which][o], space.width - start)


cdef inline void update(
    Workspace* space, float** inputs, float** targets, int first, int INPUTS, const Outputs* outputs
) noexcept nogil:
    """Take as many columns at a time as the registers hold: each needs two for every input."""
    cdef int COLUMNS = max(1, min(MAX_COLUMNS, (REGISTERS - 1 - INPUTS) // (2 * INPUTS)))
    cdef int64_t start = 0, left = space.width // LANES
    cdef int i
    if space.frozen_outputs:
        for i in range(first, first + INPUTS):
            update_target(space, targets[i], i, outputs)
        return
    while left >= COLUMNS:
        update_tile(space, inputs, targets, first, INPUTS, outputs, start, COLUMNS)
        start += COLUMNS * LANES
        left -= COLUMNS
    if COLUMNS > 1 and left == 1:
        update_tile(space, inputs, targets, first, INPUTS, outputs, start, 1)
    elif COLUMNS > 2 and left == 2:
        update_tile(space, inputs, targets, first, INPUTS, outputs, start, 2)
    elif COLUMNS > 3 and left == 3:
        update_tile(space, inputs, targets, first, INPUTS, outputs, start, 3)
    elif COLUMNS > 4 and left == 4:
        update_tile(space, inputs, targets, first, INPUTS, outputs, start, 4)
    elif COLUMNS > 5 and left == 5:
        update_tile(space, inputs, targets, first, INPUTS, outputs, start, 5)
    elif COLUMNS > 6 and left == 6:
        update_tile(space, inputs, targets, first, INPUTS, outputs, start, 6)
    elif COLUMNS > 7 and left == 7:
        update_tile(space, inputs, targets, first, INPUTS, outputs, start, 7)


cdef inline void shared_step(
    Workspace* space, float** rows, float** targets, int INPUTS, Outputs* outputs, float rate
) noexcept nogil:
    """Skip-gram's block: all the inputs share the outputs. At the rate 0 it only finds the loss."""
    if REGISTERS == 16 and INPUTS > 3:  # Sixteen registers hold the sums of three inputs.
        score(space, rows, 0, INPUTS // 2, outputs)
        score(space, rows, INPUTS // 2, INPUTS - INPUTS // 2, outputs)
    else:
        score(space, rows, 0, INPUTS, outputs)
    find_gradients(space, 0, INPUTS, outputs, rate)
    if rate:
        update(space, rows, targets, 0, INPUTS, outputs)


cdef inline void separate_steps(
    Workspace* space, float** inputs, float** targets, int count, Outputs* outputs, float rate
) noexcept nogil:
    """CBOW's block: each input has outputs of its own.

    One step is a long chain of dependent operations. Taking several through each stage together fills the waits.
    """
    cdef int i
    for i in range(count):
        score(space, inputs, i, 1, outputs + i)
    for i in range(count):
        find_gradients(space, i, 1, outputs + i, rate)
    for i in range(count if rate else 0):
        update(space, inputs, targets, i, 1, outputs + i)
