"""Checks the ids and masks by which a caller chooses rows."""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastvec.runtime.errors import InputError, InputTypeError
from fastvec.vectors.matrices import Ids

Mask: TypeAlias = NDArray[np.bool_]
Selection: TypeAlias = Iterable[int] | Mask


def _flat(name: str, given: Selection) -> NDArray[np.generic]:
    try:
        array = np.asarray(given if hasattr(given, "__array__") else list(given))
    except (TypeError, ValueError):
        raise InputTypeError(f"{name} must be one flat list, not {given!r:.40}.") from None
    if array.ndim != 1:
        raise InputError(f"{name} must be one flat list, not of shape {array.shape}.")
    return array


def checked_ids(name: str, given: Selection, count: int) -> Ids:
    """Ids below ``count``, in their order."""
    if (array := _flat(name, given)).size and array.dtype.kind not in "iu":
        raise InputTypeError(f"{name} must hold row ids, which are whole numbers, not {array.dtype}.")
    ids = array.astype(np.int64, copy=False)
    if len(unknown := array[(ids < 0) | (ids >= count)]):
        raise InputError(f"{name} holds {unknown[0]}, which is no row's id: ids are at least 0 and below {count:,}.")
    return ids


def allowed_mask(allowed: Selection, count: int) -> Mask:
    """A new mask over ``count`` ids, from a mask or from ids."""
    if (array := _flat("allowed", allowed)).dtype == bool:
        if len(array) != count:
            raise InputError(f"allowed is a mask of {len(array):,} values, but it needs {count:,}: one for each id.")
        return array.astype(bool)
    mask = np.zeros(count, bool)
    mask[checked_ids("allowed", array, count)] = True
    return mask
