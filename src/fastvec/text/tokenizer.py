"""What a token is. Python's Unicode tables decide; the scanner kernel applies their verdicts."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from fastvec import checks
from fastvec._kernels.scanner import Role, Scanner
from fastvec.errors import InputError, InputTypeError
from fastvec.text import chinese

TokenizerLike = str | Callable[[str], Iterable[Any]]

NAMES = ("words", "words+punct", "chars", "whitespace", "jieba")
CALLABLE = "callable"  # What a saved object records, since code is never stored.

JOINERS = "_'’"
ZERO_WIDTH_SPACE = "\u200b"
BOM = "\ufeff"
# Soft hyphens, direction marks and variation selectors change how a word is drawn, not which word it is.
INVISIBLE = re.compile("[\u00ad\u061c\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufe00-\ufe0f]")
SENTENCE_END = re.compile(r"(?<=[.!?])(?=\s)|(?<=[。！？])")


def _is_trailing_jamo(character: str) -> bool:
    """Decomposed Korean spells one syllable as several letters."""
    return "\u1160" <= character <= "\u11ff"


@dataclass(frozen=True)
class Tokenizer:
    """A tokeniser and its options.

    >>> Tokenizer.create("words+punct")("Don’t stop, Zoë!")
    ["don't", 'stop', ',', 'zoë', '!']
    """

    name: str
    lowercase: bool
    split_sentences: bool
    function: Callable[[str], Iterable[Any]] | None = None

    @classmethod
    def create(
        cls, tokenizer: TokenizerLike = "words", lowercase: bool | None = None, split_sentences: bool = False
    ) -> "Tokenizer":
        function = tokenizer if callable(tokenizer) else None
        name = CALLABLE if function else checks.choice("tokenizer", tokenizer, NAMES)
        if lowercase is None:
            lowercase = name not in ("whitespace", CALLABLE)
        return cls(name, checks.flag("lowercase", lowercase), checks.flag("split_sentences", split_sentences), function)

    def settings(self) -> dict[str, Any]:
        return {"name": self.name, "lowercase": self.lowercase, "split_sentences": self.split_sentences}

    @classmethod
    def from_settings(cls, settings: dict[str, Any] | None) -> "Tokenizer | None":
        if settings is None:
            return None
        name = checks.choice("tokenizer", settings["name"], (*NAMES, CALLABLE))
        return cls(name, bool(settings["lowercase"]), bool(settings["split_sentences"]))

    def role(self, character: str) -> int:
        if character.isspace() or character == BOM:
            return Role.SPACE
        if self.name == "whitespace":
            return Role.WORD
        category = unicodedata.category(character)
        if category == "Cc" or character == ZERO_WIDTH_SPACE:
            return Role.GAP
        if category[0] == "M" or category == "Cf" or (self.name == "chars" and _is_trailing_jamo(character)):
            return Role.MARK
        if self.name == "chars":
            return Role.SINGLE
        if category[0] in "LN":
            return Role.WORD
        return (Role.SINGLE if self.name == "words+punct" else Role.GAP) + Role.JOINER * (character in JOINERS)

    def normalise(self, token: str) -> str:
        """The spelling under which a token is counted."""
        if self.lowercase:
            token = token.lower()
        if token.isascii() or self.name in ("whitespace", CALLABLE):
            return token
        return unicodedata.normalize("NFC", INVISIBLE.sub("", token).replace("’", "'"))

    def scanner(self) -> Scanner:
        return Scanner(self.role, self.lowercase, self.split_sentences, self.name not in ("chars", "whitespace"))

    def sentences(self, text: str) -> list[list[Any]]:
        """One document's sentences, for a tokeniser that is a function. There is always at least one."""
        pieces = SENTENCE_END.split(text) if self.split_sentences else [text]
        return [tokens for piece in pieces if (tokens := self(piece))] or [[]]

    def __call__(self, text: str) -> list[Any]:
        """The tokens of one text."""
        if self.name != CALLABLE:
            ids, _, words, _ = self.scanner().scan(text.replace("\0", " ").encode(errors="replace"))
            words = [self.normalise(word) for word in words]
            tokens = [words[word] for word in ids.tolist()]
            return [word for token in tokens for word in chinese.segment(token)] if self.name == "jieba" else tokens
        if self.function is None:
            raise InputError("The tokenizer was a function, which is not saved. Pass a Corpus or token lists instead.")
        result = self.function(text.lower() if self.lowercase else text)
        if isinstance(result, str | bytes) or not isinstance(result, Iterable):
            raise InputTypeError(f"The tokenizer must return a list of tokens, not {type(result).__name__}.")
        return list(result)
