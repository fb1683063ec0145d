"""Where text comes from: paths and strings, as blocks of UTF-8 lines."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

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


def _files_under(folder: str, visiting: frozenset[str] = frozenset()) -> Iterator[str]:
    real = os.path.realpath(folder)
    for name in sorted(os.listdir(folder)):
        path = os.path.join(folder, name)
        if files.is_clutter(name):
            continue
        if not os.path.isdir(path):
            yield path
        elif os.path.realpath(path) not in visiting | {real} and not storage.is_saved_folder(path):
            yield from _files_under(path, visiting | {real})


def expand(paths: PathLike | Iterable[PathLike]) -> list[str]:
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


def is_stream(name: str) -> bool:
    """Whether it can be read only once, as stdin and a named pipe can."""
    return name == "-" or (files.is_local(name) and not os.path.isfile(name))


@contextmanager
def _unchanged(name: str) -> Iterator[None]:
    def stamp() -> tuple[int, int] | None:
        return (os.stat(name).st_size, os.stat(name).st_mtime_ns) if name != "-" and os.path.isfile(name) else None

    before = stamp()
    yield
    if stamp() != before:
        raise InputError(f"{name} changed while it was being read. Run again when it is complete.")


def file_blocks(names: list[str], encoding: str) -> Iterator[Block]:
    for name in names:
        with _unchanged(name):
            for number, data in enumerate(files.text_blocks(name, encoding, whole_lines=False)):
                yield Block(data, name, number == 0)


def file_lines(names: list[str], encoding: str) -> Iterator[str]:
    for name in names:
        with _unchanged(name):
            yield from files.text_lines(name, encoding)


def column(texts: Any) -> Iterable[Any]:
    """Refuse what can be iterated over, but would not give one text at a time."""
    if isinstance(texts, str | bytes):
        raise InputTypeError("Expected a list of texts, not one string. Put it in a list, or use Corpus.from_files.")
    if type(texts) is list:
        return texts
    # Iterating over a table or a mapping would give its labels.
    if not isinstance(texts, Iterable) or isinstance(texts, Mapping) or getattr(texts, "ndim", 1) != 1:
        raise InputTypeError(f"Expected a list or one column of texts, not {type(texts).__name__}.")
    return texts.tolist() if hasattr(texts, "tolist") else texts


def checked_texts(texts: Iterable[Any], start: int = 0) -> Iterator[str]:
    for position, text in enumerate(column(texts), start):
        if not isinstance(text, str):
            hint = " For token lists, use Corpus.from_tokens." if isinstance(text, list | tuple) else ""
            raise InputTypeError(f"Text {position} is {text!r:.40}, not a string.{hint}")
        yield text


def _lines_of(texts: list[Any], start: int) -> bytes:
    try:
        return as_lines(texts)
    except (TypeError, UnicodeEncodeError):
        for position, text in enumerate(checked_texts(texts, start), start):
            if half := re.search("[\ud800-\udfff]", text):
                raise InputError(f"Text {position} holds {half[0]!r}, half of a surrogate pair.") from None
        raise


def encoded(texts: Iterable[Any], size: int) -> Iterator[bytes]:
    """About ``size`` bytes of whole lines at a time. A string is one line, whatever line breaks it holds."""
    texts, done, count = iter(column(texts)), 0, FIRST_TEXTS
    while batch := list(itertools.islice(texts, count)):
        yield (lines := _lines_of(batch, done))
        done, count = done + count, max(1, min(4 * count, MOST_TEXTS, count * size // len(lines)))


def text_blocks(texts: Iterable[Any]) -> Iterator[Block]:
    for lines in encoded(texts, files.BLOCK_BYTES):
        start = 0
        while cut := lines.find(b" ", start + 2 * files.BLOCK_BYTES) + 1:  # A long text is shared among the threads.
            yield Block(lines[start:cut], "texts", False)
            start = cut
        yield Block(lines[start:], "texts", False)
