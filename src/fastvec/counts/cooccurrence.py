"""How often words stand near each other.

The matrix is counted row by row: the text's positions are sorted by word, and a row sums the windows around its
word's positions. A text too large for that index is cut into shards, whose matrices are added up afterwards.
"""

import functools
import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.counts.cooccurrence import Place, RowCounter
from fastvec._kernels.text import layout
from fastvec.counts.positions import index_positions
from fastvec.runtime import checks, parallel, spool
from fastvec.runtime.progress import Advance, progress_bar
from fastvec.runtime.row_blocks import Block, RowWriter
from fastvec.runtime.sparse import Csr
from fastvec.text.corpus import Corpus, Sentences, as_corpus

if TYPE_CHECKING:
    from scipy.sparse import csr_array

WEIGHTINGS = ("count", "harmonic", "linear")
MAX_WINDOW = 2**31 - 1
TASK_PAIRS = 1 << 18
MAX_SHARD_TOKENS = 1 << 30
SHARD_BYTES_PER_TOKEN = 20  # The flat text and its index take 8. The rest is for its sentences and its cells.
# Each shard keeps a row length for every word, so smaller shards would take more memory than they save.
LEAST_SHARD_TOKENS_PER_WORD = 8
EXACT_HARMONICS = 18  # Up to this distance, a harmonic weight is scaled to a whole number.
DISK_FULL_WORDING = "The co-occurrence matrix", "Raise min_count, or lower window. "


def _whole_weights(weighting: str, window: int, reach: int) -> tuple[NDArray[np.float64], int]:
    """The weight at each distance, times a scale that makes it whole, so that sums do not depend on their order."""
    distances = np.arange(1, reach + 1, dtype=np.float64)
    if weighting == "harmonic":
        scale = math.lcm(*range(1, min(reach, EXACT_HARMONICS) + 1))
        return scale / distances, scale
    return (window - distances + 1, window) if weighting == "linear" else (np.ones(reach), 1)


def _divided(block: Block, scale: int) -> Block:
    if scale > 1:
        np.divide(block.values, scale, out=block.values)
    return block


def _margin(ids: NDArray[np.int32], new_ids: NDArray[np.int32], reach: int) -> tuple[int, int]:
    """How many of these tokens a window from their start can reach over, and how many stay in the flat text."""
    size = reach
    while True:
        kept = int(np.count_nonzero(new_ids.take(ids[:size], mode="clip") != layout.Mark.DROP))
        if kept >= reach or size >= len(ids):
            return min(size, len(ids)), kept
        size *= 2


def _shard_text(
    corpus: Corpus, new_ids: NDArray[np.int32], start: int, stop: int, reach: int
) -> tuple[NDArray[np.int32], int, int]:
    """The flat text of ``ids[start:stop]`` and of what its windows reach, and the span of those tokens in it."""
    ids, offsets = corpus.ids, corpus.offsets
    offsets = offsets[np.searchsorted(offsets, start, "right") - 1 : np.searchsorted(offsets, stop) + 1]
    left, kept_left = _margin(ids[offsets[0] : start][::-1], new_ids, reach)
    right, kept_right = _margin(ids[stop : offsets[-1]], new_ids, reach)
    text = layout.flatten(ids, offsets.clip(start - left, stop + right), new_ids, new_ids[-1])[0]
    return text, 1 + kept_left, len(text) - 1 - kept_right


