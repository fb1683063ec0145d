"""scikit-learn's default ``token_pattern``, for the scanner kernel."""

import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np

from fastvec._kernels.text.scanner import Role
from fastvec.counts.units import Units, word_units
from fastvec.text import spelling, unspaced
from fastvec.text.corpus import Corpus
from fastvec.text.tokenizer import Tokenizer

DEFAULT = r"(?u)\b\w\w+\b"


class DefaultPattern(Tokenizer):
    """Runs of two or more letters, digits and ``_``. Unlike the pattern, it composes accents and keeps marks in."""

    def role(self, character: str) -> int:
        if character.isalnum() or character == "_":
            return Role.WORD
        return Role.MARK if unicodedata.category(character)[0] == "M" else Role.GAP

    def normalise(self, token: str) -> str:
        if self.lowercase:
            token = token.lower()
        # scikit-learn has lowered the text before a tokeniser that keeps case gets it.
        return unicodedata.normalize("NFC", spelling.without_second_dots(token))

    def check_segmented(self, words: list[Any], counts: np.ndarray) -> None:
        unspaced.check_segmented(words, counts, unspaced.SCRIPTS, refuse=False)

    def __call__(self, text: str) -> list[Any]:
        return [token for token in super().__call__(text) if len(token) > 1]

    def units(self, texts: Iterable[Any], **options: Any) -> Units:
        """Single letters are dropped by their ids, since only composing tells that e and an accent are one."""
        if self.lowercase:
            # Whether Σ is the final ς depends on what stands beyond its token.
            texts = (text.lower() if isinstance(text, str) and "Σ" in text else text for text in texts)
        return word_units(Corpus.from_texts(texts, tokenizer=self, **options))._replace(drops_letters=True)
