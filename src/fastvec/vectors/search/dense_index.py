"""Dense rows, and the choice among four ways through them. All four give the same bits.

A screen estimates every score cheaply, with a bound on its error, so that only rows that may be among the best k are
scored exactly. The ways differ in what they must prepare, and in how tight their bound is:

- The int8 screen is the quickest, but the rows must first be encoded. That pays for many queries, or for an index
  that is used again. It gives up on rows that 8 bits cannot tell apart, and the ways below take the rest.
  After very many queries, it also gets a quicker form in two stages, if ``rotation`` finds axes that suit the rows.
- The scan screens in float32 and finds the norms as it goes, so it needs nothing prepared. It serves a few queries.
- The BLAS screen is in float32 too, for any number of queries. It also serves CPUs that have no int8 product.
- Scoring every row is best where k is so large that a screen would pass most of them.
"""

import functools
import threading
from collections.abc import Iterable

import numpy as np

from fastvec._kernels.search import topk
from fastvec.runtime import machine, parallel
from fastvec.runtime.errors import InputError
from fastvec.vectors import matrices
from fastvec.vectors.matrices import Floats, Ids, Rows
from fastvec.vectors.search import metrics, rotation, thread_tasks
from fastvec.vectors.search.request import Request

MAX_SCREENED_SHARE = 0.3  # Where k is more than this share of the rows, most of them would be rescored anyway.
MIN_BLAS_QUERIES = 4  # With fewer, calling BLAS costs more than it saves.
MIN_BOUNDED_VALUES = 1 << 19  # In a smaller matrix, cosines are quicker than bounds on them.
BLAS_ROWS = 1024
TASK_VALUES = 1 << 20
UNROTATED_ROWS = 2048  # A search takes so many rows in one stage first, since a low threshold lets most rows pass.
REUSE_FACTOR = 8  # An index that is used again expects so many queries for each one that it has had.
TYPICAL_K = 10
READ_QUERIES = 6  # Reading the codes takes as long as so many queries do.
CACHE_BYTES = 1 << 23  # More than this comes from memory.
INT8_PRODUCTS_PER_NS, FLOAT_PRODUCTS_PER_NS, MEMORY_BYTES_PER_NS = 400, 48, 10


def _screening_pays(k: int, rows: int) -> bool:
    return k <= MAX_SCREENED_SHARE * rows


