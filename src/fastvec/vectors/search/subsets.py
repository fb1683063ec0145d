"""Where a filter allows few rows, they are gathered into a small index. Otherwise the kernel tests what it finds."""

from typing import TYPE_CHECKING, cast

import numpy as np

from fastvec.runtime.sparse import Csr, is_sparse
from fastvec.vectors import matrices
from fastvec.vectors.matrices import Ids, MatrixLike
from fastvec.vectors.search.dense_index import DenseIndex
from fastvec.vectors.search.request import Request
from fastvec.vectors.search.sparse_index import SparseIndex

if TYPE_CHECKING:
    from scipy.sparse import sparray

MAX_GATHERED_SHARE = 0.25  # More would take much memory, and save little.
QUERIES_PER_GATHER = 20  # A dense row costs about so many single queries to gather, and to search as it is.
QUERIES_PER_READ = 7  # In a batch, so many queries cost as much as a single one, which waits for memory.
# The kernel can score a sparse query's allowed rows where they lie, so only a long batch repays another index.
MIN_SPARSE_QUERIES, MIN_SPARSE_COST = 16, 2e6


def gathering_pays(index: DenseIndex | SparseIndex, request: Request) -> bool:
    assert request.allowed
    count, share = len(request.scales), len(request.allowed.ids) / max(request.rows, 1)
    if share > MAX_GATHERED_SHARE:
        return False
    if isinstance(index, SparseIndex):
        return count >= MIN_SPARSE_QUERIES and index.prepare_for(request, 1) >= MIN_SPARSE_COST
    reads = 1 + count / QUERIES_PER_READ
    return share * (reads + QUERIES_PER_GATHER) < reads


def gathered(index: DenseIndex | SparseIndex, ids: Ids) -> DenseIndex | SparseIndex:
    """An index of these rows, which gives the same scores."""
    if isinstance(index, SparseIndex):
        return SparseIndex(matrices.csr("vectors", rows_of(index.vectors, ids)), index.metric)
    return DenseIndex(index.vectors.take(ids, axis=0), index.metric, ids)


def rows_of(matrix: MatrixLike, ids: Ids) -> MatrixLike:
    """Of a matrix that has been checked, in any form."""
    if isinstance(matrix, Csr):
        return matrix.to_scipy()[ids]
    return cast("sparray", matrix).tocsr()[ids] if is_sparse(matrix) else np.asarray(matrix)[ids]
