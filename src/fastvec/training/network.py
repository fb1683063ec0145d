"""The weights of word2vec that are not the word vectors, and what they predict."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastvec import storage
from fastvec.text.corpus import Corpus
from fastvec.training import rows
from fastvec.training.huffman import HuffmanTree
from fastvec.training.job import Trainer, Weights
from fastvec.training.sampling import Sampler, Text, centre_shares
from fastvec.training.settings import Word2VecSettings


def _with_rows(matrix: np.ndarray, count: int) -> np.ndarray:
    grown = np.zeros((count, matrix.shape[1]), np.float32)
    grown[: len(matrix)] = matrix
    return grown


@dataclass(frozen=True)
class OutputLayer:
    """The tree with a row for each inner node, and a row for each word. A loss that is not trained has no rows."""

    tree: HuffmanTree | None
    nodes: np.ndarray
    outputs: np.ndarray

    @classmethod
    def empty(cls, width: int) -> "OutputLayer":
        return cls(None, *np.zeros((2, 0, width), np.float32))

    def grown(self, counts: np.ndarray, settings: Word2VecSettings) -> "OutputLayer":
        """For the words with these counts, of which this layer has the first. The new rows are zero."""
        tree, words = None, len(counts)
        if settings.hs:
            shares = centre_shares(counts, settings.sample)
            tree = self.tree.grown(shares) if self.tree else HuffmanTree.from_weights(shares)
        nodes = _with_rows(self.nodes, words - 1 if tree else 0)
        return OutputLayer(tree, nodes, _with_rows(self.outputs, words if settings.negative else 0))

    def suits(self, words: int, settings: Word2VecSettings) -> bool:
        counts = words - 1 if settings.hs else 0, words if settings.negative else 0
        return [self.nodes.shape, self.outputs.shape] == [(count, settings.vector_size) for count in counts]

    def parts(self) -> dict[str, Any]:
        return {"tree": self.tree and self.tree.links, "nodes": self.nodes, "outputs": self.outputs}

    @classmethod
    def load(cls, saved: storage.Saved) -> "OutputLayer":
        """Of any shape, since a model's attributes may change before it is saved. Ask ``suits`` before using it."""
        nodes, outputs = (saved.array(name, np.float32, None, None) for name in ("nodes", "outputs"))
        return cls(
            HuffmanTree(saved.array("tree", np.int64, 2 * len(nodes) + 1)) if len(nodes) else None, nodes, outputs
        )

    def sentence_scores(self, vectors: np.ndarray, corpus: Corpus, sampler: Sampler) -> np.ndarray:
        """Each sentence's log-likelihood on the tree: what training at the rate 0 would lose on it."""
        weights = Weights(*map(rows.aligned_copy, (vectors, self.nodes, self.outputs[:0])))
        trainer = Trainer.alone(weights, self.tree.paths if self.tree else None, None, sampler.settings)
        text, bounds = Text(corpus.ids, corpus.offsets), corpus.offsets.tolist()
        plans = (sampler.plan(text, 0, start, stop) for start, stop in itertools.pairwise(bounds))
        return np.array([-trainer.train(plan, 0, 0)[0].loss for plan in plans], np.float32)
