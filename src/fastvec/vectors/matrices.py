"""Turns what users pass as vectors into the float32 matrices that the kernels read."""

import math
from typing import Any

import numpy as np

from fastvec._kernels.counts import cells
from fastvec._kernels.search import topk
from fastvec.runtime import parallel
from fastvec.runtime.errors import InputError, InputTypeError
from fastvec.runtime.sparse import MAX_INDEX, Csr, is_sparse, kernel_arrays, well_formed

BLOCK_VALUES = 1 << 20
# Rows whose largest value is outside this range lose digits in float32, or overflow it.
FLOAT32_RANGE = (1e-30, 1e38)


def not_finite(name: str, row: int) -> InputError:
    return InputError(f"Row {row} of {name} holds NaN or infinity.")


def _check_layout(name: str, matrix: Any) -> None:
    if matrix.dtype.kind not in "fiub":
        raise InputTypeError(f"{name} must hold real numbers, not {matrix.dtype}.")
    if matrix.ndim not in (1, 2) or not matrix.shape[-1]:
        raise InputError(f"{name} must be a vector or a matrix with at least one column, not of shape {matrix.shape}.")
    if max(matrix.shape) > MAX_INDEX:
        raise InputError(f"{name} can have at most {MAX_INDEX:,} rows and as many columns.")


def _shifts(largest: np.ndarray) -> np.ndarray:
    """The power of two that brings each row into float32's range. It changes no cosine."""
    outside = (largest < FLOAT32_RANGE[0]) | (largest > FLOAT32_RANGE[1])
    return np.where(outside & np.isfinite(largest), -np.frexp(largest)[1], 0)


def dense(name: str, matrix: Any, *, copy: bool = False, rescale: bool = True) -> np.ndarray:
    """A contiguous float32 vector or matrix. With ``rescale``, a row too large or small for float32 is scaled."""
    try:
        matrix = np.asarray(matrix.toarray() if is_sparse(matrix) else matrix)
    except ValueError:
        raise InputError(f"The rows of {name} differ in length.") from None
    _check_layout(name, matrix)
    if matrix.dtype.kind != "f" or matrix.itemsize <= 4:
        return np.array(matrix, np.float32, order="C") if copy else np.ascontiguousarray(matrix, np.float32)
    result = np.empty(matrix.shape, np.float32)
    source, target = np.atleast_2d(matrix, result)
    for start, stop in parallel.spans(len(source), BLOCK_VALUES // source.shape[1] + 1):
        try:
            with np.errstate(over="raise", under="raise" if rescale else "ignore"):
                target[start:stop] = source[start:stop]
        except FloatingPointError:
            if not rescale:
                raise InputError(f"{name} holds values too large for float32.") from None
            block = source[start:stop]
            with np.errstate(all="ignore"):
                target[start:stop] = np.ldexp(block, _shifts(np.abs(block).max(axis=1))[:, None])
    return result


def check_finite(name: str, matrix: np.ndarray) -> None:
    for start, stop in parallel.spans(len(matrix), BLOCK_VALUES // matrix.shape[1] + 1):
        if not np.isfinite(matrix[start:stop]).all():
            raise not_finite(name, start + int(np.isfinite(matrix[start:stop]).all(axis=1).argmin()))


def row_of_each_value(matrix: Any) -> np.ndarray:
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def _rescaled(matrix: Csr) -> np.ndarray:
    """The values of a float64 matrix, with each row brought into float32's range."""
    sizes = np.abs(matrix.data)
    if FLOAT32_RANGE[0] <= sizes.min() and sizes.max() <= FLOAT32_RANGE[1]:
        return matrix.data
    largest, rows = np.zeros(matrix.shape[0], sizes.dtype), row_of_each_value(matrix)
    np.fmax.at(largest, rows, sizes)
    return np.ldexp(matrix.data, _shifts(largest)[rows])


def cells_of(name: str, matrix: Any, *, copy: bool, rescale: bool = True) -> Csr:
    """A finite float32 matrix in canonical form. A vector is one row."""
    if not isinstance(matrix, Csr):
        if not is_sparse(matrix):
            matrix = np.atleast_2d(dense(name, matrix, rescale=rescale))
        _check_layout(name, matrix)
        matrix = well_formed(name, matrix.reshape(1, -1) if matrix.ndim == 1 else matrix)
    offsets, columns, values, shape = matrix
    if values.dtype != np.float32:
        is_wide = values.dtype.kind == "f" and values.dtype.itemsize > 4
        with np.errstate(over="ignore"):
            values = (_rescaled(matrix) if rescale and is_wide and len(values) else values).astype(np.float32)
    elif copy:
        values = values.copy()
    if not np.isfinite(values).all():
        raise not_finite(name, int(row_of_each_value(matrix)[np.isfinite(values).argmin()]))
    return Csr(offsets.copy(), columns.copy(), values, shape) if copy else Csr(offsets, columns, values, shape)


def sparse(name: str, matrix: Any, *, rescale: bool = True) -> Any:
    """As ``cells_of``, in a ``csr_array`` of its own."""
    return cells_of(name, matrix, copy=True, rescale=rescale).to_scipy()


def inverse_norms(name: str, matrix: Any) -> np.ndarray:
    """One over the length of each row of a prepared matrix, in float64, or 0 for a zero row."""
    if not isinstance(matrix, np.ndarray):
        lengths = cells.row_lengths(*kernel_arrays(matrix), None)
        if not np.isfinite(lengths).all():
            raise not_finite(name, int(np.isfinite(lengths).argmin()))
        return np.divide(1, lengths, out=lengths, where=lengths > 0)
    inverses = np.empty(len(matrix))
    if (bad := topk.measure(np.ascontiguousarray(matrix), 0, len(matrix), inverses)) >= 0:
        raise not_finite(name, bad)
    return inverses


def unit_rows(name: str, matrix: Any) -> Any:
    """The rows of a prepared matrix at length 1. Zero rows stay zero."""
    scales = inverse_norms(name, matrix)
    if not is_sparse(matrix):
        return np.multiply(matrix, scales[:, None], out=np.empty_like(matrix), casting="same_kind")
    data = (matrix.data * scales[row_of_each_value(matrix)]).astype(np.float32)
    return type(matrix)((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def pair_cosine(x: np.ndarray, y: np.ndarray) -> float:
    x, y = x.astype(np.float64), y.astype(np.float64)
    squares = x.dot(x) * y.dot(y)
    return float(np.float32(x.dot(y) / math.sqrt(squares))) if squares else 0.0


def highest(values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The greatest values, best first, and their places. Ties go to the lower place."""
    if not (count := min(count, len(values))):
        return values[:0], np.zeros(0, np.int64)
    # The maxima of some groups give a floor for them, which leaves few to sort. np.partition is several times slower.
    groups = min(max(4 * count, 256), len(values))
    maxima = values[: len(values) // groups * groups].reshape(-1, groups).max(axis=0)
    places = np.flatnonzero(values >= np.sort(maxima)[-count])
    places = places[np.argsort(-values[places], kind="stable")[:count]]
    return values[places], places