class DenseIndex:
    """Rows that nobody changes, with their scales and int8 codes once a search has needed them.

    If the rows were taken from another matrix, errors name them by their ``source_ids``.
    """

    def __init__(self, vectors: Rows, metric: str, source_ids: Ids | None = None) -> None:
        self.vectors, self.shape, self.metric, self._source_ids = vectors, vectors.shape, metric, source_ids
        self.is_reused = False  # Set by an owner that expects more searches, which would repay the encoding.
        self._has_scales = metric != "cosine"  # An inverse norm can wait, since it depends on no other row.
        self._scales, self.max_norm = (
            metrics.row_scales(vectors, metric) if self._has_scales else (np.empty(len(vectors)), 0.0)
        )
        self._codes: topk.Int8Codes | None = None
        self._rotated: tuple[topk.RotatedCodes, float] | None = None  # With the pass rate up to which they gain.
        self._queries_so_far, self._has_tried_rotating = 0.0, False
        self._lock = threading.Lock()

    def _not_finite(self, row: int) -> InputError:
        return matrices.not_finite("vectors", row if self._source_ids is None else int(self._source_ids[row]))

    def prepare(self, workers: int | None, *, encode: bool = True) -> None:
        """Find the rows' scales and, if asked and possible, their codes."""
        count, width = self.shape
        encode = encode and width <= topk.SCREEN_WIDTH
        with self._lock:
            if self._codes if encode else self._has_scales:
                return
            codes = topk.Int8Codes(count, width) if encode else None

            def work(_: int, span: tuple[int, int]) -> None:
                start, stop = span
                rows, scales = matrices.as_float32(self.vectors[start:stop]), self._scales[start:stop]
                bad = codes.encode(rows, scales, start, self._has_scales) if codes else topk.measure(rows, scales)
                if bad >= 0:
                    raise self._not_finite(start + bad)

            parallel.run(work, self._tasks(), parallel.resolve_workers(workers))
            self._has_scales, self._codes = True, codes

    def _tasks(self) -> Iterable[tuple[int, int]]:
        count, width = self.shape
        return parallel.spans(count, thread_tasks.round_up(TASK_VALUES // (width + 64) + 1, topk.ROW_ALIGNMENT))

    def consider_rotating(self, queries: float, k: int, floor: float | None, workers: int | None) -> None:
        """Count queries that will meet all the encoded rows. Once they repay it, try to rotate the rows."""
        if self._has_tried_rotating or not rotation.may_serve(queries + READ_QUERIES, *self.shape):
            return
        self._queries_so_far += queries + READ_QUERIES
        expected = self._queries_so_far * (REUSE_FACTOR if self.is_reused else 1)
        if not rotation.is_repaid(self.shape, expected):
            return
        with self._lock:
            has_tried, self._has_tried_rotating = self._has_tried_rotating, True
        if has_tried:
            return
        if self.is_reused:  # Later requests may be of any kind.
            k, floor = TYPICAL_K, None
        elif floor is not None and self.max_norm:
            floor = floor / self.max_norm / self.max_norm
        with parallel.blas_threads(parallel.resolve_workers(workers)):
            choice = rotation.choose(self.vectors, self._scales, k, floor)
        if choice:
            axes, leading = choice
            codes = topk.RotatedCodes(self.shape[0], axes, leading)

            def work(_: int, span: tuple[int, int]) -> None:
                start, stop = span
                codes.encode(matrices.as_float32(self.vectors[start:stop]), self._scales[start:stop], start)

            parallel.run(work, self._tasks(), parallel.resolve_workers(workers))
            self._rotated = codes, rotation.max_pass_rate(self.shape[1], leading)

    def _can_scan(self, queries: int) -> bool:
        return queries <= topk.SCAN_QUERIES and self.shape[1] >= topk.SCAN_WIDTH

    def prepare_for(self, request: Request, workers: int | None) -> float:
        """Prepare as much as this request repays. Return roughly the nanoseconds that it will then take."""
        count, width, is_screened = len(request.scales), self.shape[1], _screening_pays(request.k, request.rows)
        if not self._codes:
            scan_is_enough = self._can_scan(count) and (is_screened or count < MIN_BLAS_QUERIES)
            if self.is_reused or not scan_is_enough:
                self.prepare(workers, encode=is_screened)
            elif self.vectors.itemsize == 2:  # The scan can name a row that is not finite only in float32.
                self.prepare(workers, encode=False)
        if self._codes and is_screened and width >= rotation.MIN_WIDTH:
            self.consider_rotating(count * request.rows / self.shape[0], request.k, request.floor, workers)
        # The small terms are fitted overheads: of a row in columns, of reading it in queries, and of a result.
        per_column = (
            (count + READ_QUERIES) / INT8_PRODUCTS_PER_NS if self._codes else (count + 4) / FLOAT_PRODUCTS_PER_NS
        )
        per_result = 60 + width / 4 if is_screened else 15 + width / 16
        is_from_memory = not self._codes and self.vectors.nbytes > CACHE_BYTES
        reading = self.vectors.nbytes / MEMORY_BYTES_PER_NS if is_from_memory else 0
        return request.rows * (width + 16) * per_column + reading + count * (request.k + 10) * per_result

    def offer(self, search: "topk.Search", request: Request, start: int, stop: int, *, use_codes: bool = True) -> None:
        """Offer the rows from ``start`` to ``stop`` to a search, by the quickest way that is prepared."""
        assert isinstance(request.queries, np.ndarray)
        queries, is_screened = matrices.as_float32(request.queries), _screening_pays(request.k, stop - start)
        codes = self._codes if use_codes else None  # Read before the scales, since another thread may be preparing.
        scales = self._scales if self._has_scales else None
        search.use_dense(queries, self.vectors, scales)
        if scales is None or (is_screened and not codes and self._can_scan(len(queries))):
            if (bad := search.scan(start)) >= 0:
                raise self._not_finite(bad)
            return
        if is_screened and codes and (start := self._screen(search, None, request, start, stop)) == stop:
            return
        if is_screened and len(queries) >= MIN_BLAS_QUERIES:
            self._screen_with_blas(search, matrices.scaled_rows(queries, request.scales), start, stop)
        else:
            search.score_all(start)

    def offer_mirrored(
        self, search: "topk.Search", mirror: "topk.Search", request: Request, start: int, stop: int
    ) -> int:
        """Offer encoded rows to both searches. Return the row at which the int8 screen stopped."""
        assert isinstance(request.queries, np.ndarray)
        queries = matrices.as_float32(request.queries)
        search.use_dense(queries, self.vectors, self._scales)
        mirror.use_dense(queries, self.vectors, self._scales)
        return self._screen(search, mirror, request, start, stop)

    def _screen(
        self, search: "topk.Search", mirror: "topk.Search | None", request: Request, start: int, stop: int
    ) -> int:
        """Where too many rows pass the first of two stages, a stretch goes in one, while the thresholds rise."""
        assert isinstance(request.queries, np.ndarray)
        assert self._codes
        if not self._rotated or not rotation.may_serve(len(request.scales) + READ_QUERIES, stop - start, self.shape[1]):
            return search.screen(self._codes, start, stop, mirror)
        codes, max_pass_rate = self._rotated
        rotated = codes.rotate(matrices.as_float32(request.queries), request.scales)
        stretch = UNROTATED_ROWS
        if request.floor is not None:
            start = search.screen_rotated(codes, rotated, start, max_pass_rate, mirror)
        while start < stop:
            until = min(start + stretch, stop)
            if (start := search.screen(self._codes, start, until, mirror)) < until or start == stop:
                break
            start, stretch = search.screen_rotated(codes, rotated, start, max_pass_rate, mirror), 2 * stretch
        return start

    @functools.cached_property
    def _float32_scales(self) -> Floats:
        """NaN for a row of such extreme length that its products may overflow or vanish."""
        scales = self._scales
        return np.where((scales == 0) | ((scales > 1e-30) & (scales < 1e25)), scales, np.nan).astype(np.float32)

    def _screen_with_blas(self, search: "topk.Search", queries: Floats, start: int, stop: int) -> None:
        products, scales = np.zeros((len(queries), BLAS_ROWS), np.float32), np.zeros(BLAS_ROWS, np.float32)
        for first in range(start, stop, BLAS_ROWS):
            count = min(BLAS_ROWS, stop - first)
            scales[:count] = self._float32_scales[first : first + count]
            with np.errstate(all="ignore"):
                np.matmul(queries, matrices.as_float32(self.vectors[first : first + count]).T, out=products[:, :count])
            search.filter(products, scales, first)

    def cosines(self, queries: Floats, rows: slice | Ids) -> Floats:
        """The cosine of each finite query with each of these rows. The metric must be the cosine, here and below."""
        if not self._has_scales:
            self.prepare(None, encode=False)
        vectors, scales = self.vectors[rows], self._scales[rows]
        cosines = np.empty((len(queries), len(vectors)), np.float32)
        tasks = parallel.spans(len(vectors), TASK_VALUES // self.shape[1] + 1)
        workers = machine.cores() if vectors.size > 2 * TASK_VALUES else 1

        def work(_: int, span: tuple[int, int]) -> None:
            start, stop = span
            topk.exact_cosines(queries, matrices.as_float32(vectors[start:stop]), scales[start:stop], cosines, start)

        parallel.run(work, tasks, workers)
        return cosines

    def cosine_bounds(self, queries: Floats, uppers: int, rows: int) -> Floats | None:
        """The most that the first queries' cosines can be and the least that the others' can, if that pays."""
        if not self.is_reused or rows * self.shape[1] < MIN_BOUNDED_VALUES:
            return None
        self.prepare(None)
        return self._codes.bound_cosines(queries, uppers, rows) if self._codes else None
