"""BM25 beside bm25s and tantivy, and HashingVectorizer beside scikit-learn's."""

import functools
import importlib
import re

import numpy as np

import fastvec
from benchmarks.harness import Result, best_time, contest, heading, installed, report

QUERIES = {"3 words": 500, "paragraphs": 100}


def _queries(lines, kind):
    rng = np.random.default_rng(0)
    chosen = [re.findall(r"\w+", lines[at].lower()) for at in rng.permutation(len(lines))[:5000]]
    chosen = [words for words in chosen if len(words) > 20][: QUERIES[kind]]
    return [" ".join(words[10:13] if kind == "3 words" else words) for words in chosen]


def _fastvec(lines, workers):
    index = fastvec.DocumentIndex(lines, scoring="bm25", workers=workers)
    index.search("a")  # The first search sorts the counts by term.
    return lambda queries, k: [[name for name, _ in found[:1]] for found in index.search_batch(queries, k)]


def _bm25s(lines, workers):
    import bm25s

    tokenize = functools.partial(bm25s.tokenize, stopwords=None, token_pattern=r"\w+", show_progress=False)
    (index := bm25s.BM25(method="lucene", backend="numba")).index(tokenize(lines), show_progress=False)
    options = {"n_threads": workers, "show_progress": False}
    return lambda queries, k: index.retrieve(tokenize(queries, return_ids=False), k=k, **options)[0][:, :1].tolist()


def _tantivy(lines, workers):
    from concurrent.futures import ThreadPoolExecutor

    import tantivy

    schema = tantivy.SchemaBuilder().add_text_field("text", index_option="freq").add_integer_field("n", stored=True)
    writer = (index := tantivy.Index(schema.build())).writer(500_000_000, 1)
    for number, line in enumerate(lines):
        writer.add_document(tantivy.Document(text=line, n=number))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    searcher = index.searcher()

    def best(query, k):
        hits = searcher.search(index.parse_query(query.replace("_", " "), ["text"]), k, count=False).hits
        return searcher.doc(hits[0][1])["n"]

    def search(queries, k):
        with ThreadPoolExecutor(workers) as pool:
            return list(pool.map(functools.partial(best, k=k), queries))

    return search


def bm25(inputs):
    """Indexing the text's lines, searching them, and adding one."""
    heading("BM25")
    lines, tools = inputs.lines(raw=True), {"fastvec": _fastvec, "bm25s": _bm25s, "tantivy": _tantivy}
    built = {
        name: best_time(lambda tool=tool: tool(lines, inputs.workers), 4)
        for name, tool in tools.items()
        if installed(name)
    }
    report("indexing", {name: Result(seconds) for name, (seconds, _) in built.items()})
    tenth = best_time(lambda: _fastvec(lines[::10], inputs.workers), 2)[0]
    report(
        "indexing, for each document",
        {"fastvec, a tenth": Result(tenth / len(lines[::10])), "fastvec": Result(built["fastvec"][0] / len(lines))},
    )
    for kind, k in ((kind, k) for kind in QUERIES for k in (10, 1000)):
        queries, results, own = _queries(lines, kind), {}, None
        for name, (_, search) in built.items():
            search(queries[:2], k)  # numba compiles.
            seconds, firsts = best_time(lambda search=search, queries=queries, k=k: search(queries, k), 1)
            own = own or firsts
            results[name] = Result(
                seconds / len(queries), None, f"same first: {np.mean(list(map(list.__eq__, own, firsts))):.0%}"
            )
        report(f"a query of {kind}, k = {k:,}", results)
    index = fastvec.DocumentIndex(lines, scoring="bm25", workers=inputs.workers)
    index.search("a"), index.add(["the first addition copies the counts"])
    report(
        "adding a document and searching",
        {"fastvec": Result(best_time(lambda: (index.add(lines[:1]), index.search("green tea")))[0])},
    )


def _hashing(module, inputs, options):
    texts, vectorizer = inputs.lines(raw=True), importlib.import_module(module).HashingVectorizer(**options)
    return lambda: vectorizer.transform(texts), lambda matrix: f"{matrix.nnz:,} cells"


def hashing(inputs):
    """HashingVectorizer.transform."""
    heading("HashingVectorizer")
    modules = {"fastvec": "fastvec.sklearn", "scikit-learn": "sklearn.feature_extraction.text"}
    tools = {name: functools.partial(_hashing, module) for name, module in modules.items()}
    for job, options in {"words": {}, "words and bigrams": {"ngram_range": (1, 2)}}.items():
        contest(inputs, job, tools, options)
