"""Reads a pickle as data. Every class or function that it names gets an inert stand-in, or is refused.

NumPy's own constructors are not called either, since they trust the state that a pickle gives them.
"""

import collections
import pickle
import re
from collections.abc import Callable
from typing import IO, Any

import numpy as np

from fastvec.runtime.errors import InputError

Value = Any  # Whatever a pickle holds.

NUMBERS = re.compile(r"b1|[iu][1248]|f[248]|[SU]\d{1,6}")
# A model's random state and its hash function mean nothing here. Some classes are named, and never made.
UNUSED = re.compile(r"numpy\.random\..*|numpy\.ndarray|builtins\.(hash|object|int|long)")


class Stored:
    """An object of gensim's, or of another class that means nothing here. ``state`` has its attributes."""

    name = ""
    state: dict[str, Value]

    def __new__(cls, *_: Value, **__: Value) -> "Stored":
        stored = super().__new__(cls)
        stored.state = {}
        return stored

    def __setstate__(self, state: Value) -> None:
        self.state = state if isinstance(state, dict) else {}


class _Type:
    """A NumPy dtype. Structured ones have a code that is not allowed."""

    def __init__(self, code: str, *_: Value) -> None:
        self.code, self.order = code, "="

    def __setstate__(self, state: Value) -> None:
        self.order = state[1]

    def checked(self) -> np.dtype[Any]:
        if not NUMBERS.fullmatch(self.code) or self.order not in ("<", ">", "|", "="):
            raise ValueError(f"it holds an array of the type {self.code!r:.40}")
        return np.dtype(self.order + self.code)


def _as_bytes(data: Value) -> bytes:
    return data.encode("latin-1") if isinstance(data, str) else data  # Python 2 had one type for both.


class _Array:
    def __init__(self, *_: Value) -> None:
        self.value: Value = None

    def __setstate__(self, state: Value) -> None:
        shape, kind, is_fortran, data = state[-4:]
        self.value = data if kind.code.startswith("O") else _from_buffer(data, kind, shape, "F" if is_fortran else "C")


def _from_buffer(data: Value, kind: _Type, shape: Value, order: Value, *_: Value) -> Value:
    return np.frombuffer(_as_bytes(data), kind.checked()).reshape(shape, order=order)


def _scalar(kind: _Type, data: Value) -> Value:
    return np.frombuffer(_as_bytes(data), kind.checked())[0].item() if data else ""


def _instance(kind: type, *_: Value) -> Stored:
    if not issubclass(kind, Stored):
        raise ValueError("it makes an object in a way that gensim does not")
    return kind()


def unwrapped(value: Value) -> Value:
    """NumPy's array in place of its stand-in. An array of objects is a list."""
    return value.value if isinstance(value, _Array) else value


BUILDERS: dict[str, Callable[..., Value]] = {
    "numpy.dtype": _Type,
    "numpy.core.multiarray._reconstruct": _Array,
    "numpy.core.multiarray.scalar": _scalar,
    "numpy.core.numeric._frombuffer": _from_buffer,
    "_codecs.encode": lambda text, _: _as_bytes(text),
    "copyreg._reconstructor": _instance,
    "collections.defaultdict": lambda *_: {},
    "collections.OrderedDict": lambda items=(): collections.OrderedDict(items),
    "builtins.set": lambda items=(): set(items),
    "builtins.frozenset": lambda items=(): frozenset(items),
    "builtins.bytes": lambda: b"",
}
OLDER_NAMES = {"__builtin__": "builtins", "copy_reg": "copyreg"}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Value:
        """Each answer is a new object, since a pickle can set the attributes of whatever it is given."""
        whole = f"{OLDER_NAMES.get(module, module)}.{name}".replace("numpy._core.", "numpy.core.")
        if builder := BUILDERS.get(whole):
            return lambda *arguments: builder(*arguments)
        if whole.startswith("gensim.") or UNUSED.fullmatch(whole):
            return type("Stored", (Stored,), {"name": whole})
        raise InputError(
            f"it asks for {whole!r:.200}, which is no part of gensim's models. fastvec runs no code from a file. "
            "If that is a callback or a function of yours, remove it from the model in gensim, and save again."
        )


def unpickle(stream: IO[bytes]) -> Value:
    return _Unpickler(stream, encoding="latin-1").load()
