"""From Arrow's arrays of strings or of lists to what the kernels take."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from fastvec._kernels.text import Ids, Offsets, table
from fastvec.runtime.errors import InputTypeError
from fastvec.text.vocabulary import Word

# pyarrow has no types.
Array: TypeAlias = Any
DataType: TypeAlias = Any


class TokenRows(NamedTuple):
    """Lists of tokens. Row ``i`` ends at ``ends[i]`` of ``places``, which point into the different ``tokens``."""

    tokens: list[Word]
    places: Ids
    ends: Offsets


def _decoded(kind: DataType) -> DataType:
    import pyarrow as pa

    return kind.value_type if pa.types.is_dictionary(kind) else kind


def is_text(kind: DataType) -> bool:
    from pyarrow import types

    return any(test(_decoded(kind)) for test in (types.is_string, types.is_large_string, types.is_string_view))


def is_token_lists(kind: DataType) -> bool:
    from pyarrow import types

    if not any(test(kind) for test in (types.is_list, types.is_large_list, types.is_fixed_size_list)):
        return False
    return is_text(kind.value_type) or types.is_integer(_decoded(kind.value_type)) or types.is_null(kind.value_type)


def first_null(array: Array) -> int:
    return int(np.argmax(array.is_null().to_numpy(zero_copy_only=False)))


def _plain(array: Array) -> Array:
    """Without a dictionary, and with 64-bit offsets if it holds strings."""
    import pyarrow as pa

    if pa.types.is_dictionary(array.type):
        return _plain(array.dictionary).take(array.indices)
    return array.cast(pa.large_string()) if is_text(array.type) else array


def as_lines(texts: Array) -> bytes:
    """UTF-8 with a line for each string. A null is an empty line."""
    import pyarrow as pa

    if texts.type not in (pa.string(), pa.large_string()):
        texts = _plain(texts)
    if texts.null_count:
        texts = texts.fill_null("")
    _, bounds, data = texts.buffers()
    offsets = np.frombuffer(bounds, np.int32 if texts.type == pa.string() else np.int64, texts.offset + len(texts) + 1)
    return table.cells_as_lines(offsets[texts.offset :].astype(np.int64), np.frombuffer(data or b"", np.uint8))


def token_rows(lists: Array, where: str, first_row: int) -> TokenRows:
    """A null in place of a list is an empty list."""
    ends = lists.value_lengths().fill_null(0).to_numpy().cumsum(dtype=np.int64)
    tokens = _plain(lists.flatten())
    if tokens.null_count:
        row = first_row + int(ends.searchsorted(first_null(tokens), "right"))
        raise InputTypeError(f"{where} {row:,} has a null among its tokens.")
    if not len(tokens):
        return TokenRows([], np.zeros(0, np.int32), ends)
    numbered = tokens.dictionary_encode()
    return TokenRows(numbered.dictionary.to_pylist(), numbered.indices.to_numpy().copy(), ends)


def as_ids(array: Array) -> list[Word]:
    """Integers stay integers, and anything else becomes text."""
    return [value if type(value) is int else "" if value is None else str(value) for value in array.to_pylist()]
