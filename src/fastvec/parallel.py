"""Runs kernels on Python threads. No thread outlives the call that started it."""

import functools
import itertools
import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import Any, TypeVar

import numpy as np

from fastvec import checks, machine

Task = TypeVar("Task")
Result = TypeVar("Result")

MAX_WORKERS = 4096
TASKS_AHEAD = 4


def resolve_workers(workers: int | None) -> int:
    """``None`` and -1 stand for every core that the process may use."""
    if workers is None or workers == -1:
        return machine.cores()
    return checks.integer("workers", workers, 1, MAX_WORKERS)


def spans(total: int, size: int) -> Iterable[tuple[int, int]]:
    """Cut ``range(total)`` into ``(start, stop)`` pieces of at most ``size``."""
    return ((start, min(start + size, total)) for start in range(0, total, size))


def balanced(offsets: np.ndarray, size: int, most: int | None = None) -> list[tuple[int, int]]:
    """Group the items that ``offsets`` bounds into ``(first, last)`` runs of about ``size``, and of ``most`` items."""
    items, most = len(offsets) - 1, most or size
    if items <= most and offsets[-1] - offsets[0] <= size:
        return [(0, items)] * (items > 0)
    cuts = np.searchsorted(offsets, np.arange(offsets[0], offsets[-1], size, dtype=offsets.dtype))
    return list(itertools.pairwise(np.union1d(cuts, [*range(0, items, most), items]).tolist()))


def run(
    work: Callable[[int, Task], Result],
    tasks: Iterable[Task],
    workers: int,
    collect: Callable[[Result], object] = lambda result: None,
) -> None:
    """Call ``work(worker, task)`` for every task, and ``collect`` on the results in the tasks' order.

    ``worker`` is the thread's number, below ``workers``; each thread meets its tasks in their order. ``tasks`` is
    read and ``collect`` is called on the caller's thread. Short tasks keep Ctrl-C and errors prompt.
    """
    tasks = iter(tasks)
    first = list(itertools.islice(tasks, 2))
    if workers == 1 or len(first) < 2:
        for task in itertools.chain(first, tasks):
            collect(work(0, task))
        return

    thread, numbers = threading.local(), itertools.count()
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(workers, "fastvec", lambda: setattr(thread, "number", next(numbers)))
    try:
        for task in itertools.chain(first, tasks):
            pending.append(pool.submit(lambda task: work(thread.number, task), task))
            while pending and (len(pending) >= TASKS_AHEAD * workers or pending[0].done()):
                collect(pending.popleft().result())
        while pending:
            collect(pending.popleft().result())
    finally:
        pool.shutdown(cancel_futures=True)


@functools.cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  The controller finds only the libraries that are loaded.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def blas_threads(workers: int) -> AbstractContextManager[Any]:
    """Hold BLAS and LAPACK to so many threads."""
    return _thread_pools().limit(limits=workers, user_api="blas")
