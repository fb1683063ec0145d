"""Weights a document's counts by BM25, in Lucene's form."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fastvec.counts.tfidf import Counts, Weights, checked_counts, document_frequencies
from fastvec.runtime import checks, row_blocks, storage
from fastvec.runtime.errors import InputError, NotReadyError
from fastvec.runtime.files import PathLike
from fastvec.runtime.pickling import Pickled
from fastvec.runtime.sparse import Csr, SciPyArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def lucene_idf(documents: int, frequencies: NDArray[np.int64]) -> Weights:
    """A term that no document has weighs 0."""
    return np.log1p((documents - frequencies + 0.5) / (frequencies + 0.5)) * (frequencies > 0)


def row_sums(counts: Csr) -> Weights:
    sums = np.zeros(counts.shape[0])
    filled = np.flatnonzero(np.diff(counts.indptr))
    sums[filled] = np.add.reduceat(counts.data, counts.indptr[filled], dtype=np.float64) if len(filled) else 0
    return sums


def saturated(counts: SciPyArray, lengths: Weights, mean_length: float, k1: float, b: float) -> Weights:
    """From 0 towards 1, for counts that each come with the length of their document."""
    return counts / np.maximum(counts + k1 * (1 - b + b * lengths / (mean_length or 1)), 1e-300)


class Bm25(Pickled):
    """Learns each term's weight and the mean length of a document from one matrix of counts, and applies them to any.

    A count f in a document of length L becomes idf × f / (f + k1 × (1 − b + b × L / the mean length)). As in Lucene,
    idf is ln(1 + (N − n + 0.5) / (n + 0.5)) for a term that n of the N documents have. A query's score is the sum of
    its terms' weights.

    Parameters
    ----------
    k1 : float
        How slowly a repeated term's weight levels off. At 0, only its presence counts.
    b : float
        How much a long document's counts are discounted, from 0 to 1.

    Examples
    --------
    >>> weights = fastvec.Bm25().fit([[1, 1], [0, 2]])
    >>> weights.transform([[2, 0]]).toarray().round(3).tolist()
    [[0.396, 0.0]]
    """

    __module__ = "fastvec"

    def __init__(self, *, k1: float = 1.5, b: float = 0.75) -> None:
        self.k1, self.b = checks.number("k1", k1, 0, 1e6), checks.number("b", b, 0, 1)
        self._weights: Weights | None = None
        self.mean_length = 0.0

    @property
    def weights(self) -> Weights:
        """The idf of each column, as a read-only float64 array. Before `fit`, this raises `NotReadyError`."""
        if self._weights is None:
            raise NotReadyError("This Bm25 has no weights yet. Call fit first.")
        return checks.read_only(self._weights)

    def fit(self, matrix: Counts, *, workers: int | None = None) -> "Bm25":
        """Learn the weight of each term, and the mean length.

        Parameters
        ----------
        matrix : BagOfWords, sparse matrix or array_like
            Counts, with a row for each document.
        workers : int, optional
            The number of threads.

        Returns
        -------
        Bm25
            This object.
        """
        return self._fit(*checked_counts(matrix, workers))

    def _fit(self, counts: Csr, workers: int) -> "Bm25":
        mean_length = float(counts.data.sum(dtype=np.float64)) / max(counts.shape[0], 1)
        return self._fit_frequencies(counts.shape[0], document_frequencies(counts, workers), mean_length)

    def _fit_frequencies(self, documents: int, frequencies: NDArray[np.int64], mean_length: float) -> "Bm25":
        self._weights, self.mean_length = lucene_idf(documents, frequencies), mean_length
        return self

    def _fill(
        self, cells: SciPyArray, counts: Csr, lengths: Weights, mean_length: float, idf: Weights | None, workers: int
    ) -> None:
        """Write each count's saturated level into ``cells``, times its term's idf if that is given."""

        def weigh(_: int, span: tuple[int, int]) -> None:
            offsets, columns, values = row_blocks.read(counts, span)
            levels = saturated(values, lengths[slice(*span)].repeat(np.diff(offsets)), mean_length, self.k1, self.b)
            cells[counts.indptr[span[0]] : counts.indptr[span[1]]] = levels if idf is None else levels * idf[columns]

        row_blocks.each_block(counts, weigh, workers)

    def transform(self, matrix: Counts, *, workers: int | None = None) -> "csr_array":
        """Weight counts with what `fit` learned.

        Parameters
        ----------
        matrix : BagOfWords, sparse matrix or array_like
            Counts with the same columns.
        workers : int, optional
            The number of threads.

        Returns
        -------
        scipy.sparse.csr_array
            Of float64.
        """
        return self._transform(*checked_counts(matrix, workers)).to_scipy()

    def _transform(self, counts: Csr, workers: int) -> Csr:
        idf = self.weights
        if counts.shape[1] != len(idf):
            raise InputError(f"The matrix has {counts.shape[1]:,} columns, and the weights are for {len(idf):,}.")
        weights = np.empty(counts.nnz)
        self._fill(weights, counts, row_sums(counts), self.mean_length, idf, workers)
        return Csr.create(counts.indptr, counts.indices.copy(), weights, len(idf))

    def fit_transform(self, matrix: Counts, *, workers: int | None = None) -> "csr_array":
        """Call `fit` and then `transform`.

        Parameters
        ----------
        matrix : BagOfWords, sparse matrix or array_like
            Counts, with a row for each document.
        workers : int, optional
            The number of threads.

        Returns
        -------
        scipy.sparse.csr_array
        """
        counts, workers = checked_counts(matrix, workers)
        return self._fit(counts, workers)._transform(counts, workers).to_scipy()

    def save(self, path: PathLike) -> None:
        """Save the options and the weights as a folder, which `Bm25.load` and `fastvec.load` open.

        Parameters
        ----------
        path : str or path
            The folder.
        """
        settings = {"options": {"k1": self.k1, "b": self.b}, "mean_length": self.mean_length}
        storage.save(path, "Bm25", settings, {"weights": self.weights})

    @classmethod
    def load(cls, path: PathLike) -> "Bm25":
        """Open a `Bm25` that `save` wrote.

        Parameters
        ----------
        path : str or path
            The folder.

        Returns
        -------
        Bm25
        """
        with storage.opened(path, "Bm25", verify=True) as saved:
            loaded = cls(**saved.settings["options"])
            loaded._weights = saved.array("weights", np.float64, None)
            loaded.mean_length = checks.number("mean_length", saved.settings["mean_length"], 0)
            return loaded


def bm25(matrix: Counts, k1: float = 1.5, b: float = 0.75, *, workers: int | None = None) -> "csr_array":
    """Weight the counts of documents by BM25. `Bm25` has the formula.

    Parameters
    ----------
    matrix : BagOfWords, sparse matrix or array_like
        Counts, with a row for each document.
    k1 : float
        How slowly a repeated term's weight levels off.
    b : float
        How much a long document's counts are discounted, from 0 to 1.
    workers : int, optional
        The number of threads. `None` or -1 uses every core that the process may use.

    Returns
    -------
    scipy.sparse.csr_array
        Of float64. Its product with a query's counts gives the documents' scores.

    Examples
    --------
    >>> fastvec.bm25([[1, 1], [0, 2]]).toarray().round(3).tolist()
    [[0.277, 0.073], [0.0, 0.104]]
    """
    return Bm25(k1=k1, b=b).fit_transform(matrix, workers=workers)
