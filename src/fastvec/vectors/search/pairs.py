"""The searches of a matrix against itself: ``neighbours`` and ``pairs_above``."""

import numpy as np
from numpy.typing import ArrayLike

from fastvec.runtime import checks, parallel
from fastvec.vectors.matrices import Floats, Ids, MatrixLike
from fastvec.vectors.search import mutual, subsets
from fastvec.vectors.search.dense_index import DenseIndex
from fastvec.vectors.search.metrics import METRICS
from fastvec.vectors.search.nearest import Results, build_index, top_k
from fastvec.vectors.search.request import Exclusions, allowed_mask
from fastvec.vectors.search.threshold import above


def neighbours(
    vectors: MatrixLike,
    k: int = 10,
    *,
    metric: str = "cosine",
    allowed: ArrayLike | None = None,
    workers: int | None = None,
) -> Results:
    """Find each row's `k` nearest other rows, best first.

    The result is exactly that of searching for every row with the row itself left out, and ties go to the lower id.
    Many dense rows take less work than that, since one product serves both of its rows.

    Parameters
    ----------
    vectors : array_like or SciPy sparse matrix
        One vector in each row. A row's number is its id.
    k : int
        How many neighbours to find for each row.
    metric : {"cosine", "dot"}
        Whether the score of two rows is their cosine or their dot product.
    allowed : array_like of int or of bool, optional
        The rows that may be neighbours, as ids or as a mask. The other rows get neighbours too.
    workers : int, optional
        The number of threads. By default, every core that the process may use.

    Returns
    -------
    scores : ndarray of float32
        A row for each vector. It is `k` wide, or narrower if some row has fewer others to choose from.
    ids : ndarray of int64
        The neighbour that has each score.

    Raises
    ------
    InputError
        If `vectors` is not a matrix of finite numbers, or `allowed` does not fit it.
    TooLargeError
        If the results would not fit in memory.

    Examples
    --------
    >>> scores, ids = fastvec.neighbours([[1, 0], [4, 3], [0, 1]], k=1)
    >>> ids.tolist()
    [[1], [0], [1]]
    """
    k, workers = checks.integer("k", k), parallel.resolve_workers(workers)
    index = build_index(vectors, checks.choice("metric", metric, METRICS))
    mask = allowed_mask(allowed, index.shape[0])
    if isinstance(index, DenseIndex):
        if mask is None and mutual.sharing_pays(index, k):
            return mutual.nearest_others(index, k, workers)
        index.prepare(workers, encode=False)  # So that an error names the vectors, and not the queries.
    return top_k(index, index.vectors, k, Exclusions.of_self(index.shape[0]), workers, allowed=mask)


def pairs_above(
    vectors: MatrixLike,
    threshold: float,
    *,
    metric: str = "cosine",
    allowed: ArrayLike | None = None,
    workers: int | None = None,
) -> tuple[Ids, Ids, Floats]:
    """Find every pair of different rows whose score is at least `threshold`, such as near-duplicates.

    The search is exact, with the scores that `cosine_topk` describes. It never holds the matrix of all the scores.

    Parameters
    ----------
    vectors : array_like or SciPy sparse matrix
        One vector in each row. A row's number is its id.
    threshold : float
        The least score of a pair.
    metric : {"cosine", "dot"}
        Whether the score of two rows is their cosine or their dot product.
    allowed : array_like of int or of bool, optional
        The rows that may be in a pair, as ids or as a mask.
    workers : int, optional
        The number of threads. By default, every core that the process may use.

    Returns
    -------
    rows : ndarray of int64
        The lower id of each pair. Each pair stands once, and they are sorted by this id and then by the other.
    columns : ndarray of int64
        The higher id.
    scores : ndarray of float32
        The pair's score.

    Raises
    ------
    InputError
        If `vectors` is not a matrix of finite numbers, or `allowed` does not fit it.
    TooLargeError
        If the pairs would not fit in memory. A sample usually shows that before the search begins.

    Examples
    --------
    >>> rows, columns, scores = fastvec.pairs_above([[1, 0], [0, 1], [2, 0]], 0.9)
    >>> rows.tolist(), columns.tolist(), scores.tolist()
    ([0], [2], [1.0])
    """
    threshold, workers = checks.number("threshold", threshold), parallel.resolve_workers(workers)
    index = build_index(vectors, checks.choice("metric", metric, METRICS))
    ids = np.arange(index.shape[0])
    if (mask := allowed_mask(allowed, len(ids))) is not None:
        ids = ids[mask]
        index = subsets.gathered(index, ids)
    if isinstance(index, DenseIndex):
        index.prepare(workers, encode=False)  # So that an error names the vectors, and not the queries.
    found = above(index, index.vectors, threshold, workers, later_only=True)
    return np.repeat(ids, np.diff(found.indptr)), ids[found.indices], found.data
