"""Cosine top-k beside faiss, NumPy, sparse_dot_topn and gensim, and vector files beside gensim."""

import functools
import importlib
import itertools
import os
import time
from unittest import mock

import numpy as np

import fastvec
import fastvec.reference
from benchmarks.harness import Result, best_time, duration, heading, installed, report
from fastvec import _kernels
from fastvec.formats import analogy_files

# Idle BLAS and OpenMP threads spin for a while, and would take a core from the next contender.
SPIN_SECONDS = 0.15
NUMPY_SCORES = 1 << 22


def _time(job, budget=1.0):
    time.sleep(SPIN_SECONDS)
    return best_time(job, budget)


def random_rows(rows, width, seed=0):
    return np.random.default_rng(seed).standard_normal((rows, width), np.float32)


@functools.cache
def _trained(inputs):
    options = {"sg": 1, "hs": 1, "negative": 0, "epochs": inputs.epochs, "workers": inputs.workers}
    return fastvec.Word2Vec(corpus_file=inputs.tokens, **options).wv


def unit(rows):
    return rows / np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]


def _numpy_topk(queries, rows, k, scales=None):
    found = []
    for block in np.array_split(unit(queries), -(-len(queries) // max(NUMPY_SCORES // len(rows), 64))):
        scores = block @ rows.T
        if scales is not None:
            scores *= scales
        best = np.argpartition(scores, -k, axis=1)[:, -k:] if k > 1 else scores.argmax(axis=1)[:, None]
        found.append(np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, axis=1)), axis=1))
    return np.concatenate(found)


def numpy_once(queries, rows, k):
    """With few queries it is quicker to scale the scores than the rows."""
    if len(queries) < rows.shape[1]:
        return _numpy_topk(queries, rows, k, 1 / np.sqrt(np.einsum("ij,ij->i", rows, rows)))
    return _numpy_topk(queries, unit(rows), k)


@functools.cache
def _faiss():
    """faiss bundles an old OpenBLAS, which takes newer CPUs for ones without AVX-512 unless it is told."""
    with mock.patch.dict(os.environ, {"OPENBLAS_CORETYPE": "SkylakeX"} if "512" in _kernels.SUPPORTED[-1] else {}):
        return importlib.import_module("faiss")


def faiss_index(rows, workers):
    faiss = _faiss()
    faiss.omp_set_num_threads(workers)
    index, units = faiss.IndexFlatIP(rows.shape[1]), rows.copy()
    faiss.normalize_L2(units)
    index.add(units)
    return index


def _faiss_best(search, queries, budget, tune_blocks=False):
    """The best of faiss's settings: with and without BLAS for few queries, and several block sizes for many."""
    faiss = _faiss()
    thresholds = [1, 2**30] if queries <= 20 else [1]
    times = []
    for threshold, block in itertools.product(
        thresholds, [256, 1024, 4096] if tune_blocks and queries > 20 else [1024]
    ):
        faiss.cvar.distance_compute_blas_threshold, faiss.cvar.distance_compute_blas_database_bs = threshold, block
        times.append(_time(search, budget))
    return min(times, key=lambda pair: pair[0])


def _agreement(ids, expected):
    return f"{np.mean([len(set(a) & set(b)) / len(b) for a, b in zip(ids, expected, strict=True)]):.2%} same rows"


def _indexed(inputs, rows, queries):
    index, units = fastvec.CosineIndex(rows), unit(rows)
    times = {"fastvec": _time(lambda: index.search(queries, 10, workers=inputs.workers)[1], 2)}
    if installed("faiss"):
        flat, unit_queries = faiss_index(rows, inputs.workers), unit(queries)
        times["faiss"] = _faiss_best(lambda: flat.search(unit_queries, 10)[1], len(queries), 2, tune_blocks=True)
    times["NumPy"] = _time(lambda: _numpy_topk(queries, units, 10), 2)
    expected = fastvec.reference.cosine_topk(queries[:32], rows)[1]
    return {tool: Result(seconds, None, _agreement(ids[:32], expected)) for tool, (seconds, ids) in times.items()}


def dense(inputs):
    """Searching a prepared index, k = 10. Quality is agreement with the float64 reference."""
    heading("Cosine top-k, k = 10")
    trained = _trained(inputs).vectors
    own_rows = trained[np.random.default_rng(0).integers(len(trained), size=2048)]
    for name, rows, queries in [
        ("trained", trained, own_rows),
        ("random", random_rows(400_000, 300), random_rows(2048, 300, 1)),
    ]:
        for count in (2048, 1):
            if inputs.wants(job := f"{rows.shape[0]:,} × {rows.shape[1]} {name}, {count:,} queries"):
                report(job, _indexed(inputs, rows, queries[:count]))


