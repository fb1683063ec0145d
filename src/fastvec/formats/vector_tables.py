"""Word vectors as an Arrow table with the columns ``word``, ``count`` and ``vector``, and as a Parquet file."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from fastvec.runtime import files, parallel
from fastvec.runtime.errors import InputError
from fastvec.runtime.sparse import SciPyMatrix, dense_float32
from fastvec.text.tables import parquet
from fastvec.text.tables.arrays import Array
from fastvec.text.vocabulary import Vocabulary

GROUP_VALUES = 1 << 23


def _tables(vocabulary: Vocabulary, matrix: SciPyMatrix, rows: int) -> Iterator[Array]:
    import pyarrow as pa

    are_integers = set(map(type, vocabulary.words)) == {int}
    words = vocabulary.words if are_integers else Vocabulary(map(str, vocabulary.words)).words
    for start, stop in list(parallel.spans(len(words), rows)) or [(0, 0)]:
        vectors = pa.FixedSizeListArray.from_arrays(dense_float32(matrix[start:stop]).ravel(), matrix.shape[1])
        named = pa.array(words[start:stop], pa.int64() if are_integers else pa.large_string())
        yield pa.table({"word": named, "count": vocabulary.counts[start:stop], "vector": vectors})


def as_table(vocabulary: Vocabulary, matrix: SciPyMatrix) -> Array:
    return next(_tables(vocabulary, matrix, max(len(vocabulary), 1)))


def write_parquet(path: files.PathLike, vocabulary: Vocabulary, matrix: SciPyMatrix) -> None:
    from pyarrow.parquet import ParquetWriter

    tables = _tables(vocabulary, matrix, GROUP_VALUES // matrix.shape[1] + 1)
    table = next(tables)
    with files.replacing(path) as stream, ParquetWriter(stream, table.schema, use_dictionary=False) as writer:
        writer.write_table(table)
        for table in tables:
            writer.write_table(table)


def is_parquet(path: files.PathLike) -> bool:
    return files.path_name(path).lower().endswith((".parquet", ".pq"))


def read_parquet(path: files.PathLike) -> tuple[Vocabulary, NDArray[np.float32]]:
    """The values may be NaN."""
    with parquet.opened(name := files.path_name(path)) as source:
        if not {"word", "vector"} <= set(names := source.schema_arrow.names):
            raise InputError(f"{name} needs the columns 'word' and 'vector' to be read as vectors, and has {names}.")
        table = source.read([column for column in ("word", "count", "vector") if column in names], use_threads=False)
        lists = table["vector"].combine_chunks()
        if not hasattr(lists, "value_lengths") or lists.null_count or len(widths := lists.value_lengths().unique()) > 1:
            raise InputError(f"The column 'vector' of {name} must hold lists of numbers, all of one length.")
        width = widths[0].as_py() if len(widths) else getattr(lists.type, "list_size", 1)
        matrix = lists.flatten().cast("float32").to_numpy(zero_copy_only=False).reshape(len(lists), width)
        return Vocabulary(table["word"].to_pylist(), table["count"].to_numpy() if "count" in names else None), matrix
