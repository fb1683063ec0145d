"""Turns the counts of n-grams into probabilities, in the back-off form of ARPA files.

Interpolated modified Kneser-Ney (Chen and Goodman, 1998) takes four steps, named here as in KenLM:

1. Adjust the counts. A short n-gram matters only where the longer ones were not seen. So its adjusted count is the
   number of different words that come before it: "francisco" is frequent, but follows little else than "san".
2. Estimate the discounts D(1), D(2) and D(3 or more) of each length from its adjusted counts.
3. Normalise. Each n-gram gives up its discount, and what a context's n-grams give up is its back-off weight.
4. Interpolate, from single words upwards. Below single words stands the uniform distribution.

With the adjusted count a, and the context's total of them T:

    backoff(context) = (the sum of D(a) over the context's n-grams) / T
    p(word | context) = (a - D(a)) / T + backoff(context) * p(word | the context without its first word)

The two other kinds of smoothing are the same formula without discounts. Maximum likelihood keeps the raw counts, so
only an unseen context backs off. Add-k gives each context k more counts for every word, all of which back off. Its
shorter n-grams count 0, so the back-off falls through to the uniform distribution.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.language import backoff
from fastvec._kernels.text import numbering
from fastvec.counts.trie import Ints, Trie
from fastvec.models.language import START
from fastvec.runtime import parallel

TASK_NODES = 1 << 16
TASK_LOGS = 1 << 20
# For the adjusted counts 0, 1, 2, and 3 or more.
FALLBACK_DISCOUNTS = np.array([0, 0.5, 1, 1.5])
NO_DISCOUNTS = np.zeros(4)

Floats = NDArray[np.float32]
Discounts = NDArray[np.float64]


class Backoff(NamedTuple):
    """Natural logarithms for each level of a trie. The last level is never a context, so it has no back-off weights."""

    log_probabilities: list[Floats]
    log_backoffs: list[Floats]


def estimate(trie: Trie, counts: list[Ints], smoothing: str, k: float, workers: int) -> Backoff:
    """The model of a trie and its counts. ``counts`` is used up level by level, which frees its memory."""
    suffixes = _suffixes(trie, workers)
    if smoothing != "mle":
        _adjust_counts(trie, counts, suffixes, smoothing)
    counts[0][START] = 0  # <s> is only ever a context.
    words = len(trie.words[0])
    added = k * (words - 1) if smoothing == "add-k" else 0
    # Single words are the children of the empty context, whose level holds the uniform probability.
    levels, backoffs = [np.full(1, 1 / (words - 1), np.float32)], []
    for children in [np.array([0, words], np.int32), *trie.children]:
        discounts = kneser_ney_discounts(counts[0]) if smoothing == "kneser-ney" else NO_DISCOUNTS
        level, weights = _interpolate(children, counts.pop(0), discounts, added, suffixes.pop(0), levels[-1], workers)
        levels.append(level)
        backoffs.append(weights)
    levels[1][START] = 0
    _take_logs([*levels[1:], *backoffs[1:]], workers)
    return Backoff(levels[1:], backoffs[1:])


def _suffixes(trie: Trie, workers: int) -> list[Ints]:
    """For each n-gram of each level, the node of its suffix: the n-gram without its first word, one level down."""
    # A single word's suffix is the empty n-gram, and a pair's is its last word.
    suffixes = [np.zeros(len(trie.words[0]), np.int32), *trie.words[1:2]]

    def find(_: int, span: tuple[int, int]) -> None:
        """The suffix of "a b c" is the suffix of its context "a b", extended by "c"."""
        bounds = trie.children[level - 1][span[0] : span[1] + 1]
        of_contexts, nodes = suffixes[level - 1][slice(*span)].repeat(np.diff(bounds)), slice(bounds[0], bounds[-1])
        suffixes[level][nodes] = trie.child(level - 2, of_contexts, trie.words[level][nodes])

    for level in range(2, len(trie.words)):
        suffixes.append(np.empty(len(trie.words[level]), np.int32))
        parallel.run(find, parallel.balanced(trie.children[level - 1], TASK_NODES), workers)
    return suffixes


def _adjust_counts(trie: Trie, counts: list[Ints], suffixes: list[Ints], smoothing: str) -> None:
    """Step 1, in place. The longest n-grams keep their counts. So do those from <s> on, which nothing precedes."""
    with_start = slice(START, START + 1)  # A level is sorted, so its n-grams that start with <s> stand together.
    for level, children in enumerate(trie.children):
        raw_counts = counts[level][with_start].copy()
        counts[level].fill(0)
        if smoothing == "kneser-ney":
            # Each longer n-gram stands for one more different word before its suffix.
            numbering.count(suffixes[level + 1], counts[level])
        counts[level][with_start] = raw_counts
        with_start = slice(children[with_start.start], children[with_start.stop])


def kneser_ney_discounts(adjusted_counts: Ints) -> Discounts:
    """Step 2: D(c) = c - (c + 1) Y n[c + 1] / n[c], where n[c] n-grams have the count c and Y = n[1] / (n[1] + 2 n[2]).

    A text that is too small to give three discounts above 0 gets fixed ones.
    """
    n, c = np.zeros(5, np.int64), np.arange(1, 4)
    numbering.count(adjusted_counts, n)
    if not n[c].all():
        return FALLBACK_DISCOUNTS
    discounts = c - (c + 1) * n[1] / (n[1] + 2 * n[2]) * n[c + 1] / n[c]
    return np.append(0, discounts) if (discounts > 0).all() else FALLBACK_DISCOUNTS


def _interpolate(
    children: Ints, counts: Ints, discounts: Discounts, added: float, suffixes: Ints, lower: Floats, workers: int
) -> tuple[Floats, Floats]:
    """Steps 3 and 4 for one level: its n-grams' probabilities, and their contexts' back-off weights."""
    probabilities, backoffs = np.empty(len(counts), np.float32), np.empty(len(children) - 1, np.float32)

    def work(_: int, span: tuple[int, int]) -> None:
        bounds = children[span[0] : span[1] + 1]
        backoff.interpolate(bounds, counts, discounts, added, suffixes, lower, probabilities, backoffs[span[0] :])

    parallel.run(work, parallel.balanced(children, TASK_NODES), workers)
    return probabilities, backoffs


def _take_logs(arrays: list[Floats], workers: int) -> None:
    def take(_: int, values: Floats) -> None:
        with np.errstate(divide="ignore"):
            np.log(values, out=values)

    parallel.run(take, (a[slice(*span)] for a in arrays for span in parallel.spans(len(a), TASK_LOGS)), workers)
