"""The steps by which scikit-learn's vectorisers turn a document into terms, done by kernels where they can be."""

import functools
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from inspect import isfunction
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_extraction import text

from fastvec.counts.terms import TermRules
from fastvec.counts.units import Units, character_units, token_units, within_words, word_units
from fastvec.runtime.errors import InputTypeError
from fastvec.sklearn import pattern
from fastvec.sklearn.editions import Editioned
from fastvec.text import sources
from fastvec.text.corpus import Corpus
from fastvec.text.sources import is_string_column
from fastvec.text.tokenizer import BOM, Tokenizer
from fastvec.text.vocabulary import Word

Document = Any  # A string, bytes, a file, a path, or whatever a caller's own function takes.

SPACES = re.compile(r"\s\s+")
# A token with one of these could be taken for an n-gram, or would sort otherwise as part of one.
BELOW_LETTERS = re.compile("[\0- ]")
# The rules for terms that Python has put together already.
WHOLE_TERMS = TermRules.create((1, 1), "word", None)
# The other methods of scikit-learn's class are steps of its analyser. Kernels do their work, unless one is overridden.
NOT_STEPS = {"fit", "fit_transform", "transform", "inverse_transform", "get_feature_names_out", "get_stop_words"}
METHODS = {name for base in text.CountVectorizer.__mro__ for name, value in vars(base).items() if isfunction(value)}
STEPS = METHODS - NOT_STEPS - set(dir(BaseEstimator))


# It stands before one of scikit-learn's classes among a vectoriser's bases, and uses that one's parameters.
Vectorizer = text.CountVectorizer if TYPE_CHECKING else object


class Analysing(Editioned, Vectorizer):  # type: ignore[misc, valid-type]
    def _own_tokenizer(self, lowercase: bool) -> Tokenizer | None:
        if isinstance(self.tokenizer, str) or (self.tokenizer is None and self.token_pattern is None):
            return self._named_tokenizer(self.tokenizer or "words", lowercase)
        if self.tokenizer is None and self.token_pattern == pattern.DEFAULT and self._edition > 1:
            return pattern.DefaultPattern("sklearn", lowercase, False)
        return None

    def build_tokenizer(self) -> Callable[[str], Iterable[Word]]:
        """Return the function that cuts a preprocessed string into tokens."""
        return self._own_tokenizer(False) or super().build_tokenizer()

    def build_preprocessor(self) -> Callable[[str], str]:
        """Return the function that prepares a string before it is cut.

        Characters are counted as they stand. So for the two character analysers, unless a `preprocessor` is given, the
        function first removes a BOM, makes all line ends alike and composes accents.
        """
        preprocess = super().build_preprocessor()
        is_plain = self.analyzer == "word" or self.preprocessor is not None
        return preprocess if is_plain else functools.partial(_evened_out, preprocess)

    def get_stop_words(self) -> frozenset[Word] | None:
        """Return the stop words, or `None` if there are none.

        With fastvec's tokenisers, the set also holds each word as they would spell it, and the words' contractions.
        """
        words, tokenizer = super().get_stop_words(), self._own_tokenizer(False)
        return tokenizer.stop_words(words) if words and tokenizer else words

    def _has_own_analyzer(self) -> bool:
        names = [name for name in STEPS if hasattr(self, name)]
        methods = [getattr(getattr(self, name), "__func__", None) for name in names]
        return callable(self.analyzer) or methods != [
            getattr(Analysing, name, None) or getattr(text.CountVectorizer, name) for name in names
        ]

    def _rules(self) -> TermRules:
        return TermRules.create(self.ngram_range, str(self.analyzer), self.get_stop_words())

    def _preprocessed(self, documents: Iterable[Document]) -> Iterable[str]:
        # A caller's own function may take documents that are not strings, if it is the first to see them.
        tokenizer_is_first = self.analyzer == "word" and callable(self.tokenizer) and not self.lowercase
        takes_anything = self.preprocessor is not None or tokenizer_is_first
        return map(self.build_preprocessor(), documents if takes_anything else sources.checked_texts(documents))

    def _units(self, documents: Iterable[Document], workers: int, *, is_fitting: bool) -> Units:
        """The words or characters, from which the kernels make n-grams."""
        documents = sources.column(documents)
        are_strings = set(map(type, documents)) <= {str} if type(documents) is list else is_string_column(documents)
        if not (are_strings and self.input == "content"):
            documents = map(self.decode, _present(documents))
        if self.analyzer == "char":
            return character_units([SPACES.sub(" ", document)] for document in self._preprocessed(documents))
        if self.analyzer == "char_wb":
            corpus = Corpus.from_texts(
                self._preprocessed(documents), tokenizer="whitespace", vocabulary=(), workers=workers
            )
            return within_words(word_units(corpus))
        only_lowers = self.preprocessor is None and not self.strip_accents
        if (tokenizer := self._own_tokenizer(self.lowercase and only_lowers)) is None:
            return token_units(map(self.build_tokenizer(), self._preprocessed(documents)))
        texts: Iterable[Document] = documents if only_lowers else self._preprocessed(documents)
        if (is_pattern := isinstance(tokenizer, pattern.DefaultPattern)) and tokenizer.lowercase:
            lower = pattern.with_sigmas_lowered
            texts = texts.changed_near("Σ", lower) if is_string_column(texts) else map(lower, texts)
        order, known = ("first-seen", None) if is_fitting else ("frequency", ())
        corpus = Corpus.from_texts(texts, tokenizer=tokenizer, order=order, vocabulary=known, workers=workers)
        # The pattern's single letters are dropped by id, since only composing tells that e and an accent are one.
        return word_units(corpus)._replace(drops_letters=is_pattern)

    def _whole_terms(self, documents: Iterable[Document]) -> Units:
        return token_units(map(self.build_analyzer(), _present(sources.column(documents))))

    def _read_to_learn(
        self, documents: Iterable[Document], workers: int, *, needs_words: bool = True
    ) -> tuple[Units, TermRules]:
        if self._has_own_analyzer():
            return self._whole_terms(documents), WHOLE_TERMS
        rules, source = self._rules(), self._units(documents, workers, is_fitting=needs_words)
        joins_words = rules.longest > 1 and self.analyzer == "word"
        may_hold_spaces = not source.drops_letters and bool(self.tokenizer or self.token_pattern)
        if joins_words and may_hold_spaces and _are_ambiguous(source.names):
            # The files may not open twice, so scikit-learn makes its n-grams from the tokens that have been read.
            joiner = text.CountVectorizer(preprocessor=list, tokenizer=list, ngram_range=self.ngram_range)
            kept = ([token for token in tokens if token not in rules.stop_words] for tokens in source.lists())
            return token_units(map(joiner.build_analyzer(), kept)), WHOLE_TERMS
        return source, rules


def _are_ambiguous(tokens: list[Word]) -> bool:
    """Whether n-grams of these tokens, once joined by spaces, could be equal or sort otherwise than their ids do."""
    return not all(tokens) or bool(BELOW_LETTERS.search("".join(tokens)))  # type: ignore[arg-type]


def _present(documents: Iterable[Document]) -> Iterator[Document]:
    for position, document in enumerate(documents):
        is_nan = isinstance(document, float) and np.isnan(document)
        if document is None or is_nan or type(document).__name__ == "NAType":
            raise InputTypeError(f"Text {position} is {document!r}, not a string.")
        yield document


def _evened_out(preprocess: Callable[[str], str], document: str) -> str:
    lines = document.removeprefix(BOM).replace("\r\n", "\n").replace("\r", "\n")
    return preprocess(unicodedata.normalize("NFC", lines))
