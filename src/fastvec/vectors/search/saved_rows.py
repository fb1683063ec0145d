"""A matrix as parts of a saved folder: dense in float32 or float16, or sparse."""

import numpy as np

from fastvec.runtime import storage
from fastvec.runtime.errors import InputError
from fastvec.runtime.sparse import well_formed
from fastvec.vectors.matrices import Matrix

DTYPES = (np.dtype(np.float32), np.dtype(np.float16))


def saved_parts(matrix: Matrix) -> storage.Parts:
    if isinstance(matrix, np.ndarray):
        return {"vectors": matrix}
    return {"values": matrix.data, "columns": matrix.indices, "row_offsets": matrix.indptr}


def load_matrix(saved: storage.Saved, shape: tuple[int, int]) -> Matrix:
    """Dense rows are mapped, and a large matrix of them is not yet checked against its checksum."""
    if saved.has("vectors"):
        if (matrix := saved.mapped("vectors", None, *shape)).dtype not in DTYPES:
            raise InputError(f"its vectors are {matrix.dtype}, which this version of fastvec does not read.")
        return matrix
    from scipy.sparse import csr_array

    indices = saved.array("columns", None, None), saved.array("row_offsets", None, None)
    stored = csr_array((saved.array("values", np.float32, None), *indices), shape)
    return well_formed("The matrix", stored).to_scipy().astype(np.float32, copy=False)
