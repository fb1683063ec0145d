"""Weights a document's counts by how rare each term is among the documents."""

from typing import Any

import numpy as np

from fastvec import checks, parallel, storage
from fastvec._kernels import cells, numbering
from fastvec.counts import rows
from fastvec.counts.bag import BagOfWords
from fastvec.errors import InputError, NotReadyError
from fastvec.files import PathLike
from fastvec.sparse import Csr

FORMS = {
    "log1p": lambda documents, having: np.log1p(documents / having),
    "smooth": lambda documents, having: np.log((documents + 1) / (having + 1)) + 1,
    "plain": lambda documents, having: np.log(documents / having) + 1,
    None: lambda documents, having: np.ones(len(having)),
}
NORMS = {None: 0, "l1": 1, "l2": 2}


def document_frequencies(columns: np.ndarray, values: np.ndarray, width: int) -> np.ndarray:
    having = np.zeros(width, np.int64)
    for start, stop in parallel.spans(len(columns), 16 * rows.TASK_CELLS):
        block = np.ascontiguousarray(columns[start:stop], np.int32)
        numbering.count(block if values[start:stop].min() > 0 else block[values[start:stop] > 0], having)
    return having


def inverse_frequencies(form: str | None, documents: int, having: np.ndarray) -> np.ndarray:
    """A term that no document has weighs 0, where the formula would make it infinite."""
    with np.errstate(divide="ignore", invalid="ignore"):
        weights = FORMS[form](documents, having)
    weights[~np.isfinite(weights)] = 0
    return weights


def weighted(
    offsets: np.ndarray, columns: np.ndarray, counts: np.ndarray, weights: np.ndarray, norm: str | None, sublinear: bool
) -> np.ndarray:
    """The new values of some rows."""
    values = counts.astype(np.float64)
    if sublinear:
        is_counted = values > 0
        np.add(np.log(values, out=values, where=is_counted), is_counted, out=values)
    cells.weigh(offsets, columns, values, weights, NORMS[norm])
    return values


def weigh_rows(
    matrix: Any, target: np.ndarray, weights: np.ndarray, norm: str | None, sublinear: bool, workers: int
) -> None:
    """Write the matrix's new values to ``target``, which may be its own."""

    def work(_: int, span: tuple[int, int]) -> None:
        values = weighted(*rows.read(matrix, span), weights, norm, sublinear)
        target[matrix.indptr[span[0]] : matrix.indptr[span[1]]] = values

    rows.each_block(matrix, work, workers)


class Tfidf:
    """Learns each term's weight from one matrix of counts, and applies it to any with the same columns.

    With N documents, of which Nt have the term, ``idf`` is ``"log1p"`` for ln(1 + N/Nt), scikit-learn's ``"smooth"``
    for ln((1 + N)/(1 + Nt)) + 1, or its ``"plain"`` for ln(N/Nt) + 1. ``sublinear_tf`` turns a count c into 1 + ln c.
    """

    def __init__(self, *, idf: str | None = "log1p", norm: str | None = None, sublinear_tf: bool = False) -> None:
        self.idf, self.norm = checks.choice("idf", idf, FORMS), checks.choice("norm", norm, NORMS)
        self.sublinear_tf = checks.flag("sublinear_tf", sublinear_tf)
        self._weights: np.ndarray | None = None

    @property
    def weights(self) -> np.ndarray:
        if self._weights is None:
            raise NotReadyError("This Tfidf has no weights yet. Call fit first.")
        return checks.read_only(self._weights)

    def fit(self, matrix: Any) -> "Tfidf":
        return self._fit(_counts(matrix))

    def _fit(self, counts: Csr) -> "Tfidf":
        having = document_frequencies(counts.indices, counts.data, counts.shape[1])
        self._weights = inverse_frequencies(self.idf, counts.shape[0], having) * (having > 0)
        return self

    def transform(self, matrix: Any, *, workers: int | None = None) -> Any:
        """A float64 ``csr_array``. A term that no document of ``fit`` had stays zero."""
        return self._transform(_counts(matrix), workers)

    def _transform(self, counts: Csr, workers: int | None) -> Any:
        if counts.shape[1] != len(weights := self.weights):
            raise InputError(f"The matrix has {counts.shape[1]:,} columns, and the weights are for {len(weights):,}.")
        values = np.empty(counts.nnz)
        weigh_rows(counts, values, weights, self.norm, self.sublinear_tf, parallel.resolve_workers(workers))
        return Csr.create(counts.indptr, counts.indices.copy(), values, counts.shape[1]).to_scipy()

    def fit_transform(self, matrix: Any, *, workers: int | None = None) -> Any:
        counts = _counts(matrix)
        return self._fit(counts)._transform(counts, workers)

    def save(self, path: PathLike) -> None:
        options = {"idf": self.idf, "norm": self.norm, "sublinear_tf": self.sublinear_tf}
        storage.save(path, "Tfidf", {"options": options, "terms": len(self.weights)}, {"weights": self.weights})

    @classmethod
    def load(cls, path: PathLike) -> "Tfidf":
        with storage.opened(path, "Tfidf", verify=True) as saved:
            loaded = cls(**saved.settings["options"])
            loaded._weights = saved.array("weights", np.float64, None)
            return loaded


def _counts(matrix: Any) -> Csr:
    return rows.checked_counts("matrix", matrix.matrix if isinstance(matrix, BagOfWords) else matrix)


def tfidf(
    matrix: Any,
    *,
    idf: str | None = "log1p",
    norm: str | None = None,
    sublinear_tf: bool = False,
    workers: int | None = None,
) -> Any:
    """Weight a document-term matrix, or a bag of words, by its own document frequencies. See :class:`Tfidf`."""
    return Tfidf(idf=idf, norm=norm, sublinear_tf=sublinear_tf).fit_transform(matrix, workers=workers)
