"""Sparse rows, stored by column so that a query meets only the rows that share a term with it."""

from typing import Any

import numpy as np

from fastvec import _kernels, machine, sparse
from fastvec.vectors import matrices

PADDING = 16


def _arrays(matrix: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), matrix.data


class SparseRows:
    def __init__(self, rows: Any) -> None:
        self.rows, self.shape = rows, rows.shape
        self.kernel = _kernels.vectorised("search")
        self.inverse_norms = np.concatenate([matrices.inverse_norms("vectors", rows), np.zeros(PADDING)])
        # Hashed features leave most of billions of columns empty, so then only the used ones are stored.
        self._terms = np.unique(rows.indices) if rows.shape[1] > 4 * rows.nnz + 2**20 else None
        self._columns = sparse.transposed(self._on_used_terms(rows), machine.cores())

    def _on_used_terms(self, matrix: Any) -> Any:
        if self._terms is None:
            return matrix
        places = np.searchsorted(self._terms, matrix.indices)
        places[np.append(self._terms, np.int32(-1))[places] != matrix.indices] = len(self._terms)
        return type(matrix)((matrix.data, places, matrix.indptr), shape=(matrix.shape[0], len(self._terms) + 1))

    def queries(self, queries: Any) -> Any:
        return matrices.sparse("queries", queries)

    def cosines(self, queries: np.ndarray, rows: int) -> np.ndarray:
        """The cosine of each dense query with each of the first rows."""
        products = self.rows @ matrices.unit_rows("queries", queries).T.astype(np.float64)
        return (products[:rows].T * self.inverse_norms[:rows]).astype(np.float32)

    def cost(self, queries: Any, k: int, rows: int, workers: int) -> float:
        """Roughly the nanoseconds that these queries will take."""
        offsets, terms = self._columns[0], self._on_used_terms(queries).indices
        return float((offsets[terms + 1] - offsets[terms]).sum()) + queries.shape[0] * (rows / 16 + 60 * (k + 10))

    def offer(self, search: Any, queries: Any, first_query: int, k: int, start: int, stop: int) -> None:
        """Offer ``rows[start:stop]`` to a search."""
        search.score_sparse(_arrays(self._on_used_terms(queries)), self._columns, self.inverse_norms, start, stop)
