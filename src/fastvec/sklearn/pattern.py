"""scikit-learn's default ``token_pattern``, for the scanner kernel."""

import unicodedata

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.text.scanner import Role
from fastvec.text import spelling, unspaced
from fastvec.text.tokenizer import Tokenizer
from fastvec.text.vocabulary import Word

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

    def check_segmented(self, words: list[Word], counts: NDArray[np.int64]) -> None:
        unspaced.check_segmented(words, counts, unspaced.SCRIPTS, refuse=False)

    def __call__(self, text: str) -> list[Word]:
        return [token for token in super().__call__(text) if len(str(token)) > 1]


def with_sigmas_lowered(text: str) -> str:
    """Whether Σ is the final ς depends on what stands beyond its token, so such a text is lowered as a whole."""
    return text.lower() if isinstance(text, str) and "Σ" in text else text
