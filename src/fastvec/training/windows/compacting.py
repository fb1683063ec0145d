"""Renumbers some work for matrices that hold only the rows that it touches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.text import Ids, numbering
from fastvec.training.huffman import Paths
from fastvec.training.windows.composition import Composition

Rows = NDArray[np.int64]


class UsedRows(NamedTuple):
    """The old ids of the rows that are kept, for each matrix. The outputs start with the words of the inputs."""

    inputs: Rows
    nodes: Rows
    outputs: Rows


def _used(ids: Ids, size: int) -> NDArray[np.bool_]:
    used = np.zeros(size, bool)
    numbering.mark(ids.reshape(-1), used.view(np.uint8))
    return used


def _renumber(arrays: Sequence[Ids], ids: Rows, size: int) -> None:
    places = np.empty(size, np.int32)
    places[ids] = np.arange(len(ids), dtype=np.int32)
    for array in arrays:
        numbering.renumber(array.reshape(-1), places)


def _compact_ids(ids: Ids) -> Rows:
    """Renumber them in place, and return the old ones."""
    size = int(ids.max(initial=0)) + 1
    _renumber((ids,), used := np.flatnonzero(_used(ids, size)), size)
    return used


def compact(words: Ids, noise: Ids, tree: Paths | None, size: int) -> tuple[UsedRows, Paths | None]:
    """Renumber a text's words and its sets of noise in place. Return the rows that they use, and their paths."""
    in_text = _used(words, size)
    inputs = np.flatnonzero(in_text)
    # The text's words come first among the outputs, so that one id still finds all the rows of a word.
    outputs = np.concatenate([inputs, np.flatnonzero(_used(noise, size) & ~in_text)])
    _renumber((words, noise), outputs, size)
    nodes = inputs[:0]
    if tree:
        tree = Paths(tree.paths.take(inputs, axis=0), tree.lengths[inputs], tree.codes[inputs])
        nodes = _compact_ids(tree.paths)  # A small batch's tree can have more nodes than words.
    return UsedRows(inputs, nodes, outputs if noise.shape[1] else inputs[:0]), tree


def compact_parts(words: Rows, composition: Composition | None) -> tuple[Rows, Composition | None]:
    """The input rows that some rising words use, and their composition from those rows alone."""
    if composition is None:
        return words, None
    composition = composition.take(words)
    return _compact_ids(composition.rows), composition
