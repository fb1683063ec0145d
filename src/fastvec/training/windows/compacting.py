"""Renumbers a plan for matrices that hold only the rows that it touches."""

from collections.abc import Sequence

import numpy as np

from fastvec._kernels.text import numbering
from fastvec.training.huffman import Paths
from fastvec.training.windows.sampling import Plan


def _used(ids: np.ndarray, size: int) -> np.ndarray:
    used = np.zeros(size, bool)
    numbering.mark(ids.reshape(-1), used.view(np.uint8))
    return used


def _renumber(arrays: Sequence[np.ndarray], ids: np.ndarray, size: int) -> None:
    places = np.empty(size, np.int32)
    places[ids] = np.arange(len(ids), dtype=np.int32)
    for array in arrays:
        numbering.renumber(array.reshape(-1), places)


def compact(plan: Plan, tree: Paths | None, size: int) -> tuple[Paths | None, np.ndarray, np.ndarray, np.ndarray]:
    """Change the plan in place. Return its part of the tree, and the old ids of its inputs, nodes and outputs."""
    in_text = _used(plan.words, size)
    words = np.flatnonzero(in_text)
    # The kernel finds a word's input and output rows by one id, so the text's words come first in both.
    outputs = np.concatenate([words, np.flatnonzero(_used(plan.noise, size) & ~in_text)])
    _renumber((plan.words, plan.noise), outputs, size)
    nodes = words[:0]
    if tree:
        tree = Paths(*(array.take(words, axis=0) for array in tree))
        _renumber((tree.paths,), nodes := np.flatnonzero(_used(tree.paths, size)), size)
    return tree, words, nodes, outputs
