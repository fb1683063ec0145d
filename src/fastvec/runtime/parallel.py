"""Runs kernels on Python threads. No thread outlives the call that started it."""

import functools
import itertools
import queue
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

from fastvec.runtime import checks, machine

Task = TypeVar("Task")
Result = TypeVar("Result")

MAX_WORKERS = 4096
TASKS_AHEAD = 4

_blas_owner = threading.RLock()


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
    return list(itertools.pairwise(sorted({*cuts.tolist(), *range(0, items, most), items})))


class _Call:
    """One task, and then its result or its error."""

    def __init__(self, task: Any) -> None:
        self.task: Any = task
        self.result: Any = None
        self.error: BaseException | None = None
        self.is_running = threading.Lock()
        self.is_running.acquire()


class _Crew:
    """Threads that share tasks with the caller's, which an executor would leave idle."""

    def __init__(self, work: Callable[[int, Any], Any], size: int) -> None:
        self.calls: deque[_Call] = deque()
        self._work, self._size = work, size
        self._waiting: queue.SimpleQueue[_Call | None] = queue.SimpleQueue()
        self._threads: list[threading.Thread] = []

    def add(self, task: Any) -> None:
        self.calls.append(call := _Call(task))
        self._waiting.put(call)
        if len(self._threads) < min(self._size, len(self.calls) - 1):
            thread = threading.Thread(target=self._serve, name="fastvec", args=[len(self._threads) + 1], daemon=True)
            self._threads.append(thread)
            thread.start()

    def _serve(self, number: int) -> None:
        while call := self._waiting.get():
            self._do(number, call, BaseException)
        self._waiting.put(None)

    def _do(self, number: int, call: _Call, kept_errors: type[BaseException]) -> None:
        try:
            call.result = self._work(number, call.task)
        except kept_errors as error:
            call.error = error
        call.task = None
        call.is_running.release()

    def _take(self) -> _Call | None:
        try:
            call = self._waiting.get_nowait()
        except queue.Empty:
            return None
        if call is None:
            self.close()
        return call

    def is_next_done(self) -> bool:
        return not self.calls[0].is_running.locked()

    def next_result(self) -> Any:
        while not self.is_next_done() and (call := self._take()):
            self._do(0, call, Exception)  # An error waits for its turn, so the first task's is the one raised.
        call = self.calls.popleft()
        call.is_running.acquire()
        if call.error is not None:
            raise call.error
        return call.result

    def close(self) -> None:
        """Let each thread end when no task is left."""
        self._waiting.put(None)

    def dismiss(self) -> None:
        """Drop the tasks that have not begun, and wait for the others."""
        while self._take():
            pass
        self.close()
        for thread in filter(threading.Thread.is_alive, self._threads):  # Ctrl-C may have cut a start short.
            thread.join()


def run(
    work: Callable[[int, Task], Result],
    tasks: Iterable[Task],
    workers: int,
    collect: Callable[[Result], object] = lambda result: None,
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

    crew = _Crew(work, workers - 1)
    try:
        for task in itertools.chain(first, tasks):
            crew.add(task)
            while crew.calls and (len(crew.calls) >= TASKS_AHEAD * workers or crew.is_next_done()):
                collect(crew.next_result())
        crew.close()
        while crew.calls:
            collect(crew.next_result())
    finally:
        crew.dismiss()


@functools.cache
def _thread_pools() -> Any:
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
