"""CSV, TSV and their like, as people and spreadsheets write and read them."""

import csv
import re
import statistics
from typing import NamedTuple

from fastvec.runtime import files
from fastvec.runtime.errors import InputError

DELIMITERS = ("\t", ";", ",", " ")
NUMBER = re.compile(r"[-+\u2212]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")

Line = tuple[int, str]


class Row(NamedTuple):
    number: int
    line: str
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def names(self) -> list[str]:
        """The cells as the names of columns, in which only letters and digits count."""
        return [re.sub(r"[\W_]", "", cell.lower()) for cell in self.cells]


def numbered_lines(path: files.PathLike, encoding: str) -> tuple[list[Line], list[Line]]:
    """The lines with content, and the comments. Spreadsheets put quotes around some comments."""
    content: list[Line] = []
    comments: list[Line] = []
    for number, line in enumerate(files.text_lines(path, encoding), 1):
        if text := line.strip(' \t,;"\xa0\x1a\ufeff'):
            (comments if text.startswith("#") else content).append((number, line))
        elif line.count('"') % 2:  # It ends a cell of several lines.
            content.append((number, line))
    return content, comments


def split_rows(path: files.PathLike, lines: list[Line], delimiter: str) -> list[Row]:
    if delimiter == " " or len(delimiter) > 1:
        mark = None if delimiter == " " else delimiter
        return [Row(number, line, [cell.strip() for cell in line.split(mark)]) for number, line in lines]
    texts = (line.strip(" ") + "\n" for _, line in lines)
    reader = csv.reader(texts, delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, start = [], 0
    try:
        for cells in reader:
            rows.append(Row(*lines[start], [cell.strip() for cell in cells]))
            start = reader.line_num
    except csv.Error as error:
        raise InputError(f"{path}, line {lines[start][0]}: check the quotes in this row ({error}).") from None
    return rows


def delimiter_of(lines: list[Line], columns: int) -> str:
    """The one that gives the most lines enough columns."""
    sample = [line for _, line in lines[:: len(lines) // 50 + 1]]

    def wide_lines(mark: str) -> int:
        return sum(sum(map(bool, line.split(None if mark == " " else mark))) >= columns for line in sample)

    return max(DELIMITERS, key=wide_lines)


def usual_width(rows: list[Row]) -> int:
    """In a tie the later rows count, since titles stand at the top."""
    return statistics.mode([len(row.cells) for row in reversed(rows)] or [0])


def spreadsheet_text(word: object) -> str:
    """A cell of a TSV file that stays one cell, and that no spreadsheet runs as a formula."""
    text = re.sub(r"[\s\x00-\x1f]", " ", str(word)).strip() or repr(word)
    return f"'{text}" if text.startswith(("=", "+", "-", "@", '"')) else text
