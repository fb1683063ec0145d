"""gensim's ways to name a file of tokens."""

import itertools
import os
from collections.abc import Iterator
from typing import IO, cast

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
            return sources.Files(self.source, as_text=True).lines()
        if getattr(self.source, "seekable", lambda: True)():  # A pipe can be read once, which is enough.
            self.source.seek(0)
        return (line if isinstance(line, str) else line.decode() for line in self.source)

    def __iter__(self) -> Iterator[list[Word]]:
        for tokens in map(Tokenizer.create("whitespace"), itertools.islice(self._lines(), self.limit)):
            size = self.max_sentence_length or len(tokens) + 1
            yield from (tokens[start : start + size] for start in range(0, len(tokens), size))


class PathLineSentences(LineSentence):
    """The lines of all the files in a folder, as gensim's class of this name gives them.

    It is a `LineSentence` whose `limit` counts for each file. Hidden files are left out, and subfolders are read.

    Parameters
    ----------
    source : str or path
        A folder, or one file.
    max_sentence_length : int, optional
        Cut longer lines into sentences of this many tokens.
    limit : int, optional
        Read only this many lines of each file.

    Examples
    --------
    >>> from pathlib import Path
    >>> Path("texts").mkdir()
    >>> _ = Path("texts/a.txt").write_text("green tea\\nblack tea\\n"), Path("texts/b.txt").write_text("milk\\n")
    >>> list(fastvec.PathLineSentences("texts", limit=1))
    [['green', 'tea'], ['milk']]
    """

    __module__ = "fastvec"

    def __iter__(self) -> Iterator[list[Word]]:
        for name in sources.file_names(cast("PathLike", self.source)):
            yield from LineSentence(name, self.max_sentence_length, self.limit)


class Text8Corpus(Pickled):
    """A file's tokens in sentences of equal length, whatever its lines, as gensim's class of this name gives them.

    Parameters
    ----------
    fname : str or path
        A UTF-8 file with spaces between its tokens, which may be compressed.
    max_sentence_length : int
        The number of tokens in each sentence but the last.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("text8").write_text("green tea and milk too")
    >>> list(fastvec.Text8Corpus("text8", 3))
    [['green', 'tea', 'and'], ['milk', 'too']]
    """

    __module__ = "fastvec"

    def __init__(self, fname: PathLike, max_sentence_length: int = 10_000) -> None:
        self.fname, self.max_sentence_length = fname, checks.integer("max_sentence_length", max_sentence_length)

    def __iter__(self) -> Iterator[list[Word]]:
        from fastvec.text.corpus import as_corpus

        return iter(as_corpus(self, vocabulary=()))
