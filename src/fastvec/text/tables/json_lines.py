"""JSON Lines files. Their first rows show the columns and their types, and pyarrow parses."""

import contextlib
import itertools
import json
import re
from collections.abc import Iterator

from fastvec.runtime import files
from fastvec.runtime.errors import InputError
from fastvec.text.tables import arrays, columns
from fastvec.text.tables.arrays import Array, DataType
from fastvec.text.tables.columns import Batch, Wanted

SAMPLED_ROWS = 200


def _rows(file: str, block: bytes, first_line: int) -> Iterator[tuple[int, dict[str, object]]]:
    for number, line in enumerate(block.splitlines(), first_line):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError) as error:
            row = error
        if not isinstance(row, dict):
            fault = f"not valid JSON ({row.msg})" if isinstance(row, json.JSONDecodeError) else "not a JSON object"
            raise InputError(f"{file}, line {number}: {fault}. JSON Lines has one whole object on each line.")
        yield number, row


def _type_of(values: list[object]) -> DataType:
    """That of most of the values, so that the odd one is the one refused."""
    import pyarrow as pa

    given = [value for value in values if value is not None]
    lists = [value for value in given if isinstance(value, list)]
    if 2 * len(lists) > len(given):
        return pa.list_(_type_of(list(itertools.chain.from_iterable(lists))[:SAMPLED_ROWS]))
    kinds = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_(), dict: pa.struct([])}
    return kinds[max(kinds, key=list(map(type, given)).count)]


def _parsed(block: bytes, schema: DataType) -> Array:
    import pyarrow as pa
    from pyarrow import json as arrow_json

    reading = arrow_json.ReadOptions(use_threads=False, block_size=len(block) + 1)
    parsing = arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore")
    return arrow_json.read_json(pa.BufferReader(block), reading, parsing)


def _parsed_by_line(file: str, block: bytes, first_line: int, schema: DataType) -> Array:
    """pyarrow refuses the NaN that Python writes for a missing value, and does not say which line it refused."""
    import pyarrow as pa

    lines = {}
    for number, row in _rows(file, block, first_line):
        cells = {name: row.get(name) for name in schema.names}
        lines[number] = json.dumps({name: cell for name, cell in cells.items() if cell == cell}).encode()
    with contextlib.suppress(pa.ArrowInvalid):
        return _parsed(b"\n".join(lines.values()), schema)
    for number, line in lines.items():
        try:
            _parsed(line, schema)
        except pa.ArrowInvalid as own:
            fault = str(own).removesuffix(" in row 0")
            if changed := re.search(r"Column\(/(.*?)(/\[\])?\) changed", fault):
                value = json.dumps(json.loads(line).get(changed[1]), ensure_ascii=False)
                fault = f"{changed[1]!r} is {value:.40}, unlike in the other rows."
            elif re.search(rb"\\ud[89a-f]", line):
                fault = "its text has half of a surrogate pair, as from an emoji that was cut in two."
            raise InputError(f"{file}, line {number}: {fault}") from None
    raise InputError(f"{file}, from line {first_line}: these rows do not make one table.")


def batches(file: str, blocks: Iterator[bytes], wanted: Wanted) -> Iterator[Batch]:
    """``blocks`` are whole lines of valid UTF-8."""
    import pyarrow as pa

    start = next(blocks, b"")
    if not (sample := [row for _, row in itertools.islice(_rows(file, start, 1), SAMPLED_ROWS)]):
        raise columns.no_rows(file)
    names = list(dict.fromkeys(itertools.chain.from_iterable(sample)))
    kinds = [_type_of([row.get(name) for row in sample]) for name in names]
    is_filled = [len(sample) == SAMPLED_ROWS or any(row.get(name) for row in sample) for name in names]
    is_read = [arrays.is_text(kind) or arrays.is_token_lists(kind) for kind in kinds]
    text, ids = columns.positions(file, names, list(map(min, is_read, is_filled)), wanted)
    schema, line = pa.schema({names[at]: kinds[at] for at in (text, ids) if at is not None}), 1
    for block in itertools.chain([start], blocks):
        try:
            table = _parsed(block, schema)
        except pa.ArrowInvalid:
            table = _parsed_by_line(file, block, line, schema)
        line += files.count_lines(block)
        yield Batch(table[names[text]].combine_chunks(), None if ids is None else table[names[ids]])
