"""A column of pandas, Polars, pyarrow or Hugging Face ``datasets``, read from its buffers."""

import itertools
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from fastvec.runtime import files
from fastvec.runtime.errors import InputTypeError
from fastvec.text.tables import arrays
from fastvec.text.tables.arrays import Array, DataType, TokenRows

DATASET_ROWS = 10_000
LIST_BYTES = 1 << 24  # Each batch makes a Python object for each of its different tokens.


class Column:
    """Strings or lists of tokens. ``chunks`` gives their Arrow arrays, anew at each call."""

    def __init__(self, chunks: Callable[[], Iterable[Array]], kind: DataType) -> None:
        self._chunks, self._kind, self.holds_lists = chunks, kind, arrays.is_token_lists(kind)

    def _batches(self, size: int) -> Iterator[tuple[int, Array]]:
        """Arrays of about so many bytes, each with the position of its first row."""
        done = 0
        for chunk in filter(len, self._chunks()):
            if chunk.null_count:
                noun, wanted = ("Sentence", "a list of tokens") if self.holds_lists else ("Text", "a string")
                raise InputTypeError(f"{noun} {done + arrays.first_null(chunk)} is None, not {wanted}.")
            rows = max(len(chunk) * size // max(chunk.nbytes, 1), 1)
            yield from ((done + start, chunk.slice(start, rows)) for start in range(0, len(chunk), rows))
            done += len(chunk)

    def __iter__(self) -> Iterator[object]:
        return itertools.chain.from_iterable(batch.to_pylist() for _, batch in self._batches(files.BLOCK_BYTES))

    def lines(self, size: int) -> Iterator[bytes]:
        return (arrays.as_lines(batch) for _, batch in self._batches(size))

    def token_rows(self) -> Iterator[TokenRows]:
        return (arrays.token_rows(batch, "Sentence", start) for start, batch in self._batches(LIST_BYTES))

    def changed_near(self, character: str, change: Callable[[str], str]) -> "Column":
        """With a function applied to the strings, which leaves those without this character as they are."""
        import pyarrow as pa

        def chunks() -> Iterator[Array]:
            for _, batch in self._batches(files.BLOCK_BYTES):
                is_near = character.encode() in arrays.as_lines(batch)
                yield pa.array(map(change, batch.to_pylist()), pa.large_string()) if is_near else batch

        return Column(chunks, self._kind)


def _dataset_column(column: Any) -> tuple[Callable[[], Iterable[Array]], DataType] | None:
    """Unless the data set transforms its rows, or the column is a field of another."""
    dataset, name = column.source, column.column_name
    if not isinstance(dataset, sys.modules["datasets"].Dataset) or dataset.format["type"] == "custom":
        return None
    tables = dataset.select_columns(name).with_format("arrow")
    kind = tables.features.arrow_schema.field(name).type
    return lambda: (table[name].combine_chunks() for table in tables.iter(DATASET_ROWS)), kind


def _chunks(given: Any) -> tuple[Callable[[], Iterable[Array]], DataType] | None:
    library = type(given).__module__.partition(".")[0]
    if library == "datasets" and hasattr(given, "column_name"):
        return _dataset_column(given)
    if library == "pandas":  # Its other columns would be converted, and a mix of types refused without a row's number.
        is_arrow = getattr(getattr(given, "dtype", None), "storage", "").startswith("pyarrow")
    else:
        is_arrow = hasattr(given, "__arrow_c_stream__") or hasattr(given, "__arrow_c_array__")
    if not is_arrow:
        return None
    import pyarrow as pa

    whole = pa.array(given) if library == "pandas" or hasattr(given, "__arrow_c_array__") else pa.chunked_array(given)
    return lambda: getattr(whole, "chunks", [whole]), whole.type


def arrow_column(given: object) -> Column | None:
    """If it is a column of strings or of token lists in Arrow's layout. A whole table is refused."""
    if isinstance(given, Column):
        return given
    names = getattr(given, "column_names", None) if hasattr(type(given), "column_names") else None
    if names is not None or hasattr(type(given), "columns"):
        listed = ", ".join(map(repr, list(names or getattr(given, "columns", ()))[:20]))
        raise InputTypeError(f"Expected one column, not a whole {type(given).__name__}. Its columns are {listed}.")
    found = _chunks(given)
    return Column(*found) if found and (arrays.is_text(found[1]) or arrays.is_token_lists(found[1])) else None
