"""The tree of the hierarchical softmax."""

import numpy as np

from fastvec._kernels import huffman

# No word weighs less than this share of the whole, which keeps every path under 64 nodes.
LEAST_SHARE = 2.0**-38


class HuffmanTree:
    """A binary tree with the words as its leaves. The inner nodes are numbered from the root, most used first.

    Word ``w`` passes the nodes ``paths[w, :lengths[w]]``, listed from its leaf up, and bit ``i`` of ``codes[w]`` is
    its branch at the ``i``-th. ``links`` holds the same tree in the compact form that is saved.
    """

    def __init__(self, links: np.ndarray) -> None:
        words = (len(links) + 1) // 2
        if (
            len(links) < 3
            or not np.array_equal(np.sort(links), np.arange(-1, 2 * words - 2))
            or (links[words:] >> 1 >= np.arange(words - 1)).any()
        ):
            raise ValueError("the links do not form a tree")
        self.links = links
        self.paths, self.lengths, self.codes = huffman.list_paths(links)

    @classmethod
    def from_weights(cls, weights: np.ndarray) -> "HuffmanTree":
        """The tree with the shortest expected path, for two or more words."""
        weights = np.maximum(weights, LEAST_SHARE * max(weights.sum(), 1e-100), dtype=np.float64)
        return cls(huffman.build(weights, np.argsort(-weights, kind="stable")[::-1].copy()))

    def node_weights(self, weights: np.ndarray) -> np.ndarray:
        """The summed weight of the words below each inner node."""
        return huffman.node_weights(self.links, weights)
