"""The output layer of word2vec's family: the weights that are not word vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.search import products
from fastvec.runtime import storage
from fastvec.runtime.errors import InputError
from fastvec.runtime.pickling import Pickled, State
from fastvec.training.huffman import HuffmanTree


def _with_rows(matrix: NDArray[np.float32], count: int) -> NDArray[np.float32]:
    grown = np.zeros((count, matrix.shape[1]), np.float32)
    grown[: len(matrix)] = matrix
    return grown


@dataclass(frozen=True)
class OutputLayer(Pickled):
    """The tree with a row for each inner node, and a row for each word. A loss that is not trained has no rows."""

    PARTS: ClassVar = {"tree": HuffmanTree}

    tree: HuffmanTree | None
    nodes: NDArray[np.float32]
    outputs: NDArray[np.float32]

    @classmethod
    def empty(cls, width: int) -> "OutputLayer":
        return cls(None, *np.zeros((2, 0, width), np.float32))

    @property
    def words(self) -> int:
        """How many words it predicts."""
        return len(self.nodes) + 1 if self.tree else len(self.outputs)

    def verified(self) -> "OutputLayer":
        """For whatever reads all the rows, which may be mapped from a saved folder."""
        storage.verify(self.nodes, self.outputs)
        return self

    def shared(self) -> "OutputLayer":
        """For whatever may keep the arrays. ``with_rows`` then leaves them as they are."""
        self.nodes.flags.writeable = self.outputs.flags.writeable = False
        return self.verified()

    def _state(self) -> State:
        return vars(self.shared())

    def with_rows(self, ids: Sequence[NDArray[np.int64]], values: Sequence[NDArray[np.float32]]) -> "OutputLayer":
        """With new values for some nodes and some outputs. Arrays that nothing else holds are changed in place."""
        nodes, outputs = (matrix if matrix.flags.writeable else matrix.copy() for matrix in (self.nodes, self.outputs))
        nodes[ids[0]], outputs[ids[1]] = values
        return OutputLayer(self.tree, nodes, outputs)

    def grown(self, shares: NDArray[np.float64], *, hs: bool, negative: int) -> "OutputLayer":
        """For words with these shares of the text, of which this layer has the first. The new rows are zero."""
        tree, words = None, len(shares)
        if hs:
            tree = self.tree.grown(shares) if self.tree else HuffmanTree.from_weights(shares)
        nodes = _with_rows(self.nodes, words - 1 if hs else 0)
        return OutputLayer(tree, nodes, _with_rows(self.outputs, words if negative else 0))

    def likeliest(self, hidden: NDArray[np.float32], count: int) -> list[tuple[int, float]]:
        """The ids that a softmax over the weights of negative sampling ranks first, with their probabilities."""
        rows = self.verified().outputs
        scores = np.empty(len(rows) + -len(rows) % products.SCORE_ALIGNMENT, np.float32)
        scores[len(rows) :] = -np.inf
        with np.errstate(all="ignore"):  # BLAS keeps its threads awake, and starting ours would take as long as this.
            np.matmul(rows, hidden, out=scores[: len(rows)])
        if (best := products.likeliest(scores, min(count, len(rows)))) is None:
            raise InputError("syn1neg or the context's vectors hold NaN, infinity or values too large to multiply.")
        return best

    def suits(self, width: int, *, hs: bool, negative: int) -> bool:
        nodes, outputs = self.words - 1 if hs else 0, self.words if negative else 0
        return (self.nodes.shape, self.outputs.shape) == ((nodes, width), (outputs, width))

    def parts(self) -> storage.Parts:
        return {"tree": self.tree.links if self.tree else None, "nodes": self.nodes, "outputs": self.outputs}

    @classmethod
    def load(cls, saved: storage.Saved) -> "OutputLayer":
        """Of any shape, since a model's attributes may change before it is saved. Ask ``suits`` before using it."""
        nodes, outputs = (saved.mapped(name, np.float32, None, None) for name in ("nodes", "outputs"))
        tree = HuffmanTree(saved.array("tree", np.int64, 2 * len(nodes) + 1)) if len(nodes) else None
        return cls(tree, nodes, outputs)
