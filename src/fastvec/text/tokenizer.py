"""What a token is. Python's Unicode tables decide; the scanner kernel applies their verdicts."""

import dataclasses
import functools
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.text import Counts
from fastvec._kernels.text.scanner import ROLE_COUNT, Role, Scanner
from fastvec.runtime import checks
from fastvec.runtime.errors import InputError, InputTypeError
from fastvec.runtime.pickling import Pickled, State
from fastvec.runtime.storage import Facts, Parts, Saved
from fastvec.text import chinese, spelling, stemming, unspaced
from fastvec.text.saved_phrases import Phrase, load_phrases, phrase_parts
from fastvec.text.stop_words import StopWords
from fastvec.text.vocabulary import Word
from fastvec.text.word_views import Key

TokenizerLike = str | Callable[[str], Iterable[Word]]

NAMES = ("words", "words+punct", "chars", "whitespace", "jieba", "icu")
CALLABLE = "callable"  # What a saved object records, since code is never stored.

# Whatever was stored must go on reading text as it did, so a change to the rules makes a new edition of them.
EDITION = 2
# The first edition stored none of these fields.
FIRST_EDITION: Facts = {"simplify": False, "dotless_i": False, "edition": 1}

JOINERS = "_'’"
ZERO_WIDTH_SPACE = "\u200b"
BOM = "\ufeff"
SENTENCE_END = re.compile(r"(?<=[.!?])(?=\s)|(?<=[。！？])")


def _is_trailing_letter(character: str) -> bool:
    """Decomposed Korean and Kirat Rai spell one character as several letters."""
    return "\u1160" <= character <= "\u11ff" or character in "\U00016d67\U00016d68"


@functools.cache
def _known_roles(name: str) -> NDArray[np.uint8]:
    return np.zeros(ROLE_COUNT, np.uint8)


@dataclass(frozen=True)
class Joins(Pickled):
    """The pairs of words that one pass joins into phrases, with any connector words between the two."""

    pairs: frozenset[Phrase] = dataclasses.field(repr=False)
    delimiter: str

    def _state(self) -> State:
        return {"pairs": self.pairs, "delimiter": self.delimiter}

    def name(self, *words: Word) -> str:
        return self.delimiter.join(map(str, words))

    @functools.cached_property
    def _beginnings(self) -> frozenset[Phrase]:
        """What a phrase starts with, from its first two words on. None of these is a phrase itself."""
        return frozenset(phrase[:size] for phrase in self.pairs for size in range(2, len(phrase)))

    def _grouped(self, tokens: Iterable[Word]) -> Iterator[Phrase]:
        """The phrases and the single words of a sentence, found from left to right."""
        words, start, beginnings = tuple(tokens), 0, self._beginnings
        while start < len(words):
            stop = start + 2
            while beginnings and stop < len(words) and words[start:stop] in beginnings:
                stop += 1
            group = words[start:stop] if words[start:stop] in self.pairs else words[start : start + 1]
            yield group
            start += len(group)

    def __call__(self, tokens: Iterable[Word]) -> list[Word]:
        return [group[0] if len(group) == 1 else self.name(*group) for group in self._grouped(tokens)]


