"""Sparse rows, stored by column so that a query meets only the rows that share a term with it.

The kernel's ``postings.pxd`` chooses each query's way through them.
"""

import functools

import numpy as np

from fastvec._kernels.search import topk
from fastvec.runtime import machine, sparse
from fastvec.runtime.sparse import Csr
from fastvec.vectors import matrices
from fastvec.vectors.matrices import Floats, Ids, Matrix
from fastvec.vectors.search import metrics
from fastvec.vectors.search.request import Request

MIN_SCREENED_ROWS = 1000  # Among fewer, the screen saves less than its exact scores cost.
COMMON_SHARE = 1 / 16  # A term is common if more than this share of the rows have it.


class SparseIndex:
    """Rows that nobody changes. Everything is prepared at once."""

    def __init__(self, rows: Csr, metric: str) -> None:
        self._rows, self.shape, self.metric = rows, rows.shape, metric
        count, width = rows.shape
        self._scales, self.max_norm = metrics.row_scales(rows, metric)
        # Hashed features leave most of billions of columns empty, so then only the used ones are stored.
        self._used_columns = np.unique(rows.indices) if width > 4 * rows.nnz + 2**20 else None
        by_row = self.on_stored_columns(rows)
        by_column = sparse.transposed(by_row, machine.cores())
        self._column_offsets = by_column.indptr

        scales = np.zeros(count + topk.SPARSE_PADDING)
        scales[:count] = self._scales
        common = int(COMMON_SHARE * count) + 1 if count >= MIN_SCREENED_ROWS else 0
        self._inverted = topk.InvertedIndex(by_row[:3], by_column[:3], scales, common)

    @functools.cached_property
    def vectors(self) -> Matrix:
        return self._rows.to_scipy()

    def on_stored_columns(self, matrix: Csr) -> Csr:
        """In the types that the kernel takes. Columns that are not stored become one empty column, the last."""
        if (used := self._used_columns) is not None:
            places = np.searchsorted(used, matrix.indices)
            places[np.append(used, np.int32(-1))[places] != matrix.indices] = len(used)
            matrix = matrix._replace(indices=places, shape=(matrix.shape[0], len(used) + 1))
        return Csr(*sparse.kernel_arrays(matrix), matrix.shape)

    def prepare_for(self, request: Request, workers: int | None) -> float:
        """Return roughly the nanoseconds that this request will take: one for each cell that it visits, and more."""
        assert isinstance(request.queries, Csr)
        offsets, terms = self._column_offsets, request.queries.indices
        per_query = request.rows / 16 + 60 * (request.k + 10)
        return float((offsets[terms + 1] - offsets[terms]).sum()) + len(request.scales) * per_query

    def offer(self, search: "topk.Search", request: Request, start: int, stop: int) -> None:
        assert isinstance(request.queries, Csr)
        search.score_sparse(request.queries[:3], self._inverted, start)

    def cosines(self, queries: Floats, rows: slice | Ids) -> Floats:
        """The cosine of each dense query with each of these rows. The metric must be the cosine."""
        products = self.vectors @ matrices.unit_rows("queries", queries).T.astype(np.float64)
        return (products[rows].T * self._scales[rows]).astype(np.float32)

    def cosine_bounds(self, queries: Floats, uppers: int, rows: int) -> None:
        """There are none that would be quicker than the cosines."""
