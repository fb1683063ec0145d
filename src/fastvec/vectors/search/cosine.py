"""The public face of search: ``CosineIndex`` and ``cosine_topk``."""

import mmap
import threading
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from fastvec.runtime import checks, machine, parallel, storage
from fastvec.runtime.errors import InputError, InputTypeError
from fastvec.runtime.files import PathLike
from fastvec.runtime.pickling import Pickled, State
from fastvec.runtime.sparse import MAX_INDEX
from fastvec.vectors import matrices
from fastvec.vectors.matrices import Ids, MatrixLike
from fastvec.vectors.search.dense_index import DenseIndex
from fastvec.vectors.search.metrics import METRICS
from fastvec.vectors.search.nearest import Index, Results, build_index, top_k
from fastvec.vectors.search.request import IdLists, allowed_mask
from fastvec.vectors.search.saved_rows import load_matrix, saved_parts
from fastvec.vectors.search.segments import Segments, joined

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class CosineIndex(Pickled):
    """Vectors that are prepared once for many exact searches. Rows can be added and removed.

    The index keeps its own copy, so later changes to `vectors` do not reach it. Only a read-only memory map is not
    copied, and its file must not change. Rows in float16 stay float16, and all others become float32.

    A row keeps its id for good. `len(index)` is the number of rows that have not been removed. Many threads may search
    and change the index at the same time: a search sees it as it was before a change, or after it.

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
        rows = build_index(vectors, checks.choice("metric", metric, METRICS), copy=not _is_mapped_read_only(vectors))
        self._start(Segments.create(rows), workers)

    def _start(self, segments: Segments, workers: int | None) -> None:
        self._workers = workers
        self._lock = threading.Lock()  # Changes take the lock. Searches need none.
        self._publish(segments)

    def _publish(self, segments: Segments) -> None:
        """Prepare a new state, and only then let searches see it."""
        workers = parallel.resolve_workers(self._workers)
        for rows in segments.dense_parts():
            rows.is_reused = True
            rows.prepare(workers)
        self._segments = segments

    def __len__(self) -> int:
        return self._segments.size

    def __repr__(self) -> str:
        return f"<CosineIndex of {len(self):,} rows and {self._segments.width:,} dimensions>"

    @property
    def ids(self) -> Ids:
        """The ids of the rows that have not been removed, rising."""
        return np.concatenate([part.live_ids() for part in self._segments.parts])

    @property
    def next_id(self) -> int:
        """The id that the next row will get. It is the number of rows that were ever in the index."""
        return self._segments.next_id

    def _state(self) -> State:
        segments = self._segments
        vectors, ids = joined(segments.parts)
        state = {"vectors": vectors, "metric": segments.metric}  # Codes suit one instruction set alone.
        return state if len(ids) == segments.next_id else state | {"ids": ids, "next_id": segments.next_id}

    def _set_state(self, state: State) -> None:
        rows = build_index(state["vectors"], checks.choice("metric", state["metric"], METRICS))
        self._start(Segments.create(rows, state.get("ids"), state.get("next_id", 0)), None)

    def add(self, vectors: MatrixLike) -> Ids:
        """Add rows. On average that takes time by their number, and not by the size of the index.

        Parameters
        ----------
        vectors : array_like or SciPy sparse matrix
            One vector in each row, or one plain vector. They are stored dense or sparse, as the index is.

        Returns
        -------
        ndarray of int64
            The new rows' ids, which count on from `next_id`. The id of a removed row is never used again.

        Raises
        ------
        InputError
            If a value is not finite, or the width is not the index's. No row is added then.

        Examples
        --------
        >>> index = fastvec.CosineIndex([[1, 0], [0, 1]])
        >>> index.add([[1, 1], [-1, 0]]).tolist()
        [2, 3]
        """
        rows = _rows_for(self._segments, vectors)
        with self._lock:
            if self.next_id + rows.shape[0] > MAX_INDEX:
                raise InputError(f"An index has only {MAX_INDEX:,} ids to give. Make a new one from the rows in use.")
            if len(ids := self.next_id + np.arange(rows.shape[0])):
                self._publish(self._segments.with_rows(rows, ids.copy()))
        return ids

    def remove(self, ids: Iterable[int] | int) -> None:
        """Remove rows. The others keep their ids.

        Parameters
        ----------
        ids : int or list of int
            The rows' ids. One that is listed twice counts once.

        Raises
        ------
        InputError
            If an id is unknown, or its row has been removed before. No row is removed then.

        Examples
        --------
        >>> index = fastvec.CosineIndex([[1, 0], [4, 3], [0, 1]])
        >>> index.remove([0])
        >>> index.search([1, 0])[1].tolist()
        [1, 2]
        """
        distinct = _distinct_ids(ids)
        with self._lock:
            if len(missing := distinct[~self._segments.has(distinct)]):
                cause = "was removed before" if 0 <= missing[0] < self.next_id else "was never added"
                raise InputError(f"The index has no row with the id {missing[0]}: it {cause}.")
            self._publish(self._segments.without(distinct))

    def save(self, path: PathLike) -> None:
        """Save the rows and their ids as a folder, which `load` and `fastvec.load` open.

        Parameters
        ----------
        path : str or path
            A new folder, or one that holds an index. That one stays until the new one is whole.

        Examples
        --------
        >>> fastvec.CosineIndex(np.eye(3)).save("index")
        >>> fastvec.load("index")
        <CosineIndex of 3 rows and 3 dimensions>
        """
        segments = self._segments
        vectors, ids = joined(segments.parts)
        settings = {"metric": segments.metric, "rows": len(ids), "vector_size": segments.width}
        storage.save(path, "CosineIndex", settings | {"next_id": segments.next_id}, saved_parts(vectors) | {"ids": ids})

    @classmethod
    def load(cls, path: PathLike) -> "CosineIndex":
        """Open a saved index by memory map. Nothing that is done with it changes a file.

        The rows are read once, to check them against their checksum and to prepare them, but they are not copied.

        Parameters
        ----------
        path : str or path
            The folder that `save` wrote.

        Returns
        -------
        CosineIndex
        """
        index = cls.__new__(cls)
        with storage.opened(path, "CosineIndex", verify=True) as saved:
            count, width = saved.settings["rows"], saved.settings["vector_size"]
            arrays = {"vectors": load_matrix(saved, (count, width)), "ids": saved.array("ids", np.int64, count)}
            index._set_state(saved.settings | arrays)
        return index

    def search(
        self,
        queries: MatrixLike,
        k: int = 10,
        *,
        exclude: IdLists | None = None,
        allowed: ArrayLike | None = None,
        workers: int | None = None,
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
        allowed : list of int, or mask, optional
            The only rows that any of the queries may find: their ids, or a bool for each id below `next_id`.
        workers : int, optional
            The number of threads. By default, every core that the process may use.

        Returns
        -------
        scores : ndarray of float32
            A row for each query. It is `k` wide, or narrower if some query has fewer rows left to find.
        ids : ndarray of int64
            The id of the row that has each score.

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
        segments = self._segments
        return segments.top_k(queries, k, exclude, workers, None, allowed_mask(allowed, segments.next_id))

    def search_above(
        self, queries: MatrixLike, threshold: float, *, allowed: ArrayLike | None = None, workers: int | None = None
    ) -> "csr_array":
        """Find every row whose score with a query is at least `threshold`. The scores are exactly those of `search`.

        Parameters
        ----------
        queries : array_like or SciPy sparse matrix
            One query in each row. A plain vector counts as a matrix of one row.
        threshold : float
            The lowest score to keep.
        allowed : list of int, or mask, optional
            The only rows that any of the queries may find, as in `search`.
        workers : int, optional
            The number of threads. By default, every core that the process may use.

        Returns
        -------
        scipy.sparse.csr_array of float32
            A row for each query, and a column for each id below `next_id`. It stores the scores that reach the
            threshold and no others. That includes scores of 0, if the threshold is 0 or less.

        Raises
        ------
        TooLargeError
            If the results would not fit in memory.

        Examples
        --------
        >>> index = fastvec.CosineIndex([[1, 0], [0, 1], [4, 3]])
        >>> index.search_above([[2, 0]], 0.5).indices.tolist()
        [0, 2]
        """
        segments = self._segments
        return segments.above(queries, threshold, workers, allowed_mask(allowed, segments.next_id)).to_scipy()


def _is_mapped_read_only(vectors: object) -> bool:
    while isinstance(vectors, np.ndarray | memoryview):
        vectors = vectors.base if isinstance(vectors, np.ndarray) else vectors.obj
    return isinstance(vectors, mmap.mmap) and memoryview(vectors).readonly


def _distinct_ids(given: Iterable[int] | int) -> Ids:
    ids = np.asarray(list(given) if isinstance(given, Iterable) and not isinstance(given, np.ndarray) else given)
    if ids.size and ids.dtype.kind not in "iu":
        raise InputTypeError(f"ids must be whole numbers, not {ids.dtype}.")
    return np.unique(ids).astype(np.int64)


def _rows_for(segments: Segments, given: MatrixLike) -> Index:
    """A checked copy of new rows, dense or sparse as the index is."""
    given = np.empty((0, segments.width)) if type(given) in (list, tuple) and not given else given
    rescale = segments.metric == "cosine"
    if not segments.dense_parts():
        given = matrices.csr("vectors", given, rescale=rescale).to_scipy()
    else:
        given = given[None] if isinstance(given, np.ndarray) and given.ndim == 1 else given
        given = np.atleast_2d(matrices.dense_rows("vectors", given, rescale=rescale))
    rows = build_index(given, segments.metric, copy=True)
    checks.same_width(("the new vectors", rows.shape[1]), ("the index", segments.width))
    if isinstance(rows, DenseIndex):
        rows.prepare(machine.cores(), encode=False)  # It refuses NaN now, while the rows have the caller's numbers.
    return rows


def cosine_topk(
    queries: MatrixLike,
    vectors: MatrixLike,
    k: int = 10,
    *,
    metric: str = "cosine",
    exclude: IdLists | None = None,
    allowed: ArrayLike | None = None,
    workers: int | None = None,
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
    metric : {"cosine", "dot"}
        Whether the score of a query and a row is their cosine or their dot product.
    exclude : list of lists of int, optional
        For each query, the ids of the rows to leave out.
    allowed : list of int, or mask, optional
        The only rows that any of the queries may find: their ids, or a bool for each row.
    workers : int, optional
        The number of threads. By default, every core that the process may use.

    Returns
    -------
    scores : ndarray of float32
        A row for each query. It is `k` wide, or narrower if some query has fewer rows left to find.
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
    index = build_index(vectors, checks.choice("metric", metric, METRICS))
    return top_k(index, queries, k, exclude, workers, None, allowed_mask(allowed, index.shape[0]))
