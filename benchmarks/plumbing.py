"""What it would cost to replace fastvec's own plumbing with the library that does the same job."""

import collections
import itertools
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import fastvec
from benchmarks.harness import Result, best_time, heading, installed, programs, report
from benchmarks.search import random_rows
from fastvec.runtime import files, parallel


def _on_executor(work, tasks, workers, collect=lambda result: None):
    own, numbers, waiting = threading.local(), itertools.count(), collections.deque()
    tasks = iter(tasks)
    first = list(itertools.islice(tasks, 2))
    if workers == 1 or len(first) < 2:
        for task in itertools.chain(first, tasks):
            collect(work(0, task))
        return
    with ThreadPoolExecutor(workers, initializer=lambda: setattr(own, "number", next(numbers))) as pool:
        for task in itertools.chain(first, tasks):
            waiting.append(pool.submit(lambda task: work(own.number, task), task))
            while waiting and (len(waiting) >= parallel.TASKS_AHEAD * workers or waiting[0].done()):
                collect(waiting.popleft().result())
        for future in waiting:
            collect(future.result())


def _through_text_io(blocks, path, encoding, **_):
    with open(path, encoding=encoding) as stream:
        while text := stream.read(files.BLOCK_BYTES):
            yield (text + stream.readline()).encode()


def _compare(name, job, library, patch):
    own = best_time(job, 1)[0]
    with patch:
        report(name, {"fastvec": Result(own), f"fastvec on {library}": Result(best_time(job, 1)[0])})


def libraries(inputs):
    """fastvec's thread pool, text reading and count of cores, beside the same jobs on libraries."""
    heading("Plumbing")
    rows, small = random_rows(70_000, 100), inputs.head("plumbing", 5000).corpus()
    jobs = {
        "one query": lambda: fastvec.cosine_topk(rows[0], rows),
        "co-occurrence of 5,000 lines": lambda: fastvec.cooccurrence(small),
        "n-grams of 5,000 lines": lambda: fastvec.NgramModel(small),
    }
    for name, job in jobs.items():
        _compare(name, job, "concurrent.futures", mock.patch.object(parallel, "run", _on_executor))
    text_io = mock.patch.object(files, "utf8_blocks", _through_text_io)
    _compare("reading", lambda: fastvec.Corpus.from_files(inputs.raw, tokenizer="whitespace"), "text I/O", text_io)

    def start(code):
        command = [sys.executable, "-c", f"import fastvec; fastvec.Word2Vec; {code}"], None, None
        return Result(best_time(lambda: programs(command), 2)[0])

    if installed("joblib"):
        report("starting", {"fastvec": start(""), "fastvec on joblib": start("import joblib; joblib.cpu_count()")})
