"""Rows of results, for a terminal, a notebook, a data frame or a spreadsheet."""

import csv
import html
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex, TypeVar, overload

from fastvec.formats.delimited import spreadsheet_text
from fastvec.runtime import files

Row = TypeVar("Row", bound=tuple[object, ...])

CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
SHOWN_ROWS = 10  # At each end of a long table.


def inert(value: object) -> str:
    """A word from someone's file must not move the cursor or start a new line."""
    return CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), str(value))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum((unicodedata.east_asian_width(c) in "WF") + (not unicodedata.combining(c)) for c in text)


def aligned_lines(rows: Iterable[Sequence[object]]) -> list[str]:
    cells = [[inert(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    padded = ([cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)] for row in cells)
    return ["  ".join(row).rstrip() for row in padded]


def _text(cell: object) -> str:
    if isinstance(cell, list):
        return (" | " if any(" " in str(item) for item in cell) else ", ").join(map(str, cell))
    return f"{cell:.3f}" if isinstance(cell, float) else str(cell)


class ResultTable(list[Row]):
    """A list of named tuples that prints as a table. A slice of it is one too.

    Parameters
    ----------
    rows : iterable of tuples
        The rows.
    columns : sequence of str
        The name of each of their cells.

    Examples
    --------
    >>> fastvec.ResultTable([("tea", 0.5), ("coffee", 2.0)], ["word", "score"])
    word    score
    tea     0.500
    coffee  2.000
    """

    __module__ = "fastvec"

    def __init__(self, rows: Iterable[Row] = (), columns: Sequence[str] = ()) -> None:
        super().__init__(rows)
        self.columns = tuple(columns)

    @overload
    def __getitem__(self, index: SupportsIndex) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> "ResultTable[Row]": ...
    def __getitem__(self, index: SupportsIndex | slice) -> "Row | ResultTable[Row]":
        if isinstance(index, slice):
            return ResultTable(super().__getitem__(index), self.columns)
        return super().__getitem__(index)

    def _cells(self, *, whole: bool) -> list[Sequence[str]]:
        is_cut = not whole and len(self) > 3 * SHOWN_ROWS
        rows: Sequence[Iterable[object]] = (
            [*self[:SHOWN_ROWS], ["…"] * len(self.columns), *self[-SHOWN_ROWS:]] if is_cut else self
        )
        return [self.columns, *(list(map(_text, row)) for row in rows)]

    def __str__(self) -> str:
        return "\n".join(aligned_lines(self._cells(whole=True)))

    def __repr__(self) -> str:
        return "\n".join(aligned_lines(self._cells(whole=False)))

    def _repr_html_(self) -> str:
        """For notebooks."""
        rows = ("".join(f"<td>{html.escape(cell)}</td>" for cell in row) for row in self._cells(whole=False))
        return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"

    def to_pandas(self) -> Any:
        """Copy the rows into a pandas data frame.

        Returns
        -------
        pandas.DataFrame
        """
        import pandas

        return pandas.DataFrame(list(self), columns=self.columns)

    def to_csv(self, path: files.PathLike) -> None:
        """Write the rows as CSV in UTF-8. A word that starts like a formula gets a `'`, and so stays text.

        Parameters
        ----------
        path : str or path
            The file, or `"-"` for stdout. A file starts with a byte order mark, by which Excel knows its encoding.
        """
        writer = csv.writer(text := io.StringIO(), lineterminator="\n")
        writer.writerow(self.columns)
        for row in self:
            texts = ((cell, _text(cell)) for cell in row)
            writer.writerow(
                cell if isinstance(cell, int | float) else shown and spreadsheet_text(shown) for cell, shown in texts
            )
        with files.replacing(path) as stream:
            stream.write(text.getvalue().encode("utf-8" if path == "-" else "utf-8-sig"))
