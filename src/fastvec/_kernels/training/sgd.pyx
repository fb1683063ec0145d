"""Trains word2vec on planned windows. Skip-gram and CBOW differ only in the inputs that they give the block step."""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from fastvec._kernels.training.blockstep cimport (
    MAX_INPUTS, MAX_OUTPUTS, Outputs, Workspace, flush_loss, separate_steps, shared_step
)
from fastvec._kernels.domain cimport first_row, start_of, word_t
from fastvec._kernels.training.hotrows cimport Rows, curvature_of, merge_rows, row_at, without_copies
from fastvec._kernels.training.paths cimport Tree, choose_path, tree_of
from fastvec._kernels.simd.rowmath cimport add_scaled, copy_row, prefetch_floats
from fastvec._kernels.simd.primitives cimport LANES, anchor, prefetch, trailing_zeros, vec, vload, vsplat, vstore

cdef enum:
    AHEAD = 4  # Rows are prefetched this many positions before their use.
    COLD_NODES = 4  # The nodes of a path that are nearest its leaf. The others stay in the cache.
    WINDOWS = 4  # Of CBOW, in one block.
    REUSE_DISTANCE = 16  # A set of noise comes again after so many others, so that their windows do not overlap.
    TICK_POSITIONS = 16  # Hot rows can be merged after every so many positions.

SCRATCH_ROWS = WINDOWS + MAX_INPUTS
BLOCK_INPUTS, TICK, NOISE_DISTANCE = MAX_INPUTS, TICK_POSITIONS, REUSE_DISTANCE

ctypedef struct Noise:
    const word_t* words
    int64_t size  # Of one set.
    int64_t sets
    int64_t next

ctypedef struct Window:
    word_t centre  # The word to predict.
    const word_t* inputs  # The input rows, by their distance from the centre.
    int64_t left, right
    const word_t* tags  # Doc2Vec's further inputs.
    int64_t tag_count

ctypedef struct Step:
    Workspace space
    Outputs paths[WINDOWS]
    Outputs sampled[WINDOWS]
    Rows inputs, nodes, outputs
    Rows tag_vectors
    const word_t* tags
    const int64_t* tag_spans  # Where each position's tags start and stop, or NULL.
    Tree tree
    Noise noise
    float* hidden[WINDOWS]
    float* errors[MAX_INPUTS]
    const float* lockf  # The share of its updates that each input row takes, or NULL for all of them.
    float shares[MAX_INPUTS]
    bint cbow_mean
    float rate


cdef void learn_shared(Step* step, float** rows, int count, Outputs* outputs) noexcept nogil:
    """The block step, compiled for each number of inputs. With `lockf`, a row takes only a share of its change."""
    cdef float** targets = &step.errors[0] if step.lockf else rows
    cdef int i
    if count == 6:
        shared_step(&step.space, rows, targets, 6, outputs, step.rate)
    elif count == 5:
        shared_step(&step.space, rows, targets, 5, outputs, step.rate)
    elif count == 4:
        shared_step(&step.space, rows, targets, 4, outputs, step.rate)
    elif count == 3:
        shared_step(&step.space, rows, targets, 3, outputs, step.rate)
    elif count == 2:
        shared_step(&step.space, rows, targets, 2, outputs, step.rate)
    else:
        shared_step(&step.space, rows, targets, 1, outputs, step.rate)
    for i in range(count if step.lockf else 0):
        add_scaled(rows[i], targets[i], step.shares[i], step.space.width)
        memset(targets[i], 0, step.space.width * sizeof(float))


cdef void learn_separate(Step* step, int count, Outputs* outputs) noexcept nogil:
    separate_steps(&step.space, step.hidden, step.errors, count, outputs, step.rate)


cdef inline const word_t* next_noise_set(Step* step) noexcept nogil:
    cdef Noise* noise = &step.noise
    cdef const word_t* coming
    cdef int64_t at
    if noise.next >= noise.sets:
        noise.next = 0
    if noise.size and noise.next + AHEAD < noise.sets:
        coming = noise.words + (noise.next + AHEAD) * noise.size
        if noise.next < REUSE_DISTANCE or coming[0] != coming[-REUSE_DISTANCE * noise.size]:  # Or else it is cached.
            for at in range(noise.size):
                prefetch_floats(row_at(&step.outputs, coming[at]), step.space.width)
    noise.next += 1
    return noise.words + (noise.next - 1) * noise.size


