"""Sparse rows, stored by column so that a query meets only the rows that share a term with it."""

import functools
from typing import Any

import numpy as np

from fastvec._kernels.counts import cells
from fastvec._kernels.search import topk
from fastvec.runtime import machine, sparse
from fastvec.runtime.sparse import Csr
from fastvec.vectors import matrices

PADDING = 32
LEAST_PRUNED_ROWS = 1000
COMMON_SHARE = 1 / 6  # A term is common if more than this share of the rows have it.


class SparseRows:
    """The attributes are the kernel's input: postings.pxd says what they are for."""

    def __init__(self, rows: Csr) -> None:
        self._cells, self.shape, self.kernel = rows, rows.shape, topk
        self.inverse_norms = np.zeros(rows.shape[0] + PADDING)
        self.inverse_norms[:-PADDING] = matrices.inverse_norms("vectors", rows)
        # Hashed features leave most of billions of columns empty, so then only the used ones are stored.
        self._terms = np.unique(rows.indices) if rows.shape[1] > 4 * rows.nnz + 2**20 else None
        self.by_row = self._on_used_terms(rows)
        self.by_column = sparse.transposed(self.by_row, machine.cores())
        self.common, self.is_signed = rows.shape[0], False
        self.common_lengths = np.zeros(len(self.inverse_norms), np.float32)
        if rows.shape[0] >= LEAST_PRUNED_ROWS:
            self.common, self.is_signed = int(COMMON_SHARE * rows.shape[0]), bool(rows.data.min(initial=0) < 0)
            if (is_common := np.diff(self.by_column.indptr) > self.common).any():
                lengths = cells.row_lengths(*self.by_row[:3], is_common.view(np.uint8))
                self.common_lengths[:-PADDING] = lengths * self.inverse_norms[:-PADDING]

    @functools.cached_property
    def rows(self) -> Any:
        return self._cells.to_scipy()

    def _on_used_terms(self, matrix: Csr) -> Csr:
        """In the types that the kernel takes."""
        if self._terms is not None:
            places = np.searchsorted(self._terms, matrix.indices)
            places[np.append(self._terms, np.int32(-1))[places] != matrix.indices] = len(self._terms)
            matrix = matrix._replace(indices=places, shape=(matrix.shape[0], len(self._terms) + 1))
        return Csr(*sparse.kernel_arrays(matrix), matrix.shape)

    def queries(self, queries: Any) -> Csr:
        return self._on_used_terms(matrices.cells_of("queries", queries, copy=False))

    def cosines(self, queries: np.ndarray, rows: slice | np.ndarray) -> np.ndarray:
        """The cosine of each dense query with each of these rows."""
        products = self.rows @ matrices.unit_rows("queries", queries).T.astype(np.float64)
        return (products[rows].T * self.inverse_norms[rows]).astype(np.float32)

    def cosine_bounds(self, queries: np.ndarray, uppers: int, rows: int) -> None:
        """There are none that would be quicker than the cosines."""

    def cost(self, queries: Csr, k: int, rows: int, workers: int) -> float:
        """Roughly the nanoseconds that these queries will take."""
        offsets, terms = self.by_column.indptr, queries.indices
        return float((offsets[terms + 1] - offsets[terms]).sum()) + queries.shape[0] * (rows / 16 + 60 * (k + 10))

    def offer(self, search: Any, queries: Csr, span: tuple[int, int], k: int, start: int, stop: int) -> None:
        """Offer ``rows[start:stop]`` to a search for ``queries[slice(*span)]``."""
        search.score_sparse((queries.indptr[span[0] : span[1] + 1], queries.indices, queries.data), self, start, stop)
