"""From a trie's counts to probabilities in back-off form, which all three kinds of smoothing can be put in."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fastvec._kernels.language import backoff
from fastvec._kernels.text import numbering
from fastvec.counts.trie import Trie
from fastvec.models.language import START
from fastvec.runtime import parallel

TASK_NODES = 1 << 16
FALLBACK_DISCOUNTS = np.array([0, 0.5, 1, 1.5])


class Backoff(NamedTuple):
    """Natural logarithms for each level of a trie. The last level is no context, and has no ``weights``."""

    logs: list[np.ndarray]
    weights: list[np.ndarray]


def _each_span(children: np.ndarray, work: Callable[[int, int], object], workers: int) -> None:
    parallel.run(lambda _, span: work(*span), parallel.balanced(children, TASK_NODES), workers)


def _suffixes(trie: Trie, level: int, parents: np.ndarray, workers: int) -> np.ndarray:
    """For each node of a level from 2 on, the node without its first word. ``parents`` has those of the one below."""
    children, suffixes = trie.children[level - 1], np.empty(len(trie.words[level]), np.int32)

    def find(first: int, last: int) -> None:
        nodes = slice(children[first], children[last])
        contexts = parents[first:last].repeat(np.diff(children[first : last + 1]))
        suffixes[nodes] = trie.child(level - 2, contexts, trie.words[level][nodes])

    _each_span(children, find, workers)
    return suffixes


def kneser_ney_discounts(counts: np.ndarray) -> np.ndarray:
    """Chen and Goodman's estimates for counts of 0, 1, 2 and more, or fixed ones where the text is too small."""
    having = np.zeros(5, np.int64)
    numbering.count(counts, having)
    if not having[1:4].all():
        return FALLBACK_DISCOUNTS
    sizes = np.arange(1, 4)
    discounts = sizes - (sizes + 1) * having[1] / (having[1] + 2 * having[2]) * having[2:] / having[1:4]
    return np.append(0, discounts) if (discounts > 0).all() else FALLBACK_DISCOUNTS


def estimate(trie: Trie, counts: list[np.ndarray], smoothing: str, k: float, workers: int) -> Backoff:
    """Work up from single words. ``counts`` is used up."""
    words, order = len(trie.words[0]), len(trie.words)
    uniform = np.full(1, 1 / (words - 1), np.float32)
    lower, suffixes, opening = uniform, np.zeros(words, np.int32), slice(START, START + 1)
    result = Backoff([], [])
    for level in range(order):
        own, is_last = counts.pop(0), level == order - 1
        above = suffixes if is_last else _suffixes(trie, level + 1, suffixes, workers) if level else trie.words[1]
        if not is_last and smoothing != "mle":
            # Only a sentence's first words are ever predicted from so short a context by their own counts.
            first_counts = own[opening].copy()
            own.fill(0)
            if smoothing == "kneser-ney":
                numbering.count(above, own)
            own[opening] = first_counts
        if not level:
            own[START] = 0
        discounts = kneser_ney_discounts(own) if smoothing == "kneser-ney" else np.zeros(4)
        added = k * (words - 1) if smoothing == "add-k" else 0
        children = trie.children[level - 1] if level else np.array([0, words], np.int32)
        chances, weights = np.empty(len(own), np.float32), np.empty(len(children) - 1, np.float32)
        _interpolate(children, (own, suffixes, lower, discounts, added, chances), weights, workers)
        result.logs.append(chances)
        result.weights.extend([weights] if level else [])
        lower, suffixes = chances, above
        if not is_last:
            opening = slice(trie.children[level][opening.start], trie.children[level][opening.stop])
    result.logs[0][START] = 0
    pieces = [
        array[slice(*span)] for array in (*result.logs, *result.weights) for span in parallel.spans(len(array), 1 << 20)
    ]
    parallel.run(lambda _, piece: _take_logs(piece), pieces, workers)
    return result


def _interpolate(
    children: np.ndarray, arguments: tuple[Any, Any, Any, Any, float, Any], weights: np.ndarray, workers: int
) -> None:
    def work(first: int, last: int) -> None:
        backoff.interpolate(children[first : last + 1], *arguments, weights[first:])

    _each_span(children, work, workers)


def _take_logs(values: np.ndarray) -> None:
    with np.errstate(divide="ignore"):
        np.log(values, out=values)
