import gc
import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import fastvec
from fastvec import Corpus, KeyedVectors, Word2Vec, reference


def test_queries_from_many_threads_on_an_index_that_is_not_yet_built(rng):
    rows = rng.normal(size=(3000, 24)).astype(np.float32)
    expected = reference.cosine_topk(rows[:64], rows, 3, [[row] for row in range(64)])[1].tolist()
    for _ in range(5):
        wv = KeyedVectors.from_matrix(range(len(rows)), rows)
        with ThreadPoolExecutor(8) as pool:
            found = pool.map(lambda row, wv=wv: [word for word, _ in wv.most_similar(row, topn=3)], range(64))
        assert list(found) == expected


def test_a_query_during_training_sees_the_vectors_of_one_whole_epoch(drinks):
    model, seen, is_over = Word2Vec(sg=1, sample=0, vector_size=16, epochs=30, workers=2), [], threading.Event()
    model.build_vocab(drinks)
    possible = [model.wv.most_similar("drink")]

    def query():
        while not is_over.wait(0.0001):
            seen.append(model.wv.most_similar("drink"))

    (thread := threading.Thread(target=query)).start()
    try:
        model.train(drinks, callbacks=[lambda model: possible.append(model.wv.most_similar("drink"))])
    finally:
        is_over.set()
        thread.join()
    assert len(set(map(tuple, seen))) > 1
    assert all(found in possible for found in seen)


def work(corpus):
    wv = Word2Vec(corpus, vector_size=8, epochs=1, deterministic=True).wv
    return wv.most_similar_batch(wv.index_to_key[:3]), int(fastvec.cooccurrence(corpus).sum())


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_forked_child_gives_the_same_results(rng):
    corpus = Corpus.from_ids(rng.integers(500, size=300_000))
    expected = work(corpus)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(work, [corpus]).get(60) == expected


@pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="reads Linux's count of resident pages")
def test_a_thousand_cycles_leak_neither_memory_nor_threads(drinks):
    texts = list(map(" ".join, drinks[:50]))

    def after(cycles):
        for _ in range(cycles):
            wv = Word2Vec(Corpus.from_texts(texts), hs=1, negative=0, min_count=1, sample=0, epochs=1).wv
            wv.most_similar_batch(wv.index_to_key)
        gc.collect()
        return int(Path("/proc/self/statm").read_text().split()[1]) * 4096, threading.active_count()

    (memory, threads), (later_memory, later_threads) = after(100), after(1000)
    assert later_threads == threads
    assert later_memory - memory < 2_000_000  # A leak of 2 kB in each cycle would show.
