"""gensim's way to name a file of tokens."""

import itertools
import os
from collections.abc import Iterator
from typing import IO

from fastvec.runtime import checks
from fastvec.runtime.files import PathLike
from fastvec.runtime.pickling import Pickled
from fastvec.text import sources
from fastvec.text.tokenizer import Tokenizer
from fastvec.text.vocabulary import Word


class LineSentence(Pickled):
    """The lines of a file, each split on whitespace into a list of tokens, as gensim's class of this name gives them.

    You can iterate over it many times, and empty lines are skipped. Given a path and no other option, models read the
    file at the full speed of `Corpus.from_files`.

    Parameters
    ----------
    source : str, path or open file
        A UTF-8 file, which may be compressed, or a folder of such files.
    max_sentence_length : int, optional
        Cut longer lines into sentences of this many tokens. By default a line stays one sentence, however long.
    limit : int, optional
        Read only this many lines.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("tokens.txt").write_text("green tea\\nblack coffee\\n")
    >>> list(fastvec.LineSentence("tokens.txt"))
    [['green', 'tea'], ['black', 'coffee']]
    """

    __module__ = "fastvec"

    def __init__(
        self, source: PathLike | IO[str] | IO[bytes], max_sentence_length: int | None = None, limit: int | None = None
    ) -> None:
        self.source = source
        self.max_sentence_length = max_sentence_length and checks.integer("max_sentence_length", max_sentence_length)
        self.limit = None if limit is None else checks.integer("limit", limit, 0)

    @property
    def plain_path(self) -> PathLike | None:
        """The source, if it is a path and all its lines are to be read as they are."""
        is_whole = not self.max_sentence_length and self.limit is None
        return self.source if isinstance(self.source, str | os.PathLike) and is_whole else None

    def _lines(self) -> Iterator[str]:
        if isinstance(self.source, str | os.PathLike):
            return sources.Files(self.source).lines()
        if getattr(self.source, "seekable", lambda: True)():  # A pipe can be read once, which is enough.
            self.source.seek(0)
        return (line if isinstance(line, str) else line.decode() for line in self.source)

    def __iter__(self) -> Iterator[list[Word]]:
        for tokens in map(Tokenizer.create("whitespace"), itertools.islice(self._lines(), self.limit)):
            size = self.max_sentence_length or len(tokens) + 1
            yield from (tokens[start : start + size] for start in range(0, len(tokens), size))
