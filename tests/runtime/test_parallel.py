import threading
import time

import pytest
from threadpoolctl import threadpool_info

from fastvec.runtime import machine, parallel


@pytest.mark.parametrize("workers", [1, 2, 5])
def test_results_come_in_order_and_each_thread_meets_its_tasks_in_order(workers):
    met, results = {}, []

    def work(worker, task):
        time.sleep(task * 7 % 5 / 1e4)
        met.setdefault((worker, threading.get_ident()), []).append(task)
        return -task

    parallel.run(work, range(200), workers, results.append)
    assert results == [-task for task in range(200)]
    assert all(tasks == sorted(tasks) for tasks in met.values())
    assert sorted(worker for worker, _ in met) == list(range(workers))


def test_as_many_tasks_as_workers_run_at_once():
    barrier, places = threading.Barrier(4, timeout=20), []
    parallel.run(lambda *_: barrier.wait(), range(4), 4, places.append)
    assert sorted(places) == [0, 1, 2, 3]


def test_the_earliest_error_is_raised_and_later_tasks_are_dropped():
    begun = []

    def work(_, task):
        begun.append(task)
        time.sleep(0.02 * (task == 3))
        if task >= 3:
            raise ValueError(task)

    with pytest.raises(ValueError, match=r"^3$"):
        parallel.run(work, range(10_000), 3)
    assert len(begun) < 20


def test_an_error_in_the_tasks_leaves_no_thread():
    def tasks():
        yield from range(9)
        raise KeyError("source")

    before = threading.active_count()
    with pytest.raises(KeyError, match="source"):
        parallel.run(lambda *_: time.sleep(0.001), tasks(), 3)
    assert threading.active_count() == before


def test_ctrl_c_while_a_thread_starts_leaves_no_task_running(monkeypatch):
    start, has_begun, ended = threading.Thread.start, threading.Event(), []

    def interrupted(thread):
        start(thread)
        has_begun.wait(20)
        raise KeyboardInterrupt

    def work(_, task):
        has_begun.set()
        time.sleep(0.05)
        ended.append(task)

    monkeypatch.setattr(threading.Thread, "start", interrupted)
    with pytest.raises(KeyboardInterrupt):
        parallel.run(work, range(9), 2)
    assert ended[:1] == [0]


def test_blas_gets_no_more_threads_than_there_are_cores():
    with parallel.blas_threads(machine.cores() + 14):
        assert max(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas") <= machine.cores()
