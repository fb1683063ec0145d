"""Turns what users pass as vectors into the float32 matrices that the kernels read, and measures their rows."""

import math
from typing import TYPE_CHECKING, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastvec._kernels.counts import cells
from fastvec._kernels.search import topk
from fastvec.runtime import parallel
from fastvec.runtime.errors import InputError, InputTypeError
from fastvec.runtime.sparse import MAX_INDEX, Csr, is_sparse, kernel_arrays, well_formed

if TYPE_CHECKING:
    from scipy.sparse import csr_array, sparray

Floats: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]
Ids: TypeAlias = NDArray[np.int64]
Rows: TypeAlias = Floats | NDArray[np.float16]
Matrix: TypeAlias = "Floats | csr_array"
MatrixLike: TypeAlias = "ArrayLike | sparray"

BLOCK_VALUES = 1 << 20
# Rows whose largest value is outside this range lose digits in float32, or overflow it.
FLOAT32_RANGE = (1e-30, 1e38)


def not_finite(name: str, row: int) -> InputError:
    return InputError(f"Row {row} of {name} holds NaN or infinity.")


def _check_layout(name: str, matrix: Matrix) -> None:
    if matrix.dtype.kind not in "fiub":
        raise InputTypeError(f"{name} must hold real numbers, not {matrix.dtype}.")
    if matrix.ndim not in (1, 2) or not matrix.shape[-1]:
        raise InputError(f"{name} must be a vector or a matrix with at least one column, not of shape {matrix.shape}.")
    if max(matrix.shape) > MAX_INDEX:
        raise InputError(f"{name} can have at most {MAX_INDEX:,} rows and as many columns.")


def _shifts(largest: Doubles) -> Ids:
    """The power of two that brings each row into float32's range. It changes no cosine."""
    outside = (largest < FLOAT32_RANGE[0]) | (largest > FLOAT32_RANGE[1])
    return np.where(outside & np.isfinite(largest), -np.frexp(largest)[1], 0)


def _row_of_each_value(matrix: "csr_array") -> NDArray[np.int32]:
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def densified(matrix: "sparray") -> Floats:
    return matrix.toarray() if is_sparse(matrix) else matrix


