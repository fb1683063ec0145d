"""What each document is about, and which documents are about the same as a query, by TF-IDF."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fastvec._kernels.counts import cells
from fastvec.counts.bag import BagOfWords, bag_of_words
from fastvec.counts.tfidf import Tfidf
from fastvec.runtime import checks, parallel, row_blocks
from fastvec.runtime.errors import InputError
from fastvec.text.corpus import Sentences
from fastvec.vectors.search import CosineIndex

Keywords = list[tuple[Any, float]]


def top_terms(weights: Any, terms: Sequence[Any], topn: int, workers: int | None = None) -> list[Keywords]:
    """Each row's heaviest terms. Ties go to the lower column."""
    topn = min(checks.integer("topn", topn), max(len(terms), 1))
    found: list[Keywords] = []

    def choose(_: int, span: tuple[int, int]) -> tuple[np.ndarray, ...]:
        return cells.largest(*row_blocks.read(weights, span), topn)

    def collect(result: tuple[np.ndarray, ...]) -> None:
        ends, pairs = (
            result[0].tolist(),
            list(zip(map(terms.__getitem__, result[1].tolist()), result[2].tolist(), strict=True)),
        )
        found.extend(pairs[start:end] for start, end in zip([0, *ends], ends, strict=False))

    row_blocks.each_block(weights, choose, parallel.resolve_workers(workers), collect)
    return found


class DocumentIndex:
    """The TF-IDF vectors of a corpus's documents, or of a bag of words. Other options go to :func:`bag_of_words`.

    >>> from fastvec import Corpus
    >>> index = DocumentIndex(Corpus.from_texts(["Green tea.", "Black tea.", "Black cats."]))
    >>> [document for document, score in index.search("black cats")]
    [2, 1]
    """

    def __init__(
        self,
        corpus: Sentences | BagOfWords,
        *,
        idf: str | None = "log1p",
        sublinear_tf: bool = False,
        workers: int | None = None,
        **options: Any,
    ) -> None:
        if isinstance(corpus, BagOfWords) and options:
            raise InputError(f"The bag of words is counted already, so {next(iter(options))} cannot apply.")
        self.weights, self._workers = Tfidf(idf=idf, sublinear_tf=sublinear_tf), workers
        self.bag = corpus if isinstance(corpus, BagOfWords) else bag_of_words(corpus, workers=workers, **options)
        self.matrix = self.weights.fit_transform(self.bag.matrix, workers=workers)
        self._index: CosineIndex | None = None

    def keywords(self, topn: int = 10) -> list[Keywords]:
        """Each document's heaviest terms, with their weights."""
        return top_terms(self.matrix, self.bag.terms, topn, self._workers)

    def search_batch(self, queries: Any, topn: int = 10) -> list[list[tuple[int, float]]]:
        """For each string or token list, the numbers and cosines of the nearest documents that share a term with it."""
        self._index = self._index or CosineIndex(self.matrix)
        workers = parallel.resolve_workers(self._workers)
        vectors = self.weights._transform(self.bag._counts(queries, workers), workers)
        scores, ids = self._index.search(vectors, checks.integer("topn", topn), workers=workers)
        found = (zip(*pair, strict=True) for pair in zip(ids.tolist(), scores.tolist(), strict=True))
        return [[(document, score) for document, score in pairs if score > 0] for pairs in found]

    def search(self, query: Any, topn: int = 10) -> list[tuple[int, float]]:
        return self.search_batch([query], topn)[0]


def keywords(corpus: Sentences | BagOfWords, topn: int = 10, **options: Any) -> list[Keywords]:
    """Each document's heaviest terms by TF-IDF. The options are those of :class:`DocumentIndex`."""
    return DocumentIndex(corpus, **options).keywords(topn)
