"""The arithmetic of ``Senses``: contexts, and their clusters. ``reference/senses.py`` has it for one word at a time.

A context is the weighted sum of the vectors around an occurrence. They are whitened first, or a few broad topics would
drown the rest. Any word's contexts fall into clusters. One is a sense only if it has many contexts, if the word's own
vector leans towards it, and if no other sense is near.
"""

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.text import Ids, Offsets
from fastvec._kernels.training import factors
from fastvec.training import padded
from fastvec.vectors.matrices import Floats

WINDOW = 20
HALF_WEIGHT_SHARE = 3e-4  # A word with this share of the text weighs half as much as a rare one.
CLUSTERS, STEPS, LAST_STEPS = 8, 6, 3
JOINING_COSINE = 0.3
LEAST_LEANING = 0.2  # The cosine of a sense with its word.
LEAST_CONTEXTS = 35
VARIANCE_FLOOR = 0.4  # Of the mean variance. A direction with little else than noise must not be stretched far.
DISTANCES = np.delete(np.arange(-WINDOW, WINDOW + 1), WINDOW)
NEARNESS = (1 / abs(DISTANCES)).astype(np.float32)

Places = NDArray[np.int64]


def units(vectors: Floats) -> Floats:
    """Along the last axis. Zeros stay zeros."""
    return vectors / np.maximum(np.sqrt(np.einsum("...i,...i", vectors, vectors)), np.float32(1e-30))[..., None]


class Contexts:
    """``rows`` has the words' whitened unit vectors, and then a row of zeros that the id -1 finds."""

    def __init__(self, vectors: Floats, counts: NDArray[np.int64]) -> None:
        weights = HALF_WEIGHT_SHARE / (HALF_WEIGHT_SHARE + counts / counts.sum())
        shares, given = (weights * counts / (weights @ counts)).astype(np.float32), units(vectors)
        centred = units(given - shares @ given)
        variances, axes = np.linalg.eigh((centred.T * shares) @ centred)
        scales = (variances + VARIANCE_FLOOR / len(variances)) ** -0.5
        self.rows = padded.aligned_zeros(len(vectors) + 1, vectors.shape[1])
        self.rows[:-1, : vectors.shape[1]] = units(centred @ (axes * scales @ axes.T))
        self._weights = np.append(weights, 0).astype(np.float32)

    def of_words(self, words: Ids, nearness: Floats) -> Floats:
        """The context of each row of ids."""
        weights, sums = self._weights.take(words) * nearness, padded.aligned_zeros(len(words), self.rows.shape[1])
        offsets = np.arange(len(words) + 1) * words.shape[1]
        factors.multiply(offsets, words.clip(0).ravel(), weights.ravel(), self.rows, sums)
        return units(sums)

    def at(self, ids: Ids, word_of: Ids, bounds: Offsets, places: Places) -> Floats:
        """The context of each place within its document. The word's other occurrences say nothing of its sense."""
        documents, around = bounds.searchsorted(places, "right"), places[:, None] + DISTANCES
        near = ids.take(around, mode="clip")
        is_used = (
            (around >= bounds[documents - 1, None]) & (around < bounds[documents, None]) & (near != ids[places, None])
        )
        return self.of_words(word_of.take(near), NEARNESS * is_used)


def _regrouped(contexts: Floats, sums: Floats, steps: int) -> tuple[Floats, Floats]:
    """Spherical k-means for many words at once. Return each cluster's sum and size. A sum of zeros is no cluster."""
    exists = contexts.any(axis=2)
    for _ in range(steps):
        scores = contexts @ units(sums).swapaxes(1, 2) - np.float32(3) * np.expand_dims(~sums.any(axis=2), 1)
        members = np.eye(CLUSTERS, dtype=np.float32).take(scores.argmax(axis=2), axis=0)
        sums = members.swapaxes(1, 2) @ contexts
    return sums, np.einsum("wc,wck->wk", exists, members)


def _joined(sums: Floats, sizes: Floats) -> None:
    """Join each word's two nearest clusters, in place, for as long as they are near."""
    for _ in range(CLUSTERS - 1):
        cosines = np.triu(units(sums) @ units(sums).swapaxes(1, 2), 1).reshape(len(sums), -1)
        words = np.flatnonzero(cosines.max(axis=1) > JOINING_COSINE)
        kept, gone = divmod(cosines[words].argmax(axis=1), CLUSTERS)
        for totals in (sums, sizes):
            totals[words, kept] += totals[words, gone]
            totals[words, gone] = 0


def senses(contexts: Floats, own: Floats) -> tuple[Floats, Floats]:
    """From each word's contexts in a random order, padded with zeros: the centre and the size of each of its senses."""
    sums, sizes = _regrouped(contexts, contexts[:, :CLUSTERS], STEPS)
    _joined(sums, sizes)
    is_sense = (np.einsum("wkd,wd->wk", units(sums), own) >= LEAST_LEANING) & (sizes >= LEAST_CONTEXTS)
    sums, sizes = _regrouped(contexts, sums * is_sense[..., None], LAST_STEPS)
    return units(sums), sizes
