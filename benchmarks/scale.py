"""Large corpora, and runs that are killed."""

import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import fastvec
from benchmarks.harness import isolated, measured

HUGE_TOKENS = 2**31 + 10**6
LINE_TOKENS = 50
KILLS = 20


def _stage_times(inputs, copies):
    def timed(job):
        with measured() as result:
            value = job()
        times.append(result.seconds)
        return value

    times = []
    corpus = timed(lambda: fastvec.Corpus.from_files([inputs.tokens] * copies, tokenizer="whitespace", min_count=5))
    timed(lambda: fastvec.cooccurrence(corpus, workers=inputs.workers))
    timed(lambda: fastvec.Word2Vec(corpus, epochs=1, workers=inputs.workers))
    with measured() as result:
        result.quality = len(corpus.vocabulary), np.array(times) * 1e9 / len(corpus.ids)
    return result


def growth(inputs):
    """Nanoseconds a token, on the corpus and on ten copies of it, in which every word reaches min_count."""
    print("\n## Growth\n\n| copies | words | tokenising | counting | CBOW | peak MB |\n|---|---|---|---|---|---|")
    for copies in (1, 10):
        result = isolated(_stage_times, inputs, copies)
        cells = [f"{value:.1f} ns" for value in result.quality[1]]
        print(f"| {copies} | {result.quality[0]:,} |", " | ".join(cells), f"| {result.megabytes:,.0f} |", flush=True)


@contextmanager
def _anonymous_peak():
    """Yield a list that gets the peak of memory other than page cache, in MB. For Linux."""
    peak, is_over = [0.0], threading.Event()

    def watch():
        while not is_over.wait(0.02):
            peak[0] = max(
                peak[0], int(Path("/proc/self/status").read_text().split("RssAnon:")[1].split()[0]) * 1024 / 1e6
            )

    (thread := threading.Thread(target=watch)).start()
    try:
        yield peak
    finally:
        is_over.set()
        thread.join()


def huge(inputs):
    """Over 2^31 made-up tokens under a budget of 1 GB. It needs 20 GB of disk."""
    rng, lines = np.random.default_rng(0), 200_000
    words = np.array([f"w{rank}" for rank in range(200_000)], object)[
        (200_000 ** rng.random((lines, LINE_TOKENS))).astype(int)
    ]
    (path := inputs.folder / "part.txt").write_text("".join(" ".join(line) + "\n" for line in words))
    del words
    copies = -(-HUGE_TOKENS // (lines * LINE_TOKENS))
    fastvec.configure(memory="1GB")
    print("\n## Past 2^31 tokens\n\n| stage | seconds | peak MB | total | expected |\n|---|---|---|---|---|")

    def stage(name, job, total, expected):
        with _anonymous_peak() as peak, measured() as result:
            value = job()
        print(
            f"| {name} | {result.seconds:.0f} | {peak[0]:,.0f} | {total(value):,} | {expected * copies * lines:,} |",
            flush=True,
        )
        return value

    read = lambda: fastvec.Corpus.from_files([path] * copies, workers=inputs.workers)  # noqa: E731
    corpus = stage("tokenise", read, lambda corpus: corpus.vocabulary.counts.sum(), LINE_TOKENS)
    stage(
        "count, window 2",
        lambda: fastvec.cooccurrence(corpus, 2),
        lambda counts: counts.data.sum(),
        4 * LINE_TOKENS - 6,
    )
    options = {"vector_size": 16, "window": 1, "negative": 1, "sample": 0, "epochs": 1, "workers": inputs.workers}
    predictions = lambda model: round(model.get_latest_training_loss() / model.losses[0])  # noqa: E731
    stage("CBOW, 16 dimensions", lambda: fastvec.Word2Vec(corpus, **options), predictions, LINE_TOKENS)


def kills(inputs):
    """A deterministic run through the command, killed at random moments and resumed on changing threads."""
    rng, folder = np.random.default_rng(), inputs.folder
    command = [
        sys.executable,
        "-m",
        "fastvec",
        "train",
        inputs.tokens,
        "--deterministic",
        "--loss",
        "both",
        "--epochs",
        str(inputs.epochs),
    ]
    started = time.perf_counter()
    subprocess.run([*command, "-o", folder / "unbroken"], check=True, stdout=subprocess.DEVNULL)
    seconds, killed = time.perf_counter() - started, 0
    command += ["-o", folder / "broken", "--checkpoint", folder / "checkpoint", "--checkpoint-interval", "0.1"]
    while True:
        process = subprocess.Popen([*command, "--workers", str(rng.integers(1, 6))], stdout=subprocess.DEVNULL)
        try:
            process.wait(0.4 + rng.uniform(0, 2 * seconds / KILLS) if killed < KILLS else None)
            break
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
            killed += 1
    unbroken, broken = (fastvec.load(folder / name).wv.vectors.tobytes() for name in ("unbroken", "broken"))
    states = [name for name in os.listdir(folder / "checkpoint") if name.startswith("state")]
    print(f"\nKilled {killed} times, last {states[0]}: {'the same bits' if unbroken == broken else 'DIFFERENT BITS'}.")
