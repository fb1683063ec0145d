"""Which files are tables, and the reading of one, whatever its format."""

import itertools
import warnings
from collections.abc import Iterator
from pathlib import PurePath

from fastvec.runtime import files
from fastvec.runtime.errors import InputError
from fastvec.text.tables import arrays, json_lines, parquet, separated
from fastvec.text.tables.columns import Batch, Wanted

SEPARATED, JSON_LINES, PARQUET = (".csv", ".tsv"), (".jsonl", ".ndjson", ".json"), (".parquet", ".pq")


def _suffix(name: str) -> str:
    path = PurePath((name if files.is_local(name) else name.partition("?")[0]).lower())
    return path.with_suffix("").suffix if path.suffix in (*files.COMPRESSED, ".gzip") else path.suffix


def is_table(name: str) -> bool:
    return _suffix(name) in SEPARATED + JSON_LINES + PARQUET


def _checked_text(name: str, blocks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    line = 1
    for block in files.utf8_blocks(blocks, name, encoding):
        faults = [block.index(0)] if 0 in block else []
        try:
            block.decode()
        except UnicodeDecodeError as error:
            faults.append(error.start)
        if faults:
            raise files.bad_byte(name, line + files.count_lines(block[: min(faults)]), block[min(faults)])
        line += files.count_lines(block)
        yield block


def _unchecked_batches(name: str, encoding: str, wanted: Wanted) -> Iterator[Batch]:
    """Without a suffix that tells, the first bytes choose the format."""
    suffix, shown = _suffix(name), files.display_name(name)
    if suffix in PARQUET:
        yield from parquet.batches(name, None, wanted)
        return
    with files.byte_blocks(name) as unread:
        start = next(unread, b"")
        if start.startswith(parquet.MAGIC) and suffix not in SEPARATED:
            yield from parquet.batches(name, itertools.chain([start], unread), wanted)
            return
        blocks = _checked_text(name, itertools.chain([start] * bool(start), unread), encoding)
        first = next(blocks, b"")
        is_json = suffix in JSON_LINES or (suffix not in SEPARATED and first.lstrip().startswith(b"{"))
        yield from (json_lines if is_json else separated).batches(shown, itertools.chain([first], blocks), wanted)


def batches(name: str, encoding: str, wanted: Wanted) -> Iterator[tuple[int, Batch]]:
    """Strings or lists of tokens, with the number of each batch's first row. No batch is empty."""
    shown, rows, nulls, first_null = files.display_name(name), 0, 0, 0
    for batch in _unchecked_batches(name, encoding, wanted):
        if not (arrays.is_text(kind := batch.cells.type) or arrays.is_token_lists(kind)):
            raise InputError(f"The column {wanted.text!r} of {shown} holds {kind}, not text or lists of tokens.")
        if batch.cells.null_count:
            first_null, nulls = first_null or rows + 1 + arrays.first_null(batch.cells), nulls + batch.cells.null_count
        if len(batch.cells):
            yield rows + 1, batch
        rows += len(batch.cells)
    if nulls:
        message = f"{shown} has no text in {nulls:,} of its {rows:,} rows, from row {first_null:,}."
        warnings.warn(f"{message} Each is an empty document.", stacklevel=2)
