"""Prints results to stdout, for people or as JSON, and complaints to stderr."""

import json
import re
import sys
import unicodedata
from collections.abc import Iterable, Sequence

CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def inert(value: object) -> str:
    """A word from someone's file must not move the cursor or start a new line."""
    return CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), str(value))


def complain(message: str) -> int:
    """Print one line, and return the exit status for a mistake."""
    print(f"fastvec: {inert(message)}", file=sys.stderr)
    return 1


def print_json(value: object) -> None:
    """One line of strict JSON, in which NaN is null."""
    try:
        print(json.dumps(value, ensure_ascii=False, allow_nan=False))
    except ValueError:
        print_json(json.loads(json.dumps(value), parse_constant=lambda _: None))


def _columns(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum((unicodedata.east_asian_width(c) in "WF") + (not unicodedata.combining(c)) for c in text)


def print_table(rows: Iterable[Sequence[object]], indent: str = "") -> None:
    cells = [[inert(cell) for cell in row] for row in rows]
    widths = [max(map(_columns, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (cell + " " * (width - _columns(cell)) for cell, width in zip(row, widths, strict=True))
        print(indent + "  ".join(padded).rstrip())


def print_neighbours(query: object, found: Iterable[tuple[object, float]], as_json: bool, kind: str = "word") -> None:
    if as_json:
        print_json({"query": query, "neighbours": [{kind: word, "score": score} for word, score in found]})
    else:
        print(inert(query), *(f"  {score:6.3f}  {inert(word)}" for word, score in found), sep="\n")


def print_summary(target: str, counts: dict[str, int], as_json: bool) -> None:
    if as_json:
        print_json({"output": target, **counts})
    else:
        print(f"Saved {inert(target)}: {', '.join(f'{count:,} {name}' for name, count in counts.items())}.")
