"""CSV and TSV files, as people and spreadsheets save them. Their first rows show the layout, and pyarrow parses."""

import csv
import io
import itertools
import re
import statistics
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from fastvec._kernels.text.table import check_quotes
from fastvec.runtime import files
from fastvec.runtime.errors import InputError
from fastvec.text.tables import columns
from fastvec.text.tables.arrays import Array
from fastvec.text.tables.columns import Batch, Wanted

DELIMITERS = ",;\t|"
ONE_COLUMN = "\x1f"  # No text has it.
SAMPLED_ROWS, SAMPLED_CHARACTERS = 200, 1 << 17  # The second is the longest cell that the csv module takes.
LEAST_EVEN_SHARE = 0.7
MAX_ROW_BYTES = 1 << 28
BLANKS = " \t,;|\xa0\x1a\ufeff"
WORDS = re.compile(r"[^\W\d_]{2}|[^\W\d_a-zA-Z]")
NOT_TEXT = {"true", "false", "na", "nan", "null", "none"}
LONGEST_NAME_WORDS = 4


class Layout(NamedTuple):
    """``rows`` starts with the header, or with the first row if there is none, and ``line`` lines come before it."""

    delimiter: str
    rows: list[list[str]]
    line: int

    def fit(self) -> tuple[bool, float, int]:
        """A delimiter that is right gives every row the same number of cells."""
        width = len(self.rows[0])
        share = statistics.fmean(len(row) == width for row in self.rows)
        return width > 1 and share >= LEAST_EVEN_SHARE, share, width


def _filled(row: list[str]) -> int:
    return max((at + 1 for at, cell in enumerate(row) if cell.strip(BLANKS)), default=0)


def _layout(sample: str, delimiter: str, name: str | int | None, *, has_titles: bool = True) -> Layout | None:
    """The header is the first row that has the name, or else the first that is as full as most are.

    With a number for a name there is no header, and the table starts at the first row with the usual number of cells.
    """
    reader, rows, lines = csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter), [], []
    line = 0
    for row in itertools.islice(reader, SAMPLED_ROWS):
        if _filled(row):
            rows.append(row)
            lines.append(line)
        line = reader.line_num
    sizes = [len(row) if isinstance(name, int) else _filled(row) for row in rows]
    usual = statistics.mode(reversed(sizes or [0]))  # In a tie, titles stand at the top.
    if isinstance(name, str):
        is_header = [name.strip().lower() in (cell.strip().lower() for cell in row) for row in rows]
        is_no_title = [has_name and size > 1 for has_name, size in zip(is_header, sizes, strict=True)]
        is_header = is_no_title if usual > 1 and any(is_no_title) else is_header
    else:
        is_header = [size >= usual * has_titles for size in sizes]
    return Layout(delimiter, rows[(at := is_header.index(True)) :], lines[at]) if any(is_header) else None


def _best_layout(sample: str, name: str | int | None) -> Layout | None:
    layouts = [layout for delimiter in DELIMITERS if (layout := _layout(sample, delimiter, name))]
    if layouts and (best := max(layouts, key=Layout.fit)).fit()[0]:
        return best
    # It has one column, unless its header has several and the rows are broken.
    untitled = (_layout(sample, delimiter, name, has_titles=False) for delimiter in DELIMITERS)
    wide = [layout for layout in untitled if layout and len(layout.rows[0]) > 1]
    return max(wide, key=lambda layout: len(layout.rows[0])) if wide else _layout(sample, ONE_COLUMN, name)


def _holds_text(cells: list[str]) -> bool:
    return any(WORDS.search(cell) and cell.strip().lower() not in NOT_TEXT for cell in cells)


def _choose(file: str, start: bytes, wanted: Wanted) -> tuple[Layout, tuple[int, int | None]]:
    sample = start.decode()[:SAMPLED_CHARACTERS]
    if not (layout := _best_layout(sample, wanted.text) or _best_layout(sample, None)):
        raise columns.no_rows(file)
    names, *rows = layout.rows
    by_column = [[row[at] for row in rows if at < len(row)] for at in range(len(names))]
    goes_on = len(sample) == SAMPLED_CHARACTERS or files.count_lines(start) > SAMPLED_ROWS
    holds_text = [
        len(names) == 1 or _holds_text(cells) or (goes_on and bool(name) and not any(cells))  # It may, further down.
        for name, cells in zip(names, by_column, strict=True)
    ]
    text, ids = columns.positions(file, names, holds_text, wanted)
    if wanted.text is None and not _are_names(names, by_column, text):
        raise InputError(
            f"{file} seems to have no header: its first row has {names[text][:40]!r}. If that is the name of the "
            f"text's column, give it. For a table without a header, give the column's number, as in column={text + 1}. "
            "If it is no table, read it with as_text=True."
        )
    return layout, (text, ids)


