"""Where text comes from: paths and strings.

A source gives its text as ``blocks`` of UTF-8 for the scanner, or as ``lines`` for a tokeniser that is a function.
Tables whose column holds lists give ``token_rows`` instead.
"""

import itertools
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeGuard

from fastvec._kernels.text.scanner import as_lines
from fastvec.runtime import checks, files, storage
from fastvec.runtime.errors import InputError, InputTypeError
from fastvec.runtime.files import PathLike
from fastvec.text.tables import arrays, reading
from fastvec.text.tables.arrays import Array, TokenRows
from fastvec.text.tables.columns import Batch, Name, Wanted
from fastvec.text.tables.frames import Column, arrow_column
from fastvec.text.vocabulary import Word

FIRST_TEXTS = 512
MOST_TEXTS = 1 << 14
CLUTTER = ("Thumbs.db", "desktop.ini", "__MACOSX", "_SUCCESS", "_metadata", "_common_metadata")


class Block(NamedTuple):
    data: bytes
    source: str
    starts_source: bool


def _is_clutter(name: str) -> bool:
    """Whether a file manager, an editor or Spark, rather than the user, left this name in a folder."""
    return name.startswith(".") or name.endswith("~") or name in CLUTTER


def _files_under(folder: str, visiting: frozenset[str] = frozenset()) -> Iterator[str]:
    real = os.path.realpath(folder)
    for name in sorted(os.listdir(folder)):
        path = os.path.join(folder, name)
        if _is_clutter(name):
            continue
        if not os.path.isdir(path):
            yield path
        elif os.path.realpath(path) not in visiting | {real} and not storage.is_saved_folder(path):
            yield from _files_under(path, visiting | {real})


def file_names(paths: PathLike | Iterable[PathLike]) -> list[str]:
    """The files to read, in order. A missing one is an error before any is read."""
    names: list[str] = []
    for path in [paths] if isinstance(paths, str | bytes) or not isinstance(paths, Iterable) else paths:
        name = files.path_name(path)
        if not os.path.isdir(name):
            if files.is_local(name):
                os.stat(name)
            names.append(name)
        elif storage.is_saved_folder(name):
            raise InputError(f"{name} is a folder that fastvec saved, not text. Open it with fastvec.load.")
        elif found := list(_files_under(name)):
            names += found
        else:
            raise InputError(f"The folder {name} holds no files.")
    if not names:
        raise InputError("No files were given.")
    return names


def _is_stream(name: str) -> bool:
    """Whether it can be read only once, as stdin and a named pipe can."""
    return name == "-" or (files.is_local(name) and not os.path.isfile(name))


def _size_and_time(name: str) -> tuple[int, int] | None:
    return (os.stat(name).st_size, os.stat(name).st_mtime_ns) if name != "-" and os.path.isfile(name) else None


def _checked_name(option: str, name: Name | None) -> Name | None:
    return name if name is None or isinstance(name, str) else checks.integer(option, name)


def _pieces(lines: bytes) -> Iterator[bytes]:
    """The threads share a long text."""
    start = 0
    while cut := lines.find(b" ", start + 2 * files.BLOCK_BYTES) + 1:
        yield lines[start:cut]
        start = cut
    yield lines[start:]


