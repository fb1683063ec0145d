"""Every score that reaches a threshold. It takes the same ways through the rows as a top-k search does."""

import math
import threading
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from fastvec.runtime import checks, machine, parallel
from fastvec.runtime.sparse import Csr
from fastvec.vectors.matrices import Ids, MatrixLike
from fastvec.vectors.search import metrics, subsets, thread_tasks
from fastvec.vectors.search.nearest import Index, converted, start_search
from fastvec.vectors.search.request import Allowed, Mask, Request

PAIR_BYTES = 40  # At the peak: as it was found, in the result, and in what the caller makes of that.
SAMPLED_QUERIES, SAMPLED_ROWS = 256, 2048
UNTRUSTED_QUERIES = 4  # The sample's queries with the most pairs may be rare ones, and are not counted.

Span = tuple[int, int]
Part = tuple[int, NDArray[np.void]]  # A block's first query, and its pairs with some rows, sorted.


def above(
    index: Index,
    queries: MatrixLike,
    threshold: float,
    workers: int | None,
    allowed: Mask | None = None,
    *,
    later_only: bool = False,
) -> Csr:
    """The scores from the threshold on, zeros too. With ``later_only``, query ``i`` meets only rows after row ``i``."""
    floor, workers = _float32_floor(checks.number("threshold", threshold)), parallel.resolve_workers(workers)
    matrix, _ = converted(index, queries)
    count, rows = matrix.shape[0], index.shape[0]
    scales, kept = metrics.query_scales(matrix, index.max_norm), Allowed.create(allowed, rows)
    request = Request(matrix, scales, None, 1, rows, kept, floor)
    if kept and not later_only and subsets.gathering_pays(index, request):
        found = above(subsets.gathered(index, kept.ids), queries, threshold, workers)
        return found._replace(indices=kept.ids.astype(found.indices.dtype)[found.indices], shape=(count, rows))
    if PAIR_BYTES * count * rows > machine.memory() and (count > SAMPLED_QUERIES or rows > SAMPLED_ROWS):
        ids = kept.ids if kept else np.arange(rows)
        _require_memory(_estimated_pairs(index, queries, count, threshold, ids) / (1 + later_only))
    if not count or not rows:
        return _joined([], count, rows)
    parts = _find(index, request, workers, later_only)
    return _joined(parts, count, rows)


def _float32_floor(threshold: float) -> float:
    """The least float32 that is not below the threshold."""
    with np.errstate(over="ignore"):
        floor = np.float32(threshold)
        return float(floor if float(floor) >= threshold else np.nextafter(floor, np.float32(np.inf)))


def _require_memory(pairs: float) -> None:
    what = f"The pairs that reach the threshold, {pairs:,.0f} or more,"
    machine.require_memory(PAIR_BYTES * pairs, what, "Raise the threshold, or ask for the nearest k rows instead.")


def _estimated_pairs(index: Index, queries: MatrixLike, count: int, threshold: float, ids: Ids) -> float:
    """From a sample, and on the low side, since too many pairs are also noticed as they come."""
    rng = np.random.default_rng(0)
    asked = np.sort(rng.choice(count, min(count, SAMPLED_QUERIES), replace=False))
    met = np.sort(rng.choice(ids, min(len(ids), SAMPLED_ROWS), replace=False))
    if len(asked) <= UNTRUSTED_QUERIES or not len(met):
        return 0
    found = above(subsets.gathered(index, met), subsets.rows_of(queries, asked), threshold, 1)
    pairs = int(np.sort(np.diff(found.indptr))[:-UNTRUSTED_QUERIES].sum())
    return (pairs - 3 * math.sqrt(pairs)) * count / len(asked) * len(ids) / len(met)


def _pairs_in_range(index: Index, request: Request, start: int, stop: int) -> NDArray[np.void]:
    search = start_search(index, request, start, stop)
    index.offer(search, request, start, stop)
    return search.pairs()


def _find(index: Index, request: Request, workers: int, later_only: bool) -> list[Part]:
    count, rows = len(request.scales), request.rows
    workers, task_queries, task_rows = thread_tasks.split(count, rows, 1, index.prepare_for(request, workers), workers)
    task_rows = min(task_rows, thread_tasks.most_rows(task_queries))
    parts: list[Part] = []
    total, lock = 0, threading.Lock()

    def tasks() -> Iterator[tuple[Span, Span]]:
        for block in parallel.spans(count, task_queries):
            for start in range(thread_tasks.tile_start(block[0]) if later_only else 0, rows, task_rows):
                yield block, (start, min(start + task_rows, rows))

    def work(_: int, task: tuple[Span, Span]) -> Part:
        nonlocal total
        (first, last), span = task
        _require_memory(total)
        pairs = _pairs_in_range(index, request.block(first, last), *span)
        if later_only:
            pairs = pairs[pairs["row"] > pairs["query"] + first]
        with lock:
            total += len(pairs)
        _require_memory(total)
        return first, pairs.take(np.argsort(pairs["query"].astype(np.uint16), kind="stable"))

    parallel.run(work, tasks(), workers, parts.append)
    return parts


def _joined(parts: list[Part], count: int, rows: int) -> Csr:
    """A block's parts come in the order of their rows."""
    offsets = np.zeros(count + 1, np.int64)
    for first, pairs in parts:
        lengths = np.bincount(pairs["query"])
        offsets[first + 1 : first + 1 + len(lengths)] += lengths
    cursors = np.cumsum(offsets, out=offsets).copy()
    columns, scores = np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.float32)
    for first, pairs in parts:
        lengths = np.bincount(pairs["query"])
        starts = cursors[first : first + len(lengths)]
        places = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(len(pairs))
        columns[places], scores[places] = pairs["row"], pairs["score"]
        starts += lengths
    return Csr.create(offsets, columns, scores, rows)