def count_windows(
    corpus: Corpus,
    new_ids: NDArray[np.integer],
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
    left_out = layout.Mark.DROP if checks.flag("close_gaps", close_gaps) else Place.LEFT_OUT
    marked_ids = np.append(np.where(new_ids < 0, left_out, new_ids), left_out).astype(np.int32)  # Last: any other id.
    counter_of = functools.cache(lambda worker: RowCounter(words))

    def count_shard(shard: tuple[int, int], divisor: int, writer: RowWriter, advance: Advance) -> None:
        text, start, stop = _shard_text(corpus, marked_ids, *shard, reach)
        positions, starts = index_positions(text, words, workers, start, stop)

        def count(worker: int, span: tuple[int, int]) -> tuple[Block, int]:
            bounds = starts[span[0] : span[1] + 1]
            block = Block(*counter_of(worker).count(text, positions, bounds, weights, symmetric))
            return _divided(block, divisor), int(bounds[-1] - bounds[0])

        def collect(counted: tuple[Block, int]) -> None:
            writer.append(counted[0])
            advance(counted[1])

        task_tokens = max(TASK_PAIRS // (reach * (1 + symmetric)), 1)
        parallel.run(count, parallel.balanced(starts, task_tokens, TASK_PAIRS), workers, collect)
        advance(shard[1] - shard[0] - len(positions))

    def add_shards(stacked: RowWriter, writer: RowWriter) -> None:
        offsets, columns, values = stacked.arrays()
        by_shard = np.lib.stride_tricks.sliding_window_view(offsets, words + 1)[::words]

        def add(worker: int, span: tuple[int, int]) -> Block:
            bounds = by_shard[:, span[0] : span[1] + 1].copy()
            return _divided(Block(*counter_of(worker).sum(bounds, columns, values)), scale)

        parallel.run(add, parallel.balanced(by_shard.sum(axis=0), TASK_PAIRS), workers, writer.append)

    shard_tokens = max(spool.budget() // SHARD_BYTES_PER_TOKEN, LEAST_SHARD_TOKENS_PER_WORD * words, 1)
    shards = list(parallel.spans(len(corpus.ids) if words else 0, min(shard_tokens, MAX_SHARD_TOKENS)))
    dtype = np.int64 if weighting == "count" else np.float64
    if not shards:
        return Csr.create(np.zeros(words + 1, np.int64), np.zeros(0, np.int32), np.zeros(0, dtype), words)
    room = spool.budget() - 8 * len(corpus.ids) if len(shards) == 1 else spool.budget() / 2
    result = RowWriter(dtype, *DISK_FULL_WORDING, room)
    with progress_bar("Counting", len(corpus.ids), "words", progress) as advance:
        if len(shards) == 1:
            count_shard(shards[0], scale, result, advance)
        else:
            stacked = RowWriter(np.float64, *DISK_FULL_WORDING, limit=0)
            for shard in shards:
                count_shard(shard, 1, stacked, advance)
            add_shards(stacked, result)
    return result.matrix(words)


def cooccurrence(
    corpus: Sentences,
    window: int = 5,
    *,
    weighting: str = "count",
    symmetric: bool = True,
    close_gaps: bool = False,
    workers: int | None = None,
    progress: bool | None = None,
) -> "csr_array":
    """Count how often each word stands near each other word.

    A window never crosses the end of a sentence. The result does not depend on the number of threads. A matrix that is
    larger than the memory budget (see `configure`) is kept on disk and mapped into memory.

    Parameters
    ----------
    corpus : Corpus or iterable of token lists
        The text.
    window : int
        How many words on each side of a word count as its context, up to 2³¹ − 1.
    weighting : {"count", "harmonic", "linear"}
        What a pair of words at distance d adds: 1, or 1/d as in GloVe, or (window − d + 1)/window.
    symmetric : bool
        Whether both sides of a word count. If not, only the words to its left do.
    close_gaps : bool
        What happens to a word that the corpus's vocabulary leaves out. By default it keeps its place, so distances are
        those of the text. With `True` it is skipped and its two neighbours become adjacent, as in word2vec and GloVe.
    workers : int, optional
        The number of threads. `None` or -1 uses every core that the process may use.
    progress : bool, optional
        Whether to show a progress bar. By default one is shown only on a terminal.

    Returns
    -------
    scipy.sparse.csr_array
        A square matrix in the order of the corpus's vocabulary. Rows are centre words, and columns are context words.
        It holds int64 for `"count"` and float64 otherwise. Its indices are int32 where they fit.

    Examples
    --------
    >>> corpus = fastvec.Corpus.from_texts(["To be, or not to be."])
    >>> corpus.vocabulary.words
    ['to', 'be', 'or', 'not']
    >>> fastvec.cooccurrence(corpus, window=1).toarray().tolist()
    [[0, 2, 0, 1], [2, 0, 1, 0], [0, 1, 0, 1], [1, 0, 1, 0]]
    """
    workers = parallel.resolve_workers(workers)
    corpus = as_corpus(corpus, workers)
    words = len(corpus.vocabulary)
    options = window, weighting, symmetric, workers, progress
    return count_windows(corpus, np.arange(words), words, *options, close_gaps=close_gaps).to_scipy()
