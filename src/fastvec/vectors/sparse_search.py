"""Sparse rows, stored by column so that a query meets only the rows that share a term with it."""

from typing import Any

import numpy as np

from fastvec import _kernels, machine, sparse
from fastvec._kernels import cells
from fastvec.vectors import matrices

PADDING = 32
COMMON_SHARE = 1 / 6  # A term is common if more than this share of the rows have it.


class SparseRows:
    """The attributes are the kernel's input: postings.pxd says what they are for."""

    def __init__(self, rows: Any) -> None:
        self.rows, self.shape = rows, rows.shape
        self.kernel = _kernels.vectorised("search")
        self.inverse_norms = np.concatenate([matrices.inverse_norms("vectors", rows), np.zeros(PADDING)])
        # Hashed features leave most of billions of columns empty, so then only the used ones are stored.
        self._terms = np.unique(rows.indices) if rows.shape[1] > 4 * rows.nnz + 2**20 else None
        used = self._on_used_terms(rows)
        self.by_row, self.by_column = sparse.kernel_arrays(used), sparse.transposed(used, machine.cores())
        self.common, self.is_signed = int(COMMON_SHARE * rows.shape[0]), bool(rows.data.min(initial=0) < 0)
        self.common_lengths = np.zeros(len(self.inverse_norms), np.float32)
        if (is_common := np.diff(self.by_column.indptr) > self.common).any():
            squares = cells.squared_lengths(*self.by_row, is_common.view(np.uint8))
            self.common_lengths[:-PADDING] = np.sqrt(squares) * self.inverse_norms[:-PADDING]

    def _on_used_terms(self, matrix: Any) -> Any:
        if self._terms is None:
            return matrix
        places = np.searchsorted(self._terms, matrix.indices)
        places[np.append(self._terms, np.int32(-1))[places] != matrix.indices] = len(self._terms)
        return type(matrix)((matrix.data, places, matrix.indptr), shape=(matrix.shape[0], len(self._terms) + 1))

    def queries(self, queries: Any) -> Any:
        return matrices.sparse("queries", queries)

    def cosines(self, queries: np.ndarray, rows: slice | np.ndarray) -> np.ndarray:
        """The cosine of each dense query with each of these rows."""
        products = self.rows @ matrices.unit_rows("queries", queries).T.astype(np.float64)
        return (products[rows].T * self.inverse_norms[rows]).astype(np.float32)

    def cosine_bounds(self, queries: np.ndarray, leans: np.ndarray, rows: int) -> None:
        """There are none that would be quicker than the cosines."""

    def cost(self, queries: Any, k: int, rows: int, workers: int) -> float:
        """Roughly the nanoseconds that these queries will take."""
        offsets, terms = self.by_column.indptr, self._on_used_terms(queries).indices
        return float((offsets[terms + 1] - offsets[terms]).sum()) + queries.shape[0] * (rows / 16 + 60 * (k + 10))

    def offer(self, search: Any, queries: Any, first_query: int, k: int, start: int, stop: int) -> None:
        """Offer ``rows[start:stop]`` to a search."""
        search.score_sparse(sparse.kernel_arrays(self._on_used_terms(queries)), self, start, stop)