def grid(inputs):
    """``cosine_topk`` over sizes, with set-up included. Each cell is the faster peer's time / fastvec's."""
    counts, ks, ratios = (1, 10, 100, 10_000), (1, 10, 100, 1000), []
    print("\n## cosine_topk over sizes\n\n| rows × width |", " | ".join(f"{n:,} queries" for n in counts), "|")
    print("|---" * (len(counts) + 1) + "|")
    for size, width in itertools.product((10**3, 10**4, 10**5, 10**6), (16, 128, 500, 1024)):
        if size * width > 5e8 or not inputs.wants(name := f"{size:,} × {width:,}"):
            continue
        rows, cells = random_rows(size, width), []
        for count in counts:
            cell = [_grid_ratio(inputs, random_rows(count, width, 1), rows, k) for k in ks]
            ratios += zip(cell, [f"{name}, {count:,} queries, k = {k:,}" for k in ks], strict=True)
            cells.append(" ".join(f"{ratio:.1f}" for ratio in cell))
        print("|", name, "|", " | ".join(cells), "|", flush=True)
    print(f"\nEach cell lists k = {', '.join(map(str, ks))}. The worst: {min(ratios)[0]:.2f}x at {min(ratios)[1]}.")


def _grid_ratio(inputs, queries, rows, k, budget=0.1):
    # The largest jobs take the peers minutes. Their time is linear in the queries, so all tools get the same fewer.
    queries = queries[: max(int(3e10 / rows.size), int(5e8 / len(rows)) if rows.shape[1] < 60 else 0, 500)]
    own = _time(lambda: fastvec.cosine_topk(queries, rows, k, workers=inputs.workers), budget)[0]
    peers = [_time(lambda: numpy_once(queries, rows, k), budget)[0]]
    if installed("faiss"):
        search = lambda: faiss_index(rows, inputs.workers).search(unit(queries), k)  # noqa: E731
        peers.append(_faiss_best(search, len(queries), budget)[0])
    return min(peers) / own


def sparse(inputs):
    """The nearest lines of the corpus to some of its lines, by TF-IDF, with set-up included."""
    from scipy.sparse import csr_matrix

    heading("Sparse cosine top-k, k = 10")
    corpus = fastvec.Corpus.from_files(inputs.tokens, tokenizer="whitespace")
    counts = csr_matrix((np.ones(len(corpus.ids), np.float32), corpus.ids.copy(), corpus.offsets.astype(np.int32)))
    counts.sum_duplicates()
    frequencies = np.bincount(counts.indices)
    counts.data *= np.log1p(counts.shape[0] / frequencies).astype(np.float32)[counts.indices]
    for name, rows in [("all words", counts), ("rare words", counts[:, frequencies < counts.shape[0] / 200])]:
        rows = fastvec.vectors.matrices.unit_rows("rows", rows)
        queries = rows[:: max(rows.shape[0] // 4000, 1)]
        seconds, (scores, _) = _time(functools.partial(fastvec.cosine_topk, queries, rows, workers=inputs.workers), 3)
        results = {"fastvec": Result(seconds, None, f"mean score {scores.mean():.5f}")}
        if installed("sparse_dot_topn"):
            from sparse_dot_topn import sp_matmul_topn

            options = {"top_n": 10, "sort": True, "n_threads": inputs.workers}
            seconds, found = _time(functools.partial(sp_matmul_topn, queries, rows.T, **options), 3)
            results["sparse_dot_topn"] = Result(seconds, None, f"mean score {found.sum() / scores.size:.5f}")
        report(f"{rows.shape[0]:,} lines, {name}, {queries.shape[0]:,} queries", results)


def keyed_vectors(inputs):
    """Queries, evaluation and files, through the same calls on fastvec's and on gensim's KeyedVectors."""
    wv, paths = _trained(inputs), {binary: str(inputs.folder / f"vectors{binary}") for binary in (False, True)}
    heading(f"KeyedVectors: {len(wv):,} × {wv.vector_size}")
    for binary, path in paths.items():
        wv.save_word2vec_format(path, binary=binary)
    tools = {"fastvec": wv}
    if installed("gensim"):
        from gensim.models import KeyedVectors

        tools["gensim"] = KeyedVectors.load_word2vec_format(paths[True], binary=True)
    words, scratch = wv.index_to_key[:: len(wv) // 100], str(inputs.folder / "written")
    jobs = {
        "most_similar, 100 calls": lambda kv: [kv.most_similar(word)[0][0] for word in words][-1],
        "most_similar_cosmul, 100 calls": lambda kv: [kv.most_similar_cosmul(words[:2], [w])[0][0] for w in words][-1],
        "load text": lambda kv: f"{len(kv.load_word2vec_format(paths[False])):,} words",
        "load binary": lambda kv: f"{len(kv.load_word2vec_format(paths[True], binary=True)):,} words",
        "save text": lambda kv: kv.save_word2vec_format(scratch) or "",
        "save binary": lambda kv: kv.save_word2vec_format(scratch, binary=True) or "",
    }
    for path in (path for path in inputs.sets if not analogy_files.holds_pairs(path, "utf-8")):
        jobs["analogies"] = lambda kv, path=path: f"{kv.evaluate_word_analogies(path)[0]:.2%}"
    for job in filter(inputs.wants, jobs):
        times = {tool: _time(functools.partial(jobs[job], kv), 2) for tool, kv in tools.items()}
        report(job, {tool: Result(seconds, None, value) for tool, (seconds, value) in times.items()})
    fastvec.KeyedVectors.from_matrix([f"w{n}" for n in range(10**6)], random_rows(10**6, 100)).save(
        inputs.folder / "big"
    )
    seconds = _time(lambda: fastvec.load(inputs.folder / "big")["w999999"])[0]
    print(f"\nA native folder of 1,000,000 vectors gives its first one in {duration(seconds)}.")
