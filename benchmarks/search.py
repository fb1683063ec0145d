"""Exact search beside faiss, SimSIMD, torch, NumPy, sparse_dot_topn and gensim, and vector files beside gensim."""

import functools
import importlib
import itertools
import os
import time
from unittest import mock

import numpy as np

import fastvec
import fastvec.reference
from benchmarks.embeddings import each_matrix
from benchmarks.harness import Result, best_time, duration, heading, installed, report
from fastvec import _kernels
from fastvec.formats import analogy_files

# Idle BLAS and OpenMP threads spin for a while, and would take a core from the next contender.
SPIN_SECONDS = 0.15
NUMPY_SCORES = 1 << 22
PANORAMA_LEVELS = (8, 16)
HELD_OUT, CHECKED_QUERIES = 2048, 32
NEAR_DUPLICATE = 0.8  # The cosine from which a pair counts.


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


def _blocks(queries, rows):
    return np.array_split(queries, -(-len(queries) // max(NUMPY_SCORES // len(rows), 64)))


def _highest(scores, k):
    best = np.argpartition(scores, -k, axis=1)[:, -k:] if k > 1 else scores.argmax(axis=1)[:, None]
    return np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, axis=1)), axis=1)


def _numpy_topk(queries, rows, k, scales=None):
    found = []
    for block in _blocks(unit(queries), rows):
        scores = block @ rows.T
        if scales is not None:
            scores *= scales
        found.append(_highest(scores, k))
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


def _quickest(jobs, budget):
    return min((_time(job, budget) for job in jobs), key=lambda pair: pair[0])


def _panoramas(units):
    """faiss's exact indexes that prune by partial distances. Each stands behind a PCA, which they need to prune."""
    faiss, width, indexes = _faiss(), units.shape[1], {}
    for name in ("IndexFlatIPPanorama", "IndexFlatL2Panorama"):
        if hasattr(faiss, name):
            pca = faiss.PCAMatrix(width, width)
            pca.train(units)
            pca.have_bias = "L2" in name  # Centring keeps distances, but not dot products.
            indexes[name] = [faiss.IndexPreTransform(pca, getattr(faiss, name)(width, n)) for n in PANORAMA_LEVELS]
            for index in indexes[name]:
                index.add(units)
    return indexes


def _simsimd_topk(queries, units, workers):
    import simsimd

    options = {"metric": "dot", "out_dtype": "float32", "threads": workers}
    blocks = _blocks(queries, units)
    return np.concatenate([_highest(np.asarray(simsimd.cdist(block, units, **options)), 10) for block in blocks])


def _torch_topk(queries, units, block):
    import torch

    rows = torch.from_numpy(units)
    return torch.cat([torch.topk(part @ rows.T, 10).indices for part in torch.from_numpy(queries).split(block)]).numpy()


def _more_peers(inputs, units, queries, budget):
    """The time and ids of each, at the best of a few settings. The rows and queries have length 1."""
    jobs = {}
    for name, indexes in (_panoramas(units) if installed("faiss") else {}).items():
        jobs[f"faiss {name}"] = [lambda index=index: index.search(queries, 10)[1] for index in indexes]
    if installed("simsimd"):
        threads = {inputs.workers, 1 if len(queries) == 1 else inputs.workers}
        jobs["SimSIMD"] = [functools.partial(_simsimd_topk, queries, units, count) for count in threads]
    if installed("torch"):
        importlib.import_module("torch").set_num_threads(inputs.workers)
        blocks = {min(block, len(queries)) for block in (128, 512)}
        jobs["torch.topk"] = [functools.partial(_torch_topk, queries, units, block) for block in blocks]
    return {tool: _quickest(settings, budget) for tool, settings in jobs.items()}


def _ranked(times, expected):
    return {tool: Result(time, None, _agreement(ids[: len(expected)], expected)) for tool, (time, ids) in times.items()}


def _indexed(inputs, rows, queries, budget=2, more_peers=False):
    index, units, unit_queries = fastvec.CosineIndex(rows), unit(rows), unit(queries)
    times = {"fastvec": _time(lambda: index.search(queries, 10, workers=inputs.workers)[1], budget)}
    if installed("faiss"):
        flat = faiss_index(rows, inputs.workers)
        times["faiss"] = _faiss_best(lambda: flat.search(unit_queries, 10)[1], len(queries), budget, tune_blocks=True)
    times["NumPy"] = _time(lambda: _numpy_topk(queries, units, 10), budget)
    if more_peers:
        times |= _more_peers(inputs, units, unit_queries, budget)
    return _ranked(times, fastvec.reference.cosine_topk(queries[:CHECKED_QUERIES], rows)[1])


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


