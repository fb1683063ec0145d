"""Where each word stands in a flat text."""

import numpy as np

from fastvec._kernels.text import layout
from fastvec.runtime import parallel, sparse

MAX_TEXT = 2**31 - 1


def index_positions(
    text: np.ndarray, words: int, workers: int, start: int = 0, stop: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Sort the positions of ``text[start:stop]`` by word. Return them, and each word's offset among them."""
    size = (len(text) if stop is None else stop) - start
    parts = sparse.sort_parts(size, words, workers)
    bounds = (start + size * np.arange(parts + 1) // parts).tolist()
    starts, cursors = sparse.sort_cursors(text, bounds, words)
    positions = np.empty(starts[-1], np.int32)
    if len(positions):
        parallel.run(
            lambda _, at: layout.place(text, bounds[at], bounds[at + 1], cursors[at], positions), range(parts), parts
        )
    return positions, starts
