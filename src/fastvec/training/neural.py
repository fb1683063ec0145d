"""The network of the neural language model: its weights, and one pass over a batch in each direction."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.language import neural
from fastvec.runtime import machine
from fastvec.training import padded, seeds
from fastvec.training.huffman import HuffmanTree
from fastvec.training.settings import Settings

NEVER = -1e30  # The score of the softmax's padding.

Floats = NDArray[np.float32]
Ids = NDArray[np.int32]


@dataclass(frozen=True)
class NnlmSettings(Settings):
    context: int
    vector_size: int
    hidden_size: int
    min_count: int
    output: str
    alpha: float
    dropout: float
    weight_decay: float
    batch_size: int
    epochs: int
    seed: int


class Layers(NamedTuple):
    """Aligned and padded. The hidden layer has one more unit, always 1, whose output weights are the biases."""

    vectors: Floats
    hidden: Floats
    hidden_biases: Floats
    outputs: Floats

    @staticmethod
    def shapes(words: int, settings: NnlmSettings) -> list[tuple[int, int]]:
        """The first word is never predicted, so output ``i`` stands for word ``i + 1``."""
        width, units = padded.padded_width(settings.vector_size), padded.padded_width(settings.hidden_size + 1)
        outputs = words - 2 if settings.output == "huffman" else padded.padded_width(words - 1)
        return [(words, width), (settings.context * width, units), (1, units), (outputs, units)]

    @classmethod
    def start(cls, counts: NDArray[np.int64], tree: HuffmanTree | None, settings: NnlmSettings) -> "Layers":
        """Random weights that predict each word about as often as it occurs."""
        shapes, width, units = cls.shapes(len(counts), settings), settings.vector_size, settings.hidden_size
        scores = 0 if tree else settings.batch_size * shapes[3][0]
        weights_in_all = sum(height * length for height, length in shapes)
        size = 4 * (3 * weights_in_all + scores + 2 * settings.batch_size * shapes[1][0])
        advice = "Raise min_count, or lower the sizes." + ("" if tree else ' output="huffman" needs less.')
        machine.require_memory(size, f"An NNLM with a {settings.output} output of {len(counts):,} words", advice)
        layers, inputs = cls(*(padded.aligned_zeros(*shape) for shape in shapes)), settings.context * width
        layers.vectors[:, :width] = seeds.uniform(settings.seed, len(counts), width, 0.1)
        hidden = seeds.uniform(settings.seed + 1, inputs, units, (3 / inputs) ** 0.5)
        layers.hidden.reshape(settings.context, -1, shapes[1][1])[:, :width, :units] = hidden.reshape(-1, width, units)
        weights = counts[1:].astype(np.float64) + 1
        if tree:
            below = np.concatenate([weights, tree.paths.node_weights(weights)])
            branches = np.zeros(2 * len(layers.outputs))
            branches[tree.links[tree.links >= 0]] = np.log(below[tree.links >= 0])
            layers.outputs[:, units] = branches[1::2] - branches[::2]
        else:
            layers.outputs[: len(weights), units] = np.log(weights) - np.log(weights).mean()
        return layers


def _multiply(a: Floats, b: Floats, result: Floats, keep: float = 0) -> None:
    """``result = a @ b + keep * result`` in place. BLAS reads each array as its transpose."""
    from scipy.linalg.blas import sgemm

    (a, is_a_turned), (b, is_b_turned) = ((m.T, False) if m.flags.c_contiguous else (m, True) for m in (a, b))
    sgemm(1, b, a, keep, result.T, is_b_turned, is_a_turned, True)


class Network:
    """Room for batches of up to ``size`` examples. An example is its context's words and the next word's id."""

    def __init__(self, layers: Layers, tree: HuffmanTree | None, settings: NnlmSettings, size: int) -> None:
        self.layers, self._paths, self._units = layers, tree.paths if tree else None, settings.hidden_size
        self._dropped = min(round(settings.dropout * neural.DROPOUT_STEPS), neural.DROPOUT_STEPS - 1)
        self._joined, self._joined_errors = (padded.aligned_zeros(size, len(layers.hidden)) for _ in range(2))
        units = layers.hidden.shape[1]
        self._hidden, self._slopes, self._errors = (padded.aligned_zeros(size, units) for _ in range(3))
        self._scores = padded.aligned_zeros(0 if tree else size, len(layers.outputs))
        self._padding = np.where(np.arange(len(layers.outputs)) < len(layers.vectors) - 1, 0, NEVER).astype(np.float32)

    def _forward(self, contexts: Ids, seed: int, dropped: int) -> Floats:
        joined, hidden, slopes = (array[: len(contexts)] for array in (self._joined, self._hidden, self._slopes))
        neural.embed(self.layers.vectors, contexts, joined, seed, dropped, False)
        _multiply(joined, self.layers.hidden, hidden)
        neural.activate(hidden, self.layers.hidden_biases[0], slopes, seed ^ 1 << 63, dropped)
        hidden[:, self._units], slopes[:, self._units] = 1, 0
        return hidden

    def _softmax(self, hidden: Floats, targets: Ids, rate: float) -> tuple[Floats, Floats]:
        scores, logs = self._scores[: len(hidden)], np.empty(len(hidden), np.float32)
        _multiply(hidden, self.layers.outputs.T, scores)
        neural.softmax(scores, self._padding, targets, rate, logs)
        return scores, logs

    def log_probabilities(self, contexts: Ids, words: Ids) -> Floats:
        hidden = self._forward(contexts, 0, 0)
        if self._paths is None:
            return self._softmax(hidden, words - 1, 0)[1]
        logs = np.empty(len(words), np.float32)
        neural.tree_logs(hidden, self.layers.outputs, self._paths, words - 1, logs)
        return logs

    def distribution(self, context: Ids) -> NDArray[np.float64]:
        """Each word's probability after one context."""
        scores = (self.layers.outputs @ self._forward(context, 0, 0)[0]).astype(np.float64)
        if self._paths is None:
            scores = scores[: len(self.layers.vectors) - 1]
            chances = np.exp(scores - scores.max())
            return np.append(0, chances / chances.sum())
        branches, logs = -np.logaddexp(0, np.stack([scores, -scores])), np.zeros(len(self._paths.codes))
        for depth, nodes in enumerate(self._paths.paths.T):
            turns = self._paths.codes >> np.uint64(depth) & np.uint64(1)
            logs += branches[turns, nodes] * (depth < self._paths.lengths)
        return np.append(0, np.exp(logs))

    def step(self, contexts: Ids, words: Ids, rate: float, seed: int) -> float:
        """Move every weight by ``rate`` times the sum of the examples' gradients, and return their loss."""
        layers, hidden = self.layers, self._forward(contexts, seed, self._dropped)
        batch = slice(len(words))
        errors, joined, joined_errors = self._errors[batch], self._joined[batch], self._joined_errors[batch]
        if self._paths is None:
            steps, logs = self._softmax(hidden, words - 1, rate)
            _multiply(steps, layers.outputs, errors)
            _multiply(steps.T, hidden, layers.outputs, 1)
            loss = -float(logs.sum(dtype=np.float64))
        else:
            loss = neural.tree_steps(hidden, layers.outputs, self._paths, words - 1, rate, errors)
        errors *= self._slopes[batch]
        _multiply(errors, layers.hidden.T, joined_errors)
        _multiply(joined.T, errors, layers.hidden, 1)
        layers.hidden_biases[0] += errors.sum(axis=0)
        neural.embed(layers.vectors, contexts, joined_errors, seed, self._dropped, True)
        return loss

    def decay(self, factor: float) -> None:
        """Shrink all weights but the biases."""
        for matrix in (self.layers.vectors, self.layers.hidden, self.layers.outputs[:, : self._units]):
            matrix *= np.float32(factor)
