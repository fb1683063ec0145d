"""Exact search of dense rows on a GPU. ``_kernels/search/topk.cu`` describes the method."""

import math
from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec.runtime import gpu, parallel
from fastvec.runtime.gpu import DeviceArray
from fastvec.vectors import matrices
from fastvec.vectors.matrices import Doubles, Floats, Ids, Rows
from fastvec.vectors.search.request import Request

TILE, GROUP, CHUNK = 64, 16, 32
LEVELS = 8192
SCREEN_QUERY_TILES, SCREEN_ROW_TILES = 2, 2
# These bound the memory of a search, and the wait for Ctrl-C.
BATCH_MAXIMA = 1 << 27
BATCH_QUERIES = 1 << 14
BATCH_CANDIDATES = 1 << 23
PAIR = np.dtype([("query", np.int32), ("row", np.int32), ("score", np.float32)])


def screen_error(width: int) -> float:
    """The most that a screened score is off: by rounding both scaled vectors to float16, and their sums to float32."""
    return 2.0**-10 + (width + 16) * 2.0**-22


class Encoded(NamedTuple):
    """Vectors on the device. ``codes`` has them in float16, times the scales that make their lengths 1 or less."""

    rows: DeviceArray
    scales: DeviceArray
    codes: DeviceArray


class Candidates(NamedTuple):
    """The exact scores of some groups for the queries from ``first`` on, in the order of the queries and then the rows.

    A row that its query may not find scores minus infinity.
    """

    first: int
    starts: DeviceArray  # Of each query, among the groups.
    groups: DeviceArray  # Each as query << 32 | group.
    scores: DeviceArray
    keys: DeviceArray  # They rise with the query, and then fall with the score.


