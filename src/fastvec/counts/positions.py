"""Where each word stands in a flat text."""

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.text import layout
from fastvec.runtime import parallel, sparse

MAX_TEXT = 2**31 - 1


def index_positions(
    text: NDArray[np.int32], words: int, workers: int, start: int = 0, stop: int | None = None
) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Sort the positions of ``text[start:stop]`` by word. Return them, and each word's offset among them."""
    size = (len(text) if stop is None else stop) - start
    parts = sparse.sort_parts(size, words, workers)
    cuts = (start + size * np.arange(parts + 1) // parts).tolist()
    starts, cursors = sparse.sort_cursors(text, cuts, words)
    positions = np.empty(starts[-1], np.int32)
    tasks = range(parts if len(positions) else 0)
    parallel.run(lambda _, at: layout.place(text, cuts[at], cuts[at + 1], cursors[at], positions), tasks, parts)
    return positions, starts
