"""Snowball's stemmers, through PyStemmer."""

from collections.abc import Sequence

from fastvec.runtime import checks
from fastvec.runtime.errors import import_extra
from fastvec.text.vocabulary import Word


def checked_language(language: str) -> str:
    return checks.choice("stem", language, import_extra("Stemmer", "stem").algorithms())


def stems(words: Sequence[Word], language: str) -> list[Word]:
    """Threads must not share a stemmer, and a new one costs little. It gets no cache, since the words differ."""
    stem = import_extra("Stemmer", "stem").Stemmer(language, 0).stemWord
    return [stem(word) or word if isinstance(word, str) else word for word in words]
