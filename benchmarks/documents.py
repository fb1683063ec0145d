"""The vectorisers beside scikit-learn's, and phrases beside gensim's."""

import functools
import importlib
import zlib

import numpy as np

import fastvec
from benchmarks.harness import contest, heading, installed

MODULES = {"fastvec": "fastvec.sklearn", "scikit-learn": "sklearn.feature_extraction.text"}
JOBS = {
    "fit_transform, words": ("fit", {}),
    "fit_transform, words and bigrams": ("fit", {"ngram_range": (1, 2)}),
    "fit_transform, bigrams, min_df 2": ("fit", {"ngram_range": (1, 2), "min_df": 2}),
    "fit_transform, 2 to 4 characters": ("fit", {"analyzer": "char", "ngram_range": (2, 4)}),
    "fit_transform, 3 characters within words": ("fit", {"analyzer": "char_wb", "ngram_range": (3, 3)}),
    "transform, words": ("transform", {}),
    "transform, one short document": ("one", {}),
}


def _vectorise(tool, inputs, step, options):
    options = options | ({"workers": inputs.workers} if tool == "fastvec" else {})
    vectorizer, texts = importlib.import_module(MODULES[tool]).TfidfVectorizer(**options), inputs.lines(raw=True)
    if step != "fit":
        vectorizer.fit(texts[::4])
    texts = [texts[len(texts) // 2][:100]] if step == "one" else texts
    job = vectorizer.fit_transform if step == "fit" else vectorizer.transform
    return lambda: job(texts), lambda matrix: f"{matrix.shape[1]:,} terms, {matrix.nnz:,} cells"


def vectoriser_tools():
    return {tool: functools.partial(_vectorise, tool) for tool in MODULES}


def vectorisers(inputs):
    """TfidfVectorizer on the corpus's lines as they came, each tool with its default tokeniser."""
    if installed("sklearn"):
        heading("TfidfVectorizer")
        for job, arguments in JOBS.items():
            contest(inputs, job, vectoriser_tools(), *arguments)


def _found(names):
    return f"{len(names):,} phrases, checksum {zlib.crc32(' '.join(sorted(names)).encode()):08x}"


def own_phrases(inputs, options, joins):
    def job():
        found = fastvec.Phrases(corpus := inputs.corpus(), workers=inputs.workers, **options)
        return found, joins and len(found[corpus].ids)

    return job, lambda result: _found(result[0].export_phrases()) + f", {result[1]:,} tokens" * joins


def gensim_phrases(inputs, options, joins):
    from gensim.models.phrases import Phrases

    def sentences():
        with inputs.tokens.open(encoding="utf-8") as lines:
            yield from map(str.split, lines)

    def job():
        found = Phrases(sentences(), **options).freeze()
        return found, joins and sum(len(found[sentence]) for sentence in sentences())

    return job, lambda result: _found(result[0].phrasegrams) + f", {result[1]:,} tokens" * joins


def phrase_tools():
    return {"fastvec": own_phrases, "gensim": installed("gensim") and gensim_phrases}


def phrases(inputs):
    """From the text file to the phrases, and to the text with them joined."""
    heading("Phrases")
    contest(inputs, "learn, NPMI", phrase_tools(), {"scoring": "npmi", "threshold": 0.5}, False)
    contest(inputs, "learn and join, default score", phrase_tools(), {}, True)


def own_keywords(inputs):
    texts = inputs.lines(raw=True)
    return lambda: fastvec.keywords(fastvec.Corpus.from_texts(texts), 5), lambda found: f"{len(found):,} documents"


def sklearn_keywords(inputs):
    vectorizer, texts = importlib.import_module(MODULES["scikit-learn"]).TfidfVectorizer(), inputs.lines(raw=True)

    def job():
        matrix, names = vectorizer.fit_transform(texts), vectorizer.get_feature_names_out()
        rows = zip(*(np.split(array, matrix.indptr[1:-1]) for array in (matrix.indices, matrix.data)), strict=True)
        chosen = ((ids, row, np.argsort(-row)[:5]) for ids, row in rows)
        return [list(zip(names[ids[best]], row[best], strict=True)) for ids, row, best in chosen]

    return job, lambda found: f"{len(found):,} documents"


def _means(tool, inputs):
    wv, texts = fastvec.Word2Vec(inputs.corpus(), vector_size=48, epochs=1, workers=1).wv, inputs.lines()
    if tool == "fastvec":
        return functools.partial(
            importlib.import_module(MODULES[tool]).MeanVectorizer(wv).fit().transform, texts
        ), _total
    index, vectors = wv.key_to_index, wv.vectors
    known = lambda text: [index[word] for word in text.split() if word in index]  # noqa: E731
    return lambda: np.array([vectors[ids].sum(axis=0) / max(len(ids), 1) for ids in map(known, texts)]), _total


def _total(array):
    return f"sum {array.sum():.3g}"


def mean_tools():
    return {tool: functools.partial(_means, tool) for tool in ("fastvec", "NumPy")}
