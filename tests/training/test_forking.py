"""A callback may start processes while a run holds its checkpoint."""

import contextlib
import os
import signal
import subprocess
import sys

import pytest

START = """
import multiprocessing, os, signal, sys, time
from fastvec import Word2Vec
forking = multiprocessing.get_context("fork")
def train(*callbacks):
    Word2Vec([["a", "b", "c"]] * 50, sample=0, epochs=3, checkpoint=sys.argv[1], callbacks=callbacks)
"""
POOL = """
def evaluate(model):
    with forking.Pool(2) as pool:
        assert pool.apply(signal.getsignal, [signal.SIGTERM]) == signal.SIG_DFL
        pool.apply_async(time.sleep, [600])
train(evaluate)
"""
ENDED_AT_ONCE = """
def evaluate(model):
    for _ in range(10):
        (child := forking.Process(target=time.sleep, args=[600])).start()
        child.terminate()
        child.join()
train(evaluate)
"""
OUTLIVING = """
train(lambda model: forking.Process(target=time.sleep, args=[600], daemon=True).start())
train()
"""
STILL_LOCKED = """
def evaluate(model):
    (child := forking.Process()).start()
    child.join()
    try:
        train()
    except ValueError as error:
        assert "Another run" in str(error)
    else:
        sys.exit(1)
    assert signal.getsignal(signal.SIGTERM) != signal.SIG_DFL
    assert not signal.pthread_sigmask(signal.SIG_BLOCK, [])
train(evaluate)
"""


@pytest.mark.parametrize(
    "script", [POOL, ENDED_AT_ONCE, OUTLIVING, STILL_LOCKED], ids=["pool", "ended at once", "outliving", "still locked"]
)
def test_the_lock_and_the_signal_handlers_stay_with_the_run(tmp_path, script):
    with subprocess.Popen([sys.executable, "-c", START + script, tmp_path / "run"], start_new_session=True) as run:
        try:
            assert run.wait(30) == 0
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(run.pid, signal.SIGKILL)
