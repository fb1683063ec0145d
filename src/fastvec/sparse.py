"""Makes sure that a caller's sparse matrix is safe to hand to kernels, SciPy's own included."""

from typing import Any

import numpy as np

from fastvec.errors import InputError


def well_formed(name: str, matrix: Any) -> Any:
    """A dense or sparse matrix as a canonical ``csr_array``. One that is that already shares its memory."""
    from scipy import sparse

    try:
        if getattr(matrix, "format", None) in ("csr", "csc", "bsr"):
            # SciPy converts these without a look at their indices. Its check may change what it checks.
            matrix = type(matrix)((matrix.data, matrix.indices, matrix.indptr), matrix.shape)
            if (matrix.indptr[1:] < matrix.indptr[:-1]).any():
                raise ValueError("indptr must never fall")
            matrix.check_format(full_check=True)
            if matrix.format != "bsr" and matrix.has_canonical_format:
                return sparse.csr_array(matrix)
        # Repeated cells are summed, which narrow types could not hold.
        cells = sparse.coo_array(matrix if sparse.issparse(matrix) else np.asarray(matrix, np.float64))
        wide = np.promote_types(cells.dtype, np.float64)
        return sparse.coo_array((cells.data.astype(wide), (cells.row, cells.col)), cells.shape).tocsr()
    except ValueError as error:
        raise InputError(f"{name} is not a valid sparse matrix: {error}.") from None
