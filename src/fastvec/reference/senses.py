"""Word senses, for one word at a time."""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]


def _unit(vector: Floats) -> Floats:
    return vector / (np.linalg.norm(vector) or 1)


def context(
    document: Sequence[int], place: int, vectors: Floats, counts: NDArray[np.int64], window: int = 20
) -> Floats:
    """The direction of whitened unit vectors around a place, where rare and near words weigh most. -1 is no word."""
    weights, given = 3e-4 / (3e-4 + counts / counts.sum()), np.array(list(map(_unit, vectors)), float)
    centred = np.array(list(map(_unit, given - np.average(given, axis=0, weights=weights * counts))))
    moments = np.average([np.outer(row, row) for row in centred], axis=0, weights=weights * counts)
    variances, axes = np.linalg.eigh(moments + 0.4 * np.eye(len(moments)) / len(moments))
    whitened, total = centred @ axes / np.sqrt(variances) @ axes.T, np.zeros(vectors.shape[1])
    for at, word in enumerate(document):
        if abs(at - place) <= window and word not in (-1, document[place]):
            total += weights[word] / abs(at - place) * _unit(whitened[word])
    return _unit(total)


def _k_means(contexts: Floats, clusters: list[Floats], steps: int) -> list[Floats]:
    """A cluster is the matrix of its contexts."""
    for _ in range(steps):
        nearest = np.argmax([contexts @ _unit(cluster.sum(axis=0)) for cluster in clusters], axis=0)
        clusters = [contexts[nearest == number] for number in np.unique(nearest)]
    return clusters


def senses(contexts: Floats, own: Floats, joining: float, leaning: float, least: int) -> list[Floats]:
    """The contexts of each sense. Of eight clusters, near ones are joined, and those that lean to the word stay."""
    clusters = _k_means(contexts, list(contexts[:8, None]), 6)
    while len(clusters) > 1:
        centres = [_unit(cluster.sum(axis=0)) for cluster in clusters]
        cosine, first, second = max(
            (centres[a] @ centres[b], a, b) for a, b in itertools.combinations(range(len(centres)), 2)
        )
        if cosine <= joining:
            break
        clusters[first] = np.vstack([clusters[first], clusters.pop(second)])
    kept = [cluster for cluster in clusters if _unit(cluster.sum(axis=0)) @ own >= leaning and len(cluster) >= least]
    return _k_means(contexts, kept, 3) if kept else [contexts]
