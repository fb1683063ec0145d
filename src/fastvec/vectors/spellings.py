"""Finds a word that is written in another way than the vocabulary has it."""

import itertools
import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from fastvec.text.tokenizer import Tokenizer
from fastvec.text.vocabulary import Word
from fastvec.vectors.matrices import Ids


def respelled(text: str, tokenizer: Tokenizer) -> Word | None:
    """The word that the tokeniser counts for this spelling, or for a phrase with spaces. Several words give none."""
    spelled = tokenizer.respell(text)
    joined = tokenizer.join(spelled.split()) if tokenizer.phrases else [spelled]
    return joined[0] if len(joined) == 1 else None


def readings(text: str, tokenizer: Tokenizer | None) -> list[Word]:
    """The words that someone may mean by typing this, the likeliest first."""
    typed = text.strip()
    usual = tokenizer.normalise(typed) if tokenizer else typed
    numbers = [int(typed)] if re.fullmatch(r"-?[0-9]{1,40}", typed) else []
    return [text, typed, usual, unicodedata.normalize("NFC", usual), unicodedata.normalize("NFD", usual), *numbers]


class WordMatcher:
    """Finds words whatever their Unicode form and, if asked, their case. Of several spellings the first counts."""

    def __init__(self, words: list[Word], case_insensitive: bool, tokenizer: Tokenizer | None) -> None:
        self.case_insensitive, self._tokenizer = case_insensitive, tokenizer
        self._spellings = self.folded(map(str, words))
        self._ids = dict(zip(reversed(self._spellings), range(len(words) - 1, -1, -1), strict=True))

    def folded(self, words: Iterable[str]) -> list[str]:
        """In lower case, since upper case would make one word of sınır and sinir, and of Maße and Masse."""
        words = map(str.lower, words) if self.case_insensitive else words
        return [word if word.isascii() else self._composed(word) for word in words]

    def _composed(self, word: str) -> str:
        if self._tokenizer is not None and not self._tokenizer.stem:
            word = self._tokenizer.respell(word)
        if self.case_insensitive:
            word = word.replace("i\u0307", "i")  # What str.lower makes of İ.
        return unicodedata.normalize("NFC", word.replace("’", "'"))

    def _exact_ids(self, folded: list[str]) -> Ids:
        return np.fromiter(map(self._ids.get, folded, itertools.repeat(-1)), np.int64, len(folded))

    def first_ids(self) -> Ids:
        """For each word, the id of its first spelling."""
        has_variants = len(self._ids) < len(self._spellings)
        return self._exact_ids(self._spellings) if has_variants else np.arange(len(self._spellings))

    def ids(self, words: list[str]) -> Ids:
        """The id of each word, or -1."""
        ids = self._exact_ids(self.folded(words))
        if self.case_insensitive:  # In Turkish, I is the capital of ı.
            unknown = np.flatnonzero(ids < 0)
            ids[unknown] = self._exact_ids(self.folded(words[at].replace("I", "ı") for at in unknown))
        return ids