def _are_names(names: list[str], by_column: list[list[str]], text: int) -> bool:
    """A first row of data would be lost if it were taken for the header."""
    most_words = LONGEST_NAME_WORDS if len(names) > 1 else 1  # One column gives no other sign.
    is_prose = any(len(name.split()) > most_words for name in names) or names[text].endswith((".", "!", "。"))
    has_numbers = any(re.fullmatch(r"[-+]?[\d.,]+", name.strip()) for name in names)
    is_repeated = any(name and name in cells for name, cells in zip(names, by_column, strict=True))
    return not (is_prose or has_numbers or is_repeated)


def _whole_rows(file: str, blocks: Iterator[bytes], delimiter: str, line: int) -> Iterator[tuple[bytes, int, bool]]:
    """Blocks of whole rows, each with the number of its first line and with whether quotes enclose cells in it."""
    held, has_quoting = b"", True
    for block in blocks:
        held += block
        end, broken, has_strays = check_quotes(held, ord(delimiter))
        if delimiter in ("\t", ONE_COLUMN) and (broken >= 0 or has_strays):  # Many such files never quote.
            has_quoting = False
        if has_quoting and broken >= 0:
            raise InputError(
                f"{file}, line {line + files.count_lines(held[:broken])}: a cell opens with a quote that does not "
                "close at its end. A quote inside a quoted cell must be doubled."
            )
        rows, held = (held[:end], held[end:]) if has_quoting else (held, b"")
        if rows:
            yield rows, line, has_quoting
        line += files.count_lines(rows)
        if len(held) > MAX_ROW_BYTES:
            break
    if held and delimiter in ("\t", ONE_COLUMN) and len(held) <= MAX_ROW_BYTES:
        yield held, line, False
    elif held:
        raise InputError(f"{file}, line {line}: this row has a quote that is never closed.")


def _joins_whole_rows(rows: bytes, parsed: int, layout: Layout) -> bool:
    """Whether quotes ran over lines of a TSV file although each line is a whole row. Then they belong to the text."""
    if layout.delimiter != "\t" or b'"' not in rows or parsed >= files.count_lines(rows):
        return False
    tabs = [line.count(b"\t") for line in rows.splitlines() if line]
    return parsed < len(tabs) and set(tabs) == {len(layout.rows[0]) - 1}


def _parsed(file: str, rows: bytes, line: int, has_quoting: bool, layout: Layout) -> Array:
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    names, broken = list(map(str, range(len(layout.rows[0])))), []

    def on_uneven_row(row: Any) -> str:
        broken.extend([row] if row.text.strip(BLANKS) else [])
        return "error" if broken else "skip"

    reading = arrow_csv.ReadOptions(use_threads=False, block_size=len(rows) + 1, column_names=names)
    quote = '"' if has_quoting else False
    parsing = arrow_csv.ParseOptions(delimiter=layout.delimiter, quote_char=quote, newlines_in_values=True)
    parsing.invalid_row_handler = on_uneven_row
    converting = arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False)
    try:
        table = arrow_csv.read_csv(pa.BufferReader(rows), reading, parsing, converting)
        if has_quoting and _joins_whole_rows(rows, len(table), layout):
            return _parsed(file, rows, line, False, layout)
        return table
    except pa.ArrowInvalid as error:
        if not broken:
            raise InputError(f"{file}, from line {line}: {error}") from None
    row = broken[0]
    start = re.search(rb"(?<![^\r\n])" + re.escape(row.text.encode()[:4096]), rows)
    raise InputError(
        f"{file}, line {line + files.count_lines(rows[: start.start() if start else 0])}: this row has "
        f"{row.actual_columns} cells, and the table has {row.expected_columns} columns: {row.text[:60]!r}. "
        "A cell that holds the separator must stand in quotes."
    )


def _without_empty_rows(table: Array, text: int) -> Array:
    """A spreadsheet saves an empty row as its separators alone."""

    def is_filled(column: Array) -> Array:
        cells = column.combine_chunks()
        return np.diff(np.frombuffer(cells.buffers()[1], np.int32, cells.offset + len(cells) + 1)[cells.offset :]) > 0

    if table.num_columns == 1 or is_filled(table.column(text)).all():
        return table
    return table.filter(np.any([is_filled(column) for column in table.columns], axis=0))


def batches(file: str, blocks: Iterator[bytes], wanted: Wanted) -> Iterator[Batch]:
    """``blocks`` are whole lines of valid UTF-8. A table whose text is asked for by a number has no header."""
    start = next(blocks, b"")
    layout, (text, ids) = _choose(file, start, wanted)
    start = b"".join(start.splitlines(keepends=True)[layout.line :]) if layout.line else start
    header_rows = int(not isinstance(wanted.text, int))
    for block in _whole_rows(file, itertools.chain([start], blocks), layout.delimiter, layout.line + 1):
        table, header_rows = _parsed(file, *block, layout).slice(header_rows), 0
        if len(table) and len(table := _without_empty_rows(table, text)):
            yield Batch(table.column(text).combine_chunks(), None if ids is None else table.column(ids))
