"""Documents with tags, as gensim's Doc2Vec takes them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from fastvec.runtime.errors import InputTypeError
from fastvec.runtime.files import PathLike
from fastvec.text import sources
from fastvec.text.tokenizer import Tokenizer
from fastvec.text.vocabulary import Word, plain_words


class TaggedDocument(NamedTuple):
    """A document for `Doc2Vec`: its tokens, and the tags whose vectors are to learn from it.

    Attributes
    ----------
    words : list of str or int
        The tokens.
    tags : list of str or int
        Usually one id. Documents may share tags, such as their class or their author.

    Examples
    --------
    >>> fastvec.TaggedDocument(["green", "tea"], ["review-1"]).tags
    ['review-1']
    """

    words: Iterable[Word]
    tags: Iterable[Word]


TaggedDocument.__module__ = "fastvec"


class TaggedLineDocument:
    """The lines of a file, each split on whitespace and tagged with its number from 0, as gensim's class gives them.

    Parameters
    ----------
    source : str or path
        A UTF-8 file, which may be compressed.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("tokens.txt").write_text("green tea\\n")
    >>> list(fastvec.TaggedLineDocument("tokens.txt"))
    [TaggedDocument(words=['green', 'tea'], tags=[0])]
    """

    __module__ = "fastvec"

    def __init__(self, source: PathLike) -> None:
        self.source = source

    def __iter__(self) -> Iterator[TaggedDocument]:
        lines = map(Tokenizer.create("whitespace"), sources.Files(self.source, as_text=True).lines())
        return (TaggedDocument(words, [number]) for number, words in enumerate(lines))


def untagged(documents: Iterable[object], tags: list[Word | tuple[Word, ...]]) -> Iterator[Iterable[Word]]:
    """Yield each document's words, and append its one tag, or a tuple of any other number of them."""
    for position, document in enumerate(documents):
        if not (hasattr(document, "words") and hasattr(document, "tags")):
            raise InputTypeError(f"Document {position} is {document!r:.40}, and not a TaggedDocument as the first is.")
        own = tuple(dict.fromkeys(plain_words(document.tags, f"The tags of document {position}")))
        tags.append(own[0] if len(own) == 1 else own)
        yield document.words