cdef inline void choose_noise(
    Step* step, word_t centre, const word_t* words, int64_t start, Outputs* sampled
) noexcept nogil:
    """Take as many of a set's words as a block holds, from `start` on. The first block has the centre word too."""
    cdef Rows rows = step.outputs
    cdef int64_t at
    cdef int chosen = start == 0
    sampled.rows[0], sampled.labels = row_at(&rows, centre), chosen
    for at in range(start, min(start + MAX_OUTPUTS - 1, step.noise.size)):
        sampled.rows[chosen] = row_at(&rows, words[at])
        chosen += words[at] != centre
    sampled.count = chosen


cdef inline void skip_gram(Step* step, Window window) noexcept nogil:
    """Each word of the window predicts the centre. A long window is cut into blocks of nearly equal size."""
    cdef float* rows[MAX_INPUTS]
    cdef int64_t remaining = window.left + window.right + window.tag_count, at = -window.left, start
    cdef int64_t blocks = (remaining + MAX_INPUTS - 1) // MAX_INPUTS
    cdef const word_t* noise
    cdef int i, count
    if step.tree.depth:
        choose_path(&step.tree, window.centre, step.nodes, step.paths)
    while blocks:
        count = remaining if blocks == 1 else (remaining + blocks - 1) // blocks
        for i in range(MAX_INPUTS):  # A fixed count saves a mispredicted branch. Rows past `count` are unused.
            rows[i] = row_at(&step.inputs, window.inputs[min(at + i + (at + i >= 0), window.right)])
        for i in range(count if step.lockf else 0):
            step.shares[i] = step.lockf[window.inputs[min(at + i + (at + i >= 0), window.right)]]
        for i in range(max(window.right - at, 0), count if window.tag_count else 0):  # They follow the words.
            rows[i], step.shares[i] = row_at(&step.tag_vectors, window.tags[at + i - window.right]), 1
        if step.tree.depth:
            learn_shared(step, rows, count, step.paths)
        noise, start = next_noise_set(step), 0
        while start < step.noise.size:
            choose_noise(step, window.centre, noise, start, step.sampled)
            learn_shared(step, rows, count, step.sampled)
            start += MAX_OUTPUTS - 1
        at += count
        remaining -= count
        blocks -= 1


cdef inline void pool_tile(
    Step* step, Window window, int slot, float scale, bint SCATTER, int64_t start, int COLUMNS
) noexcept nogil:
    cdef vec held[8]
    cdef Rows inputs = step.inputs
    cdef float* hidden = step.hidden[slot] + start
    cdef float* error = step.errors[slot] + start
    cdef float* row
    cdef int64_t at
    cdef int c
    for c in range(COLUMNS):
        held[c] = vload(error + c * LANES) * vsplat(scale) if SCATTER else vsplat(0)
    for at in range(-window.left, window.right):
        row = anchor(row_at(&inputs, window.inputs[at + (at >= 0)]) + start)
        for c in range(COLUMNS):
            if SCATTER:
                vstore(row + c * LANES, vload(row + c * LANES) + held[c])
            else:
                held[c] = held[c] + vload(row + c * LANES)
    if not SCATTER:
        for c in range(COLUMNS):
            vstore(hidden + c * LANES, held[c] * vsplat(scale))
            vstore(error + c * LANES, vsplat(0))


cdef inline void pool_words(Step* step, Window window, int slot, float scale, bint SCATTER) noexcept nogil:
    cdef int64_t start = 0, columns = step.space.width // LANES, at
    cdef word_t word
    if SCATTER and step.lockf:
        for at in range(-window.left, window.right):
            word = window.inputs[at + (at >= 0)]
            add_scaled(row_at(&step.inputs, word), step.errors[slot], scale * step.lockf[word], step.space.width)
        return
    while columns >= 8:
        pool_tile(step, window, slot, scale, SCATTER, start, 8)
        start += 8 * LANES
        columns -= 8
    if columns == 1:
        pool_tile(step, window, slot, scale, SCATTER, start, 1)
    elif columns == 2:
        pool_tile(step, window, slot, scale, SCATTER, start, 2)
    elif columns == 3:
        pool_tile(step, window, slot, scale, SCATTER, start, 3)
    elif columns == 4:
        pool_tile(step, window, slot, scale, SCATTER, start, 4)
    elif columns == 5:
        pool_tile(step, window, slot, scale, SCATTER, start, 5)
    elif columns == 6:
        pool_tile(step, window, slot, scale, SCATTER, start, 6)
    elif columns == 7:
        pool_tile(step, window, slot, scale, SCATTER, start, 7)