def dense(name: str, matrix: MatrixLike, *, copy: bool = False, rescale: bool = True) -> Floats:
    """A contiguous float32 vector or matrix. With ``rescale``, a row too large or small for float32 is scaled."""
    try:
        array = matrix if type(matrix) is np.ndarray else np.asarray(densified(matrix))
    except ValueError:
        raise InputError(f"The rows of {name} differ in length.") from None
    _check_layout(name, array)
    if array.itemsize <= 4 or array.dtype.kind != "f":
        return array.astype(np.float32, "C", copy=copy)
    result = np.empty(array.shape, np.float32)
    source, target = np.atleast_2d(array, result)
    for start, stop in parallel.spans(len(source), BLOCK_VALUES // source.shape[1] + 1):
        block = source[start:stop]
        try:
            with np.errstate(over="raise", under="raise" if rescale else "ignore"):
                target[start:stop] = block
        except FloatingPointError:
            if not rescale:
                raise InputError(f"{name} holds values too large for float32.") from None
            with np.errstate(all="ignore"):
                target[start:stop] = np.ldexp(block, _shifts(np.abs(block).max(axis=1))[:, None])
    return result


def dense_rows(name: str, matrix: MatrixLike, *, copy: bool = False, rescale: bool = True) -> Rows:
    """As ``dense``, but a float16 matrix stays one. ``as_float32`` converts a block of it when that is needed."""
    if isinstance(matrix, np.ndarray) and matrix.dtype == np.float16 and matrix.ndim == 2:
        _check_layout(name, matrix)
        return np.asarray(matrix).astype(np.float16, "C", copy=copy)
    return dense(name, matrix, copy=copy, rescale=rescale)


def as_float32(rows: Rows) -> Floats:
    """Contiguous, and a copy only if it must be."""
    block = np.ascontiguousarray(rows)
    return topk.widened(block.view(np.uint16)) if block.itemsize == 2 else cast("Floats", block)


def _rescaled(matrix: Csr) -> Doubles:
    """The values of a float64 matrix, with each row brought into float32's range."""
    sizes = np.abs(matrix.data)
    if FLOAT32_RANGE[0] <= sizes.min(initial=1) and sizes.max(initial=1) <= FLOAT32_RANGE[1]:
        return matrix.data
    largest, rows = np.zeros(matrix.shape[0], sizes.dtype), _row_of_each_value(matrix)
    np.fmax.at(largest, rows, sizes)
    return np.ldexp(matrix.data, _shifts(largest)[rows])


def csr(name: str, matrix: "sparray", *, copy: bool = False, rescale: bool = True) -> Csr:
    """As ``dense``, but sparse, and in canonical form. A vector is one row."""
    if not isinstance(matrix, Csr):
        matrix = matrix if is_sparse(matrix) else dense(name, matrix, rescale=rescale)
        _check_layout(name, matrix)
        matrix = well_formed(name, matrix.reshape(1, -1) if matrix.ndim == 1 else matrix)
    offsets, columns, values, shape = matrix
    if values.dtype != np.float32:
        is_wide = values.dtype.kind == "f" and values.itemsize > 4
        with np.errstate(over="ignore"):
            values = (_rescaled(matrix) if rescale and is_wide else values).astype(np.float32)
    elif copy:
        values = values.copy()
    return Csr(offsets.copy(), columns.copy(), values, shape) if copy else Csr(offsets, columns, values, shape)


def inverse_norms(name: str, matrix: "Matrix | Rows | Csr") -> Doubles:
    """One over the length of each row of a converted matrix, or 0 for a zero row. This refuses NaN and infinity."""
    if not isinstance(matrix, np.ndarray):
        lengths = cells.row_lengths(*kernel_arrays(matrix), None)
        if not np.isfinite(lengths).all():
            raise not_finite(name, int(np.isfinite(lengths).argmin()))
        return np.divide(1, lengths, out=lengths, where=lengths > 0)
    inverses = np.empty(len(matrix))
    if matrix.itemsize == 2:
        for start, stop in parallel.spans(len(matrix), BLOCK_VALUES // matrix.shape[1] + 1):
            if (bad := topk.measure(as_float32(matrix[start:stop]), inverses[start:])) >= 0:
                raise not_finite(name, start + bad)
    elif (bad := topk.measure(np.ascontiguousarray(matrix), inverses)) >= 0:
        raise not_finite(name, bad)
    return inverses


def scaled_rows(matrix: Matrix, scales: Doubles) -> Matrix:
    if isinstance(matrix, np.ndarray):
        return np.multiply(matrix, scales[:, None], out=np.empty_like(matrix), casting="same_kind")
    values = (matrix.data * scales[_row_of_each_value(matrix)]).astype(np.float32)
    return type(matrix)((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def unit_rows(name: str, matrix: Matrix) -> Matrix:
    """The rows of a converted matrix at length 1. Zero rows stay zero."""
    return scaled_rows(matrix, inverse_norms(name, matrix))


def pair_cosine(first: Floats, second: Floats) -> np.float64:
    """That type is a ``float``, and also has the methods of gensim's NumPy scalar."""
    x, y = first.astype(np.float64), second.astype(np.float64)
    squares = x.dot(x) * y.dot(y)
    return np.float64(np.float32(x.dot(y) / math.sqrt(squares)) if squares else 0)


def highest(values: NDArray[np.floating], count: int) -> tuple[NDArray[np.floating], Ids]:
    """The greatest values, best first, and their places. Ties go to the lower place."""
    if not (count := min(count, len(values))):
        return values[:0], np.zeros(0, np.int64)
    # The maxima of some groups give a floor for them, which leaves few to sort. np.partition is several times slower.
    groups = min(max(4 * count, 256), len(values))
    maxima = values[: len(values) // groups * groups].reshape(-1, groups).max(axis=0)
    places = np.flatnonzero(values >= np.sort(maxima)[-count])
    places = places[np.argsort(-values[places], kind="stable")[:count]]
    return values[places], places