class CudaRows:
    """A copy of some finite rows on the current device. The scales and ``max_norm`` are those of ``metrics``."""

    def __init__(self, device: gpu.Device, rows: Rows, scales: Doubles, max_norm: float) -> None:
        self._device, self._shape, self._max_norm = device, rows.shape, max_norm
        self._groups, self._chunks = -(-len(rows) // GROUP), -(-rows.shape[1] // CHUNK)
        with gpu.using(device, "The vectors"):
            sizes = {"TILE": TILE, "GROUP": GROUP, "CHUNK": CHUNK, "LEVELS": LEVELS}
            tiles = {"SCREEN_QUERY_TILES": SCREEN_QUERY_TILES, "SCREEN_ROW_TILES": SCREEN_ROW_TILES}
            self._kernels = gpu.Kernels(["search/topk.cu"], **sizes, **tiles)
            self._rows, self._scales, self._codes = self.encode(rows, scales)
            self._all_masks = gpu.upload(self._masks(len(rows)))

    def encode(self, vectors: Rows, scales: Doubles) -> Encoded:
        (count, width), is_half = vectors.shape, np.bool_(vectors.itemsize == 2)
        rows, on_device = gpu.upload(vectors), gpu.upload(scales)
        codes = gpu.cupy().empty(-(-count // TILE) * TILE * self._chunks * CHUNK, np.float16)
        self._kernels.run("encode", codes.size, rows, is_half, count, width, on_device, self._chunks, codes, codes.size)
        return Encoded(rows, on_device, codes)

    def _masks(self, rows: int, is_allowed: NDArray[np.bool_] | None = None) -> NDArray[np.uint16]:
        """For each group, a bit for each row that a search may find."""
        bits = np.zeros(self._groups * GROUP, bool)
        bits[:rows] = True if is_allowed is None else is_allowed[:rows]
        return np.packbits(bits, bitorder="little").view("<u2")

    def screen(self, queries: Encoded, masks: DeviceArray) -> DeviceArray:
        """For each query and each group of rows, about the highest score, as a level from 0 to ``LEVELS - 1``."""
        count = len(queries.rows)
        maxima = gpu.cupy().empty((count, self._groups), np.uint16)
        blocks = -(-count // (TILE * SCREEN_QUERY_TILES)) * -(-self._shape[0] // (TILE * SCREEN_ROW_TILES))
        threads = gpu.WARP * SCREEN_QUERY_TILES * SCREEN_ROW_TILES
        arguments = queries.codes, count, self._codes, masks, self._groups, self._chunks, maxima
        self._kernels.run_blocks("screen", blocks, threads, *arguments)
        return maxima

    def top_k(self, request: Request, scores: Floats, ids: Ids) -> None:
        """Write each query's best rows."""
        with gpu.using(self._device, "The search"):
            for found in self._candidates(request):
                cupy, some = gpu.cupy(), slice(found.first, found.first + len(found.starts))
                best_scores, best_ids = (cupy.empty(array[some].shape, array.dtype) for array in (scores, ids))
                order = found.keys.argsort()  # A stable sort, so lower ids win ties.
                arguments = order, found.starts, found.groups, found.scores, request.k, best_scores, best_ids
                self._kernels.run("take_best", best_ids.size, *arguments, best_ids.size)
                scores[some], ids[some] = best_scores.get(), best_ids.get()

    def above(self, request: Request) -> Generator[tuple[int, NDArray[np.void]], None, None]:
        """For some queries at a time, the first of them and their pairs that reach the request's floor."""
        with gpu.using(self._device, "The search"):
            for found in self._candidates(request):
                scores = found.scores.get()  # The device would compare the tiniest scores as zeros.
                kept = np.flatnonzero((scores >= request.floor) & np.isfinite(scores))
                groups, pairs = found.groups.get()[kept // GROUP], np.empty(len(kept), PAIR)
                pairs["query"], pairs["row"] = groups >> 32, (groups & 0xFFFFFFFF) * GROUP + kept % GROUP
                pairs["score"] = scores[kept]
                yield found.first, pairs

    def _candidates(self, request: Request) -> Iterator[Candidates]:
        masks = self._all_masks
        if request.allowed or request.rows < self._shape[0]:
            masks = gpu.upload(self._masks(request.rows, request.allowed.mask if request.allowed else None))
        excluded = gpu.upload(request.exclusions.ids if request.exclusions else np.zeros(0, np.int64))
        batch = min(max(BATCH_MAXIMA // self._groups // TILE, 1) * TILE, BATCH_QUERIES)
        for first, last in parallel.spans(len(request.scales), batch):
            for found in self._batch(request.block(first, last), masks, excluded):
                yield found._replace(first=first + found.first)

    def _floors(self, request: Request, needed: Ids, maxima: DeviceArray) -> tuple[DeviceArray, Ids]:
        """For each query, the least level of a group that may hold a result, and the number of such groups."""
        cupy, count = gpu.cupy(), len(needed)
        # The k-th best may have been screened too high, and a better row too low. One more level is for their rounding.
        margin = math.ceil(2 * screen_error(self._shape[1]) * LEVELS / 2) + 1
        least = np.zeros(count, np.int64)
        if request.floor is not None:
            floor = float(np.clip(request.floor, -1e300, 1e300))
            with np.errstate(over="ignore"):
                scaled = floor * request.scales / self._max_norm if self._max_norm else np.full(count, floor)
            least = ((scaled.clip(-1, 1) + 1) * (LEVELS / 2)).astype(np.int64).clip(max=LEVELS - 1)
        floors, counts = cupy.empty(count, np.int32), cupy.empty(count, np.int64)
        arguments = maxima, self._groups, gpu.upload(np.stack([needed, least], axis=1)), margin, floors, counts
        self._kernels.run_blocks("find_floors", count, gpu.MAX_BLOCK_THREADS, *arguments)
        return floors, counts.get()

    def _batch(self, request: Request, masks: DeviceArray, excluded: DeviceArray) -> Iterator[Candidates]:
        assert isinstance(request.queries, np.ndarray)
        cupy, count = gpu.cupy(), len(request.scales)
        offsets = request.exclusions.offsets if request.exclusions else np.zeros(count + 1, np.int64)
        queries = self.encode(matrices.as_float32(request.queries), request.scales)
        maxima = self.screen(queries, masks)
        # So many groups hold at least k rows that are not excluded.
        needed = np.diff(offsets) + (request.k if request.floor is None else self._groups)
        if request.floor is None and len(zeros := np.flatnonzero(request.scales == 0)):
            # A zero query ties with every row, so the first rows win.
            maxima[gpu.upload(zeros), int(np.flatnonzero(masks.get())[: needed.max()][-1]) + 1 :] = 0
        floors, counts = self._floors(request, needed, maxima)

        bounds, offsets = np.append(0, counts.cumsum()), gpu.upload(offsets)
        for first, last in parallel.balanced(bounds, BATCH_CANDIDATES // GROUP):
            starts = gpu.upload(bounds[first:last] - bounds[first])
            groups = cupy.empty(bounds[last] - bounds[first], np.int64)
            arguments = maxima[first:], self._groups, floors[first:], starts, groups
            self._kernels.run_blocks("list_groups", last - first, gpu.MAX_BLOCK_THREADS, *arguments)
            groups.sort()
            size = len(groups) * GROUP
            scores, keys = cupy.empty(size, np.float32), cupy.empty(size, np.uint64)
            asked = queries.rows[first:], queries.scales[first:], float(self._max_norm), excluded, offsets[first:]
            rows = self._rows, np.bool_(self._rows.itemsize == 2), self._scales, masks, self._shape[1]
            self._kernels.run("rescore", size * gpu.WARP, groups, size, *asked, *rows, scores, keys)
            yield Candidates(first, starts, groups, scores, keys)