cdef inline void pool(Step* step, Window window, int slot, bint SCATTER) noexcept nogil:
    """Pool the window's rows into a hidden row and clear its error or, with SCATTER, hand that error to each.

    In inference, only the tags take it.
    """
    cdef float scale = <float>1 / (window.left + window.right + window.tag_count) if step.cbow_mean != SCATTER else 1
    cdef float* tag
    cdef int64_t at
    if not (SCATTER and window.tag_count and (step.space.frozen_outputs or window.left + window.right == 0)):
        pool_words(step, window, slot, scale, SCATTER)
    for at in range(window.tag_count):
        tag = row_at(&step.tag_vectors, window.tags[at])
        if SCATTER:
            add_scaled(tag, step.errors[slot], scale, step.space.width)
        else:
            add_scaled(step.hidden[slot], tag, scale, step.space.width)


cdef void cbow(Step* step, const Window* windows, int count) noexcept nogil:
    """Each window is pooled into one hidden row, which predicts its centre."""
    cdef const word_t* noise[WINDOWS]
    cdef int64_t start = 0
    cdef int i
    for i in range(count):
        pool(step, windows[i], i, False)
        noise[i] = next_noise_set(step)
        if step.tree.depth:
            choose_path(&step.tree, windows[i].centre, step.nodes, step.paths + i)
    if step.tree.depth:
        learn_separate(step, count, step.paths)
    while start < step.noise.size:
        for i in range(count):
            choose_noise(step, windows[i].centre, noise[i], start, step.sampled + i)
        learn_separate(step, count, step.sampled)
        start += MAX_OUTPUTS - 1
    for i in range(count):
        pool(step, windows[i], i, True)


cdef inline void prefetch_rows(Step* step, word_t centre, word_t later, word_t later_input) noexcept nogil:
    cdef int at
    prefetch_floats(row_at(&step.inputs, later_input), step.space.width)
    if step.noise.size:
        prefetch_floats(row_at(&step.outputs, centre), step.space.width)
    if step.tree.depth:
        prefetch(step.tree.paths + later * step.tree.depth)
        prefetch(step.tree.paths + (later + 1) * step.tree.depth - 1)
        prefetch(step.tree.codes + later)
        for at in range(min(COLD_NODES, step.tree.depth)):
            prefetch_floats(row_at(&step.nodes, step.tree.paths[centre * step.tree.depth + at]), step.space.width)


cdef class ThreadMatrix:
    """One thread's view of a matrix, with room for copies of its first rows. It starts with none."""

    cdef Rows rows
    cdef const int64_t[::1] due
    cdef object arrays, current_schedule

    def __cinit__(self, float[:, ::1] shared, float[:, ::1] room):
        """`room` has two rows for each that may be copied."""
        self.arrays, self.rows = (shared, room), without_copies(first_row(shared), shared.shape[1])
        self.rows.own = first_row(room)
        self.rows.merged = self.rows.own + room.shape[0] // 2 * room.shape[1]

    def follow(self, schedule):
        """Go on with the schedule's rows. The copies that there are must have just been merged."""
        cdef const float[::1] rates = schedule.rates
        cdef int64_t start = self.rows.hot * self.rows.stride, size = rates.shape[0] * self.rows.stride - start
        self.current_schedule, self.due, self.rows.curvature = schedule, schedule.due, curvature_of(schedule.curvature)
        self.rows.hot, self.rows.rates = rates.shape[0], start_of(rates)
        if size > 0:
            with nogil:
                copy_row(self.rows.own + start, self.rows.shared + start, size)
                copy_row(self.rows.merged + start, self.rows.own + start, size)

    cdef void merge_due(self, int64_t tick) noexcept nogil:
        if self.rows.hot:
            merge_rows(&self.rows, self.due[min(trailing_zeros(tick), self.due.shape[0] - 1)])


