"""Co-occurrence, PPMI, bags of words, TF-IDF and phrases, in dense arrays."""

import itertools
import math
from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

Sentences = Sequence[Sequence[Hashable]]
Ngram = tuple[Hashable, ...]
Floats = NDArray[np.float64]


def cooccurrence(
    sentences: Sequence[Sequence[int]],
    words: int,
    window: int = 5,
    weighting: str = "count",
    symmetric: bool = True,
    close_gaps: bool = False,
) -> Floats:
    """Sentences of ids. Those from ``words`` on are not counted, and with ``close_gaps`` take no place either."""
    counts = np.zeros((words, words))
    for sentence in sentences:
        kept = [word for word in sentence if word < words or not close_gaps]
        for at, centre in enumerate(kept):
            for distance in range(1, min(window, at) + 1):
                weight = {"count": 1, "harmonic": 1 / distance, "linear": (window - distance + 1) / window}[weighting]
                if centre < words and kept[at - distance] < words:
                    counts[centre, kept[at - distance]] += weight
    return counts + counts.T if symmetric else counts


def ppmi(counts: Floats, smoothing: float = 0.75, shift: float = 1.0) -> Floats:
    contexts = counts.sum(axis=0) ** smoothing * counts.any(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        pmi = np.log(counts / counts.sum(axis=1, keepdims=True) / (contexts / contexts.sum()) / shift)
    return np.where(counts > 0, np.maximum(pmi, 0), 0)


def ngram_counts(sentences: Sentences, shortest: int, longest: int) -> Counter[Ngram]:
    return Counter(
        tuple(sentence[start : start + length])
        for sentence in sentences
        for length in range(shortest, longest + 1)
        for start in range(len(sentence) - length + 1)
    )


def bag_of_words(documents: Sequence[Sentences], terms: Sequence[Ngram]) -> Floats:
    counts = [ngram_counts(document, 1, max(map(len, terms))) for document in documents]
    return np.array([[own[term] for term in terms] for own in counts])


def tfidf(counts: Floats, idf: str = "log1p", norm: str | None = None, sublinear_tf: bool = False) -> Floats:
    documents, df = len(counts), np.maximum((counts > 0).sum(axis=0), 1)
    weights = {
        "log1p": np.log(1 + documents / df),
        "smooth": np.log((1 + documents) / (1 + df)) + 1,
        "plain": np.log(documents / df) + 1,
    }[idf]
    values = (np.log(np.maximum(counts, 1)) + (counts > 0) if sublinear_tf else counts) * weights
    sizes = np.linalg.norm(values, int(norm[1]), axis=1, keepdims=True) if norm else np.ones(1)
    return values / np.where(sizes > 0, sizes, 1)


def phrase_scores(sentences: Sentences, min_count: int, scoring: str) -> dict[Ngram, float]:
    words, pairs = Counter(itertools.chain(*sentences)), ngram_counts(sentences, 2, 2)
    total, often = words.total(), [(a, b, count) for (a, b), count in pairs.items() if count >= min_count]
    if scoring == "lexical":
        common = {word for word, n in words.items() if n > total / 100 and n > 50 * total / len(words)}
        npmi = phrase_scores(sentences, min_count, "npmi")
        return {pair: score / 2 if common & set(pair) else score for pair, score in npmi.items()}
    if scoring == "npmi":
        return {(a, b): math.log(n * total / (words[a] * words[b])) / -math.log(n / total) for a, b, n in often}
    return {(a, b): (n - min_count) / (words[a] * words[b]) * (len(words) + len(pairs)) for a, b, n in often}


def bm25(counts: NDArray[np.number], k1: float = 1.5, b: float = 0.75) -> NDArray[np.float64]:
    """Lucene's form, for a dense matrix of counts."""
    lengths, having = counts.sum(axis=1, keepdims=True), (counts > 0).sum(axis=0)
    idf = np.log(1 + (len(counts) - having + 0.5) / (having + 0.5))
    with np.errstate(invalid="ignore"):
        return np.where(counts > 0, idf * counts / (counts + k1 * (1 - b + b * lengths / lengths.mean())), 0)
