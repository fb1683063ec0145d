"""The public face of search: ``CosineIndex`` and ``cosine_topk``."""

from fastvec.runtime import checks, parallel
from fastvec.runtime.pickling import Pickled, State
from fastvec.vectors.matrices import MatrixLike
from fastvec.vectors.search.dense_index import DenseIndex
from fastvec.vectors.search.metrics import METRICS
from fastvec.vectors.search.nearest import Results, build_index, top_k
from fastvec.vectors.search.request import IdLists


class CosineIndex(Pickled):
    """A snapshot of some vectors, prepared once for many exact searches.

    The index keeps its own float32 copy, so later changes to `vectors` do not reach it. Many threads may search it at
    the same time. `len(index)` is the number of rows.

    Parameters
    ----------
    vectors : array_like or SciPy sparse matrix
        One vector in each row. A row's number is its id. Sparse vectors stay sparse.
    metric : {"cosine", "dot"}
        Whether the score of a query and a row is their cosine or their dot product. Dot products are exact too, but
        slower to search if a few rows are far longer than all the others.
    workers : int, optional
        The number of threads that prepare dense vectors. By default, every core that the process may use.

    Raises
    ------
    InputError
        If `vectors` is not a matrix of finite numbers, or the metric is unknown.

    Examples
    --------
    >>> vectors = [[1, 0], [0, 1], [3, 3]]
    >>> scores, ids = fastvec.CosineIndex(vectors).search([[2, 0]], k=2)
    >>> ids.tolist()
    [[0, 2]]
    >>> scores, ids = fastvec.CosineIndex(vectors, metric="dot").search([[2, 0]], k=2)
    >>> scores.tolist(), ids.tolist()
    ([[6.0, 2.0]], [[2, 0]])
    """

    __module__ = "fastvec"

    def __init__(self, vectors: MatrixLike, *, metric: str = "cosine", workers: int | None = None) -> None:
        self._index = build_index(vectors, checks.choice("metric", metric, METRICS), copy=True)
        if isinstance(self._index, DenseIndex):
            self._index.is_reused = True
            self._index.prepare(parallel.resolve_workers(workers))

    def __len__(self) -> int:
        return self._index.shape[0]

    def _state(self) -> State:
        return {"vectors": self._index.vectors, "metric": self._index.metric}  # Codes suit one instruction set alone.

    def _set_state(self, state: State) -> None:
        CosineIndex.__init__(self, **state)

    def search(
        self, queries: MatrixLike, k: int = 10, *, exclude: IdLists | None = None, workers: int | None = None
    ) -> Results:
        """Find the `k` rows with the highest score for each query, best first.

        The search is exact, as `cosine_topk` describes, and ties go to the lower id.

        Parameters
        ----------
        queries : array_like or SciPy sparse matrix
            One query in each row, or one query as a plain vector, which gives plain vectors back.
        k : int
            How many rows to find for each query.
        exclude : list of lists of int, optional
            For each query, the ids of the rows to leave out.
        workers : int, optional
            The number of threads. By default, every core that the process may use.

        Returns
        -------
        scores : ndarray of float32
            A row for each query. It is `k` wide, or narrower if the longest list in `exclude` leaves fewer rows.
        ids : ndarray of int64
            The row that has each score.

        Raises
        ------
        InputError
            If the queries are not finite or have another width than the vectors. With `metric="dot"`, also if a
            query's length times the longest row's is above 1e37, where scores could overflow.
        TooLargeError
            If the results would not fit in memory.

        Examples
        --------
        >>> index = fastvec.CosineIndex([[1, 0], [4, 3], [0, 1]])
        >>> scores, ids = index.search([1, 0], k=5, exclude=[0])
        >>> ids.tolist()
        [1, 2]
        """
        return top_k(self._index, queries, k, exclude, workers)


def cosine_topk(
    queries: MatrixLike, vectors: MatrixLike, k: int = 10, *, exclude: IdLists | None = None, workers: int | None = None
) -> Results:
    """Find each query's `k` nearest rows of `vectors` by cosine, best first.

    The search is exact. A score is the float64 cosine of the float32 vectors, rounded to float32, and ties go to the
    lower id. So a query's result does not depend on the other queries, on `k` or on the threads. A zero vector has
    cosine 0 with everything. To search the same vectors many times, make a `CosineIndex`.

    Parameters
    ----------
    queries : array_like or SciPy sparse matrix
        One query in each row, or one query as a plain vector, which gives plain vectors back.
    vectors : array_like or SciPy sparse matrix
        One vector in each row, at most 2³¹ − 1 of them. A row's number is its id.
    k : int
        How many rows to find for each query.
    exclude : list of lists of int, optional
        For each query, the ids of the rows to leave out.
    workers : int, optional
        The number of threads. By default, every core that the process may use.

    Returns
    -------
    scores : ndarray of float32
        A row of cosines for each query. Its width is `k`, or the number of vectors less the longest list in `exclude`
        if that is smaller.
    ids : ndarray of int64
        The row of `vectors` that has each score.

    Raises
    ------
    InputError
        If a value is not finite, or the widths differ.
    TooLargeError
        If the results would not fit in memory.

    Examples
    --------
    >>> scores, ids = fastvec.cosine_topk([[1, 0]], [[0, 1], [1, 1], [2, 0]], k=5, exclude=[[2]])
    >>> ids.tolist()
    [[1, 0]]
    """
    return top_k(build_index(vectors), queries, k, exclude, workers)
