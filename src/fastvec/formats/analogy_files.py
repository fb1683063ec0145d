"""Reads files of analogy questions, and tells them from files of word pairs."""

from fastvec.formats.delimited import NUMBER, Row, delimiter_of, numbered_lines, split_rows, usual_width
from fastvec.runtime import files
from fastvec.runtime.errors import InputError

ANALOGY_HEADERS = [[stem + end for end in ends] for stem in ("word", "w", "") for ends in ("1234", "abcd")]
TITLE_LINES = 10  # So many lines may stand above the first section.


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
