"""Cosine similarity and top-k."""

from typing import Any

import numpy as np


def cosine_similarity(x: Any, y: Any) -> np.ndarray:
    """The cosine of each row of ``x`` with each row of ``y``, computed in float64 and rounded to float32."""
    x, y = np.asarray(x, np.float64), np.asarray(y, np.float64)
    lengths = np.outer(np.linalg.norm(x, axis=1), np.linalg.norm(y, axis=1))
    return np.divide(x @ y.T, lengths, out=np.zeros_like(lengths), where=lengths > 0).astype(np.float32)


def cosine_topk(queries: Any, vectors: Any, k: int = 10, exclude: Any = None) -> tuple[np.ndarray, np.ndarray]:
    """Sort all the scores. Ties go to the lower id."""
    scores = cosine_similarity(queries, vectors)
    for row, ids in zip(scores, [] if exclude is None else exclude, strict=False):
        row[list(ids)] = -np.inf
    k = min(k, np.isfinite(scores).sum(axis=1).min(initial=scores.shape[1]))
    ids = np.argsort(-scores, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(scores, ids, axis=1), ids
