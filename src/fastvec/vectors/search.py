"""Exact cosine similarity and top-k, for dense and sparse vectors."""

import itertools
from typing import Any, NamedTuple

import numpy as np

from fastvec.runtime import checks, machine, parallel
from fastvec.runtime.errors import InputError, InputTypeError
from fastvec.runtime.sparse import Csr, is_sparse
from fastvec.vectors import matrices
from fastvec.vectors.dense_search import DenseRows, aligned
from fastvec.vectors.sparse_search import SparseRows

BLOCK_QUERIES = 384
BLOCK_CANDIDATES = 100_000
# In nanoseconds: the least work that repays a thread, and the most in one task, for the sake of Ctrl-C.
THREAD_COST = 400e3
TASK_COST = 300e6


class Exclusions(NamedTuple):
    """Query ``i`` leaves out ``ids[offsets[i]:offsets[i + 1]]``, which are distinct and rise."""

    ids: np.ndarray
    offsets: np.ndarray

    @classmethod
    def create(cls, exclude: Any, queries: int, rows: int, single: bool) -> "Exclusions":
        try:
            lists = exclude.tolist() if isinstance(exclude, np.ndarray) else list(exclude)
            if single and (not lists or isinstance(lists[0], int | np.integer)):
                lists = [lists]
            lengths = [len(ids) for ids in lists]
            ids = np.array(list(itertools.chain.from_iterable(lists)))
        except (TypeError, ValueError):
            raise InputTypeError("exclude must hold one list of row ids for each query.") from None
        if len(lists) != queries:
            raise InputError(f"exclude has {len(lists):,} lists for {queries:,} queries: give one for each.")
        if ids.size and (ids.ndim != 1 or ids.dtype.kind not in "iu" or ids.min() < 0 or ids.max() >= rows):
            raise InputError(f"exclude must hold row ids: whole numbers from 0 to {rows - 1:,}.")
        keys = np.unique(np.repeat(np.arange(queries) << 32, lengths) + ids.astype(np.int64))
        return cls(keys & 0xFFFFFFFF, np.searchsorted(keys, np.arange(queries + 1) << 32))


