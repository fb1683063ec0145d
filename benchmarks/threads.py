"""The quality of word2vec against the number of threads, on corpora small enough for that to matter."""

import functools
import itertools
import math
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from unittest import mock

import numpy as np

import fastvec
from benchmarks import planted
from benchmarks.harness import Result, best_time, heading, installed, report
from benchmarks.turns import run_in_turns
from benchmarks.word2vec import MODES, word2vec_class
from fastvec.training.windows import threads

PROSE = {"prose, 0.3M": 300_000, "prose, 1M": 1_000_000, "prose, 3M": 3_000_000}
COUNTS = (2, 4, 16, 64)
SEEDS = (1, 2, 3)
# The most that a column may lose against one thread.
PROSE_LOSS, PLANTED_LOSS = 0.015, 0.03
ON_ONE_CORE = {"gensim": {"workers": 1}, "1": {"workers": 1}}
ON_ONE_CORE |= {f"{count} in turn": {"workers": count} for count in COUNTS}
ON_ONE_CORE |= {"deterministic": {"workers": 1, "deterministic": True}}
ON_ALL_CORES = {str(count): {"workers": count} for count in COUNTS}


def _prose(inputs, tokens):
    sentences, size = [], 0
    with inputs.tokens.open(encoding="utf-8") as lines:
        while size < tokens and (line := lines.readline()):
            sentences.append(line.split())
            size += len(sentences[-1])
    return sentences


@functools.lru_cache(1)
def _load(inputs, name):
    """The sentences as lists and as a corpus, the settings for them, and how their vectors are scored."""
    if name in PROSE:
        sentences, options = _prose(inputs, PROSE[name]), {"epochs": inputs.epochs}

        def score(words, vectors):
            return (
                fastvec.KeyedVectors.from_matrix(words, vectors).evaluate_word_pairs(inputs.pair_sets()[0]).spearman[0]
            )
    else:
        corpus = planted.CORPORA[name]()
        sentences, options, score = [list(map(str, each)) for each in corpus.sentences], corpus.options, corpus.score
    return sentences, fastvec.Corpus.from_tokens(sentences), options, score


def _mean_score(inputs, name, mode, column):
    """NaN if a run diverges. gensim, which takes longer than all the other columns, gets one seed."""
    sentences, corpus, options, score = _load(inputs, name)
    options = MODES[mode] | options | (ON_ONE_CORE | ON_ALL_CORES)[column]
    tool, source, seeds = ("gensim", sentences, SEEDS[:1]) if column == "gensim" else ("fastvec", corpus, SEEDS)
    with mock.patch.object(
        threads.ThreadsBackend, "run", run_in_turns if "in turn" in column else threads.ThreadsBackend.run
    ):
        try:
            found = [word2vec_class(tool)(source, seed=seed, **options).wv for seed in seeds]
        except fastvec.DivergenceError:
            return math.nan
    return float(np.mean([score(wv.index_to_key, wv.vectors) for wv in found]))


def _verdict(name, scores):
    lost = scores["1"] - np.min([score for column, score in scores.items() if column != "gensim"])
    return f"{lost:.3f}" + " FAILS" * (not lost <= (PROSE_LOSS if name in PROSE else PLANTED_LOSS))


def quality(inputs):
    """Each mode on 1 to 64 threads, real and stepped in turn. Prose needs word pairs from --evaluate."""
    alone = [column for column in ON_ONE_CORE if column != "gensim" or installed("gensim")]
    columns = [*alone, *ON_ALL_CORES]
    print(f"\n## word2vec's quality against threads: the mean of {len(SEEDS)} seeds\n")
    print("| corpus | mode |", " | ".join(columns), "| most lost |\n" + "|---" * (len(columns) + 3) + "|")
    names = [*(PROSE if inputs.pair_sets() else ()), *planted.CORPORA]
    with ProcessPoolExecutor(inputs.workers, multiprocessing.get_context("spawn")) as pool:
        for name, mode in itertools.product(names, MODES):
            if inputs.wants(f"{name}, {mode}"):
                score = functools.partial(_mean_score, inputs, name, mode)
                scores = dict(zip(columns, [*pool.map(score, alone), *map(score, ON_ALL_CORES)], strict=True))
                cells = [f"{score:.3f}".replace("nan", "diverges") for score in scores.values()]
                print("|", " | ".join([name, mode, *cells, _verdict(name, scores)]), "|", flush=True)


def speed(inputs):
    """On a million tokens: all the threads, one thread, and deterministic=True."""
    heading(f"word2vec on a million tokens: {inputs.epochs} epochs")
    corpus = fastvec.Corpus.from_tokens(_prose(inputs, 1_000_000))
    runs = {"fastvec": {}, "fastvec, 1 thread": {"workers": 1}, "fastvec, deterministic": {"deterministic": True}}
    for mode in filter(inputs.wants, MODES):
        times = {name: [] for name in runs}
        for _, (name, run) in itertools.product(range(3), runs.items()):
            options = MODES[mode] | {"workers": inputs.workers, "epochs": inputs.epochs} | run
            times[name].append(best_time(functools.partial(fastvec.Word2Vec, corpus, **options), 0)[0])
        report(mode, {name: Result(min(each)) for name, each in times.items()})
