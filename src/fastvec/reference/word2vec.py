"""word2vec: the tree, the windows, the loss and the update steps."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

BLOCK_INPUTS = 6  # Skip-gram takes so many words of a window at a time,
BLOCK_WINDOWS = 4  # CBOW so many windows, unless a word is repeated,
BLOCK_NOISE = 63  # and both so many noise words.

Floats = NDArray[np.floating]
Decisions = tuple[Sequence[int], Sequence[int]]  # Output rows, and the label (0 or 1) of each.
Window = tuple[int, list[int]]  # A centre word and its context.


def sigmoid(x: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -x))


def huffman_paths(weights: Sequence[float]) -> list[Decisions]:
    """Each word's inner nodes and branches, from its leaf up."""
    paths: list[tuple[list[int], list[int]]] = [([], []) for _ in weights]
    trees = [(weight, [word]) for word, weight in enumerate(weights)]
    heapq.heapify(trees)
    for node in reversed(range(len(weights) - 1)):
        lightest = heapq.heappop(trees), heapq.heappop(trees)
        for branch, (_, words) in enumerate(lightest):
            for word in words:
                paths[word][0].append(node)
                paths[word][1].append(branch)
        heapq.heappush(trees, (lightest[0][0] + lightest[1][0], lightest[0][1] + lightest[1][1]))
    return list(paths)


def loss(inputs: Floats, outputs: Floats, labels: Sequence[int]) -> float:
    """The negative log-likelihood of the labels, for every input row against every output row."""
    return float(np.logaddexp(0, (1 - 2 * np.asarray(labels)) * (inputs @ outputs.T)).sum())


def leaf_probabilities(hidden: Floats, nodes: Floats, paths: Sequence[Decisions]) -> Floats:
    return np.exp([-loss(hidden, nodes[list(rows)], labels) for rows, labels in paths])


def block_step(
    blocks: Sequence[tuple[Floats, Decisions]], outputs: Floats, rate: float, frozen: bool
) -> tuple[list[Floats], float]:
    """Score blocks of input rows against their outputs, and only then update the outputs, one by one.

    Return the change that each block's inputs are due, and the loss.
    """
    total = sum(loss(inputs, outputs[list(rows)], labels) for inputs, (rows, labels) in blocks)
    steps = [rate * (labels - sigmoid(inputs @ outputs[list(rows)].T)) for inputs, (rows, labels) in blocks]
    changes = [np.zeros_like(inputs) for inputs, _ in blocks]
    for (inputs, (rows, _)), step, change in zip(blocks, steps, changes, strict=True):
        for row, column in zip(rows, step.T, strict=True):
            change += np.outer(column, outputs[row])
            outputs[row] += 0 if frozen else column @ inputs
    return changes, total


