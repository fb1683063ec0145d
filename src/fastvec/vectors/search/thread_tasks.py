"""Cuts a search into tasks, each a block of queries against a range of rows. Costs are rough nanoseconds."""

import math

from fastvec._kernels.search import topk

THREAD_COST = 400e3  # The least work that repays a thread.
TASK_COST = 300e6  # The most in one task, for the sake of Ctrl-C.
# A block's queries and their lists of results should stay in the cache while the rows pass by.
MAX_BLOCK_QUERIES, MAX_BLOCK_RESULTS = 384, 100_000
MIN_BLOCK_QUERIES = 24  # With fewer, reading a row costs more than multiplying it.
# Each range of rows finds its own best k, which repays only if it has so many rows for each of them. The first figure
# holds where the threads could share the queries instead, and the second where some would be idle.
MIN_RANGE_PER_RESULT, MIN_RANGE_PER_RESULT_IF_IDLE = 16, 2
MAX_TASK_PAIRS = 1 << 24  # Where every pair may be kept, this bounds a task's memory.


def round_up(count: int, multiple: int) -> int:
    return math.ceil(count / multiple) * multiple


def tile_start(row: int) -> int:
    return row - row % topk.ROW_ALIGNMENT


def most_rows(queries: int) -> int:
    """For a task that may keep every pair."""
    return round_up(MAX_TASK_PAIRS // queries, topk.ROW_ALIGNMENT)


def is_one_task(queries: int, cost: float) -> bool:
    return cost < 2 * THREAD_COST and queries <= MAX_BLOCK_QUERIES


def _threads_share_queries(queries: int, rows: int, k: int, workers: int) -> bool:
    """Otherwise they share the rows, and their results are merged."""
    min_range = k * (MIN_RANGE_PER_RESULT if queries >= workers else MIN_RANGE_PER_RESULT_IF_IDLE)
    return queries >= MIN_BLOCK_QUERIES * workers or rows < min_range * workers


def split(queries: int, rows: int, k: int, cost: float, workers: int) -> tuple[int, int, int]:
    """Return the number of threads, and the numbers of queries and of rows in one task."""
    workers = max(1, min(workers, int(cost / THREAD_COST)))
    blocks = math.ceil(queries / max(1, min(MAX_BLOCK_QUERIES, MAX_BLOCK_RESULTS // k)))
    if _threads_share_queries(queries, rows, k, workers):
        short_tasks = min(int(cost / TASK_COST), queries // MIN_BLOCK_QUERIES)
        blocks = round_up(max(blocks, short_tasks), workers)
    block = math.ceil(queries / blocks)
    if block > topk.QUERY_ALIGNMENT:
        block = round_up(block, topk.QUERY_ALIGNMENT)
    ranges = max(math.ceil(workers / blocks), int(cost / blocks / TASK_COST / 2))
    return workers, block, round_up(max(math.ceil(rows / ranges), k), topk.ROW_ALIGNMENT)