@dataclass(frozen=True)
class Tokenizer(Pickled):
    """The rules that cut a text into tokens. Call it with a string to get that string's tokens.

    Build one with `Tokenizer.create`, which lists the named tokenisers. A corpus keeps its own as `corpus.tokenizer`,
    and a model as `model.wv.tokenizer`. Pass that as `tokenizer=` to read new text with the same case, spelling,
    sentence splitting and phrases.

    A stored corpus, model, index, transformer or checkpoint keeps the rules with which it read its text, also when a
    later release has others. Token lists that are given to it later get its spellings and its phrases, and keep their
    case. Where its words are integers, `"7"` in new documents finds `7`, and the reverse.

    Attributes
    ----------
    name : str
        One of the names that `Tokenizer.create` takes, or `"callable"` for a function.
    lowercase : bool
        Whether text is put in lower case.
    split_sentences : bool
        Whether punctuation ends a sentence, as the end of a document does.
    function : callable or None
        The function that cuts text, if one was given. A saved folder does not keep it.
    phrases : tuple
        The pairs of words to join, for each `Phrases` that was applied.
    simplify : bool
        Whether traditional Chinese is read as simplified.
    dotless_i : bool
        Whether `I` is the capital of `ı`. This is set for a text that turns out to be Turkish.
    edition : int
        The edition of the rules. fastvec 0.1.0 had edition 1.
    stem : str or None
        The language by whose rules words are cut to their stems.

    Examples
    --------
    >>> fastvec.Tokenizer.create("words+punct")("Don’t stop, Zoë!")
    ["don't", 'stop', ',', 'zoë', '!']
    """

    __module__ = "fastvec"
    PARTS: ClassVar[dict[str, type]] = {"phrases": Joins}

    name: str
    lowercase: bool
    split_sentences: bool
    function: Callable[[str], Iterable[Word]] | None = None
    phrases: tuple[Joins, ...] = ()
    simplify: bool = False
    dotless_i: bool = False
    edition: int = EDITION
    stem: str | None = None

    def _set_state(self, state: State) -> None:
        vars(self).update(FIRST_EDITION | state)

    @classmethod
    def create(
        cls,
        tokenizer: TokenizerLike = "words",
        lowercase: bool | None = None,
        split_sentences: bool = False,
        *,
        simplify: bool | None = None,
        stem: str | None = None,
        edition: int = EDITION,
    ) -> "Tokenizer":
        """Make a tokeniser from a name or a function, or change the options of another.

        | name | tokens |
        |---|---|
        | `"words"` | Runs of letters, digits and marks of any script. |
        | `"words+punct"` | The same, and each other symbol by itself. |
        | `"chars"` | Each character with its marks. |
        | `"jieba"` | As `"words"`, with Chinese cut into words (extra `zh`). |
        | `"icu"` | As `"words"`, with Thai, Lao, Khmer, Burmese and Japanese cut into words (extra `icu`). |
        | `"whitespace"` | What stands between Unicode spaces, exactly as written. |

        Within a word, `_` and an apostrophe stay between letters. `<unk>`, `<s>` and `</s>` stay whole. Every name but
        `"whitespace"` gives one spelling to a word that can be typed in several ways, such as with composed or with
        decomposed accents.

        Parameters
        ----------
        tokenizer : str, callable or Tokenizer
            A name from the table, or a function from a string to its list of tokens.
        lowercase : bool, optional
            Whether to put text in lower case. By default all do, except `"whitespace"` and a function.
        split_sentences : bool
            Whether to end a sentence after `.`, `!` or `?` before a space, and after `。`, `！` or `？`.
        simplify : bool, optional
            Whether to read traditional Chinese as simplified. By default only `"jieba"` does.
        stem : str, optional
            A language of Snowball's, such as `"english"`, by whose rules to cut words to their stems (extra `stem`).
        edition : int
            The edition of the rules. To resume a checkpoint of fastvec 0.1.0 with a corpus that you build, pass
            `tokenizer=Tokenizer.create(name, edition=1)` to the corpus.

        Returns
        -------
        Tokenizer
            The tokeniser with these options.

        Examples
        --------
        >>> fastvec.Tokenizer.create("whitespace", lowercase=True)("Order SKU-12-34")
        ['order', 'sku-12-34']
        """
        split_sentences = checks.flag("split_sentences", split_sentences)
        if not isinstance(tokenizer, Tokenizer):
            name = CALLABLE if callable(tokenizer) else checks.choice("tokenizer", tokenizer, NAMES)
            tokenizer = cls(
                name,
                lowercase=name not in ("whitespace", CALLABLE),
                split_sentences=split_sentences,
                function=tokenizer if callable(tokenizer) else None,
                simplify=checks.integer("edition", edition, 1, EDITION) > 1 and name == "jieba",
                edition=int(edition),
            )
        if simplify and tokenizer.name == CALLABLE:
            raise InputError("simplify does not apply to a tokenizer that is a function. Convert the text in it.")
        if lowercase is None and simplify is None and stem is None and split_sentences <= tokenizer.split_sentences:
            return tokenizer
        return dataclasses.replace(
            tokenizer,
            lowercase=tokenizer.lowercase if lowercase is None else checks.flag("lowercase", lowercase),
            split_sentences=split_sentences or tokenizer.split_sentences,
            simplify=tokenizer.simplify if simplify is None else checks.flag("simplify", simplify),
            stem=tokenizer.stem if stem is None else stemming.checked_language(stem),
        )

    @property
    def is_literal(self) -> bool:
        """Whether tokens keep their accents and apostrophes as they are written."""
        return self.name in ("whitespace", CALLABLE)

    @property
    def respells(self) -> bool:
        """Whether ``normalise`` can change a token."""
        return self.lowercase or self.simplify or bool(self.stem) or not self.is_literal

    @property
    def segments(self) -> bool:
        """Whether a dictionary cuts the scanner's tokens further."""
        return self.name in ("jieba", "icu")

    def role(self, character: str) -> int:
        """What the scanner does with a character."""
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

    def _lower(self, text: str) -> str:
        return spelling.lower(text, self.dotless_i) if self.edition > 1 else text.lower()

    def _respell(self, token: str) -> str:
        if token.isascii():
            return token
        if not self.is_literal:
            token = spelling.standard(token) if self.edition > 1 else spelling.composed(token)
        return chinese.simplified(token) if self.simplify else token

    def normalise(self, token: str) -> str:
        """The spelling under which a token is counted. Many tokens may come at once, with NULs between them."""
        return self._respell(self._lower(token) if self.lowercase else token)

    def respell(self, word: Key) -> Key | str:
        """The spelling of a word that comes as a query or in a token list. Its case stays."""
        if not isinstance(word, str) or self.edition == 1:
            return word
        return str(self.stemmed([self._respell(word)])[0])

    def stemmed(self, words: list[Word]) -> list[Word]:
        return stemming.stems(words, self.stem) if self.stem else words

    def stop_words(self, words: frozenset[Word]) -> frozenset[Word]:
        """The words, each also as it would be counted, and their contractions."""
        words |= {self.normalise(word) for word in words if isinstance(word, str)}
        words |= set(self.stemmed(list(words)))
        return StopWords(words) if self.edition > 1 and not self.is_literal else words

    def check_segmented(self, words: list[Word], counts: Counts) -> None:
        """Refuse text whose clauses this tokeniser has taken for words. One that was asked to do so only warns."""
        if self.name in ("chars", CALLABLE) or (self.edition == 1 and self.segments):
            return  # So the check sees only strings: integers come from a function alone.
        uncut = unspaced.UNCUT.get(self.name, unspaced.SCRIPTS) if self.edition > 1 else [unspaced.CHINESE_OR_JAPANESE]
        unspaced.check_segmented(words, counts, uncut, refuse=not self.is_literal)

    def check_spellings(self, vocabulary: Iterable[Word]) -> None:
        """Warn of a given word that no token can equal, since its counts would be zero without a sign."""
        for word in vocabulary if self.respells else ():
            if isinstance(word, str) and (spelled := self.normalise(word)) != word:
                message = f"The vocabulary's {word!a} can never match: in text it is read as {spelled!a}."
                advice = " To keep case, pass lowercase=False." if self.lowercase and word != word.lower() else ""
                warnings.warn(message + advice, stacklevel=4)
                return

    def spellings(self, new_words: bytes) -> list[str]:
        """A scanner's new words, normalised."""
        return self.normalise(new_words.decode()).split("\0")[:-1]

    def pieces(self, new_words: bytes) -> list[list[str]]:
        """The words of each of a scanner's new clauses. Their script stays, since it is converted word by word."""
        if self.name == "icu":
            segment = unspaced.segment
        else:
            segment = chinese.segment if self.edition > 1 else chinese.segment_runs
        return list(map(segment, dataclasses.replace(self, simplify=False).spellings(new_words)))

    def scannable(self, data: bytes) -> bytes:
        """UTF-8 as a scanner must get it."""
        return spelling.with_dotless_i(data) if self.dotless_i and self.lowercase else data

    def scanner(self) -> Scanner:
        """A kernel that applies these rules, for one thread."""
        keep_markers = self.name.startswith("words") or self.segments
        return Scanner(self.role, _known_roles(self.name), self.lowercase, self.split_sentences, keep_markers)

    def sentences(self, text: str) -> list[list[Word]]:
        """One document's sentences, without phrases, for a tokeniser that is a function. There is at least one."""
        pieces = SENTENCE_END.split(text) if self.split_sentences else [text]
        return [tokens for piece in pieces if (tokens := self._words(piece))] or [[]]

    def _scanned(self, text: str) -> list[Word]:
        ids, _, new_words, _ = self.scanner().scan(self.scannable(text.replace("\0", " ").encode(errors="replace")))
        if not self.segments:
            return list(map(self.spellings(new_words).__getitem__, ids.tolist()))
        pieces = self.pieces(new_words)
        words = (word for clause in ids.tolist() for word in pieces[clause])
        return list(map(chinese.simplified, words) if self.simplify else words)

    def _words(self, text: str) -> list[Word]:
        if self.name != CALLABLE:
            return self._scanned(text)
        if self.function is None:
            raise InputError("The tokenizer was a function, which is not saved. Pass a Corpus or token lists instead.")
        result = self.function(self._lower(text) if self.lowercase else text)
        if isinstance(result, str | bytes) or not isinstance(result, Iterable):
            raise InputTypeError(f"The tokenizer must return a list of tokens, not {type(result).__name__}.")
        return list(result)

    def join(self, tokens: Sequence[Word]) -> list[Word]:
        """The tokens with their phrases joined."""
        for joins in self.phrases:
            tokens = joins(tokens)
        return list(tokens)

    def __call__(self, text: str) -> list[Word]:
        """Cut one text into tokens, and join its phrases.

        Parameters
        ----------
        text : str
            The text. Its sentences are not kept apart.

        Returns
        -------
        list
            The tokens.
        """
        return self.join(self.stemmed(self._words(text)))


