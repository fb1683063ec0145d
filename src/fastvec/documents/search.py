"""What each document is about, and which documents are about the same as a query, by TF-IDF."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastvec._kernels.counts import cells
from fastvec.counts.bag import BagOfWords, bag_of_words
from fastvec.counts.tfidf import Tfidf
from fastvec.runtime import checks, parallel, row_blocks
from fastvec.runtime.errors import InputError
from fastvec.runtime.pickling import Pickled
from fastvec.text.corpus import Sentences
from fastvec.text.vocabulary import Word
from fastvec.vectors.search import CosineIndex

Keywords = list[tuple[Word, float]]
Matches = list[tuple[int, float]]


class DocumentIndex(Pickled):
    """The TF-IDF vectors of some documents, for searching them and for listing their keywords.

    Parameters
    ----------
    corpus : Corpus, iterable of token lists, or BagOfWords
        The documents. They are numbered from 0, in their order.
    idf : {"log1p", "smooth", "plain"} or None
        The form of the inverse document frequency, as in `tfidf`.
    sublinear_tf : bool
        Whether a term's count is replaced by 1 plus its logarithm.
    workers : int, optional
        The number of threads, also for later searches. By default, every core that the process may use.
    **options
        The options of `bag_of_words`, such as `ngrams` and `stop_words`. A `BagOfWords` takes none.

    Attributes
    ----------
    bag : BagOfWords
        The counts and their terms.
    weights : Tfidf
        The weights that were fitted to the documents.
    matrix : scipy.sparse.csr_array
        A row of TF-IDF weights for each document.

    Examples
    --------
    >>> index = fastvec.DocumentIndex(fastvec.Corpus.from_texts(["Green tea.", "Black tea.", "Black cats."]))
    >>> [document for document, score in index.search("black cats")]
    [2, 1]
    """

    __module__ = "fastvec"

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
        """List each document's heaviest terms.

        Parameters
        ----------
        topn : int
            The most terms for one document.

        Returns
        -------
        list of lists of (term, float)
            For each document, terms and their weights, heaviest first. Ties go to the earlier term of `bag.terms`.

        Examples
        --------
        >>> index = fastvec.DocumentIndex([["green", "tea"], ["black", "tea"]])
        >>> [terms[0][0] for terms in index.keywords(1)]
        ['green', 'black']
        """
        terms = self.bag.terms
        topn = min(checks.integer("topn", topn), max(len(terms), 1))
        found: list[Keywords] = []

        def choose(_: int, span: tuple[int, int]) -> tuple[NDArray[np.number], ...]:
            return cells.largest(*row_blocks.read(self.matrix, span), topn)

        def collect(heaviest: tuple[NDArray[np.number], ...]) -> None:
            ends, columns, weights = (array.tolist() for array in heaviest)
            pairs = list(zip(map(terms.__getitem__, columns), weights, strict=True))
            found.extend(pairs[start:end] for start, end in itertools.pairwise([0, *ends]))

        row_blocks.each_block(self.matrix, choose, parallel.resolve_workers(self._workers), collect)
        return found

    def search_batch(
        self, queries: Iterable[str | Iterable[Word]], topn: int = 10, *, allowed: ArrayLike | None = None
    ) -> list[Matches]:
        """Search for many queries at once, which is quicker than a loop over `search`.

        Parameters
        ----------
        queries : list of str, or list of token lists
            They are read as the documents were.
        topn : int
            The most documents for one query.
        allowed : list of int, or mask, optional
            The only documents that any of the queries may find: their numbers, or a bool for each document.

        Returns
        -------
        list of lists of (int, float)
            What `search` gives for each query.

        Examples
        --------
        >>> index = fastvec.DocumentIndex(fastvec.Corpus.from_texts(["Tea", "Coffee"]))
        >>> index.search_batch(["coffee", "milk"])
        [[(1, 1.0)], []]
        """
        self._index = self._index or CosineIndex(self.matrix)
        workers = parallel.resolve_workers(self._workers)
        vectors = self.weights._transform(self.bag._counts(queries, workers), workers)
        scores, ids = self._index.search(vectors, checks.integer("topn", topn), allowed=allowed, workers=workers)
        found = (zip(*pair, strict=True) for pair in zip(ids.tolist(), scores.tolist(), strict=True))
        return [[(document, score) for document, score in pairs if score > 0] for pairs in found]

    def search(self, query: str | Iterable[Word], topn: int = 10, *, allowed: ArrayLike | None = None) -> Matches:
        """Find the documents that are nearest to a query, by the cosine of their TF-IDF vectors.

        Parameters
        ----------
        query : str or list of tokens
            It is read as the documents were.
        topn : int
            The most documents to find.
        allowed : list of int, or mask, optional
            The only documents that may be found: their numbers, or a bool for each document.

        Returns
        -------
        list of (int, float)
            The documents' numbers and cosines, best first. A document that shares no term with the query is left out.

        Examples
        --------
        >>> fastvec.DocumentIndex(fastvec.Corpus.from_texts(["Tea", "Coffee"])).search("COFFEE!")
        [(1, 1.0)]
        """
        return self.search_batch([query], topn, allowed=allowed)[0]


def keywords(corpus: Sentences | BagOfWords, topn: int = 10, **options: Any) -> list[Keywords]:
    """List each document's heaviest terms by TF-IDF.

    Parameters
    ----------
    corpus : Corpus, iterable of token lists, or BagOfWords
        The documents.
    topn : int
        The most terms for one document.
    **options
        The options of `DocumentIndex`, and so those of `bag_of_words`.

    Returns
    -------
    list of lists of (term, float)
        For each document, terms and their weights, heaviest first.

    Examples
    --------
    >>> corpus = fastvec.Corpus.from_texts(["Green tea.", "Black tea."])
    >>> [terms[0][0] for terms in fastvec.keywords(corpus, topn=1)]
    ['green', 'black']
    """
    return DocumentIndex(corpus, **options).keywords(topn)
