"""How often words stand near each other."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from fastvec._kernels.counts.cooccurrence import Place, RowCounter
from fastvec._kernels.text import layout
from fastvec.counts.positions import index_positions
from fastvec.runtime import checks, parallel, row_blocks, spool
from fastvec.runtime.progress import Advance, progress_bar
from fastvec.runtime.sparse import Csr
from fastvec.text.corpus import Corpus, Sentences, as_corpus

WEIGHTINGS = ("count", "harmonic", "linear")
MAX_WINDOW = 2**31 - 1
TASK_PAIRS = 1 << 18
MAX_SHARD_TOKENS = 1 << 30
SHARD_BYTES_PER_TOKEN = 20  # The flat text and its index take 8. The rest is for its sentences and its cells.
# Each shard keeps a row length for every word, so smaller shards would take more memory than they save.
LEAST_SHARD_TOKENS_PER_WORD = 8
EXACT_HARMONICS = 18


def _whole_weights(weighting: str, window: int, reach: int) -> tuple[np.ndarray, int]:
    """The weight at each distance, times a scale that makes it whole, so that sums do not depend on their order."""
    distances = np.arange(1.0, reach + 1)
    if weighting == "harmonic":
        scale = math.lcm(*range(1, min(reach, EXACT_HARMONICS) + 1))
        return scale / distances, scale
    return (window - distances + 1, window) if weighting == "linear" else (np.ones(reach), 1)


class _Counting:
    def __init__(
        self, corpus: Corpus, new_ids: np.ndarray, words: int, weights: np.ndarray, symmetric: bool, close_gaps: bool
    ) -> None:
        self._corpus, self._words, self._weights, self._symmetric = corpus, words, weights, symmetric
        self._left_out = layout.Mark.DROP if close_gaps else Place.LEFT_OUT
        self._new_ids = np.append(np.where(new_ids < 0, self._left_out, new_ids), self._left_out).astype(np.int32)
        self.counter = functools.cache(lambda worker: RowCounter(words))

    def _margin(self, ids: np.ndarray) -> tuple[int, int]:
        """How many of these tokens a window from their start can reach over, and how many stay in the flat text."""
        size = len(self._weights)
        while True:
            kept = int(np.count_nonzero(self._new_ids.take(ids[:size], mode="clip") != layout.Mark.DROP))
            if kept >= len(self._weights) or size >= len(ids):
                return min(size, len(ids)), kept
            size *= 2

    def shard(self, start: int, stop: int, workers: int, finish: Any, collect: Any, advance: Advance) -> None:
        """Count the windows around ``ids[start:stop]``, and hand over the rows block by block."""
        ids, offsets = self._corpus.ids, self._corpus.offsets
        offsets = offsets[np.searchsorted(offsets, start, "right") - 1 : np.searchsorted(offsets, stop) + 1]
        (left, before), (right, after) = (
            self._margin(ids[offsets[0] : start][::-1]),
            self._margin(ids[stop : offsets[-1]]),
        )
        text = layout.flatten(ids, offsets.clip(start - left, stop + right), self._new_ids, self._left_out)[0]
        positions, starts = index_positions(text, self._words, workers, 1 + before, len(text) - 1 - after)
        size = max(TASK_PAIRS // (len(self._weights) * (1 + self._symmetric)), 1)

        def count(worker: int, span: tuple[int, int]) -> tuple[int, Any]:
            bounds = starts[span[0] : span[1] + 1]
            block = self.counter(worker).count(text, positions, bounds, self._weights, self._symmetric)
            return int(bounds[-1] - bounds[0]), finish(block)

        def take(result: tuple[int, Any]) -> None:
            collect(result[1])
            advance(result[0])

        parallel.run(count, parallel.balanced(starts, size, TASK_PAIRS), workers, take)
        advance(stop - start - len(positions))


def count_windows(
    corpus: Corpus,
    new_ids: np.ndarray,
    words: int,
    window: int,
    weighting: str,
    symmetric: bool,
    workers: int,
    progress: bool | None,
    *,
    close_gaps: bool = False,
) -> Csr:
    """The co-occurrence of ``words`` words, among which the corpus's id ``i`` is ``new_ids[i]`` (or -1)."""
    window, symmetric = checks.integer("window", window, 1, MAX_WINDOW), checks.flag("symmetric", symmetric)
    reach = max(min(window, corpus.longest_sentence - 1), 1)
    weights, scale = _whole_weights(checks.choice("weighting", weighting, WEIGHTINGS), window, reach)
    wording = "The co-occurrence matrix", "Raise min_count, or lower window. "
    shard_tokens = max(spool.budget() // SHARD_BYTES_PER_TOKEN, LEAST_SHARD_TOKENS_PER_WORD * words, 1)
    shards = list(parallel.spans(len(corpus.ids) if words else 0, min(shard_tokens, MAX_SHARD_TOKENS)))
    room = spool.budget() - 8 * len(corpus.ids) if len(shards) == 1 else spool.budget() / 2
    result = row_blocks.RowWriter(np.int64 if weighting == "count" else np.float64, *wording, room)
    if not shards:
        result.append((np.zeros(words, np.int64), np.zeros(0), np.zeros(0)))
        return result.matrix(words)

    def finish(block: row_blocks.Block) -> row_blocks.Block:
        if scale > 1:
            np.divide(block[2], scale, out=block[2])
        return block

    counting = _Counting(corpus, new_ids, words, weights, symmetric, checks.flag("close_gaps", close_gaps))
    with progress_bar("Counting", len(corpus.ids), "words", progress) as advance:
        if len(shards) == 1:
            counting.shard(*shards[0], workers, finish, result.append, advance)
        else:
            parts = row_blocks.RowWriter(np.float64, *wording, limit=0)
            for start, stop in shards:
                counting.shard(start, stop, workers, lambda block: block, parts.append, advance)
            _add_parts(parts, words, counting.counter, workers, finish, result)
    return result.matrix(words)


def _add_parts(
    parts: row_blocks.RowWriter,
    words: int,
    counter: Callable[[int], RowCounter],
    workers: int,
    finish: Any,
    result: Any,
) -> None:
    """Sum the matrices of the shards, which stand one below the other."""
    offsets, columns, values = parts.arrays()
    bounds = np.lib.stride_tricks.sliding_window_view(offsets, words + 1)[::words]

    def add(worker: int, span: tuple[int, int]) -> Any:
        return finish(counter(worker).sum(bounds[:, span[0] : span[1] + 1].copy(), columns, values))

    parallel.run(add, parallel.balanced(bounds.sum(axis=0), TASK_PAIRS), workers, result.append)


def cooccurrence(
    corpus: Sentences,
    window: int = 5,
    *,
    weighting: str = "count",
    symmetric: bool = True,
    close_gaps: bool = False,
    workers: int | None = None,
    progress: bool | None = None,
) -> Any:
    """Count the words within ``window`` of each word, as a ``csr_array`` over the vocabulary. Rows are centre words.

    At distance d a pair weighs 1 (``"count"``, in int64), 1/d (``"harmonic"``) or (window - d + 1)/window
    (``"linear"``). ``symmetric=False`` counts the left side alone. A matrix past the memory budget is on disk.

    A word outside the vocabulary keeps its place, so distances are those of the text. With ``close_gaps`` it is taken
    out first and its two neighbours become adjacent, as in word2vec and GloVe.

    >>> cooccurrence([["to", "be", "to"]], window=1).toarray().tolist()
    [[0, 2], [2, 0]]
    """
    workers = parallel.resolve_workers(workers)
    corpus = as_corpus(corpus, workers)
    words = len(corpus.vocabulary)
    options = window, weighting, symmetric, workers, progress
    return count_windows(corpus, np.arange(words), words, *options, close_gaps=close_gaps).to_scipy()