def saved_tokenizer(tokenizer: Tokenizer | None) -> tuple[Facts, Parts]:
    """The settings and parts that record a tokeniser in a saved folder."""
    if tokenizer is None:
        return {"tokenizer": None}, {}
    settings = {name: getattr(tokenizer, name) for name in ("name", "lowercase", "split_sentences", *FIRST_EDITION)}
    settings |= {"stem": tokenizer.stem} if tokenizer.stem else {}
    parts: Parts = {}
    for at, joins in enumerate(tokenizer.phrases):
        parts |= phrase_parts(f"phrases{at}", sorted(joins.pairs, key=str))
    return {"tokenizer": settings | {"phrases": [joins.delimiter for joins in tokenizer.phrases]}}, parts


def load_tokenizer(saved: Saved) -> Tokenizer | None:
    if (settings := saved.settings["tokenizer"]) is None:
        return None
    phrases = []
    for at, delimiter in enumerate(settings["phrases"]):
        phrases.append(Joins(frozenset(load_phrases(saved, f"phrases{at}")), str(delimiter)))
    name = checks.choice("tokenizer", settings["name"], (*NAMES, CALLABLE))
    settings = FIRST_EDITION | settings
    flags = {flag: bool(settings[flag]) for flag in ("lowercase", "split_sentences", "simplify", "dotless_i")}
    edition = checks.integer("The edition of the tokenizer", settings["edition"], 1, EDITION)
    return Tokenizer(name, function=None, phrases=tuple(phrases), edition=edition, stem=settings.get("stem"), **flags)