@dataclass
class Model:
    """``paths`` is ``None`` without the tree, and ``noise`` yields empty sets without negative sampling."""

    inputs: Floats
    nodes: Floats
    outputs: Floats
    paths: Sequence[Decisions] | None
    noise: Iterator[Sequence[int]]
    lockf: Floats | None = None  # The share of its updates that each input row takes.
    frozen_outputs: bool = False

    def _move(self, words: Sequence[int] | NDArray[np.int64], changes: Floats) -> None:
        np.add.at(self.inputs, words, changes if self.lockf is None else changes * self.lockf[words, None])

    def _tasks(self, centre: int) -> list[tuple[Floats, Decisions]]:
        """What it takes to predict a word: its path, and then telling it from a new set of noise."""
        tasks = [] if self.paths is None else [(self.nodes, self.paths[centre])]
        noise = next(self.noise)
        for start in range(0, len(noise), BLOCK_NOISE):
            true = [] if start else [centre]
            false = [word for word in noise[start : start + BLOCK_NOISE] if word != centre]
            tasks.append((self.outputs, (true + false, [1] * len(true) + [0] * len(false))))
        return tasks

    def skip_gram(self, window: Window, rate: float) -> float:
        """Each word of the context predicts the centre word. Return the loss."""
        (centre, context), total = window, 0.0
        for words in np.array_split(context, -(-len(context) // BLOCK_INPUTS)):
            for outputs, decisions in self._tasks(centre):
                (change,), lost = block_step([(self.inputs[words], decisions)], outputs, rate, self.frozen_outputs)
                self._move(words, change)
                total += lost
        return total

    def cbow(self, windows: Sequence[Window], rate: float, mean: bool = True) -> float:
        """Each pooled context predicts its centre word. Return the loss."""
        hidden = [self.inputs[words].sum(axis=0, keepdims=True) / (len(words) if mean else 1) for _, words in windows]
        errors, total = np.zeros_like(hidden), 0.0
        for tasks in zip(*(self._tasks(centre) for centre, _ in windows), strict=True):
            blocks = [(row, decisions) for row, (_, decisions) in zip(hidden, tasks, strict=True)]
            changes, lost = block_step(blocks, tasks[0][0], rate, self.frozen_outputs)
            errors, total = errors + changes, total + lost
        for (_, words), error in zip(windows, errors, strict=True):
            self._move(words, error / (1 if mean else len(words)))
        return total

    def train(self, windows: Sequence[Window], rates: Sequence[float], sg: bool, cbow_mean: bool = True) -> float:
        """One pass, with a rate for each window. Return the loss."""
        work = [(window, rate) for window, rate in zip(windows, rates, strict=True) if window[1]]
        if sg:
            return sum(self.skip_gram(window, rate) for window, rate in work)
        blocks: list[list[tuple[Window, float]]] = []
        for number, (window, rate) in enumerate(work):
            if not blocks or len(blocks[-1]) == BLOCK_WINDOWS or window[0] == work[number - 1][0][0]:
                blocks.append([])
            blocks[-1].append((window, rate))
        return sum(self.cbow([window for window, _ in block], block[-1][1], cbow_mean) for block in blocks)


def random_bits(seed: int, counters: NDArray[np.int64]) -> NDArray[np.uint64]:
    """SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = np.uint64(seed) + counters.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))


def windows(
    sentences: Sequence[Sequence[int]], keep: Floats, window: int, seed: int, shrink: bool = True
) -> list[Window]:
    """Drop words outside ``keep``, keep word ``w`` with chance ``keep[w]``, and draw each window's reach."""
    draws = iter(random_bits(seed, np.arange(sum(map(len, sentences)))).tolist())
    result = []
    for sentence in sentences:
        drawn = [(word, next(draws)) for word in sentence]
        kept = [(word, bits) for word, bits in drawn if 0 <= word < len(keep) and bits >> 33 < keep[word] * 2**31]
        words = [word for word, _ in kept]
        for at, (word, bits) in enumerate(kept):
            reach = 1 + (bits % 2**32 * window >> 32) if shrink else window
            result.append((word, words[max(at - reach, 0) : at] + words[at + 1 : at + 1 + reach]))
    return result


def corrected(gain: float) -> float:
    """The share of an error that many small steps correct: 1 - exp(-gain), with three terms of the exponential."""
    return 1 - 1 / (1 + gain + gain**2 / 2)


def merge(shared: Floats, own: Floats, merged: Floats, direction: Floats, gains: Sequence[float]) -> Floats:
    """A row after one worker adds its change, less what it would have undone of the others' change.

    ``gains`` are those of its updates along the unit vector ``direction``, and the least and the most across it.
    """
    along, least, most = map(corrected, gains)
    others_along = (shared - merged) @ direction * direction
    others_across = shared - merged - others_along
    overlap = (own - merged) @ others_across / (others_across @ others_across) if others_across.any() else 0
    return own + (1 - along) * others_along + (1 - np.clip(overlap, least, most)) * others_across
