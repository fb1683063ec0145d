"""Checks arrays of ids and offsets, which the kernels then trust."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastvec._kernels.text import Offsets
from fastvec.runtime import parallel
from fastvec.runtime.errors import InputError, InputTypeError

BLOCK_OFFSETS = 1 << 22


def integers(name: str, values: ArrayLike) -> NDArray[np.integer]:
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"The rows of {name} differ in length. For lists of ids, use Corpus.from_tokens.") from None
    if array.size and array.dtype.kind not in "iu":
        raise InputTypeError(f"{name} must be integers, not {array.dtype}.")
    return array


def step_range(offsets: Offsets) -> tuple[int, int]:
    """The least and the greatest of 0 and the differences, without an array of them all."""
    least = greatest = 0
    for start, stop in parallel.spans(len(offsets) - 1, BLOCK_OFFSETS):
        block = offsets[start : stop + 1]
        steps = np.diff(block)
        least, greatest = min(least, int(steps.min()), int(block.min())), max(greatest, int(steps.max()))
    return least, greatest


def checked_offsets(name: str, values: ArrayLike, total: int) -> Offsets:
    offsets = np.ascontiguousarray(integers(name, values), np.int64)
    if offsets.ndim != 1 or not len(offsets) or offsets[0] or offsets[-1] != total or step_range(offsets)[0] < 0:
        raise InputError(f"{name} must start at 0, never fall, and end at {total:,}.")
    return offsets


def check_ids(ids: NDArray[np.integer], limit: int) -> int:
    """Return the highest id."""
    if ids.min(initial=0) < 0:
        raise InputError(f"ids[{ids.argmin()}] is {ids.min()}, and ids cannot be negative.")
    highest = int(ids.max()) if len(ids) else -1
    if highest >= limit:
        raise InputError(f"ids[{ids.argmax()}] is {highest}, past the vocabulary: ids must be below {limit:,}.")
    return highest
