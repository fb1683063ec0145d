"""What each document is about, and which documents match a query."""

import copy
import itertools
import threading
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastvec._kernels.counts import cells
from fastvec.counts.bag import BagOfWords, bag_of_words
from fastvec.counts.bm25 import Bm25
from fastvec.counts.tfidf import Tfidf
from fastvec.documents.collection import Collection
from fastvec.documents.labels import Labels, Texts
from fastvec.documents.rankers import Bm25Ranker, TfidfRanker
from fastvec.documents.terms import GrowingTerms
from fastvec.runtime import checks, parallel, row_blocks, storage
from fastvec.runtime.errors import InputError
from fastvec.runtime.files import PathLike
from fastvec.runtime.pickling import Pickled, State
from fastvec.runtime.sparse import Csr, is_canonical
from fastvec.text import sources
from fastvec.text.corpus import Corpus, Sentences
from fastvec.text.new_text import Documents, peek
from fastvec.text.vocabulary import Word
from fastvec.vectors.search.request import Mask

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Keywords = list[tuple[Word, float]]
Matches = list[tuple[Word, float]]


class DocumentIndex(Pickled):
    """Documents that are prepared for exact search by BM25 or TF-IDF, and for listing their keywords.

    Documents can be added and removed. `len(index)` is their number. Threads may share an index, and take turns.

    Parameters
    ----------
    corpus : Corpus, iterable of token lists, iterable of str, or BagOfWords
        The documents.
    scoring : {"tfidf", "bm25"}
        The cosine of TF-IDF vectors, or the score of `Bm25`, which usually ranks better for short queries.
    ids : list of str or int, optional
        A distinct id for each document. By default they are a corpus's `document_ids`, or else numbers from 0.
    texts : list of str, optional
        A text to keep for each document, which `text` gives back.
    k1, b : float
        As in `Bm25`.
    idf : {"log1p", "smooth", "plain"} or None
        The form of the inverse document frequency, as in `tfidf`.
    sublinear_tf : bool
        Whether a term's count is replaced by 1 plus its logarithm.
    workers : int, optional
        The number of threads, also for later searches. By default, every core that the process may use.
    **options
        The options of `bag_of_words`, such as `ngrams` and `stop_words`. A `BagOfWords` takes none.

    Examples
    --------
    >>> index = fastvec.DocumentIndex(fastvec.Corpus.from_texts(["Green tea.", "Black tea.", "Black cats."]))
    >>> [document for document, score in index.search("black cats")]
    [2, 1]
    """

    __module__ = "fastvec"

    PARTS: ClassVar = {"_terms": GrowingTerms}

    _texts: Texts | None
    _bag: BagOfWords | None

    def __init__(
        self,
        corpus: Documents,
        *,
        scoring: str = "tfidf",
        ids: Iterable[Word] | None = None,
        texts: Iterable[str] | None = None,
        k1: float = 1.5,
        b: float = 0.75,
        idf: str | None = "log1p",
        sublinear_tf: bool = False,
        workers: int | None = None,
        **options: Any,
    ) -> None:
        if isinstance(corpus, BagOfWords) and options:
            raise InputError(f"The bag of words is counted already, so {next(iter(options))} cannot apply.")
        is_bm25 = checks.choice("scoring", scoring, ("tfidf", "bm25")) == "bm25"
        if is_bm25 and (idf, sublinear_tf) != ("log1p", False):
            raise InputError('idf and sublinear_tf apply only with scoring="tfidf".')
        if not is_bm25 and (k1, b) != (1.5, 0.75):
            raise InputError('k1 and b apply only with scoring="bm25".')
        weights = Bm25(k1=k1, b=b) if is_bm25 else Tfidf(idf=idf, sublinear_tf=sublinear_tf)
        if isinstance(corpus, BagOfWords):
            bag = corpus
        else:
            corpus, are_strings = peek(corpus)
            corpus = Corpus.from_texts(corpus, workers=workers) if are_strings else corpus
            ids = getattr(corpus, "document_ids", None) if ids is None else ids
            bag = bag_of_words(corpus, workers=workers, **options)
        counts, none = row_blocks.checked_counts("The bag", bag.matrix, 1), np.zeros(0, bool)
        labels = Labels(None if ids is None else [], none)
        labels.add(labels.checked_new(ids, counts.shape[0]))
        self._start(GrowingTerms.of_bag(bag), counts, None, labels.ids, weights, workers)
        self._texts, self._bag = None if texts is None else Texts(), bag
        self._add_texts(self._checked_texts(texts, counts.shape[0]))

    def _start(
        self,
        terms: GrowingTerms,
        counts: Csr,
        is_live: Mask | None,
        ids: list[Word] | None,
        weights: Tfidf | Bm25,
        workers: int | None,
    ) -> None:
        self._terms, self._workers, self._lock = terms, workers, threading.RLock()
        self._collection = collection = Collection(counts, threads := parallel.resolve_workers(workers), is_live)
        self._labels, self._matrix = Labels(ids, collection.is_live), None
        self._ranker = (
            Bm25Ranker(collection, weights, threads)
            if isinstance(weights, Bm25)
            else TfidfRanker(collection, weights, threads)
        )
        self._texts = self._bag = None

    def __len__(self) -> int:
        return self._collection.size

    def __repr__(self) -> str:
        return f"<DocumentIndex of {len(self):,} documents and {len(self._collection.frequencies):,} terms>"

    @property
    def ids(self) -> list[Word]:
        """The ids of the documents, in the order in which they were added."""
        return self._labels.of_rows(np.flatnonzero(self._collection.is_live).tolist())

    @property
    def bag(self) -> BagOfWords:
        """The counts and their terms. A document that was removed leaves an empty row."""
        with self._lock:
            self._bag = self._bag or self._terms.as_bag(self._collection.live())
            return self._bag

    @property
    def weights(self) -> Tfidf | Bm25:
        """The weights, fitted to the documents as they are now."""
        with self._lock:
            return copy.copy(self._ranker.fitted())

    @property
    def matrix(self) -> "csr_array":
        """The weighted rows of `bag`."""
        with self._lock:
            if self._matrix is None:
                self._matrix = self.weights.transform(self._collection.live().to_scipy(), workers=self._workers)
            return self._matrix

    def _checked_texts(self, texts: Iterable[str] | None, count: int) -> list[str]:
        if (texts is None) != (self._texts is None):
            raise InputError("This index keeps no texts." if self._texts is None else "This index needs texts= too.")
        listed = [] if texts is None else list(sources.checked_texts(texts))
        if texts is not None and len(listed) != count:
            raise InputError(f"There are {len(listed):,} texts for {count:,} documents.")
        return listed

    def _add_texts(self, texts: list[str]) -> None:
        if self._texts is not None:
            self._texts.add(texts)

    def add(
        self, documents: Documents, ids: Iterable[Word] | None = None, *, texts: Iterable[str] | None = None
    ) -> list[Word]:
        """Add documents. Searches then give the scores of an index that was made with them.

        With BM25 that takes time by the new documents alone. With TF-IDF, the next search weights all of them again.
        New words become terms, unless the terms were chosen by `vocabulary`, `min_df`, `max_df` or `max_features`.

        Parameters
        ----------
        documents : Corpus, iterable of token lists, or iterable of str
            They are read as the first were.
        ids : list of str or int, optional
            One for each, if the index was made with ids. Otherwise they get the next numbers.
        texts : list of str, optional
            One for each, if the index was made with texts.

        Returns
        -------
        list
            Their ids.

        Examples
        --------
        >>> index = fastvec.DocumentIndex(["Green tea."], scoring="bm25", ids=["a"])
        >>> index.add(["Black coffee."], ["b"])
        ['b']
        >>> index.search("coffee")[0][0]
        'b'
        """
        with self._lock:
            counts, new_terms = self._terms.count_new(documents, parallel.resolve_workers(self._workers))
            new_ids = self._labels.checked_new(
                getattr(documents, "document_ids", None) if ids is None else ids, counts.shape[0]
            )
            self._add_texts(self._checked_texts(texts, counts.shape[0]))
            rows = len(self._collection.lengths) + np.arange(counts.shape[0])
            self._terms.extend(new_terms)
            self._labels.add(new_ids)
            self._collection.add(counts)
            if len(rows):
                self._ranker.added(rows)
            self._bag = self._matrix = None
            return self._labels.of_rows(rows.tolist())

    def remove(self, ids: Iterable[Word] | Word) -> None:
        """Remove documents. The others keep their ids, and get the scores of an index that never had these.

        Parameters
        ----------
        ids : str, int, or list of them
            If one is not in the index, nothing is removed.
        """
        with self._lock:
            rows = np.unique(self._labels.rows(ids, self._collection.is_live))
            self._labels.remove(rows)
            self._collection.remove(rows)
            self._ranker.removed(rows)
            self._bag = self._matrix = None

    def text(self, document: Word) -> str | None:
        """Give what `texts` had for a document.

        Parameters
        ----------
        document : str or int
            Its id.

        Returns
        -------
        str or None
            `None` if the index keeps no texts.
        """
        row = int(self._labels.rows([document], self._collection.is_live)[0])
        return None if self._texts is None else self._texts[row]

    def _stored(self) -> storage.Facts:
        """Nothing of a document that was removed is stored, but for its empty row and its terms' names."""
        is_live, ids = self._collection.is_live.copy(), self._labels.ids
        stored = dict(zip(("offsets", "columns", "counts"), self._collection.live(), strict=False))
        stored |= {
            "is_live": is_live,
            "ids": ids and [each if live else "" for each, live in zip(ids, is_live.tolist(), strict=True)],
        }
        return stored | (self._texts.of_live(is_live) if self._texts else {})

    def _restore(self, terms: GrowingTerms, stored: storage.Facts, weights: Tfidf | Bm25, workers: int | None) -> None:
        is_live, ids = stored["is_live"], stored.get("ids")
        counts = Csr(stored["offsets"], stored["columns"], stored["counts"], (len(is_live), len(terms)))
        if not is_canonical(counts) or (ids is not None and len(ids) != len(is_live)):
            raise InputError("its counts do not suit its documents and its terms.")
        self._start(terms, counts, is_live, ids and list(ids), weights, workers)
        self._texts = Texts(stored["texts"], stored["text_offsets"]) if "texts" in stored else None

    def _state(self) -> State:
        with self._lock:
            return {"_terms": self._terms, "stored": self._stored(), "weights": self.weights, "_workers": self._workers}

    def _set_state(self, state: State) -> None:
        if bag := state.get("bag"):  # fastvec 0.1.0 stored that, and the weighted matrix.
            bag._is_chosen = True  # It did not store whether they were pruned.
            counts = row_blocks.checked_counts("The bag", bag.matrix, 1)
            self._start(GrowingTerms.of_bag(bag), counts, None, None, state["weights"], state["_workers"])
        else:
            self._restore(state["_terms"], state["stored"], state["weights"], state["_workers"])

    def save(self, path: PathLike) -> None:
        """Save the index as a folder, which `DocumentIndex.load` and `fastvec.load` open.

        Parameters
        ----------
        path : str or path
            The folder. An index that was saved there before is replaced.
        """
        with self._lock:
            (settings, parts), weights = self._terms.saved(), self.weights
            if isinstance(weights, Bm25):
                settings |= {"scoring": "bm25", "options": {"k1": weights.k1, "b": weights.b}}
            else:
                settings |= {"scoring": "tfidf", "options": {"idf": weights.idf, "sublinear_tf": weights.sublinear_tf}}
            stored = self._stored()
            counts = stored["counts"]
            parts |= stored | {"counts": counts.astype(np.min_scalar_type(counts.max(initial=0)))}
            storage.save(path, "DocumentIndex", settings | {"documents": len(self)}, parts)

    @classmethod
    def load(cls, path: PathLike) -> "DocumentIndex":
        """Open a saved index by memory map. Its first search sorts the counts by term.

        Parameters
        ----------
        path : str or path
            The folder. Nothing that is done with the index changes it, until you save there again.

        Returns
        -------
        DocumentIndex
        """
        with storage.opened(path, "DocumentIndex", verify=True) as saved:
            types = {
                "offsets": None,
                "columns": None,
                "counts": None,
                "is_live": bool,
                "texts": np.uint8,
                "text_offsets": np.int64,
            }
            stored: storage.Facts = {
                name: saved.array(name, kind, None) for name, kind in types.items() if saved.has(name)
            }
            stored |= {"ids": saved.words("ids")} if saved.has("ids") else {}
            kind, index = Bm25 if saved.settings["scoring"] == "bm25" else Tfidf, cls.__new__(cls)
            index._restore(GrowingTerms.load(saved), stored, kind(**saved.settings["options"]), None)
            return index

    def keywords(self, topn: int = 10) -> list[Keywords]:
        """List each document's heaviest terms.

        Parameters
        ----------
        topn : int
            The most terms for one document.

        Returns
        -------
        list of lists of (term, float)
            For each of `ids`, terms and their weights, heaviest first. Ties go to the earlier term of `bag.terms`.

        Examples
        --------
        >>> index = fastvec.DocumentIndex([["green", "tea"], ["black", "tea"]])
        >>> [terms[0][0] for terms in index.keywords(1)]
        ['green', 'black']
        """
        terms, matrix = self.bag.terms, self.matrix
        topn = min(checks.integer("topn", topn), max(len(terms), 1))
        found: list[Keywords] = []

        def choose(_: int, span: tuple[int, int]) -> tuple[NDArray[np.number], ...]:
            return cells.largest(*row_blocks.read(matrix, span), topn)

        def collect(heaviest: tuple[NDArray[np.number], ...]) -> None:
            ends, columns, weights = (array.tolist() for array in heaviest)
            pairs = list(zip(map(terms.__getitem__, columns), weights, strict=True))
            found.extend(pairs[start:end] for start, end in itertools.pairwise([0, *ends]))

        row_blocks.each_block(matrix, choose, parallel.resolve_workers(self._workers), collect)
        return list(itertools.compress(found, self._collection.is_live.tolist()))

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
        allowed : list of ids, or mask, optional
            The only documents that any of the queries may find: their ids, or a bool for each that was ever added.

        Returns
        -------
        list of lists of (id, float)
            What `search` gives for each query.

        Examples
        --------
        >>> index = fastvec.DocumentIndex(fastvec.Corpus.from_texts(["Tea", "Coffee"]))
        >>> index.search_batch(["coffee", "milk"])
        [[(1, 1.0)], []]
        """
        with self._lock:
            counts, is_live = (
                self._terms.count(queries, parallel.resolve_workers(self._workers)),
                self._collection.is_live,
            )
            scores, rows = self._ranker.search(
                counts, checks.integer("topn", topn), self._labels.mask(allowed, is_live)
            )
            found = zip(rows, scores, np.count_nonzero(scores > 0, axis=1).tolist(), strict=True)
            return [
                list(zip(self._labels.of_rows(own[:size].tolist()), best[:size].tolist(), strict=True))
                for own, best, size in found
            ]

    def search(self, query: str | Iterable[Word], topn: int = 10, *, allowed: ArrayLike | None = None) -> Matches:
        """Find the documents that match a query best.

        Parameters
        ----------
        query : str or list of tokens
            It is read as the documents were.
        topn : int
            The most documents to find.
        allowed : list of ids, or mask, optional
            The only documents that may be found: their ids, or a bool for each that was ever added.

        Returns
        -------
        list of (id, float)
            The documents' ids and scores, best first. A document that shares no term with the query is left out.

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
