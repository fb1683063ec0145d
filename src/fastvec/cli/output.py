"""Prints results to stdout, for people or as JSON, and complaints to stderr."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from fastvec.formats.results import ResultTable, aligned_lines, inert
from fastvec.runtime.errors import InputError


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


def print_table(rows: Iterable[Sequence[object]], indent: str = "") -> None:
    for line in aligned_lines(rows):
        print(indent + line)


def check_format(as_json: bool, as_csv: bool) -> None:
    if as_json and as_csv:
        raise InputError("--csv does not go with --json.")


def print_results(table: ResultTable[Any], as_json: bool, as_csv: bool) -> None:
    if as_csv:
        table.to_csv("-")
    elif as_json:
        for row in table:
            print_json(dict(zip(table.columns, row, strict=True)))
    else:
        print(table)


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