cdef class Trainer:
    """One thread's state."""

    cdef ThreadMatrix inputs, nodes, outputs
    cdef Tree tree
    cdef object tree_arrays
    cdef float[:, ::1] scratch
    cdef const float[::1] lockf
    cdef int64_t width
    cdef int64_t positions  # Since all the copies were merged.
    cdef bint sg, cbow_mean, frozen_outputs

    def __cinit__(self, matrices, tree, lockf, scratch, settings, frozen_outputs):
        (self.inputs, self.nodes, self.outputs), self.scratch, self.lockf = matrices, scratch, lockf
        self.sg, self.cbow_mean, self.frozen_outputs = settings.sg, settings.cbow_mean, frozen_outputs
        self.width = (settings.vector_size + LANES - 1) // LANES * LANES
        if tree is not None:
            self.tree, self.tree_arrays = tree_of(tree.paths, tree.lengths, tree.codes), tree

    cdef void begin(self, Step* step) noexcept nogil:
        cdef int at
        memset(step, 0, sizeof(Step))
        flush_loss(&step.space.loss)
        step.space.width, step.tree, step.cbow_mean = self.width, self.tree, self.cbow_mean
        step.space.frozen_outputs = self.frozen_outputs
        step.inputs, step.nodes, step.outputs = self.inputs.rows, self.nodes.rows, self.outputs.rows
        for at in range(WINDOWS):
            step.hidden[at] = &self.scratch[at, 0]
        for at in range(MAX_INPUTS):
            step.errors[at] = &self.scratch[WINDOWS + at, 0]
        if self.lockf is not None:
            step.lockf = start_of(self.lockf)

    cdef int64_t walk(
        self, Step* step, const word_t[::1] words, const word_t[::1] inputs, const int32_t[:, ::1] reach,
        int64_t first, int64_t last, double first_rate, double last_rate,
    ) except -1 nogil:
        """Return the number of predictions."""
        cdef Window windows[WINDOWS]
        cdef Window window
        cdef int waiting = 0
        cdef int64_t at, later, predictions = 0, end = words.shape[0] - 1
        cdef double slope = (last_rate - first_rate) / max(last - first, 1)
        for at in range(first, last):
            later = min(at + 3 * AHEAD, end)
            prefetch_rows(step, words[min(at + AHEAD, end)], words[later], inputs[later])
            window = Window(words[at], &inputs[at], reach[at, 0], reach[at, 1], NULL, 0)
            if step.tag_spans:
                window.tags = step.tags + step.tag_spans[2 * at]
                window.tag_count = step.tag_spans[2 * at + 1] - step.tag_spans[2 * at]
            if window.left + window.right + window.tag_count == 0:
                continue
            # In a run of one item, the windows of a block would all correct the same error, and overshoot.
            if waiting and windows[waiting - 1].centre == window.centre:
                cbow(step, windows, waiting)
                waiting = 0
            step.rate = first_rate + slope * (at - first)
            if self.sg:
                skip_gram(step, window)
                predictions += window.left + window.right + window.tag_count
            else:
                windows[waiting] = window
                waiting += 1
                predictions += 1
                if waiting == WINDOWS:
                    cbow(step, windows, waiting)
                    waiting = 0
            self.positions += 1
            if self.positions % TICK_POSITIONS == 0:
                self.inputs.merge_due(self.positions // TICK_POSITIONS)
                self.nodes.merge_due(self.positions // TICK_POSITIONS)
                self.outputs.merge_due(self.positions // TICK_POSITIONS)
        cbow(step, windows, waiting)
        flush_loss(&step.space.loss)
        return predictions

    def train(self, plan, int64_t next_noise, double first_rate, double last_rate):
        """Train on a plan's windows.

        Return the summed loss with its numbers of predictions and of binary decisions, and the next set of noise.
        """
        cdef Step step
        cdef const word_t[::1] words = plan.words, inputs = plan.inputs
        cdef const int32_t[:, ::1] reach = plan.reach, noise = plan.noise
        cdef int64_t predictions, first = plan.first, last = plan.last
        cdef const int64_t[:, ::1] tag_spans
        cdef const word_t[::1] tags
        cdef float[:, ::1] tag_vectors
        self.begin(&step)
        if plan.tags is not None:
            tag_spans, tags, tag_vectors = plan.tags
            step.tag_spans, step.tags = first_row(tag_spans), start_of(tags)
            step.tag_vectors = without_copies(first_row(tag_vectors), tag_vectors.shape[1])
        with nogil:
            step.noise = Noise(first_row(noise), noise.shape[1], noise.shape[0], next_noise)
            predictions = self.walk(&step, words, inputs, reach, first, last, first_rate, last_rate)
        return (step.space.loss.total, predictions, step.space.loss.decisions), step.noise.next

    def merge(self):
        with nogil:
            merge_rows(&self.inputs.rows, self.inputs.rows.hot)
            merge_rows(&self.nodes.rows, self.nodes.rows.hot)
            merge_rows(&self.outputs.rows, self.outputs.rows.hot)
        self.positions = 0

    def score(self, plan, const int64_t[::1] bounds, float[::1] scores):
        """Give the log-likelihood on the tree of each span of words: what training at the rate 0 loses on it."""
        cdef Step step
        cdef const word_t[::1] words = plan.words, inputs = plan.inputs
        cdef const int32_t[:, ::1] reach = plan.reach
        cdef int64_t at
        with nogil:
            self.begin(&step)
            for at in range(scores.shape[0]):
                step.space.loss.total = 0
                self.walk(&step, words, inputs, reach, bounds[at], bounds[at + 1], 0, 0)
                scores[at] = -step.space.loss.total
