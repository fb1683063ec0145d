"""gensim's way to name a file of tokens."""

import itertools
import os
from collections.abc import Iterator
from typing import Any

from fastvec.runtime import checks
from fastvec.text import sources
from fastvec.text.tokenizer import Tokenizer


class LineSentence:
    """The lines of a file or folder, or of an open file, split on whitespace. Models read a path at full speed.

    A line stays one sentence unless ``max_sentence_length`` is given. ``limit`` reads only the first lines.
    """

    def __init__(self, source: Any, max_sentence_length: int | None = None, limit: int | None = None) -> None:
        self.source = source
        self.max_sentence_length = max_sentence_length and checks.integer("max_sentence_length", max_sentence_length)
        self.limit = None if limit is None else checks.integer("limit", limit, 0)

    @property
    def is_plain_path(self) -> bool:
        return isinstance(self.source, str | os.PathLike) and not self.max_sentence_length and self.limit is None

    def _lines(self) -> Iterator[str]:
        if isinstance(self.source, str | os.PathLike):
            return sources.file_lines(sources.expand(self.source), "utf-8-sig")
        if getattr(self.source, "seekable", lambda: True)():  # A pipe can be read once, which is enough.
            self.source.seek(0)
        return (line if isinstance(line, str) else line.decode() for line in self.source)

    def __iter__(self) -> Iterator[list[str]]:
        for tokens in map(Tokenizer.create("whitespace"), itertools.islice(self._lines(), self.limit)):
            size = self.max_sentence_length or len(tokens) + 1
            yield from (tokens[start : start + size] for start in range(0, len(tokens), size))
