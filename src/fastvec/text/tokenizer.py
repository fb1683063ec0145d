"""What a token is. Python's Unicode tables decide; the scanner kernel applies their verdicts."""

import dataclasses
import functools
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastvec import checks
from fastvec._kernels.scanner import ROLE_COUNT, Role, Scanner
from fastvec.errors import InputError, InputTypeError
from fastvec.storage import Saved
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


def _is_trailing_letter(character: str) -> bool:
    """Decomposed Korean and Kirat Rai spell one character as several letters."""
    return "\u1160" <= character <= "\u11ff" or character in "\U00016d67\U00016d68"


@functools.cache
def _known_roles(name: str) -> np.ndarray:
    return np.zeros(ROLE_COUNT, np.uint8)


@dataclass(frozen=True)
class Joins:
    """The pairs of words that one pass joins into phrases."""

    pairs: frozenset[tuple[Any, Any]] = dataclasses.field(repr=False)
    delimiter: str

    def name(self, first: Any, second: Any) -> str:
        return f"{first}{self.delimiter}{second}"

    def __call__(self, tokens: Iterable[Any]) -> list[Any]:
        joined: list[Any] = []
        is_free = False
        for token in tokens:
            is_free = not (is_free and (joined[-1], token) in self.pairs)
            joined.append(token if is_free else self.name(joined.pop(), token))
        return joined


@dataclass(frozen=True)
class Tokenizer:
    """A tokeniser and its options. Pass a model's or a corpus's as ``tokenizer=`` to read new text the same way.

    >>> Tokenizer.create("words+punct")("Don’t stop, Zoë!")
    ["don't", 'stop', ',', 'zoë', '!']
    """

    name: str
    lowercase: bool
    split_sentences: bool
    function: Callable[[str], Iterable[Any]] | None = None
    phrases: tuple[Joins, ...] = ()

    @classmethod
    def create(
        cls, tokenizer: TokenizerLike = "words", lowercase: bool | None = None, split_sentences: bool = False
    ) -> "Tokenizer":
        split_sentences = checks.flag("split_sentences", split_sentences)
        if not isinstance(tokenizer, Tokenizer):
            function = tokenizer if callable(tokenizer) else None
            name = CALLABLE if function else checks.choice("tokenizer", tokenizer, NAMES)
            tokenizer = cls(name, name not in ("whitespace", CALLABLE), split_sentences, function)
        if lowercase is None and split_sentences <= tokenizer.split_sentences:
            return tokenizer
        return dataclasses.replace(
            tokenizer,
            lowercase=tokenizer.lowercase if lowercase is None else checks.flag("lowercase", lowercase),
            split_sentences=split_sentences or tokenizer.split_sentences,
        )

    @property
    def respells(self) -> bool:
        """Whether ``normalise`` can change a token."""
        return self.lowercase or self.name not in ("whitespace", CALLABLE)

    def role(self, character: str) -> int:
        if character.isspace() or character == BOM:
            return Role.SPACE
        if self.name == "whitespace":
            return Role.WORD
        category = unicodedata.category(character)
        if category == "Cc" or character == ZERO_WIDTH_SPACE:
            return Role.GAP
        if category[0] == "M" or category == "Cf" or (self.name == "chars" and _is_trailing_letter(character)):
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

    def with_spellings(self, words: frozenset[Any]) -> frozenset[Any]:
        """The words, each also as it would be counted, whatever its case, accents and apostrophe."""
        return words | {self.normalise(word) for word in words if isinstance(word, str)}

    def check_spellings(self, vocabulary: Iterable[Any]) -> None:
        """Warn of a given word that no token can equal, since its counts would be zero without a sign."""
        for word in vocabulary if self.respells else ():
            if isinstance(word, str) and (spelling := self.normalise(word)) != word:
                message = f"The vocabulary's {word!a} can never match: in text it is read as {spelling!a}."
                advice = " To keep case, pass lowercase=False." if self.lowercase and word != word.lower() else ""
                warnings.warn(message + advice, stacklevel=4)
                return

    def spellings(self, new_words: bytes) -> list[str]:
        """A scanner's new words, normalised."""
        return list(map(self.normalise, new_words.decode().split("\0")[:-1]))

    def scanner(self) -> Scanner:
        keep_markers = self.name not in ("chars", "whitespace")
        return Scanner(self.role, _known_roles(self.name), self.lowercase, self.split_sentences, keep_markers)

    def sentences(self, text: str) -> list[list[Any]]:
        """One document's sentences, without phrases, for a tokeniser that is a function. There is at least one."""
        pieces = SENTENCE_END.split(text) if self.split_sentences else [text]
        return [tokens for piece in pieces if (tokens := self._words(piece))] or [[]]

    def _words(self, text: str) -> list[Any]:
        if self.name != CALLABLE:
            ids, _, new_words, _ = self.scanner().scan(text.replace("\0", " ").encode(errors="replace"))
            words = self.spellings(new_words)
            tokens = [words[word] for word in ids.tolist()]
            return [word for token in tokens for word in chinese.segment(token)] if self.name == "jieba" else tokens
        if self.function is None:
            raise InputError("The tokenizer was a function, which is not saved. Pass a Corpus or token lists instead.")
        result = self.function(text.lower() if self.lowercase else text)
        if isinstance(result, str | bytes) or not isinstance(result, Iterable):
            raise InputTypeError(f"The tokenizer must return a list of tokens, not {type(result).__name__}.")
        return list(result)

    def join(self, tokens: list[Any]) -> list[Any]:
        """The tokens with their phrases joined."""
        for joins in self.phrases:
            tokens = joins(tokens)
        return tokens

    def __call__(self, text: str) -> list[Any]:
        """The tokens of one text."""
        return self.join(self._words(text))


def saved_tokenizer(tokenizer: Tokenizer | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """The settings and parts that record a tokeniser in a saved folder."""
    if tokenizer is None:
        return {"tokenizer": None}, {}
    settings = {name: getattr(tokenizer, name) for name in ("name", "lowercase", "split_sentences")}
    passes = {f"phrases{at}": sorted(joins.pairs, key=str) for at, joins in enumerate(tokenizer.phrases)}
    parts = {name: [word for pair in pairs for word in pair] for name, pairs in passes.items()}
    return {"tokenizer": settings | {"phrases": [joins.delimiter for joins in tokenizer.phrases]}}, parts


def load_tokenizer(saved: Saved) -> Tokenizer | None:
    if (settings := saved.settings["tokenizer"]) is None:
        return None
    phrases = []
    for at, delimiter in enumerate(settings["phrases"]):
        words = saved.words(f"phrases{at}")
        phrases.append(Joins(frozenset(zip(words[::2], words[1::2], strict=True)), str(delimiter)))
    name = checks.choice("tokenizer", settings["name"], (*NAMES, CALLABLE))
    return Tokenizer(name, bool(settings["lowercase"]), bool(settings["split_sentences"]), None, tuple(phrases))
