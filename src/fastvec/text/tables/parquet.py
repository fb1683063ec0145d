"""Parquet files, a few pages at a time."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from fastvec.runtime import files
from fastvec.runtime.errors import InputError
from fastvec.text.tables import arrays, columns
from fastvec.text.tables.columns import Batch, Wanted

MAGIC = b"PAR1"
MOST_ROWS = 1 << 16


def _is_plain(name: str) -> bool:
    """A name such as ``.parquet.gz`` usually tells how the pages inside are packed."""
    if not os.path.isfile(name):
        return False
    with open(name, "rb") as stream:
        return stream.read(len(MAGIC)) == MAGIC


@contextmanager
def opened(name: str, blocks: Iterator[bytes] | None = None) -> Iterator[Any]:
    """Parquet is read from its end, so anything but a plain file is copied first, from ``blocks`` if they are begun."""
    import pyarrow as pa
    from pyarrow import parquet

    @contextmanager
    def source() -> Iterator[str | IO[bytes]]:
        if _is_plain(name):
            yield name
            return
        with tempfile.TemporaryFile() as copy:
            if blocks is None:
                with files.byte_blocks(name) as own:
                    copy.writelines(own)
            copy.writelines(blocks or ())
            yield copy

    with source() as readable:
        try:
            with parquet.ParquetFile(readable, buffer_size=files.BLOCK_BYTES, pre_buffer=False) as table:
                yield table
        except MemoryError:
            raise
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{files.display_name(name)} is not a whole Parquet file: {error}") from None


def _batch_rows(table: Any, name: str, size: int) -> int:
    groups = map(table.metadata.row_group, range(min(table.metadata.num_row_groups, 10)))
    parts = [(group, group.column(at)) for group in groups for at in range(group.num_columns)]
    own = [(group.num_rows, part) for group, part in parts if f"{part.path_in_schema}.".startswith(f"{name}.")]
    stored = sum(part.total_uncompressed_size for _, part in own)
    return max(min(sum(rows for rows, _ in own) * size // max(stored, 1), MOST_ROWS), 1)


def batches(name: str, blocks: Iterator[bytes] | None, wanted: Wanted) -> Iterator[Batch]:
    with opened(name, blocks) as table:
        names, kinds = table.schema_arrow.names, table.schema_arrow.types
        is_read = [arrays.is_text(kind) or arrays.is_token_lists(kind) for kind in kinds]
        text, ids = columns.positions(files.display_name(name), names, is_read, wanted)
        chosen = list(dict.fromkeys(names[at] for at in (text, ids) if at is not None))
        rows = _batch_rows(table, names[text], files.BLOCK_BYTES)
        for batch in table.iter_batches(rows, columns=chosen, use_threads=False):
            yield Batch(batch[names[text]], None if ids is None else batch[names[ids]])
