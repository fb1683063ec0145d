"""Runs each contender in a process of its own, and prints tables."""

import importlib.util
import multiprocessing
import os
import re
import resource
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

RATIOS = []  # For each job so far: the fastest peer's time over fastvec's, the job, and that peer.
# Quicker jobs run again. On a virtual machine, the first touch of fresh memory can take longer than the job.
REPEATED_SECONDS = 10
RSS_PER_MEGABYTE = 1e6 if sys.platform == "darwin" else 1e3
NO_PEERS = ("fastvec", "NumPy reference")


def installed(module):
    return importlib.util.find_spec(module) is not None


def peak_megabytes():
    status = Path("/proc/self/status")
    if status.exists():  # On Linux, getrusage would count the parent's peak too.
        return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / RSS_PER_MEGABYTE


@dataclass
class Result:
    seconds: float = 0.0
    megabytes: float | None = None
    quality: str = ""
    before: float | None = None  # The peak before the job, with its input and imports.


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


def _prepared(prepare, *arguments):
    job, describe = prepare(*arguments)
    before = peak_megabytes()
    with measured() as result:
        value = job()
    if result.seconds < REPEATED_SECONDS:
        del value
        seconds, value = best_time(job, 1)
        result.seconds = min(result.seconds, seconds)
    result.megabytes, result.before = getattr(value, "megabytes", result.megabytes), before
    result.quality = describe(value)
    return result


def contest(inputs, job, contenders, *arguments):
    """Time and report each contender: a function that prepares, and returns the job and how to describe its result."""
    if inputs.wants(job):
        report(
            job,
            {tool: isolated(_prepared, prepare, inputs, *arguments) for tool, prepare in contenders.items() if prepare},
        )


@dataclass
class Finished:
    megabytes: float = 0.0


def programs(*commands, folder=None):
    """Run commands one by one. Each is its arguments, and the files for its stdin and stdout."""
    finished = Finished()
    for arguments, source, target in commands:
        with open(source or os.devnull, "rb") as stdin, open(target or os.devnull, "wb") as stdout:
            process = subprocess.Popen(
                list(map(str, arguments)), stdin=stdin, stdout=stdout, stderr=subprocess.DEVNULL, cwd=folder
            )
            _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        finished.megabytes = max(finished.megabytes, usage.ru_maxrss / RSS_PER_MEGABYTE)
    return finished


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
    if peers := [
        (result.seconds / own, job, tool) for tool, result in results.items() if not tool.startswith(NO_PEERS)
    ]:
        RATIOS.append(min(peers))
    for tool, result in results.items():
        memory = "" if result.megabytes is None else f"{result.megabytes:,.0f}"
        memory += f" (from {result.before:,.0f})" if result.before else ""
        cells = job, tool, duration(result.seconds), f"{result.seconds / own:,.1f}x", memory, result.quality
        print("|", " | ".join(cells), "|", flush=True)


def print_ratios():
    print("\n## Worst first\n\n| job | fastest peer | its time / fastvec's |\n|---|---|---|")
    for ratio, job, peer in sorted(RATIOS):
        print(f"| {job} | {peer} | {ratio:.1f}x |")


def draw_ratios(path, pattern):
    from matplotlib.figure import Figure

    rows = sorted(row for row in RATIOS if re.search(pattern, row[1]))
    axes = Figure((8, 0.8 + 0.24 * len(rows))).add_subplot()
    labels = [f"{re.sub(pattern, '', job)} · {peer}" for _, job, peer in rows]
    axes.bar_label(axes.barh(labels, [row[0] for row in rows], color="#2a6f97"), fmt=" %.1fx")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xscale="log", xlabel="the fastest peer's time / fastvec's", xlim=(0.5, 2.5 * rows[-1][0]), ymargin=0.01)
    axes.spines[["top", "right"]].set_visible(False)
    axes.figure.savefig(path, bbox_inches="tight", dpi=110)
