"""Runs kernels on Python threads. No thread outlives the call that started it."""

import functools
import itertools
import queue
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastvec.runtime import checks, machine

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Result = TypeVar("Result")
Work = Callable[[int, Task], Result]
Collect = Callable[[Result], object]

MAX_WORKERS = 4096
TASKS_AHEAD = 4  # For each thread. More would only hold more input and results in memory.

_blas_owner = threading.RLock()


def resolve_workers(workers: int | None) -> int:
    """``None`` and -1 stand for every core that the process may use."""
    if workers is None or workers == -1:
        return machine.cores()
    return checks.integer("workers", workers, 1, MAX_WORKERS)


def spans(total: int, size: int) -> Iterable[tuple[int, int]]:
    """Cut ``range(total)`` into ``(start, stop)`` pieces of at most ``size``."""
    return ((start, min(start + size, total)) for start in range(0, total, size))


def balanced(offsets: NDArray[np.integer], size: int, most: int | None = None) -> list[tuple[int, int]]:
    """Group the items that ``offsets`` bounds into ``(first, last)`` runs of about ``size``, and of ``most`` items."""
    items, most = len(offsets) - 1, most or size
    if items <= most and offsets[-1] - offsets[0] <= size:
        return [(0, items)] * (items > 0)
    cuts = np.searchsorted(offsets, np.arange(offsets[0], offsets[-1], size, dtype=offsets.dtype))
    return list(itertools.pairwise(sorted({*cuts.tolist(), *range(0, items, most), items})))


class _Call(Generic[Task, Result]):
    """One task, and then its result or its error."""

    result: Result
    error: BaseException | None = None

    def __init__(self, task: Task) -> None:
        self.task = task
        self.unfinished = threading.Lock()
        self.unfinished.acquire()


class _Pool(Generic[Task, Result]):
    """Threads that share the tasks with the caller's thread.

    ``concurrent.futures`` leaves the caller's thread idle, and makes short jobs 11 to 73 % slower.
    """

    def __init__(self, work: Work[Task, Result], size: int) -> None:
        self.calls: deque[_Call[Task, Result]] = deque()
        self._work, self._size = work, size
        self._waiting: queue.SimpleQueue[_Call[Task, Result] | None] = queue.SimpleQueue()  # None ends the threads.
        self._threads: list[threading.Thread] = []

    def submit(self, task: Task) -> None:
        self.calls.append(_Call(task))
        self._waiting.put(self.calls[-1])
        if len(self._threads) < min(self._size, len(self.calls) - 1):
            thread = threading.Thread(target=self._serve, name="fastvec", args=[len(self._threads) + 1], daemon=True)
            self._threads.append(thread)
            thread.start()

    def _serve(self, worker: int) -> None:
        while call := self._take(block=True):
            self._do(worker, call, BaseException)

    def _do(self, worker: int, call: _Call[Task, Result], kept_errors: type[BaseException]) -> None:
        try:
            call.result = self._work(worker, call.task)
        except kept_errors as error:
            call.error = error
        del call.task
        call.unfinished.release()

    def _take(self, block: bool = False) -> _Call[Task, Result] | None:
        try:
            call = self._waiting.get(block)
        except queue.Empty:
            return None
        if call is None:
            self.close()  # The other threads need that sign too.
        return call

    def is_next_done(self) -> bool:
        return not self.calls[0].unfinished.locked()

    def next_result(self) -> Result:
        while not self.is_next_done() and (call := self._take()):
            self._do(0, call, Exception)  # An error waits for its turn, so the first task's is the one raised.
        call = self.calls.popleft()
        call.unfinished.acquire()
        if call.error is not None:
            raise call.error
        return call.result

    def close(self) -> None:
        """Let each thread end when no task is left."""
        self._waiting.put(None)

    def shutdown(self) -> None:
        """Drop the tasks that have not begun, and wait for the others."""
        while self._take():
            pass
        self.close()
        for thread in filter(threading.Thread.is_alive, self._threads):  # Ctrl-C may have cut a start short.
            thread.join()


def run(
    work: Work[Task, Result], tasks: Iterable[Task], workers: int, collect: Collect[Result] = lambda result: None
) -> None:
    """Call ``work(worker, task)`` for every task, and ``collect`` on the results in the tasks' order.

    ``worker`` is the thread's number, below ``workers``; each thread meets its tasks in their order. The caller's
    thread is number 0. It reads ``tasks`` and calls ``collect``, and takes a task whenever it would otherwise wait.
    Short tasks keep Ctrl-C and errors prompt.
    """
    tasks = iter(tasks)
    first = list(itertools.islice(tasks, 2))
    if workers == 1 or len(first) < 2:
        for task in itertools.chain(first, tasks):
            collect(work(0, task))
        return

    pool = _Pool(work, workers - 1)
    try:
        for task in itertools.chain(first, tasks):
            pool.submit(task)
            while pool.calls and (len(pool.calls) >= TASKS_AHEAD * workers or pool.is_next_done()):
                collect(pool.next_result())
        pool.close()
        while pool.calls:
            collect(pool.next_result())
    finally:
        pool.shutdown()


@functools.cache
def _thread_pools() -> "ThreadpoolController":
    import scipy.linalg  # noqa: F401  The controller finds only the libraries that are loaded.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def blas_threads(workers: int) -> Iterator[None]:
    """Hold BLAS and LAPACK to so many threads, unless another thread's call already holds them.

    The limit is the whole process's. A second thread would take the first's for the original, and restore that.
    BLAS's threads spin while they wait, so with more of them than cores a product takes a thousand times as long.
    """
    if not _blas_owner.acquire(blocking=False):
        yield
        return
    try:
        with _thread_pools().limit(limits=min(workers, machine.cores()), user_api="blas"):
            yield
    finally:
        _blas_owner.release()
