"""Reads files of scored word pairs. A column is chosen by its header, and never by what one row holds."""

import itertools
import math
import re

from fastvec.formats.delimited import NUMBER, Row, delimiter_of, numbered_lines, split_rows, usual_width
from fastvec.runtime import checks, files
from fastvec.runtime.errors import InputError

NO_SCORE = {"na", "n/a", "nan", "inf", "null", "none"}
# These match a header's cells in lower case, with only their letters and digits.
WORD_NAMES = [re.compile(rf"(word|term|concept|w)[{ends}]") for ends in ("1a", "2b")]
ROW_NUMBER_NAME = re.compile(r"|(pair|row)?(id|index|no|nr|number)|pair|row|unnamed0")
SCORE_NAME = re.compile(r"(human|mean|average|avg|gold|score|rating|sim|similarity|relatedness)+|simlex999")
# The Vietnamese set ViSim-400 gives one rating on two scales.
VISIM_HEADER = ["word1", "word2", "pos", "sim1", "sim2", "std"]

Pair = tuple[str, str, float]


def _is_label(cell: str) -> bool:
    """Whether this is a name or a word, and not a score that is missing or has a remark, as "about 6.5" has."""
    return cell.lstrip("*([")[:1].isalpha() and cell.lower() not in NO_SCORE and not re.search(r"\d[.,]\d", cell)


def _known_names(row: Row) -> int:
    return sum(pattern.fullmatch(name) is not None for name in row.names() for pattern in (SCORE_NAME, *WORD_NAMES))


class _Table:
    """The rows of pairs, and the header above them if there is one. Titles further up are passed over."""

    def __init__(self, path: files.PathLike, rows: list[Row], is_spaced: bool) -> None:
        self.path, self.is_spaced = path, is_spaced
        self.width = usual_width(rows)
        if len(rows[0].cells) == self.width - 1 >= 3 and [row.cell(0).isdigit() for row in rows[:2]] == [False, True]:
            rows = [rows[0]._replace(cells=["", *rows[0].cells]), *rows[1:]]  # R leaves the row numbers unnamed.
        self.numeric = [column for column in range(self.width) if self._holds_numbers(rows, column)]
        top = list(itertools.takewhile(lambda row: not self._is_pair(row), rows))
        headers = list(filter(self._is_header, top))
        self.header = max(headers, key=_known_names, default=None)
        if self.header:
            self.rows = rows[rows.index(self.header) + 1 :]
        else:
            self.rows = list(itertools.dropwhile(self._is_title, rows))

    @staticmethod
    def _holds_numbers(rows: list[Row], column: int) -> bool:
        cells = [row.cell(column) for row in rows]
        return sum(NUMBER.fullmatch(cell) is not None for cell in cells) >= max(sum(map(_is_label, cells[1:])), 1)

    def _is_title(self, row: Row) -> bool:
        if self.is_spaced:
            return len(row.cells) != self.width and not any(map(NUMBER.fullmatch, row.cells[2:]))
        return sum(map(bool, row.cells)) < 2

    def _is_header(self, row: Row) -> bool:
        """It has a name above a column of numbers, or it numbers the raters after the two words."""
        if self._is_title(row):
            return False
        names = row.names()
        if len(names) > 3 and names == ["word1", "word2", *map(str, range(1, len(names) - 1))]:
            return True
        labelled = (column for column in self.numeric if _is_label(row.cell(column)))
        return any(column >= 2 or SCORE_NAME.fullmatch(names[column]) for column in labelled)

    def _is_pair(self, row: Row) -> bool:
        has_number = any(NUMBER.fullmatch(row.cell(column)) for column in self.numeric)
        return has_number and sum(map(bool, row.cells)) > 2 and not self._is_header(row)

    def _named(self, pattern: re.Pattern[str]) -> list[int]:
        names = self.header.names() if self.header else []
        return [column for column, name in enumerate(names) if pattern.fullmatch(name)]

    def _starts_with_row_numbers(self) -> bool:
        """A spreadsheet or a data frame may put row numbers before the words."""
        if self.width < 4 or not all(row.cell(0).isdigit() for row in self.rows[1:] or self.rows):
            return False
        return 0 in self._named(ROW_NUMBER_NAME) or not {1, 2} & set(self.numeric)

    def columns(self, chosen: str | int | None) -> tuple[int, int, int]:
        """Those of the two words, and that of the score."""
        has_row_numbers = self._starts_with_row_numbers()
        if chosen is not None:
            scores = [self._chosen(chosen)]
        elif self.header and self.header.names() == VISIM_HEADER:
            scores = [VISIM_HEADER.index("sim1")]
        else:
            scores = self._named(SCORE_NAME)
        others = [column for column in range(has_row_numbers, max(self.width, 3) + 2) if column not in scores]
        firsts, seconds = map(self._named, WORD_NAMES)
        filled = [column for column in others if any(row.cell(column) for row in self.rows)]
        words = firsts + seconds if len(firsts) == len(seconds) == 1 else (filled if filled[1:] else others)[:2]
        scores = scores or self._unnamed_scores([column for column in others if column not in words])
        if len(scores) > 1:
            raise InputError(
                f"{self.path}: the score could be in any of the columns {self._described(scores)}. "
                "Choose one with score_column=."
            )
        return words[0], words[1], scores[0]

    def _unnamed_scores(self, rest: list[int]) -> list[int]:
        if self.header:
            return [column for column in rest if column in self.numeric] or rest[:1]
        # Without a header, the score follows the words and any tags, even if it is missing from every row.
        return [column for column in rest if column in self.numeric or self._holds_only_gaps(column)][:1] or rest[:1]

    def _holds_only_gaps(self, column: int) -> bool:
        cells = [row.cell(column) for row in self.rows]
        return any(cell.lower() in NO_SCORE for cell in cells) and not any(map(_is_label, cells))

    def _described(self, columns: list[int]) -> str:
        names = (self.header.cell(column) if self.header else "" for column in columns)
        return ", ".join(repr(name[:40]) if name else str(at + 1) for at, name in zip(columns, names, strict=True))

    def _chosen(self, chosen: str | int) -> int:
        """A string is a name in the header. Only if none matches can it be a number, as the command passes one."""
        if not isinstance(chosen, str):
            return checks.integer("score_column", chosen, 1, self.width) - 1
        cells = self.header.cells if self.header else []
        matches = [column for column, cell in enumerate(cells) if cell.lower() == chosen.strip().lower()]
        if len(matches) == 1:
            return matches[0]
        if not matches and chosen.isdecimal():
            return self._chosen(int(chosen))
        raise InputError(
            f"{self.path} has {len(matches) or 'no'} columns named {chosen!r}. "
            f"Those with numbers are {self._described(self.numeric)}."
        )


