"""The weights of word2vec that are not the word vectors, and what they predict."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fastvec.runtime import parallel, storage
from fastvec.text.corpus import Corpus
from fastvec.training import padded
from fastvec.training.huffman import HuffmanTree
from fastvec.training.settings import Word2VecSettings
from fastvec.training.windows.compacting import compact
from fastvec.training.windows.job import Trainer, Weights
from fastvec.training.windows.sampling import Sampler, Text, centre_shares
from fastvec.training.windows.threads import LEAST_TASK_TOKENS, MAX_TASK_TOKENS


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

    @property
    def words(self) -> int:
        """How many words it predicts."""
        return len(self.nodes) + 1 if self.tree else len(self.outputs)

    def verified(self) -> "OutputLayer":
        """For whatever reads all the rows, which may be mapped from a saved folder."""
        storage.verify(self.nodes, self.outputs)
        return self

    def __getstate__(self) -> dict[str, Any]:
        return vars(self.verified())

    def grown(self, counts: np.ndarray, settings: Word2VecSettings) -> "OutputLayer":
        """For the words with these counts, of which this layer has the first. The new rows are zero."""
        self.verified()
        tree, words = None, len(counts)
        if words == self.words:
            return self
        if settings.hs:
            shares = centre_shares(counts, settings.sample)
            tree = self.tree.grown(shares) if self.tree else HuffmanTree.from_weights(shares)
        nodes = _with_rows(self.nodes, words - 1 if tree else 0)
        return OutputLayer(tree, nodes, _with_rows(self.outputs, words if settings.negative else 0))

    def softmax(self, hidden: np.ndarray) -> tuple[np.ndarray, float]:
        """Numbers in proportion to each word's probability by the weights of negative sampling, and their sum."""
        scores = self.verified().outputs @ hidden
        scores -= scores.max()
        return np.exp(scores, out=scores), float(scores.sum())

    def suits(self, settings: Word2VecSettings) -> bool:
        counts = self.words - 1 if settings.hs else 0, self.words if settings.negative else 0
        return [self.nodes.shape, self.outputs.shape] == [(count, settings.vector_size) for count in counts]

    def parts(self) -> dict[str, Any]:
        return {"tree": self.tree and self.tree.links, "nodes": self.nodes, "outputs": self.outputs}

    @classmethod
    def load(cls, saved: storage.Saved) -> "OutputLayer":
        """Of any shape, since a model's attributes may change before it is saved. Ask ``suits`` before using it."""
        nodes, outputs = (saved.mapped(name, np.float32, None, None) for name in ("nodes", "outputs"))
        return cls(
            HuffmanTree(saved.array("tree", np.int64, 2 * len(nodes) + 1)) if len(nodes) else None, nodes, outputs
        )

    def sentence_scores(
        self, vectors: np.ndarray, corpus: Corpus, model_ids: np.ndarray, sampler: Sampler, workers: int
    ) -> np.ndarray:
        """Each sentence's log-likelihood on the tree. The sampler must keep every known word."""
        text, scores = Text(corpus.ids, corpus.offsets), np.empty(len(corpus), np.float32)
        is_known = np.append(model_ids >= 0, False)

        def score(_: int, span: tuple[int, int]) -> None:
            offsets = corpus.offsets[span[0] : span[1] + 1]
            plan = sampler.plan(text, 0, int(offsets[0]), int(offsets[-1]))
            kept = is_known.take(corpus.ids[offsets[0] : offsets[-1]].view(np.uint32), mode="clip")
            bounds = plan.first + np.append(0, kept.cumsum())[offsets - offsets[0]]
            tree, words, nodes, _outputs = compact(plan, self.tree.paths if self.tree else None, len(vectors))
            weights = Weights(*map(padded.aligned_copy, (vectors[words], self.nodes[nodes], self.outputs[:0])))
            Trainer.alone(weights, tree, None, sampler.settings).score(plan, bounds, scores[slice(*span)])

        size = min(max(len(corpus.ids) // workers + 1, LEAST_TASK_TOKENS), MAX_TASK_TOKENS)
        parallel.run(score, parallel.balanced(corpus.offsets, size), workers)
        return scores
