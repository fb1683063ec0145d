"""Chooses, for dense rows, the quickest way through them: a screen in int8 or float32, or scoring every row."""

import functools
import threading
from typing import Any

import numpy as np

from fastvec._kernels.search import topk
from fastvec.runtime import machine, parallel
from fastvec.vectors import matrices

# Row ranges start on multiples of this, so on a tile of every instruction set.
ALIGNMENT = 64
TASK_VALUES = 1 << 20
BLAS_ROWS = 1024
BOUNDED_VALUES = 1 << 19
CACHE_BYTES = 1 << 23  # More than this comes from memory.
# With fewer queries than this, calling BLAS costs more than it saves.
FEW_QUERIES = 4
# Where k is more than this share of the rows, most of them would be rescored anyway.
LARGE_SHARE = 0.3


def aligned(count: int) -> int:
    return -(-count // ALIGNMENT) * ALIGNMENT


class DenseRows:
    """Rows that nobody changes, with their norms and int8 codes once a search has needed them."""

    def __init__(self, rows: np.ndarray, *, reused: bool) -> None:
        self.rows, self.shape, self.reused = rows, rows.shape, reused
        self.kernel = topk
        self.inverse_norms = np.empty(len(rows))
        self.measured = False
        self.screen: tuple[np.ndarray, np.ndarray] | None = None
        self._lock = threading.Lock()

    def prepare(self, workers: int, *, encoded: bool = True) -> None:
        encoded = encoded and self.shape[1] <= self.kernel.SCREEN_WIDTH
        with self._lock:
            if not (self.screen if encoded else self.measured):
                self._measure(workers, encoded)

    def _measure(self, workers: int, encoded: bool) -> None:
        (count, width), tile = self.shape, self.kernel.TILE_ROWS
        screen = None
        if encoded:
            tiles, tile_bytes = -(-count // tile), tile * 4 * -(-width // 4)
            memory = np.empty(tiles * tile_bytes + 64, np.uint8)
            codes = memory[-memory.ctypes.data % 64 :][: tiles * tile_bytes].reshape(tiles, tile_bytes)
            screen = codes, np.empty((tiles, 2, tile), np.float32)
        measure = self.kernel.encode_rows if screen else self.kernel.measure

        def work(_: int, span: tuple[int, int]) -> None:
            if (bad := measure(self.rows, *span, self.inverse_norms, *screen or ())) >= 0:
                raise matrices.not_finite("vectors", bad)

        parallel.run(work, parallel.spans(count, aligned(TASK_VALUES // (width + 64) + 1)), workers)
        self.screen, self.measured = screen, True

    @functools.cached_property
    def _scales(self) -> np.ndarray:
        """In float32, and NaN for a row of such extreme length that its products may overflow or vanish."""
        inverse = self.inverse_norms
        return np.where((inverse == 0) | ((inverse > 1e-30) & (inverse < 1e25)), inverse, np.nan).astype(np.float32)

    def queries(self, queries: Any) -> np.ndarray:
        queries = queries if isinstance(queries, np.ndarray) else matrices.dense("queries", queries)
        return queries if queries.ndim == 2 else queries[None]

    def cosines(self, queries: np.ndarray, rows: slice | np.ndarray) -> np.ndarray:
        """The cosine of each finite query with each of these rows."""
        if not self.measured:
            self.prepare(machine.cores(), encoded=False)
        chosen = self.rows[rows], self.inverse_norms[rows]
        cosines = np.empty((len(queries), len(chosen[0])), np.float32)
        tasks = parallel.spans(len(chosen[0]), TASK_VALUES // self.shape[1] + 1)
        workers = machine.cores() if chosen[0].size > 2 * TASK_VALUES else 1
        parallel.run(lambda _, span: self.kernel.exact_cosines(queries, *chosen, *span, cosines), tasks, workers)
        return cosines

    def cosine_bounds(self, queries: np.ndarray, uppers: int, rows: int) -> np.ndarray | None:
        """The most that the first queries' cosines can be and the least that the others' can, if that pays."""
        if self.reused and rows * self.shape[1] >= BOUNDED_VALUES:
            self.prepare(machine.cores())
            if self.screen:
                tile = self.kernel.TILE_ROWS
                bounds = np.empty((len(queries), -(-rows // tile) * tile), np.float32)
                self.kernel.bound_cosines(queries, uppers, *self.screen, bounds)
                return bounds[:, :rows]
        return None

    def _may_scan(self, queries: np.ndarray) -> bool:
        return len(queries) <= self.kernel.SCAN_QUERIES and self.shape[1] >= self.kernel.SCAN_WIDTH

    def cost(self, queries: Any, k: int, rows: int, workers: int) -> float:
        """Get ready for these queries. Return roughly the nanoseconds that they will take."""
        count, width = queries.shape
        can_prune = k <= LARGE_SHARE * rows
        if not self.screen and (self.reused or not self._may_scan(queries) or (count >= FEW_QUERIES and not can_prune)):
            self.prepare(workers, encoded=can_prune)
        scanning = rows * (width + 16) * ((count + 6) / 400 if self.screen else (count + 4) / 48)
        scanning += self.rows.nbytes / 10 if not self.screen and self.rows.nbytes > CACHE_BYTES else 0
        return scanning + count * (k + 10) * (60 + width / 4 if can_prune else 15 + width / 16)

    def offer(self, search: Any, queries: np.ndarray, span: tuple[int, int], k: int, start: int, stop: int) -> None:
        """Offer ``rows[start:stop]`` to a search for ``queries[slice(*span)]``."""
        queries, can_prune = queries[slice(*span)], k <= LARGE_SHARE * (stop - start)
        norms = self.inverse_norms if self.measured else None
        if (bad := search.use_dense(queries, self.rows, norms, stop)) >= 0:
            raise matrices.not_finite("queries", span[0] + bad)
        if norms is None or (can_prune and not self.screen and self._may_scan(queries)):
            if (bad := search.scan(start, stop)) >= 0:
                raise matrices.not_finite("vectors", bad)
            return
        if can_prune and self.screen:
            start = search.screen(*self.screen, start, stop)
        if can_prune and start < stop and len(queries) >= FEW_QUERIES:
            self._offer_products(search, queries, start, stop)
        else:
            search.score_all(start, stop)

    def _offer_products(self, search: Any, queries: np.ndarray, start: int, stop: int) -> None:
        """Screen in float32, whose bound is tight enough for rows that int8 cannot tell apart."""
        units = matrices.unit_rows("queries", queries)
        products, scales = np.zeros((len(units), BLAS_ROWS), np.float32), np.zeros(BLAS_ROWS, np.float32)
        for first in range(start, stop, BLAS_ROWS):
            count = min(BLAS_ROWS, stop - first)
            scales[:count] = self._scales[first : first + count]
            with np.errstate(all="ignore"):
                np.matmul(units, self.rows[first : first + count].T, out=products[:, :count])
            search.filter(products, scales, first, count)