def _held_out(matrix):
    """The rows to search, and others as queries. Those are drawn at random, since a corpus goes by topic."""
    is_query = np.random.default_rng(0).permutation(len(matrix)) < min(HELD_OUT, len(matrix) // 2)
    return matrix[~is_query], matrix[is_query]


def embeddings(inputs):
    """Searching a prepared index of sentence embeddings, k = 10. "faiss" is its IndexFlatIP."""
    heading("Sentence embeddings, k = 10")
    for rows, queries in map(_held_out, each_matrix(inputs)):
        for count in (len(queries), 1):
            if inputs.wants(job := f"{rows.shape[0]:,} × {rows.shape[1]} embeddings, {count:,} queries"):
                report(job, _indexed(inputs, rows, queries[:count], 1 if count > 1 else 0.3, more_peers=True))


def _neighbours(inputs, rows, _):
    times = {"fastvec": _time(lambda: fastvec.neighbours(rows, 10, workers=inputs.workers)[1])}
    if installed("faiss"):
        search = lambda: faiss_index(rows, inputs.workers).search(unit(rows), 11)[1]  # noqa: E731
        seconds, ids = _faiss_best(search, len(rows), 1)
        times["faiss"] = seconds, [found[found != row][:10] for row, found in enumerate(ids[:CHECKED_QUERIES])]
    own = np.arange(CHECKED_QUERIES)[:, None]
    return _ranked(times, fastvec.reference.cosine_topk(rows[:CHECKED_QUERIES], rows, 10, own)[1])


def _paired(times, is_expected):
    """Each tool gives the two ids of its pairs. Those of the first queries are compared with the reference's."""
    results = {}
    for tool, (seconds, (first, second)) in times.items():
        is_found, is_checked = np.zeros_like(is_expected), first < len(is_expected)
        is_found[first[is_checked], second[is_checked]] = True
        quality = f"{len(first):,} pairs; {(is_found != is_expected).sum()} wrong for {is_expected.sum():,} checked"
        results[tool] = Result(seconds, None, quality)
    return results


def _listed(offsets, ids):
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets.astype(np.int64))), ids


def _range_search(flat, queries):
    offsets, _, ids = flat.range_search(queries, NEAR_DUPLICATE)
    return _listed(offsets, ids)


def _pairs_above(inputs, rows, _):
    def with_faiss():
        first, second = _range_search(faiss_index(rows, inputs.workers), unit(rows))
        return first[first < second], second[first < second]

    times = {"fastvec": _time(lambda: fastvec.pairs_above(rows, NEAR_DUPLICATE, workers=inputs.workers)[:2])}
    if installed("faiss"):
        times["faiss"] = _faiss_best(with_faiss, len(rows), 1)
    return _paired(times, np.triu(fastvec.reference.cosine_similarity(rows[:512], rows) >= NEAR_DUPLICATE, 1))


def _search_above(inputs, rows, queries):
    index = fastvec.CosineIndex(rows)
    seconds, found = _time(lambda: index.search_above(queries, NEAR_DUPLICATE, workers=inputs.workers))
    times = {"fastvec": (seconds, _listed(found.indptr, found.indices))}
    if installed("faiss"):
        search = functools.partial(_range_search, faiss_index(rows, inputs.workers), unit(queries))
        times["faiss"] = _faiss_best(search, len(queries), 1, tune_blocks=True)
    return _paired(times, fastvec.reference.cosine_similarity(queries[:512], rows) >= NEAR_DUPLICATE)


def _filtered(inputs, rows, queries):
    index, results = fastvec.CosineIndex(rows), {}
    one_in_100 = np.random.default_rng(0).permutation(len(rows)) % 100 == 0
    for tool, mask in {"fastvec": one_in_100, "fastvec, no filter": None}.items():
        seconds, (_, found) = _time(functools.partial(index.search, queries, allowed=mask, workers=inputs.workers), 0.5)
        ids = np.arange(len(rows)) if mask is None else np.flatnonzero(mask)
        expected = ids[fastvec.reference.cosine_topk(queries[:CHECKED_QUERIES], rows[ids])[1]]
        results |= _ranked({tool: (seconds, found)}, expected)
    return results


def _growing(inputs, rows, queries):
    """The mean time of a step. It includes the one copy of the matrix that makes room for more words."""
    results, added = {}, queries[:1000]
    for tool in ("fastvec", "fastvec, the query alone"):
        wv = fastvec.KeyedVectors.from_matrix(range(len(rows)), rows)
        wv.most_similar_batch(range(CHECKED_QUERIES))
        time.sleep(SPIN_SECONDS)
        started = time.perf_counter()
        for word, vector in enumerate(added, len(rows)):
            if tool == "fastvec":
                wv[word] = vector
            found = wv.similar_by_vector(vector)
        seconds = (time.perf_counter() - started) / len(added)
        expected = fastvec.reference.cosine_topk(added[-1:], wv.vectors)[1]
        results |= _ranked({tool: (seconds, [[word for word, _ in found]])}, expected)
    return results


def pairs(inputs):
    """All neighbours and near-duplicates, set-up included; thresholds, filters and new words on a prepared index."""
    heading("Pairs, filters and changes, on sentence embeddings")
    for rows, queries in map(_held_out, each_matrix(inputs)):
        for name, contest, asked in [
            ("neighbours, k = 10", _neighbours, None),
            (f"pairs_above {NEAR_DUPLICATE}", _pairs_above, None),
            (f"search_above {NEAR_DUPLICATE}, {len(queries):,} queries", _search_above, queries),
            (f"1 % allowed, {len(queries):,} queries", _filtered, queries),
            ("1 % allowed, 1 query", _filtered, queries[:1]),
            ("add a word, then query", _growing, queries),
        ]:
            if inputs.wants(job := f"{rows.shape[0]:,} × {rows.shape[1]}, {name}"):
                report(job, contest(inputs, rows, asked))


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