class Files:
    """Files, folders and stdin. Each line, or each row of a table, is a document.

    With an ``id_column``, ``document_ids`` has the ids of the documents that have been read.
    """

    def __init__(
        self,
        paths: PathLike | Iterable[PathLike],
        encoding: str = "utf-8-sig",
        column: Name | None = None,
        id_column: Name | None = None,
        as_text: bool = False,
    ) -> None:
        self._wanted = Wanted(_checked_name("column", column), _checked_name("id_column", id_column))
        if checks.flag("as_text", as_text) and any(self._wanted):
            raise InputError("as_text=True reads no table, so a column cannot be named.")
        self._names, self._encoding = file_names(paths), encoding
        self._tables = {name for name in self._names if not as_text and reading.is_table(name)}
        if self._wanted != Wanted():
            self._tables = self._tables or set(self._names)
            if other := next((name for name in self._names if name not in self._tables), None):
                raise InputError(f"{other} is no table by its name, unlike {min(self._tables)}. Name only the tables.")
        self.name = files.display_name(self._names[0]) if len(self._names) == 1 else f"the {len(self._names):,} files"
        self.is_repeatable = not any(map(_is_stream, self._names))
        self.document_ids: list[Word] | None = None if id_column is None else []
        self._begun: dict[str, Iterator[tuple[int, Batch]]] = {}

    def _watched(self) -> Iterator[str]:
        if self.document_ids:
            self.document_ids = []
        for name in self._names:
            before = _size_and_time(name)
            yield name
            if _size_and_time(name) != before:
                raise InputError(f"{name} changed while it was being read. Run again when it is complete.")

    def holds_lists(self) -> bool:
        """By the first rows of the first file, which then wait to be read."""
        if (name := self._names[0]) not in self._tables:
            return False
        unread = reading.batches(name, self._encoding, self._wanted)
        first = list(itertools.islice(unread, 1))
        self._begun[name] = itertools.chain(first, unread)
        return bool(first) and arrays.is_token_lists(first[0][1].cells.type)

    def _cells(self, name: str, *, are_lists: bool) -> Iterator[tuple[int, Array]]:
        mixed = InputError(f"Of {self.name}, some hold text and some lists of tokens. {name} is the first to differ.")
        if name not in self._tables:
            raise mixed
        for row, (cells, ids) in self._begun.pop(name, None) or reading.batches(name, self._encoding, self._wanted):
            if arrays.is_token_lists(cells.type) != are_lists:
                raise mixed
            if self.document_ids is not None:
                self.document_ids += arrays.as_ids(ids)
            yield row, cells

    def _utf8(self, name: str) -> Iterator[bytes]:
        if name in self._tables:
            for _, cells in self._cells(name, are_lists=False):
                yield from _pieces(arrays.as_lines(cells))
        else:
            with files.byte_blocks(name) as blocks:
                yield from files.utf8_blocks(blocks, name, self._encoding, whole_lines=False)

    def blocks(self) -> Iterator[Block]:
        for name in self._watched():
            yield from (Block(data, name, number == 0) for number, data in enumerate(self._utf8(name)))

    def document_batches(self, *, are_lists: bool = False) -> Iterator[list[Any]]:
        """The documents as Python's strings or lists, as many at a time as have arrived."""
        for name in self._watched():
            if name in self._tables or are_lists:
                for _, cells in self._cells(name, are_lists=are_lists):
                    yield [cell or ([] if are_lists else "") for cell in cells.to_pylist()]
            else:
                yield from files.line_batches(name, self._encoding)

    def lines(self) -> Iterator[str]:
        return itertools.chain.from_iterable(self.document_batches())

    def token_rows(self) -> Iterator[TokenRows]:
        for name in self._watched():
            where = f"{files.display_name(name)}: row"
            yield from (arrays.token_rows(cells, where, row) for row, cells in self._cells(name, are_lists=True))


def column(texts: object) -> Iterable[object]:
    """Refuse what can be iterated over, but would not give one text at a time."""
    if isinstance(texts, str | bytes):
        raise InputTypeError("Expected a list of texts, not one string. Put it in a list, or use Corpus.from_files.")
    if type(texts) is list:
        return texts
    if backed := arrow_column(texts):
        return backed
    # Iterating over a mapping would give its labels.
    if not isinstance(texts, Iterable) or isinstance(texts, Mapping) or getattr(texts, "ndim", 1) != 1:
        raise InputTypeError(f"Expected a list or one column of texts, not {type(texts).__name__}.")
    return texts.tolist() if hasattr(texts, "tolist") else texts


def is_string_column(texts: object) -> TypeGuard[Column]:
    return isinstance(texts, Column) and not texts.holds_lists


def checked_texts(texts: object, start: int = 0) -> Iterator[str]:
    for position, text in enumerate(column(texts), start):
        if not isinstance(text, str):
            hint = " For token lists, use Corpus.from_tokens." if isinstance(text, list | tuple) else ""
            raise InputTypeError(f"Text {position} is {text!r:.40}, not a string.{hint}")
        yield text


def _lines_of(texts: list[object], start: int) -> bytes:
    try:
        return as_lines(texts)
    except (TypeError, UnicodeEncodeError):
        for position, text in enumerate(checked_texts(texts, start), start):
            if half := re.search("[\ud800-\udfff]", text):
                raise InputError(f"Text {position} holds {half[0]!r}, half of a surrogate pair.") from None
        raise


def encoded(texts: object, size: int) -> Iterator[bytes]:
    """About ``size`` bytes of whole lines at a time. A string is one line, whatever line breaks it holds."""
    if is_string_column(texts := column(texts)):
        yield from texts.lines(size)
        return
    unread, done, count = iter(texts), 0, FIRST_TEXTS
    while batch := list(itertools.islice(unread, count)):
        yield (lines := _lines_of(batch, done))
        done, count = done + count, max(1, min(4 * count, MOST_TEXTS, count * size // len(lines)))


class Texts:
    """Strings. Each is a document."""

    name = "the texts"

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = column(texts)
        self.is_repeatable = isinstance(self._texts, Collection | Column)

    def blocks(self) -> Iterator[Block]:
        for lines in encoded(self._texts, files.BLOCK_BYTES):
            yield from (Block(piece, "texts", False) for piece in _pieces(lines))

    def lines(self) -> Iterator[str]:
        return checked_texts(self._texts)


Source = Files | Texts
