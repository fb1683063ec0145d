"""Reads files of analogies and of scored word pairs."""

import csv
import math
import re

from fastvec import files
from fastvec.errors import InputError

DELIMITERS = ("\t", ";", ",", " ")
SCORE = re.compile(r"[-+\u2212]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
NO_SCORE = {"na", "n/a", "nan", "inf", "null", "none"}
COLUMN_NAME = re.compile(r"[a-dA-D]|.*\d")

Line = tuple[int, str]


def _content(path: files.PathLike, encoding: str) -> list[Line]:
    """The numbered lines, without blank ones and comments. Spreadsheets put quotes around some comments."""
    lines = enumerate(files.text_lines(path, encoding), 1)
    return [(number, line) for number, line in lines if line.strip(' \t,;"\xa0\x1a\ufeff')[:1] not in ("", "#")]


def _fields(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return line.split()
    fields = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter)) if '"' in line else None
    return [field.strip() for field in fields or line.split(delimiter)]


def _delimiter(lines: list[Line], columns: int) -> str:
    """The one that gives the most lines enough columns."""
    sample = lines[:: len(lines) // 50 + 1]
    return max(DELIMITERS, key=lambda mark: sum(sum(map(bool, _fields(line, mark))) >= columns for _, line in sample))


def _is_heading(line: str) -> bool:
    return line.lstrip(' "').startswith(":")


def read_analogies(path: files.PathLike, encoding: str) -> list[tuple[str, list[list[str]]]]:
    """Each section's name and its questions of four words."""
    lines = _content(path, encoding)
    delimiter = _delimiter([line for line in lines if not _is_heading(line[1])], 4)
    # Titles may stand before the first section.
    opening = next((number for number, line in lines[:3] if _is_heading(line)), 0)
    sections: list[tuple[str, list[list[str]]]] = []
    width = 0
    for number, line in lines:
        if _is_heading(line):
            sections.append((line.strip(' \t,;:"'), []))
            continue
        fields = _fields(line, delimiter)
        words = list(filter(None, fields[:4]))
        if number < opening and (len(words) < 4 or any(fields[4:]) or all(map(COLUMN_NAME.fullmatch, words))):
            continue
        # Between spaces, a longer line has no further column, but a name of two words.
        width = width or len(fields)
        if len(words) < 4 or (delimiter == " " and len(fields) != width):
            raise InputError(f"{path}, line {number}: expected four words or a ': section' line, not {line!r:.60}.")
        if not sections:
            sections.append(("questions", []))
        sections[-1][1].append(words)
    return sections


def _score(field: str) -> float:
    return float(field.replace(",", ".").replace("\u2212", "-")) if SCORE.fullmatch(field) else math.nan


def read_pairs(path: files.PathLike, delimiter: str | None, encoding: str) -> list[tuple[str, str, float]]:
    """Two words and the first column of numbers after them. Rows of titles above the first pair are passed over."""
    lines = _content(path, encoding)
    delimiter = delimiter or _delimiter(lines, 3)
    rows = [(number, line, _fields(line, delimiter)) for number, line in lines]
    # A spreadsheet or a data frame may put an empty column or row numbers before the words.
    if all(
        len(row) > 3 and (not row[0] or (row[0].isdigit() and not SCORE.fullmatch(row[2])))
        for *_, row in rows[1:] or rows
    ):
        rows = [(number, line, row[1:]) for number, line, row in rows]
    scored = ((row, at) for *_, row in rows for at in range(2, len(row)) if SCORE.fullmatch(row[at]))
    first, column = next(scored, ([], 0))
    if not first:
        return []
    # The table starts at the first row of a pair's shape. Only that one can be a header: the next must have scores.
    widths = {len(first)} if delimiter == " " else {len(first), 2}
    start = next(at for at, (*_, row) in enumerate(rows) if row is first or (len(row) in widths and all(row[:2])))
    cell = "".join(rows[start][2][column : column + 1])
    has_header = cell[:1].isalpha() and cell.lower() not in NO_SCORE
    columns = len(rows[start][2]) if has_header else column + 1
    pairs: list[tuple[str, str, float]] = []
    for number, line, row in rows[start + has_header :]:
        if len(row) <= column or not math.isfinite(score := _score(row[column])):
            raise InputError(
                f"{path}, line {number}: expected two words and a score in column {column + 1}: {line!r:.60}"
            )
        if delimiter == "," and columns == column + 1 and re.fullmatch(r"\d+,\d+", ",".join(row[column : column + 2])):
            raise InputError(
                f"{path}, line {number}: {line!r:.60} may have a decimal comma or one more column. "
                "Use decimal points, or name every column in a header row."
            )
        pairs.append((row[0], row[1], score))
    return pairs


def holds_pairs(path: files.PathLike, encoding: str) -> bool:
    """Whether a file is word pairs, and not analogies: most of its lines have a score."""
    lines = _content(path, encoding)
    delimiter = _delimiter(lines, 3)
    return 2 * sum(any(map(SCORE.fullmatch, _fields(line, delimiter)[2:])) for _, line in lines) >= len(
        lines
    ) and not any(_is_heading(line) for _, line in lines[:3])
