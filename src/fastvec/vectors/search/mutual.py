"""Each dense row's nearest others, with every product computed once.

The rows are cut into blocks. First each block searches itself, which gives every row a list of k others, and so a
floor. Then each block meets all the rows before it. It finds its own best among them as any search does, and a mirror
of that search takes from the same products the pairs that reach the earlier row's floor. The lists are ordered by
score and id, so it does not matter in which order threads add to them.
"""

import threading

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.search import topk
from fastvec.runtime import parallel
from fastvec.vectors.search import metrics, thread_tasks
from fastvec.vectors.search.dense_index import DenseIndex
from fastvec.vectors.search.nearest import Results, require_results, start_search
from fastvec.vectors.search.request import Exclusions, Request

BLOCK_ROWS = 384  # Whole tiles, and whole groups of queries.
MAX_K = 128  # A block must fill its rows' lists, and a long list is slow to insert into.
MIN_ROWS_PER_RESULT = 200  # Among fewer, the mirror's exact scores cost more than the products that it saves.

Span = tuple[int, int]


def sharing_pays(index: DenseIndex, k: int) -> bool:
    count, width = index.shape
    return width <= topk.SCREEN_WIDTH and k <= MAX_K and count > max(MIN_ROWS_PER_RESULT * k, BLOCK_ROWS)


def nearest_others(index: DenseIndex, k: int, workers: int) -> Results:
    count = index.shape[0]
    require_results(count, k)
    lists = _Lists(index, k, workers)
    blocks, most = list(parallel.spans(count, BLOCK_ROWS)), thread_tasks.most_rows(BLOCK_ROWS)
    parallel.run(lambda _, block: lists.meet_one_way(block, block), blocks, workers)
    tasks = ((block, earlier) for block in blocks for earlier in parallel.spans(block[0], most))
    parallel.run(lambda _, task: lists.meet_both_ways(*task), tasks, workers)
    return lists.scores, lists.ids


class _Lists:
    """Each row's best k others so far, sorted."""

    def __init__(self, index: DenseIndex, k: int, workers: int) -> None:
        count = index.shape[0]
        index.prepare(workers)
        index.consider_rotating(count / 2, k, None, workers)
        scales = metrics.query_scales(index.vectors, index.max_norm)
        self._index, self._request = index, Request(index.vectors, scales, Exclusions.of_self(count), k, count)
        self.scores, self.ids = np.full((count, k), -np.inf, np.float32), np.full((count, k), -1, np.int64)
        self._floors, self._lock = np.full(count, -np.inf, np.float32), threading.Lock()
        # A zero row ties with every other, so all would pass its floor. Its list is known: the first rows.
        zeros, places = np.flatnonzero(scales == 0), np.arange(k)
        self.scores[zeros], self.ids[zeros], self._floors[zeros] = 0, places + (places >= zeros[:, None]), np.inf

    def _search(self, block: Span, rows: Span) -> tuple["topk.Search", Request]:
        request = self._request.block(*block)
        search = start_search(self._index, request, *rows)
        search.start_from(self._floors[block[0] : block[1]])
        return search, request

    def meet_one_way(self, block: Span, rows: Span, *, use_codes: bool = True) -> None:
        search, request = self._search(block, rows)
        self._index.offer(search, request, *rows, use_codes=use_codes)
        self._keep_results(search, block)

    def meet_both_ways(self, block: Span, rows: Span) -> None:
        search, request = self._search(block, rows)
        mirror = start_search(self._index, request, *rows)
        mirror.find_above(-np.inf, self._floors)
        reached = self._index.offer_mirrored(search, mirror, request, *rows)
        self._keep_results(search, block)
        pairs = mirror.pairs()
        pairs["query"], pairs["row"] = pairs["row"].copy(), pairs["query"] + block[0]
        self._keep(pairs)
        if reached < rows[1]:  # Eight bits cannot tell these rows apart.
            self.meet_one_way(block, (reached, rows[1]), use_codes=False)
            for first in range(reached, rows[1], BLOCK_ROWS):
                self.meet_one_way((first, min(first + BLOCK_ROWS, rows[1])), block, use_codes=False)

    def _keep_results(self, search: "topk.Search", block: Span) -> None:
        shape = block[1] - block[0], self._request.k
        scores, ids = np.empty(shape, np.float32), np.empty(shape, np.int64)
        search.results(scores, ids)
        is_wanted = (ids >= 0) & (scores >= self._floors[block[0] : block[1], None])
        pairs = np.empty(np.count_nonzero(is_wanted), topk.PAIR)
        pairs["query"] = np.nonzero(is_wanted)[0] + block[0]
        pairs["row"], pairs["score"] = ids[is_wanted], scores[is_wanted]
        self._keep(pairs)

    def _keep(self, pairs: NDArray[np.void]) -> None:
        with self._lock:
            topk.insert_pairs(pairs, self.scores, self.ids, self._floors)
