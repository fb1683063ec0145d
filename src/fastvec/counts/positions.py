"""Where each word stands in a flat text."""

import numpy as np

from fastvec import parallel
from fastvec._kernels import layout, numbering

MAX_TEXT = 2**31 - 1
PART_TOKENS = 1 << 18


def index_positions(
    text: np.ndarray, words: int, workers: int, start: int = 0, stop: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Sort the positions of ``text[start:stop]`` by word. Return them, and each word's offset among them."""
    size = (len(text) if stop is None else stop) - start
    parts = max(1, min(workers, size // max(PART_TOKENS, 8 * words)))
    bounds = (start + size * np.arange(parts + 1) // parts).tolist()
    counts = np.zeros((parts, words), np.int64)
    parallel.run(lambda _, at: numbering.count(text[bounds[at] : bounds[at + 1]], counts[at]), range(parts), parts)
    starts = np.concatenate([[0], counts.sum(axis=0).cumsum()])
    cursors, positions = starts[:-1] + counts.cumsum(axis=0) - counts, np.empty(starts[-1], np.int32)
    if len(positions):
        parallel.run(lambda _, at: layout.place(text, bounds[at], bounds[at + 1], cursors[at], positions), range(parts), parts)
    return positions, starts
