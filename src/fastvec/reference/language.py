"""The n-gram models by their definitions, and the neural language model with its gradients."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from fastvec.reference.counts import Floats, Ngram, Sentences, ngram_counts
from fastvec.reference.word2vec import Decisions, sigmoid


class NgramModel:
    """``words`` are all that can be predicted: the known ones, ``</s>`` and ``<unk>``."""

    def __init__(
        self, sentences: Sentences, words: Sequence[Hashable], order: int, smoothing: str, k: float = 1
    ) -> None:
        self.words, self.order, self.smoothing, self.k = words, order, smoothing, k
        marked = [["<s>", *(word if word in words else "<unk>" for word in sentence), "</s>"] for sentence in sentences]
        self.counts = ngram_counts(marked, 1, order)
        del self.counts["<s>",]
        if smoothing == "kneser-ney":  # The adjusted count of a shorter n-gram: the different words before it.
            before = Counter(ngram[1:] for ngram in self.counts)
            for ngram in self.counts:
                if len(ngram) < order and ngram[0] != "<s>":
                    self.counts[ngram] = before[ngram]

    def _discounts(self, length: int) -> list[float]:
        n = Counter(count for ngram, count in self.counts.items() if len(ngram) == length)
        if n[1] and n[2] and n[3]:
            discounts = [c - (c + 1) * n[1] / (n[1] + 2 * n[2]) * n[c + 1] / n[c] for c in (1, 2, 3)]
            if min(discounts) > 0:
                return [0, *discounts]
        return [0, 0.5, 1, 1.5]

    def _given(self, context: Ngram) -> Floats:
        counts = np.array([self.counts[(*context, word)] for word in self.words], float)
        if self.smoothing == "add-k":
            return (counts + self.k) / (counts + self.k).sum()
        lower = self._given(context[1:]) if context else np.full(len(counts), 1 / len(counts))
        if not counts.any():
            return lower
        if self.smoothing == "mle":
            return counts / counts.sum()
        discounts = np.array(self._discounts(len(context) + 1))[np.minimum(counts, 3).astype(int)]
        return (counts - discounts + discounts.sum() * lower) / counts.sum()

    def distribution(self, begun: Sequence[Hashable]) -> Floats:
        context = ("<s>", *(word if word in self.words else "<unk>" for word in begun))
        return self._given(context[max(len(context) - self.order + 1, 0) :])


def nnlm(
    layers: Sequence[Floats],
    contexts: NDArray[np.int32],
    targets: NDArray[np.int32],
    paths: Sequence[Decisions] | None = None,
    masks: tuple[Floats | float, Floats | float] = (1, 1),
) -> tuple[Floats, list[Floats]]:
    """Each example's loss, and the gradients of their sum.

    The layers are the vectors, the hidden weights and biases, and the output weights with their biases as the last
    column. ``masks`` are dropout's factors for the joined vectors and for the hidden units.
    """
    vectors, weights, biases, outputs = layers
    joined = vectors[contexts].reshape(len(contexts), -1) * masks[0]
    squashed = np.tanh(joined @ weights + biases)
    hidden = np.hstack([squashed * masks[1], np.ones((len(contexts), 1))])
    scores, examples = hidden @ outputs.T, np.arange(len(contexts))
    if paths is None:
        logs = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
        losses, errors = -logs[examples, targets], np.exp(logs)
        errors[examples, targets] -= 1
    else:
        losses, errors = np.zeros(len(contexts)), np.zeros_like(scores)
        for at, target in enumerate(targets):
            nodes, branches = map(np.array, paths[target])
            losses[at] = np.logaddexp(0, (1 - 2 * branches) * scores[at, nodes]).sum()
            errors[at, nodes] = sigmoid(scores[at, nodes]) - branches
    inner = (errors @ outputs)[:, :-1] * masks[1] * (1 - squashed**2)
    moved = np.zeros_like(vectors)
    np.add.at(moved, contexts, (inner @ weights.T * masks[0]).reshape(*contexts.shape, -1))
    return losses, [moved, joined.T @ inner, inner.sum(axis=0), errors.T @ hidden]
