"""Runs each contender in a process of its own, and prints tables."""

import importlib.util
import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


def installed(module):
    return importlib.util.find_spec(module) is not None


def peak_megabytes():
    status = Path("/proc/self/status")
    if status.exists():  # On Linux, getrusage would count the parent's peak too.
        return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


@dataclass
class Result:
    seconds: float = 0.0
    megabytes: float | None = None
    quality: str = ""


@contextmanager
def measured():
    """Yield a result that gets the block's time, and the process's peak memory up to its end."""
    result, started = Result(), time.perf_counter()
    yield result
    result.seconds, result.megabytes = time.perf_counter() - started, peak_megabytes()


def isolated(job, *arguments, repeats=1):
    """The quickest of some runs of a job that returns a Result, each in a fresh process."""

    def once():
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return pool.submit(job, *arguments).result()

    return min((once() for _ in range(repeats)), key=lambda result: result.seconds)


def best_time(job, budget=0.5):
    """The least seconds that a call takes, over as many calls as fit in the budget, and what it returned."""
    times, deadline = [], time.perf_counter() + budget
    while not times or time.perf_counter() < deadline:
        started = time.perf_counter()
        value = job()
        times.append(time.perf_counter() - started)
    return min(times), value


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:,.{2 if seconds < 10 * size else 0 if seconds >= 100 * size else 1}f} {unit}"
    return f"{seconds * 1e6:.0f} µs"


def heading(title):
    print(f"\n## {title}\n\n| job | tool | time | time / fastvec's | peak MB | quality |\n|---|---|---|---|---|---|")


def report(job, results):
    """Print one row for each tool. fastvec comes first."""
    own = next(iter(results.values())).seconds
    for tool, result in results.items():
        memory = "" if result.megabytes is None else f"{result.megabytes:,.0f}"
        cells = job, tool, duration(result.seconds), f"{result.seconds / own:,.1f}x", memory, result.quality
        print("|", " | ".join(cells), "|", flush=True)
