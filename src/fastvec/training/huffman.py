"""The tree of the hierarchical softmax."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.training import huffman
from fastvec.runtime.pickling import Pickled, State

# No word weighs less than this share of the whole, which keeps every path under 64 nodes.
LEAST_SHARE = 2.0**-38


class Paths(NamedTuple):
    """Word ``w`` passes the nodes ``paths[w, :lengths[w]]``, from its leaf up. ``codes[w]`` has a bit for each."""

    paths: NDArray[np.int32]
    lengths: NDArray[np.uint8]
    codes: NDArray[np.uint64]

    def node_weights(self, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """The summed weight of the words below each inner node."""
        return huffman.node_weights(self.paths, self.lengths, weights, int(self.paths.max(initial=-1)) + 1)


class HuffmanTree(Pickled):
    """A binary tree with the words as its leaves. The inner nodes are numbered from the root, most used first.

    ``links`` is the compact form that is saved.
    """

    def __init__(self, links: NDArray[np.int64]) -> None:
        words = (len(links) + 1) // 2
        if (
            len(links) < 3
            or not np.array_equal(np.sort(links), np.arange(-1, 2 * words - 2))
            or (links[words:] >> 1 >= np.arange(words - 1)).any()
        ):
            raise ValueError("the links do not form a tree")
        self.links = links
        self.paths = Paths(*huffman.list_paths(links))

    def _state(self) -> State:
        return {"links": self.links}

    def _set_state(self, state: State) -> None:
        HuffmanTree.__init__(self, state["links"])

    @classmethod
    def from_weights(cls, weights: NDArray[np.floating]) -> "HuffmanTree":
        """The tree with the shortest expected path, for two or more words."""
        weights = np.maximum(weights, LEAST_SHARE * max(weights.sum(), 1e-100), dtype=np.float64)
        return cls(huffman.build(weights, np.argsort(-weights, kind="stable")[::-1].copy()))

    def grown(self, weights: NDArray[np.float64]) -> "HuffmanTree":
        """The tree with more words, of which ``weights`` lists the old and then the new.

        Each new word shares an old leaf under a new last node, so every old node keeps its number and its meaning.
        """
        links, depths = self.links, self.paths.lengths.astype(np.int64)
        while (words := len(depths)) < len(weights):
            hosts = np.flatnonzero(depths < huffman.MAX_DEPTH)
            guests = np.arange(words, min(words + max(len(hosts) // 2, 1), len(weights)))
            # Sharing a leaf lengthens the host's path by one, and gives the guest the host's path.
            costs = weights[hosts] + weights[guests].mean() * depths[hosts]
            hosts = hosts[np.argsort(costs, kind="stable")[: len(guests)]]
            hosts = hosts[np.argsort(depths[hosts], kind="stable")][np.argsort(np.argsort(-weights[guests]))]
            nodes = words - 1 + np.arange(len(guests))
            links = np.concatenate([links[:words], 2 * nodes + 1, links[words:], links[hosts]])
            links[hosts] = 2 * nodes
            depths[hosts] += 1
            depths = np.concatenate([depths, depths[hosts]])
        return HuffmanTree(links)
