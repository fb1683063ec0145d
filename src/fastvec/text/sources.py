"""Where text comes from: paths and strings.

A source gives its text as ``blocks`` of UTF-8 for the scanner, or as ``lines`` for a tokeniser that is a function.
"""

import itertools
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from fastvec._kernels.text.scanner import as_lines
from fastvec.runtime import files, storage
from fastvec.runtime.errors import InputError, InputTypeError
from fastvec.runtime.files import PathLike

FIRST_TEXTS = 512
MOST_TEXTS = 1 << 14


class Block(NamedTuple):
    data: bytes
    source: str
    starts_source: bool


def _is_clutter(name: str) -> bool:
    """Whether a file manager or an editor, rather than the user, left this name in a folder."""
    return name.startswith(".") or name.endswith("~") or name in ("Thumbs.db", "desktop.ini", "__MACOSX")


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


def _expanded(paths: PathLike | Iterable[PathLike]) -> list[str]:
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


class Files:
    """Files, folders and stdin. Each line is a document."""

    def __init__(self, paths: PathLike | Iterable[PathLike], encoding: str = "utf-8-sig") -> None:
        self._names, self._encoding = _expanded(paths), encoding
        self.name = files.display_name(self._names[0]) if len(self._names) == 1 else f"the {len(self._names):,} files"
        self.is_repeatable = not any(map(_is_stream, self._names))

    def _watched(self) -> Iterator[str]:
        for name in self._names:
            before = _size_and_time(name)
            yield name
            if _size_and_time(name) != before:
                raise InputError(f"{name} changed while it was being read. Run again when it is complete.")

    def blocks(self) -> Iterator[Block]:
        for name in self._watched():
            with files.byte_blocks(name) as blocks:
                for number, data in enumerate(files.utf8_blocks(blocks, name, self._encoding, whole_lines=False)):
                    yield Block(data, name, number == 0)

    def lines(self) -> Iterator[str]:
        return itertools.chain.from_iterable(files.text_lines(name, self._encoding) for name in self._watched())


def column(texts: object) -> Iterable[object]:
    """Refuse what can be iterated over, but would not give one text at a time."""
    if isinstance(texts, str | bytes):
        raise InputTypeError("Expected a list of texts, not one string. Put it in a list, or use Corpus.from_files.")
    if type(texts) is list:
        return texts
    # Iterating over a table or a mapping would give its labels.
    if not isinstance(texts, Iterable) or isinstance(texts, Mapping) or getattr(texts, "ndim", 1) != 1:
        raise InputTypeError(f"Expected a list or one column of texts, not {type(texts).__name__}.")
    return texts.tolist() if hasattr(texts, "tolist") else texts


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
    unread, done, count = iter(column(texts)), 0, FIRST_TEXTS
    while batch := list(itertools.islice(unread, count)):
        yield (lines := _lines_of(batch, done))
        done, count = done + count, max(1, min(4 * count, MOST_TEXTS, count * size // len(lines)))


class Texts:
    """Strings. Each is a document."""

    name = "the texts"

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts, self.is_repeatable = texts, isinstance(texts, Collection)

    def blocks(self) -> Iterator[Block]:
        for lines in encoded(self._texts, files.BLOCK_BYTES):
            start = 0
            while cut := lines.find(b" ", start + 2 * files.BLOCK_BYTES) + 1:  # The threads share a long text.
                yield Block(lines[start:cut], "texts", False)
                start = cut
            yield Block(lines[start:], "texts", False)

    def lines(self) -> Iterator[str]:
        return checked_texts(self._texts)


Source = Files | Texts
