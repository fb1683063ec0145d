"""Weights a document's counts by how rare each term is among the documents."""

from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastvec._kernels.counts import cells
from fastvec._kernels.text import numbering
from fastvec.counts.bag import BagOfWords
from fastvec.runtime import checks, parallel, row_blocks, storage
from fastvec.runtime.errors import InputError, NotReadyError
from fastvec.runtime.files import PathLike
from fastvec.runtime.pickling import Pickled
from fastvec.runtime.sparse import Csr, index_type

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Of n documents, df have the term.
IDF_FORMS = {
    "log1p": lambda n, df: np.log1p(n / df),
    "smooth": lambda n, df: np.log((n + 1) / (df + 1)) + 1,
    "plain": lambda n, df: np.log(n / df) + 1,
    None: lambda n, df: np.ones(len(df)),
}
NORMS = {None: 0, "l1": 1, "l2": 2}

Counts: TypeAlias = "BagOfWords | csr_array | ArrayLike"
Weights = NDArray[np.float64]
Rows = tuple[NDArray[np.int64], NDArray[np.int32], Weights]  # Their offsets, columns and values.


def document_frequencies(counts: Csr, workers: int) -> NDArray[np.int64]:
    """In how many rows each column is above 0."""
    frequencies = np.zeros(width := counts.shape[1], np.int64)

    def count(_: int, span: tuple[int, int]) -> "NDArray[np.int32]":
        columns, values = np.ascontiguousarray(counts.indices[slice(*span)], np.int32), counts.data[slice(*span)]
        numbering.count(columns if values.min() > 0 else columns[values > 0], found := np.zeros(width, np.int32))
        return found

    task_cells = min(4 * row_blocks.TASK_CELLS + 8 * width, 2**30)  # Enough to repay a task's own int32 counts.
    parallel.run(count, parallel.spans(counts.nnz, task_cells), workers, frequencies.__iadd__)
    return frequencies


def inverse_frequencies(form: str | None, documents: int, frequencies: NDArray[np.int64]) -> Weights:
    """A term that no document has weighs 0, where the formula would make it infinite."""
    with np.errstate(divide="ignore", invalid="ignore"):
        idf = IDF_FORMS[form](documents, frequencies)
    idf[~np.isfinite(idf)] = 0
    return idf


def weigh(rows: Rows, idf: Weights, norm: str | None, sublinear_tf: bool) -> Weights:
    """Turn the counts of some rows into their TF-IDF weights, in place, and return those."""
    offsets, columns, values = rows
    if sublinear_tf:
        is_counted = values > 0
        np.add(np.log(values, out=values, where=is_counted), is_counted, out=values)
    cells.weigh(offsets, columns, values, idf, NORMS[norm])
    return values


def weigh_matrix(counts: Csr, result: Csr, idf: Weights, norm: str | None, sublinear_tf: bool, workers: int) -> Csr:
    """Write the columns and the weights to ``result``, which has the offsets already and may be ``counts`` itself."""

    def work(_: int, span: tuple[int, int]) -> None:
        place = slice(counts.indptr[span[0]], counts.indptr[span[1]])
        result.indices[place], result.data[place] = counts.indices[place], counts.data[place]
        result.data[place] = weigh(row_blocks.read(result, span), idf, norm, sublinear_tf)

    row_blocks.each_block(counts, work, workers)
    return result


