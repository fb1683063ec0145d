"""Renumbers a plan for matrices that hold only the rows that it touches."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.text import numbering
from fastvec.training.huffman import Paths
from fastvec.training.windows.sampling import Plan

Rows = NDArray[np.int64]


def _used(ids: NDArray[np.int32], size: int) -> NDArray[np.bool_]:
    used = np.zeros(size, bool)
    numbering.mark(ids.reshape(-1), used.view(np.uint8))
    return used


def _renumber(arrays: Sequence[NDArray[np.int32]], ids: Rows, size: int) -> None:
    places = np.empty(size, np.int32)
    places[ids] = np.arange(len(ids), dtype=np.int32)
    for array in arrays:
        numbering.renumber(array.reshape(-1), places)


def compact(plan: Plan, tree: Paths | None, size: int) -> tuple[Paths | None, Rows, Rows, Rows]:
    """Change, in place, a plan whose inputs are its words.

    Return its part of the tree, and the old ids of its inputs, nodes and outputs.
    """
    in_text = _used(plan.words, size)
    words = np.flatnonzero(in_text)
    # The text's words come first among the outputs, so that one id still finds a word's path and its output row.
    outputs = np.concatenate([words, np.flatnonzero(_used(plan.noise, size) & ~in_text)])
    _renumber((plan.words, plan.noise), outputs, size)
    nodes = words[:0]
    if tree:
        tree = Paths(tree.paths.take(words, axis=0), tree.lengths[words], tree.codes[words])
        _renumber((tree.paths,), nodes := np.flatnonzero(_used(tree.paths, size)), size)
    return tree, words, nodes, outputs