def _plan(queries: int, rows: int, k: int, cost: float, workers: int) -> tuple[int, int, int]:
    """Return the threads, and the queries and rows of one task."""
    workers = max(1, min(workers, int(cost / THREAD_COST)))
    block = max(1, min(BLOCK_QUERIES, BLOCK_CANDIDATES // k))
    blocks = -(-queries // block)
    # Each range of rows finds its own best k, so rows are split only where there are too few queries to share.
    if queries >= 24 * workers or (16 if queries >= workers else 2) * k * workers > rows:
        blocks = -(-max(blocks, min(int(cost / TASK_COST), queries // 24)) // workers) * workers
    block = -(-queries // blocks)
    if block > 6:
        block = -(-block // 6) * 6
    ranges = max(-(-workers // blocks), int(cost / blocks / TASK_COST / 2), 1)
    return workers, block, aligned(max(-(-rows // ranges), k))


def top_k(
    index: DenseRows | SparseRows, queries: Any, k: int, exclude: Any, workers: int | None, limit: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Search the index, or its first ``limit`` rows."""
    k, workers = checks.integer("k", k), parallel.resolve_workers(workers)
    if not isinstance(queries, Csr) and not is_sparse(queries):
        is_empty = isinstance(queries, list | tuple) and not queries
        queries = matrices.dense("queries", np.empty((0, index.shape[1])) if is_empty else queries)
    checks.same_width(("the queries", queries.shape[-1]), ("the vectors", index.shape[1]))
    single, queries = len(queries.shape) == 1, index.queries(queries)
    count, rows = queries.shape[0], index.shape[0] if limit is None else min(limit, index.shape[0])
    exclusions = None if exclude is None else Exclusions.create(exclude, count, index.shape[0], single)
    if exclusions is not None:
        searched = np.concatenate([[0], np.cumsum(exclusions.ids < rows)])[exclusions.offsets]
        k = min(k, rows - int((searched[1:] - searched[:-1]).max(initial=0)))
    k = min(k, rows)
    machine.require_memory(12 * count * k, "The result", "Lower k, or search for fewer queries at a time.")
    scores, ids = np.empty((count, k), np.float32), np.empty((count, k), np.int64)
    if count and k:
        _fill(index, queries, exclusions, rows, workers, scores, ids)
    return (scores[0], ids[0]) if single else (scores, ids)


def _fill(
    index: DenseRows | SparseRows,
    queries: Any,
    exclusions: Exclusions | None,
    rows: int,
    workers: int,
    scores: np.ndarray,
    ids: np.ndarray,
) -> None:
    count, k = scores.shape

    def search(first: int, last: int, start: int, stop: int, scores: np.ndarray, ids: np.ndarray) -> None:
        excluded = exclusions and (exclusions.ids, exclusions.offsets[first : last + 1])
        found = index.kernel.Search(last - first, k, stop - start, index.shape[1], excluded)
        index.offer(found, queries, (first, last), k, start, stop)
        found.results(scores, ids)

    cost = index.cost(queries, k, rows, workers)
    if cost < 2 * THREAD_COST and count <= BLOCK_QUERIES:
        search(0, count, 0, rows, scores, ids)
        return

    def work(_: int, task: tuple[tuple[int, int], tuple[int, int]]) -> Any:
        (first, last), (start, stop) = task
        found = scores[first:last], ids[first:last]
        if start:
            found = np.empty_like(found[0]), np.empty_like(found[1])
        search(first, last, start, stop, *found)
        return (slice(first, last), *found) if start else None

    def merge(result: Any) -> None:
        if result:
            block, later_scores, later_ids = result
            both = np.hstack([scores[block], later_scores])
            best = np.argsort(-both, axis=1, kind="stable")[:, :k]
            ids[block] = np.take_along_axis(np.hstack([ids[block], later_ids]), best, axis=1)
            scores[block] = np.take_along_axis(both, best, axis=1)

    workers, block, span = _plan(count, rows, k, cost, workers)
    parallel.run(work, itertools.product(parallel.spans(count, block), parallel.spans(rows, span)), workers, merge)


def index_of(vectors: Any, *, snapshot: bool) -> DenseRows | SparseRows:
    if is_sparse(vectors):
        return SparseRows(matrices.cells_of("vectors", vectors, copy=snapshot))
    rows = matrices.dense("vectors", vectors, copy=snapshot)
    if rows.ndim != 2:
        raise InputError(f"vectors must be a matrix with one vector a row, not of shape {rows.shape}.")
    return DenseRows(rows, reused=snapshot)


class CosineIndex:
    """A snapshot of some vectors, prepared for many searches.

    >>> index = CosineIndex([[1, 0], [0, 1], [1, 1]])
    >>> index.search([[2, 0]], k=2)[1].tolist()
    [[0, 2]]
    """

    def __init__(self, vectors: Any, *, workers: int | None = None) -> None:
        self._index = index_of(vectors, snapshot=True)
        if isinstance(self._index, DenseRows):
            self._index.prepare(parallel.resolve_workers(workers))

    def __len__(self) -> int:
        return self._index.shape[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._index.rows,)  # The codes suit one instruction set alone.

    def search(
        self, queries: Any, k: int = 10, *, exclude: Any = None, workers: int | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """As :func:`cosine_topk`."""
        return top_k(self._index, queries, k, exclude, workers)


def cosine_topk(
    queries: Any, vectors: Any, k: int = 10, *, exclude: Any = None, workers: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The scores and ids of each query's ``k`` nearest rows of ``vectors``, best first. Ties go to the lower id.

    ``exclude`` is one list of ids for each query. Results are ``min(k, rows - the longest list)`` wide. One query
    as a plain vector gives plain vectors back. A zero vector has cosine 0 with everything.
    """
    return top_k(index_of(vectors, snapshot=False), queries, k, exclude, workers)


def cosine_similarity(x: Any, y: Any = None) -> Any:
    """The cosine of each row of ``x`` with each row of ``y`` (or of ``x``). Two plain vectors give one number.

    >>> round(cosine_similarity([0, 1, 0], [0, 1, 1]), 4)
    0.7071
    """
    units: list[Any] = []
    shape: list[int] = []
    for name, matrix in (("x", x), ("y", x if y is None else y)):
        rows = matrices.sparse(name, matrix) if is_sparse(matrix) else matrices.dense(name, matrix)
        shape += rows.shape[:-1] if np.ndim(matrix) == 2 else []
        units.append(matrices.unit_rows(name, rows if rows.ndim == 2 else rows[None]))
    checks.same_width(("x", units[0].shape[-1]), ("y", units[1].shape[-1]))
    size = 4 * units[0].shape[0] * units[1].shape[0]
    machine.require_memory(size, "The matrix of cosines", "For the nearest rows alone, use cosine_topk.")
    cosines = units[0] @ units[1].T
    cosines = cosines.toarray() if is_sparse(cosines) else cosines
    np.clip(cosines, -1, 1, out=cosines)
    return cosines.reshape(shape) if shape else float(cosines[0, 0])
