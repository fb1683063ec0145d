"""Reads the rows of an evaluation file, and files of analogies."""

import csv
import re
import statistics
from typing import NamedTuple

from fastvec.runtime import files
from fastvec.runtime.errors import InputError

DELIMITERS = ("\t", ";", ",", " ")
NUMBER = re.compile(r"[-+\u2212]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
ANALOGY_HEADERS = [[stem + end for end in ends] for stem in ("word", "w", "") for ends in ("1234", "abcd")]
TITLE_LINES = 10  # So many lines may stand above the first section.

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


def _is_heading(line: str) -> bool:
    return line.lstrip(' "').startswith(":")


def _word_columns(row: Row, is_above_sections: bool) -> list[int] | None:
    """Where the four words are, if this row is a header. By themselves, `a b c d` may as well be a question."""
    names = row.names()
    for header in ANALOGY_HEADERS:
        if set(header) <= set(names) and (is_above_sections or len(names) > 4 or header[0].startswith("word")):
            return [names.index(name) for name in header]
    return None


def read_analogies(path: files.PathLike, encoding: str) -> list[tuple[str, list[list[str]]]]:
    """Each section's name and its questions of four words."""
    lines = numbered_lines(path, encoding)[0]
    delimiter = delimiter_of([line for line in lines if not _is_heading(line[1])], 4)
    opening = next((number for number, line in lines[:TITLE_LINES] if _is_heading(line)), 0)
    last_title = opening or next((number for number, _ in lines), 0)
    sections: list[tuple[str, list[list[str]]]] = []
    rows = split_rows(path, lines, delimiter)
    columns, width = [0, 1, 2, 3], usual_width([row for row in rows if not _is_heading(row.line)])
    for row in rows:
        if _is_heading(row.line):
            sections.append((row.line.strip(' \t,;:"'), []))
            continue
        if row.number <= last_title and (named := _word_columns(row, row.number < opening)):
            columns = named
            continue
        words = [row.cell(column) for column in columns]
        if row.number < opening and (not all(words) or any(row.cells[max(columns) + 1 :])):
            continue
        # Between spaces, a longer line has no further column, but a name of two words.
        if not all(words) or (delimiter == " " and len(row.cells) != width):
            raise InputError(
                f"{path}, line {row.number}: expected four words or a ': section' line, not {row.line!r:.60}."
            )
        if not sections:
            sections.append(("questions", []))
        sections[-1][1].append(words)
    return sections


def holds_pairs(path: files.PathLike, encoding: str) -> bool:
    """Whether a file is word pairs, and not analogies: it has no sections, and scores or too few words in most rows."""
    lines = numbered_lines(path, encoding)[0]
    if any(_is_heading(line) for _, line in lines[:3]):
        return False
    rows = split_rows(path, lines, delimiter_of(lines, 3))
    if any(_word_columns(row, False) for row in rows[:1]):
        return False
    has_four_words = (sum(bool(cell) and not NUMBER.fullmatch(cell) for cell in row.cells[:4]) == 4 for row in rows)
    has_score = (any(map(NUMBER.fullmatch, row.cells[2:])) for row in rows)
    return 2 * sum(has_score) >= len(rows) or 2 * sum(has_four_words) < len(rows)