def _score(cell: str) -> float:
    return float(cell.replace(",", ".").replace("\u2212", "-")) if NUMBER.fullmatch(cell) else math.nan


def _pairs(table: _Table, delimiter: str, score_column: str | int | None) -> list[Pair]:
    first, second, column = table.columns(score_column)
    named = len(table.header.cells) if table.header else column + 1
    pairs = []
    for row in table.rows:
        where, score = f"{table.path}, line {row.number}", _score(row.cell(column))
        is_shifted = table.is_spaced and len(row.cells) != table.width and NUMBER.fullmatch(row.cell(column + 1))
        if not (row.cell(first) and row.cell(second) and math.isfinite(score)) or is_shifted:
            raise InputError(f"{where}: expected two words and a score in column {column + 1}: {row.line!r:.60}")
        has_unnamed_cell = delimiter == "," and row.cell(named)
        if has_unnamed_cell and re.fullmatch(r"-?\d+,\d+", ",".join(row.cells[column : column + 2])):
            raise InputError(
                f"{where}: {row.line!r:.60} may have a decimal comma or one more column. "
                "Use decimal points, or name every column in a header row."
            )
        pairs.append((row.cell(first), row.cell(second), score))
    return pairs


def read_pairs(
    path: files.PathLike, delimiter: str | None, encoding: str, score_column: str | int | None
) -> list[Pair]:
    lines, comments = numbered_lines(path, encoding)
    delimiter = delimiter or delimiter_of(lines, 3)
    rows = split_rows(path, lines, delimiter)
    if not rows or not (table := _Table(path, rows, delimiter == " ")).rows or not table.numeric:
        raise InputError(f"{path} holds no lines of two words and a score.")
    above = [(number, line) for number, line in comments if number < table.rows[0].number]
    if above and not table.header and not table.is_spaced:
        number, line = above[-1]
        comment = Row(number, line, [cell.strip(' #"') for cell in line.split(delimiter)])
        if len(comment.cells) == table.width and any(map(SCORE_NAME.fullmatch, comment.names())):
            table.header = comment
    return _pairs(table, delimiter, score_column)
