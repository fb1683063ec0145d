"""scikit-learn's ``TfidfVectorizer`` on fastvec's kernels."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction import text

from fastvec.counts.tfidf import document_frequencies, inverse_frequencies, weigh, weigh_matrix
from fastvec.runtime import parallel
from fastvec.runtime.errors import InputError
from fastvec.runtime.row_blocks import Block, offsets_of
from fastvec.sklearn.analysing import Document
from fastvec.sklearn.count import CountVectorizer, Matrix, as_configured


@dataclass(kw_only=True, repr=False, eq=False)
class TfidfVectorizer(CountVectorizer):
    """scikit-learn's `TfidfVectorizer`, on fastvec's kernels: turns texts into a matrix of TF-IDF weights.

    It takes all the parameters of `CountVectorizer`, and those below. It is no subclass of scikit-learn's
    `TfidfVectorizer`. A change to `norm` or `sublinear_tf` applies without a new `fit`.

    Parameters
    ----------
    dtype : numpy.float32 or numpy.float64
        The type of the matrix and of `idf_`.
    norm : {"l2", "l1"} or None
        Scale each row so that the squares of its values, or its values, sum to 1.
    use_idf : bool
        Whether to weight each term by how few documents have it.
    smooth_idf : bool
        The weight of a term that Nt of the N documents have is ln((1 + N)/(1 + Nt)) + 1, or with `False` ln(N/Nt) + 1.
        In that form, a term of a fixed vocabulary that no document has weighs 0.
    sublinear_tf : bool
        Whether to replace a count c with 1 + ln c before it is weighted.

    Examples
    --------
    >>> from fastvec.sklearn import TfidfVectorizer
    >>> vectorizer = TfidfVectorizer()
    >>> vectorizer.fit_transform(["Green tea", "Black tea"]).toarray().round(2).tolist()
    [[0.0, 0.81, 0.58], [0.81, 0.0, 0.58]]
    >>> vectorizer.get_feature_names_out().tolist()
    ['black', 'green', 'tea']
    """

    __module__ = "fastvec.sklearn"
    _TWIN = text.TfidfVectorizer

    dtype: DTypeLike = np.float64
    norm: str | None = "l2"
    use_idf: bool = True
    smooth_idf: bool = True
    sublinear_tf: bool = False

    @property
    def _float(self) -> type[np.floating]:
        return np.float32 if np.dtype(self.dtype) == np.float32 else np.float64

    @property
    def idf_(self) -> NDArray[np.floating]:
        """The weight of each term. It can be assigned, also before `vocabulary_` is."""
        if "_weights" not in vars(self) or not self.use_idf:
            raise NotFittedError("There is no idf_ before fit, or with use_idf=False.")
        return self._weights

    @idf_.setter
    def idf_(self, weights: ArrayLike) -> None:
        weights = np.array(weights)
        if not self.use_idf or weights.ndim != 1:
            raise InputError("idf_ needs use_idf=True, and must be a list of numbers.")
        if "_terms" in vars(self) or self.vocabulary is not None:
            self._check_size(weights)
        self._weights = weights if weights.dtype == np.float32 else weights.astype(np.float64)

    def _check_size(self, weights: NDArray[np.floating]) -> None:
        if len(weights) != (terms := self._fitted().size):
            raise InputError(f"idf_ has {len(weights):,} numbers, and needs one for each of the {terms:,} terms.")

    def fit(self, raw_documents: Iterable[Document], y: object = None) -> "TfidfVectorizer":
        """Learn the terms of some documents, and their weights.

        Parameters
        ----------
        raw_documents : iterable of str
            The texts, or the files or file names that `input` says. A column of a table will do.
        y : object, optional
            Ignored. It is there for pipelines.

        Returns
        -------
        TfidfVectorizer
            This vectoriser.

        Examples
        --------
        >>> from fastvec.sklearn import TfidfVectorizer
        >>> TfidfVectorizer().fit(["Green tea", "Tea"]).idf_.round(2).tolist()
        [1.41, 1.0]
        """
        self.fit_transform(raw_documents)
        return self

    def fit_transform(self, raw_documents: Iterable[Document], y: object = None) -> Matrix:
        """Learn the terms and their weights, and weight the same documents. They are read only once.

        Parameters
        ----------
        raw_documents : iterable of str
            The texts, or the files or file names that `input` says. A column of a table will do.
        y : object, optional
            Ignored. It is there for pipelines.

        Returns
        -------
        sparse matrix
            The weights in CSR format, with a row for each document and a column for each term.

        Examples
        --------
        >>> from fastvec.sklearn import TfidfVectorizer
        >>> TfidfVectorizer(norm=None).fit_transform(["Green tea", "Tea"]).toarray().round(2).tolist()
        [[1.41, 1.0], [0.0, 1.0]]
        """
        if (dtype := np.dtype(self.dtype)) != self._float:
            warnings.warn(f"TF-IDF weights are float32 or float64, so dtype={dtype} gives float64.", stacklevel=2)
        workers = parallel.resolve_workers(self.workers)
        source = self._fit_terms(raw_documents, workers)
        counts = self._terms.count(source, self.binary, self._float, workers)
        form = ("smooth" if self.smooth_idf else "plain") if self.use_idf else None
        idf = inverse_frequencies(form, counts.shape[0], document_frequencies(counts, workers))
        self._weights = idf.astype(self._float)
        rounded_idf = self._weights.astype(np.float64)  # So the result is the one that transform gives.
        return as_configured(weigh_matrix(counts, counts, rounded_idf, self.norm, self.sublinear_tf, workers))

    def transform(self, raw_documents: Iterable[Document]) -> Matrix:
        """Weight the fitted terms in some documents. Other terms are ignored.

        Parameters
        ----------
        raw_documents : iterable of str
            The texts, or the files or file names that `input` says. A column of a table will do.

        Returns
        -------
        sparse matrix
            The weights in CSR format, with a row for each document and a column for each term.

        Examples
        --------
        >>> from fastvec.sklearn import TfidfVectorizer
        >>> TfidfVectorizer().fit(["Green tea"]).transform(["Black tea"]).toarray().tolist()
        [[0.0, 1.0]]
        """
        if "_weights" not in vars(self):
            raise self._not_fitted()
        self._check_size(self._weights)

        def weighted(block: Block) -> Block:
            columns, idf = block.columns, self._weights
            if idf.dtype != np.float64:  # Widening them all would take longer than a short text does.
                columns, idf = np.arange(len(columns), dtype=np.int32), idf[columns].astype(np.float64)
            rows = offsets_of(block.lengths), columns, block.values.astype(np.float64)
            return Block(block.lengths, block.columns, weigh(rows, idf, self.norm, self.sublinear_tf))

        workers = parallel.resolve_workers(self.workers)
        source = self._read(raw_documents, workers)
        return as_configured(self._terms.count(source, self.binary, self._float, workers, weighted))
