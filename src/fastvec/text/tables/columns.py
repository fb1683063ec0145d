"""Which columns of a table file to read."""

from collections.abc import Sequence
from typing import NamedTuple

from fastvec.runtime.errors import InputError
from fastvec.text.tables.arrays import Array

Name = str | int
SHOWN_NAMES = 30


class Wanted(NamedTuple):
    """The columns with the text and with the documents' ids, as the user named them."""

    text: Name | None = None
    ids: Name | None = None


class Batch(NamedTuple):
    """Some rows of those columns."""

    cells: Array
    ids: Array | None


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f"{name[:40]!r}" for name in names[:SHOWN_NAMES]) + ", …" * (len(names) > SHOWN_NAMES)


def position(file: str, names: Sequence[str], wanted: Name) -> int:
    """A name is matched as it stands, and then without regard to case and to spaces around it."""
    if isinstance(wanted, int):
        found = [wanted - 1] if wanted <= len(names) else []
    else:
        found = [at for at, name in enumerate(names) if name == wanted]
        found = found or [at for at, name in enumerate(names) if name.strip().lower() == wanted.strip().lower()]
    if len(found) != 1:
        fault = f"{len(found)} columns named" if found else "no column"
        raise InputError(f"{file} has {fault} {wanted!r}. Its columns are {_listed(names)}.")
    return found[0]


def positions(file: str, names: Sequence[str], holds_text: Sequence[bool], wanted: Wanted) -> tuple[int, int | None]:
    """Of the text and of the ids. Unless the text's column is named, it is the only other one that holds text."""
    ids = None if wanted.ids is None else position(file, names, wanted.ids)
    if wanted.text is not None:
        return position(file, names, wanted.text), ids
    candidates = [at for at, is_text in enumerate(holds_text) if is_text and at != ids]
    if len(candidates) == 1:
        return candidates[0], ids
    example = names[candidates[0] if candidates else 0] if names else "text"
    raise InputError(
        f"{file} is a table with the columns {_listed(names)}, of which {len(candidates) or 'none'} hold text. "
        f'Name one, as in column="{example[:40]}". If it is no table, read it with as_text=True.'
    )


def no_rows(file: str) -> InputError:
    return InputError(f"The table {file} has no rows.")