class Tfidf(Pickled):
    """Learns each term's weight from one matrix of counts, and applies the weights to any with the same columns.

    A term that few documents have gets a high weight. To weight one matrix by itself, `tfidf` is shorter.

    Parameters
    ----------
    idf : {"log1p", "smooth", "plain"} or None
        The weight of a term that Nt of the N documents have. `"log1p"` is ln(1 + N/Nt). scikit-learn's two forms are
        `"smooth"`, ln((1 + N)/(1 + Nt)) + 1, and `"plain"`, ln(N/Nt) + 1. With `None` the weight is 1. Empty documents
        count in N.
    norm : {"l1", "l2"} or None
        Scale each row so that its values, or their squares, sum to 1.
    sublinear_tf : bool
        Whether to replace a count c with 1 + ln c before it is weighted.

    Examples
    --------
    >>> model = fastvec.Tfidf().fit([[1, 1], [1, 0]])
    >>> model.weights.round(3).tolist()
    [0.693, 1.099]
    >>> model.transform([[2, 1]]).toarray().round(3).tolist()
    [[1.386, 1.099]]
    """

    __module__ = "fastvec"

    def __init__(self, *, idf: str | None = "log1p", norm: str | None = None, sublinear_tf: bool = False) -> None:
        self.idf, self.norm = checks.choice("idf", idf, IDF_FORMS), checks.choice("norm", norm, NORMS)
        self.sublinear_tf = checks.flag("sublinear_tf", sublinear_tf)
        self._weights: Weights | None = None

    @property
    def weights(self) -> Weights:
        """The weight of each column, as a read-only float64 array. Before `fit`, this raises `NotReadyError`."""
        if self._weights is None:
            raise NotReadyError("This Tfidf has no weights yet. Call fit first.")
        return checks.read_only(self._weights)

    def fit(self, matrix: Counts, *, workers: int | None = None) -> "Tfidf":
        """Learn the weight of each term.

        Parameters
        ----------
        matrix : BagOfWords, sparse matrix or array-like
            Counts, with a row for each document and a column for each term.
        workers : int, optional
            The number of threads. `None` or -1 uses every core that the process may use.

        Returns
        -------
        Tfidf
            This object.

        Examples
        --------
        >>> fastvec.Tfidf(idf="plain").fit([[1, 1], [1, 0]]).weights.round(3).tolist()
        [1.0, 1.693]
        """
        return self._fit(*checked_counts(matrix, workers))

    def _fit(self, counts: Csr, workers: int) -> "Tfidf":
        return self._fit_frequencies(counts.shape[0], document_frequencies(counts, workers))

    def _fit_frequencies(self, documents: int, frequencies: NDArray[np.int64]) -> "Tfidf":
        self._weights = inverse_frequencies(self.idf, documents, frequencies) * (frequencies > 0)
        return self

    def transform(self, matrix: Counts, *, workers: int | None = None) -> "csr_array":
        """Weight counts with the weights that `fit` learned.

        Parameters
        ----------
        matrix : BagOfWords, sparse matrix or array-like
            Counts, with the same columns as those given to `fit`.
        workers : int, optional
            The number of threads. `None` or -1 uses every core that the process may use.

        Returns
        -------
        scipy.sparse.csr_array
            A float64 matrix of the same shape. A term that no document of `fit` had stays zero.

        Raises
        ------
        NotReadyError
            If `fit` has not been called.

        Examples
        --------
        >>> fastvec.Tfidf(norm="l2").fit([[1, 0]]).transform([[3, 5]]).toarray().round(3).tolist()
        [[1.0, 0.0]]
        """
        return self._transform(*checked_counts(matrix, workers)).to_scipy()

    def _transform(self, counts: Csr, workers: int) -> Csr:
        if counts.shape[1] != len(weights := self.weights):
            raise InputError(f"The matrix has {counts.shape[1]:,} columns, and the weights are for {len(weights):,}.")
        columns = np.empty(counts.nnz, index_type(counts.nnz))
        result = Csr.create(counts.indptr, columns, np.empty(counts.nnz), counts.shape[1])
        return weigh_matrix(counts, result, weights, self.norm, self.sublinear_tf, workers)

    def fit_transform(self, matrix: Counts, *, workers: int | None = None) -> "csr_array":
        """Learn the weights from a matrix, and apply them to it.

        Parameters
        ----------
        matrix : BagOfWords, sparse matrix or array-like
            Counts, with a row for each document and a column for each term.
        workers : int, optional
            The number of threads. `None` or -1 uses every core that the process may use.

        Returns
        -------
        scipy.sparse.csr_array
            A float64 matrix of the same shape.

        Examples
        --------
        >>> fastvec.Tfidf().fit_transform([[1, 1], [1, 0]]).toarray().round(3).tolist()
        [[0.693, 1.099], [0.693, 0.0]]
        """
        counts, workers = checked_counts(matrix, workers)
        return self._fit(counts, workers)._transform(counts, workers).to_scipy()

    def save(self, path: PathLike) -> None:
        """Save the options and the weights as a folder, which `Tfidf.load` and `fastvec.load` open.

        Parameters
        ----------
        path : str or path
            The folder to write. A `Tfidf` that was saved there before is replaced.

        Examples
        --------
        >>> fastvec.Tfidf().fit([[1, 1], [1, 0]]).save("weights")
        >>> fastvec.Tfidf.load("weights").weights.round(3).tolist()
        [0.693, 1.099]
        """
        options = {"idf": self.idf, "norm": self.norm, "sublinear_tf": self.sublinear_tf}
        storage.save(path, "Tfidf", {"options": options, "terms": len(self.weights)}, {"weights": self.weights})

    @classmethod
    def load(cls, path: PathLike) -> "Tfidf":
        """Open a `Tfidf` that `save` wrote.

        Parameters
        ----------
        path : str or path
            The folder.

        Returns
        -------
        Tfidf
            It is fitted, and ready for `transform`.
        """
        with storage.opened(path, "Tfidf", verify=True) as saved:
            loaded = cls(**saved.settings["options"])
            loaded._weights = saved.array("weights", np.float64, None)
            return loaded


def checked_counts(matrix: Counts, workers: int | None) -> tuple[Csr, int]:
    counts, workers = matrix.matrix if isinstance(matrix, BagOfWords) else matrix, parallel.resolve_workers(workers)
    return row_blocks.checked_counts("matrix", counts, workers), workers


def tfidf(
    matrix: Counts,
    *,
    idf: str | None = "log1p",
    norm: str | None = None,
    sublinear_tf: bool = False,
    workers: int | None = None,
) -> "csr_array":
    """Weight the counts of documents, so that terms which few of them have weigh most.

    By default a count becomes count × ln(1 + N/Nt), where Nt of the N documents have the term. To apply the same
    weights to other documents later, use `Tfidf`.

    Parameters
    ----------
    matrix : BagOfWords, sparse matrix or array-like
        Counts, with a row for each document and a column for each term. An empty document counts in N.
    idf : {"log1p", "smooth", "plain"} or None
        The weight of a term: ln(1 + N/Nt), scikit-learn's ln((1 + N)/(1 + Nt)) + 1 or ln(N/Nt) + 1, or just 1.
    norm : {"l1", "l2"} or None
        Scale each row so that its values, or their squares, sum to 1.
    sublinear_tf : bool
        Whether to replace a count c with 1 + ln c before it is weighted.
    workers : int, optional
        The number of threads. `None` or -1 uses every core that the process may use.

    Returns
    -------
    scipy.sparse.csr_array
        A float64 matrix of the same shape. Its indices are int32 where they fit.

    Examples
    --------
    >>> bag = fastvec.bag_of_words([["green", "tea"], ["black", "tea"]])
    >>> bag.terms
    ['tea', 'green', 'black']
    >>> fastvec.tfidf(bag).toarray().round(3).tolist()
    [[0.693, 1.099, 0.0], [0.693, 0.0, 1.099]]
    """
    return Tfidf(idf=idf, norm=norm, sublinear_tf=sublinear_tf).fit_transform(matrix, workers=workers)
