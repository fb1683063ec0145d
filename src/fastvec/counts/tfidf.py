"""Weights a document's counts by how rare each term is among the documents."""

from typing import Any

import numpy as np

from fastvec._kernels.counts import cells
from fastvec._kernels.text import numbering
from fastvec.counts.bag import BagOfWords
from fastvec.runtime import checks, parallel, row_blocks, storage
from fastvec.runtime.errors import InputError, NotReadyError
from fastvec.runtime.files import PathLike
from fastvec.runtime.sparse import Csr, index_type

FORMS = {
    "log1p": lambda documents, having: np.log1p(documents / having),
    "smooth": lambda documents, having: np.log((documents + 1) / (having + 1)) + 1,
    "plain": lambda documents, having: np.log(documents / having) + 1,
    None: lambda documents, having: np.ones(len(having)),
}
NORMS = {None: 0, "l1": 1, "l2": 2}


def document_frequencies(matrix: Any, workers: int) -> np.ndarray:
    having = np.zeros(width := matrix.shape[1], np.int64)

    def count(_: int, span: tuple[int, int]) -> np.ndarray:
        columns, values = np.ascontiguousarray(matrix.indices[slice(*span)], np.int32), matrix.data[slice(*span)]
        numbering.count(columns if values.min() > 0 else columns[values > 0], counts := np.zeros(width, np.int32))
        return counts

    parallel.run(
        count, parallel.spans(matrix.nnz, min(4 * row_blocks.TASK_CELLS + 8 * width, 2**30)), workers, having.__iadd__
    )
    return having


def inverse_frequencies(form: str | None, documents: int, having: np.ndarray) -> np.ndarray:
    """A term that no document has weighs 0, where the formula would make it infinite."""
    with np.errstate(divide="ignore", invalid="ignore"):
        weights = FORMS[form](documents, having)
    weights[~np.isfinite(weights)] = 0
    return weights


def weigh(
    offsets: np.ndarray, columns: np.ndarray, values: np.ndarray, weights: np.ndarray, norm: str | None, sublinear: bool
) -> np.ndarray:
    """Turn the float64 counts of some rows into their new values, in place."""
    if sublinear:
        is_counted = values > 0
        np.add(np.log(values, out=values, where=is_counted), is_counted, out=values)
    cells.weigh(offsets, columns, values, weights, NORMS[norm])
    return values


def weigh_rows(matrix: Any, result: Any, weights: np.ndarray, norm: str | None, sublinear: bool, workers: int) -> None:
    """Write the matrix's columns and new values to ``result``, which has its offsets and may be the matrix itself."""

    def work(_: int, span: tuple[int, int]) -> None:
        place = slice(matrix.indptr[span[0]], matrix.indptr[span[1]])
        result.indices[place], result.data[place] = matrix.indices[place], matrix.data[place]
        result.data[place] = weigh(*row_blocks.read(result, span), weights, norm, sublinear)

    row_blocks.each_block(matrix, work, workers)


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

    def fit(self, matrix: Any, *, workers: int | None = None) -> "Tfidf":
        workers = parallel.resolve_workers(workers)
        return self._fit(_counts(matrix, workers), workers)

    def _fit(self, counts: Csr, workers: int) -> "Tfidf":
        having = document_frequencies(counts, workers)
        self._weights = inverse_frequencies(self.idf, counts.shape[0], having) * (having > 0)
        return self

    def transform(self, matrix: Any, *, workers: int | None = None) -> Any:
        """A float64 ``csr_array``. A term that no document of ``fit`` had stays zero."""
        workers = parallel.resolve_workers(workers)
        return self._transform(_counts(matrix, workers), workers).to_scipy()

    def _transform(self, counts: Csr, workers: int) -> Csr:
        if counts.shape[1] != len(weights := self.weights):
            raise InputError(f"The matrix has {counts.shape[1]:,} columns, and the weights are for {len(weights):,}.")
        columns = np.empty(counts.nnz, index_type(counts.nnz))
        result = Csr.create(counts.indptr, columns, np.empty(counts.nnz), counts.shape[1])
        weigh_rows(counts, result, weights, self.norm, self.sublinear_tf, workers)
        return result

    def fit_transform(self, matrix: Any, *, workers: int | None = None) -> Any:
        workers = parallel.resolve_workers(workers)
        counts = _counts(matrix, workers)
        return self._fit(counts, workers)._transform(counts, workers).to_scipy()

    def save(self, path: PathLike) -> None:
        options = {"idf": self.idf, "norm": self.norm, "sublinear_tf": self.sublinear_tf}
        storage.save(path, "Tfidf", {"options": options, "terms": len(self.weights)}, {"weights": self.weights})

    @classmethod
    def load(cls, path: PathLike) -> "Tfidf":
        with storage.opened(path, "Tfidf", verify=True) as saved:
            loaded = cls(**saved.settings["options"])
            loaded._weights = saved.array("weights", np.float64, None)
            return loaded


def _counts(matrix: Any, workers: int) -> Csr:
    return row_blocks.checked_counts("matrix", matrix.matrix if isinstance(matrix, BagOfWords) else matrix, workers)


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
