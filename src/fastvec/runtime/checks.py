"""Checks of single arguments, with one wording for each kind of mistake."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from fastvec.runtime.errors import InputError, InputTypeError

Option = TypeVar("Option")
Scalar = TypeVar("Scalar", bound=np.generic)


def integer(name: str, value: object, minimum: int = 1, maximum: int = 2**63 - 1) -> int:
    if type(value) is not int and not isinstance(value, Integral):
        raise InputTypeError(f"{name} must be a whole number, not {value!r}.")
    if (whole := int(value)) < minimum:
        raise InputError(f"{name} must be at least {minimum}, not {value}.")
    if whole > maximum:
        raise InputError(f"{name} can be at most {maximum:,}, not {whole:,}.")
    return whole


def number(name: str, value: object, minimum: float = -math.inf, maximum: float = math.inf) -> float:
    if not isinstance(value, Real):
        raise InputTypeError(f"{name} must be a number, not {value!r}.")
    if not math.isfinite(value):
        raise InputError(f"{name} must be finite, not {value}.")
    if float(value) < minimum:
        raise InputError(f"{name} must be at least {minimum:g}, not {value}.")
    if float(value) > maximum:
        raise InputError(f"{name} can be at most {maximum:g}, not {value}.")
    return float(value)


def positive(name: str, value: object) -> float:
    if (checked := number(name, value)) <= 0:
        raise InputError(f"{name} must be greater than 0, not {value}.")
    return checked


def flag(name: str, value: object) -> bool:
    if not isinstance(value, Integral | np.bool_) or value not in (0, 1):
        raise InputError(f"{name} must be 0 or 1 (False or True), not {value!r}.")
    return bool(value)


def choice(name: str, value: Option, options: Collection[object]) -> Option:
    if value not in list(options):
        raise InputError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}.")
    return value


def same_width(first: tuple[str, int], second: tuple[str, int]) -> None:
    if first[1] != second[1]:
        raise InputError(f"The widths differ: {first[1]:,} for {first[0]}, {second[1]:,} for {second[0]}.")


def read_only(array: NDArray[Scalar]) -> NDArray[Scalar]:
    """A view that cannot be written to. The array itself stays as it is."""
    view = array.view(np.ndarray)
    view.flags.writeable = False
    return view
