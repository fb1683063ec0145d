"""The one path of every top-k search: check the request, plan its tasks, run them, and merge what they find."""

import itertools
from typing import cast

import numpy as np

from fastvec._kernels.search import topk
from fastvec.runtime import checks, machine, parallel
from fastvec.runtime.errors import InputError
from fastvec.runtime.sparse import Csr, is_sparse
from fastvec.vectors import matrices
from fastvec.vectors.matrices import Floats, Ids, Matrix, MatrixLike, Rows
from fastvec.vectors.search import metrics, subsets, thread_tasks
from fastvec.vectors.search.dense_index import DenseIndex
from fastvec.vectors.search.request import Allowed, Exclusions, IdLists, Mask, Request
from fastvec.vectors.search.sparse_index import SparseIndex

Index = DenseIndex | SparseIndex
Results = tuple[Floats, Ids]


def build_index(vectors: MatrixLike, metric: str = "cosine", *, copy: bool = False) -> Index:
    """Without ``copy``, the vectors must not change while the index is in use. Dense float16 rows stay float16."""
    if is_sparse(vectors):
        return SparseIndex(matrices.csr("vectors", vectors, copy=copy, rescale=metric == "cosine"), metric)
    rows = matrices.dense_rows("vectors", vectors, copy=copy, rescale=metric == "cosine")
    if rows.ndim != 2:
        raise InputError(f"vectors must be a matrix with one vector a row, not of shape {rows.shape}.")
    return DenseIndex(rows, metric)


def converted(index: Index, given: MatrixLike) -> tuple[Rows | Csr, bool]:
    """Return the queries as a matrix of the index's kind, and whether they were one plain vector."""
    width, rescale = index.shape[1], index.metric == "cosine"
    given = np.empty((0, width)) if type(given) in (list, tuple) and not given else given
    is_dense = isinstance(given, np.ndarray) or not (isinstance(given, Csr) or is_sparse(given))
    queries = matrices.dense_rows("queries", given, rescale=rescale) if is_dense else cast("Matrix", given)
    checks.same_width(("the queries", queries.shape[-1]), ("the vectors", width))
    is_single = len(queries.shape) == 1
    if isinstance(index, SparseIndex):
        return index.on_stored_columns(matrices.csr("queries", queries, rescale=rescale)), is_single
    array = queries if is_dense else matrices.dense("queries", queries, rescale=rescale)
    return array[None] if array.ndim == 1 else array, is_single


def top_k(
    index: Index,
    queries: MatrixLike,
    k: int,
    exclude: IdLists | Exclusions | None,
    workers: int | None,
    limit: int | None = None,
    allowed: Mask | None = None,
) -> Results:
    """Search the index, or its first ``limit`` rows, or the ``allowed`` ones among those."""
    # Counting the cores would take a tenth of a small search, so that waits until threads are needed.
    k, workers = checks.integer("k", k), None if workers is None else parallel.resolve_workers(workers)
    matrix, is_single = converted(index, queries)
    count, rows = matrix.shape[0], index.shape[0] if limit is None else min(limit, index.shape[0])
    if exclude is not None and not isinstance(exclude, Exclusions):
        exclude = Exclusions.create(exclude, count, index.shape[0], is_single)
    kept = None if allowed is None else Allowed.create(allowed, rows)
    choices, left_out = (len(kept.ids), exclude and exclude.among(kept)) if kept else (rows, exclude)
    k = min(k, choices - left_out.most_among(choices) if left_out else choices)
    require_results(count, k)
    request = Request(matrix, metrics.query_scales(matrix, index.max_norm), exclude, k, rows, kept)
    if kept and k and subsets.gathering_pays(index, request):
        scores, places = top_k(subsets.gathered(index, kept.ids), queries, k, left_out, workers)
        return scores, kept.ids[places]

    scores, ids = np.empty((count, k), np.float32), np.empty((count, k), np.int64)
    if count and k:
        cost = index.prepare_for(request, workers)
        if thread_tasks.is_one_task(count, cost):
            _search_range(index, request, 0, rows, scores, ids)
        else:
            sizes = thread_tasks.split(count, rows, k, cost, parallel.resolve_workers(workers))
            _search_in_tasks(index, request, sizes, scores, ids)
    return (scores[0], ids[0]) if is_single else (scores, ids)


def require_results(count: int, k: int) -> None:
    machine.require_memory(12 * count * k, "The result", "Lower k, or search for fewer queries at a time.")


def start_search(index: Index, request: Request, start: int, stop: int) -> "topk.Search":
    """A search of the rows from ``start`` to ``stop``, which the index has yet to offer."""
    search = topk.Search(request.scales, index.max_norm, request.k, request.exclusions, index.shape[1], start, stop)
    if request.allowed:
        search.allow(request.allowed.mask.view(np.uint8), request.allowed.ids)
    if request.floor is not None:
        search.find_above(request.floor)
    return search


def _search_range(index: Index, request: Request, start: int, stop: int, scores: Floats, ids: Ids) -> None:
    search = start_search(index, request, start, stop)
    index.offer(search, request, start, stop)
    search.results(scores, ids)


def _search_in_tasks(index: Index, request: Request, sizes: tuple[int, int, int], scores: Floats, ids: Ids) -> None:
    """A block's first range of rows writes into the results. Later ranges are merged into them, in order."""

    def work(_: int, task: tuple[tuple[int, int], tuple[int, int]]) -> tuple[slice, Floats, Ids] | None:
        (first, last), (start, stop) = task
        found = scores[first:last], ids[first:last]
        if start:
            found = np.empty_like(found[0]), np.empty_like(found[1])
        _search_range(index, request.block(first, last), start, stop, *found)
        return (slice(first, last), *found) if start else None

    def merge(later: tuple[slice, Floats, Ids] | None) -> None:
        if later:
            block, later_scores, later_ids = later
            both = np.hstack([scores[block], later_scores])
            best = np.argsort(-both, axis=1, kind="stable")[:, : request.k]
            ids[block] = np.take_along_axis(np.hstack([ids[block], later_ids]), best, axis=1)
            scores[block] = np.take_along_axis(both, best, axis=1)

    workers, task_queries, task_rows = sizes
    tasks = itertools.product(parallel.spans(len(ids), task_queries), parallel.spans(request.rows, task_rows))
    parallel.run(work, tasks, workers, merge)
