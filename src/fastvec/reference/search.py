"""Cosine similarity, dot products and top-k."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray


def cosine_similarity(x: ArrayLike, y: ArrayLike) -> NDArray[np.float32]:
    """The cosine of each row of ``x`` with each row of ``y``, computed in float64 and rounded to float32."""
    x, y = np.asarray(x, np.float64), np.asarray(y, np.float64)
    lengths = np.outer(np.linalg.norm(x, axis=1), np.linalg.norm(y, axis=1))
    return np.divide(x @ y.T, lengths, out=np.zeros_like(lengths), where=lengths > 0).astype(np.float32)


def dot_products(x: ArrayLike, y: ArrayLike) -> NDArray[np.float32]:
    """The same for dot products."""
    return (np.asarray(x, np.float64) @ np.asarray(y, np.float64).T).astype(np.float32)


def _allowed_scores(x: ArrayLike, y: ArrayLike, metric: str, allowed: NDArray[np.bool_] | None) -> NDArray[np.float32]:
    scores = {"cosine": cosine_similarity, "dot": dot_products}[metric](x, y)
    if allowed is not None:
        scores[:, ~allowed] = -np.inf
    return scores


def scores_above(
    queries: ArrayLike,
    vectors: ArrayLike,
    threshold: float,
    metric: str = "cosine",
    allowed: NDArray[np.bool_] | None = None,
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float32]]:
    """The query, the row and the score of every pair that reaches the threshold, in that order."""
    scores = _allowed_scores(queries, vectors, metric, allowed)
    asking, found = np.nonzero(scores.astype(np.float64) >= threshold)
    return asking, found, scores[asking, found]


def cosine_topk(
    queries: ArrayLike,
    vectors: ArrayLike,
    k: int = 10,
    exclude: Iterable[Iterable[int]] | None = None,
    metric: str = "cosine",
    allowed: NDArray[np.bool_] | None = None,
) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """Sort all the scores, which are cosines or, with ``metric="dot"``, dot products. Ties go to the lower id."""
    scores = _allowed_scores(queries, vectors, metric, allowed)
    for row, excluded in zip(scores, [] if exclude is None else exclude, strict=False):
        row[list(excluded)] = -np.inf
    k = min(k, np.isfinite(scores).sum(axis=1).min(initial=scores.shape[1]))
    ids = np.argsort(-scores, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(scores, ids, axis=1), ids
