"""The smaller calls of the API, each beside the library that users would otherwise call."""

import functools
import importlib

import numpy as np

import fastvec
from benchmarks import search
from benchmarks.word2vec import word2vec_class

WIDTH = 72
QUERIES = 20


def _nothing(_):
    return ""


def _cells(matrix):
    return f"{matrix.nnz:,} cells"


def _sklearn(module):
    return importlib.import_module(f"sklearn.{module}")


def reading(tool, inputs):
    if tool == "fastvec":
        return inputs.corpus, lambda corpus: f"{len(corpus.ids):,} tokens"
    model = word2vec_class(tool)(workers=inputs.workers)
    return lambda: model.scan_vocab(corpus_file=str(inputs.tokens)), lambda counts: f"{counts[0]:,} tokens"


def one_hot(tool, inputs):
    words = [word for line in inputs.lines()[::10] for word in line.split()]
    known = sorted(set(words))
    if tool == "fastvec":
        return lambda: fastvec.one_hot(words, known), _cells
    encoder, column = _sklearn("preprocessing").OneHotEncoder(categories=[known]), np.array(words, object)[:, None]
    return lambda: encoder.fit_transform(column), _cells


def bag_of_words(tool, inputs):
    texts = inputs.lines()
    if tool == "fastvec":
        read = functools.partial(fastvec.Corpus.from_texts, texts, tokenizer="whitespace", workers=inputs.workers)
        return lambda: fastvec.bag_of_words(read(), min_df=2, workers=inputs.workers).matrix, _cells
    vectorizer = _sklearn("feature_extraction.text").CountVectorizer(analyzer=str.split, min_df=2)
    return lambda: vectorizer.fit_transform(texts), _cells


def tfidf(tool, inputs):
    counts = fastvec.bag_of_words(inputs.corpus()).matrix
    if tool == "fastvec":
        job = functools.partial(fastvec.tfidf, counts, idf="smooth", norm="l2", workers=inputs.workers)
    else:
        job = functools.partial(_sklearn("feature_extraction.text").TfidfTransformer().fit_transform, counts)
    return job, lambda matrix: f"sum {matrix.sum():,.1f}"


def sparse_topk(tool, inputs):
    from scipy.sparse import csr_matrix

    rows = csr_matrix(fastvec.tfidf(fastvec.bag_of_words(inputs.corpus()), norm="l2"), dtype=np.float32)
    queries = rows[:: max(rows.shape[0] // 1500, 10)]
    if tool == "fastvec":
        return lambda: fastvec.cosine_topk(queries, rows, 7, workers=inputs.workers)[0], lambda s: f"sum {s.sum():,.1f}"
    options = {"top_n": 7, "sort": True, "n_threads": inputs.workers}
    job = functools.partial(importlib.import_module(tool).sp_matmul_topn, queries, rows.T, **options)
    return job, lambda scores: f"sum {scores.sum():,.1f}"


def document_search(tool, inputs):
    texts = inputs.lines()
    queries = [" ".join(text.split()[:5]) for text in texts[:: len(texts) // QUERIES]]
    if tool == "fastvec":
        index = fastvec.DocumentIndex(inputs.corpus(), workers=inputs.workers)
        return lambda: [index.search(query, 7) for query in queries], _nothing
    vectorizer = _sklearn("feature_extraction.text").TfidfVectorizer(analyzer=str.split)
    columns = vectorizer.fit_transform(texts).T.tocsr()

    def best(query):
        scores = vectorizer.transform([query]) @ columns
        return scores.indices[np.argpartition(-scores.data, min(7, scores.nnz - 1))[:7]]

    return lambda: list(map(best, queries)), _nothing


def cosine_similarity(tool, inputs):
    rows = search.random_rows(int(inputs.tokens.stat().st_size ** 0.5), WIDTH)
    job = fastvec.cosine_similarity if tool == "fastvec" else _sklearn("metrics.pairwise").cosine_similarity
    return lambda: job(rows[::2], rows), lambda cosines: f"{cosines.shape[0]:,} × {cosines.shape[1]:,}"


def _model(tool, inputs, **options):
    options |= {"vector_size": WIDTH, "min_count": 1, "workers": inputs.workers}
    model = word2vec_class(tool)(**options)
    model.build_vocab(corpus_file=str(inputs.tokens))
    model.train([line.split() for line in inputs.lines()[:200]], total_examples=200, epochs=1)
    return model, model.wv.index_to_key[:: len(model.wv) // QUERIES]


def sentence_likelihoods(tool, inputs):
    model, sentences = _model(tool, inputs, sg=1, hs=1, negative=0)[0], [line.split() for line in inputs.lines()[::10]]
    return lambda: model.score(sentences, len(sentences)), _nothing


# Each takes a model, some of its words, and a path.
MODEL_CALLS = {
    "most_similar": lambda model, words, _: [model.wv.most_similar(word) for word in words],
    "most_similar_cosmul": lambda model, words, _: [model.wv.most_similar_cosmul(words[:2], [word]) for word in words],
    "similarity": lambda model, words, _: [model.wv.similarity(words[0], word) for word in words],
    "doesnt_match": lambda model, words, _: model.wv.doesnt_match(words),
    "predict_output_word": lambda model, words, _: [model.predict_output_word([word, words[0]]) for word in words],
    "save_word2vec_format": lambda model, _, path: model.wv.save_word2vec_format(path),
    "load_word2vec_format": lambda model, _, path: model.wv.load_word2vec_format(path),
}


def model_call(tool, inputs, name):
    (model, words), path = _model(tool, inputs), str(inputs.folder / "written.txt")
    if name.startswith("load"):
        model.wv.save_word2vec_format(path)
    return functools.partial(MODEL_CALLS[name], model, words, path), lambda _: f"{len(model.wv):,} words"
