"""scikit-learn's ``CountVectorizer`` on fastvec's kernels."""

import copy
import functools
import itertools
import operator
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction import text

from fastvec.counts.bag import Pruning, count_terms, learn_terms
from fastvec.counts.terms import TermRules, Terms
from fastvec.counts.units import Units, character_units, token_units, within_words, word_units
from fastvec.runtime import parallel, row_blocks
from fastvec.runtime.errors import InputError, InputTypeError
from fastvec.sklearn import pattern
from fastvec.sklearn.editions import Editioned
from fastvec.text import sources
from fastvec.text.corpus import Corpus
from fastvec.text.tokenizer import BOM, Tokenizer

SPACES = re.compile(r"\s\s+")
# A token with one of these could be taken for an n-gram, or would sort otherwise as part of one.
BELOW_LETTERS = re.compile("[\0- ]")
# The kernels do the work of these methods, unless a subclass has its own.
HOOKS = ["build_analyzer", "build_preprocessor", "build_tokenizer", "decode"]
HOOKS += ["_word_ngrams", "_char_ngrams", "_char_wb_ngrams"]
# The rules for terms that Python has put together already.
WHOLE_TERMS = TermRules.create((1, 1), "word", None)


class CountVectorizer(Editioned, text.CountVectorizer):
    """scikit-learn's parameters and attributes, and ``workers``.

    The default ``token_pattern`` gives scikit-learn's tokens, but with accents composed and marks inside their word.
    ``tokenizer`` may name one of fastvec's, such as ``"words"``, which ``token_pattern=None`` selects too. A function,
    another pattern, or a subclass's own ``build_analyzer`` or the like is used at Python's speed.
    """

    _parameter_constraints = text.CountVectorizer._parameter_constraints | {"tokenizer": [callable, str, None]}

    def __init__(
        self,
        *,
        input: str = "content",
        encoding: str = "utf-8",
        decode_error: str = "strict",
        strip_accents: Any = None,
        lowercase: bool = True,
        preprocessor: Any = None,
        tokenizer: Any = None,
        stop_words: Any = None,
        token_pattern: str | None = pattern.DEFAULT,
        ngram_range: tuple[int, int] = (1, 1),
        analyzer: Any = "word",
        max_df: float = 1.0,
        min_df: float = 1,
        max_features: int | None = None,
        vocabulary: Any = None,
        binary: bool = False,
        dtype: Any = np.int64,
        workers: int | None = None,
    ) -> None:
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})

    def _own_tokenizer(self, lowercase: bool) -> Tokenizer | None:
        if isinstance(self.tokenizer, str) or (self.tokenizer is None and self.token_pattern is None):
            return self._named_tokenizer(self.tokenizer or "words", lowercase)
        if self.tokenizer is None and self.token_pattern == pattern.DEFAULT and self._edition > 1:
            return pattern.DefaultPattern("sklearn", lowercase, False)
        return None

    def build_tokenizer(self) -> Callable[[str], Any]:
        return self._own_tokenizer(False) or super().build_tokenizer()

    def build_preprocessor(self) -> Callable[[str], str]:
        """Characters are counted as they stand, so for them the ways in which files differ are evened out first."""
        preprocess = super().build_preprocessor()
        is_plain = self.analyzer == "word" or self.preprocessor is not None
        return preprocess if is_plain else functools.partial(_evened_out, preprocess)

    def get_stop_words(self) -> frozenset[Any] | None:
        """With fastvec's tokenisers, each is also there as they would spell it, and so are their contractions."""
        words, tokenizer = super().get_stop_words(), self._own_tokenizer(False)
        return tokenizer.stop_words(words) if words and tokenizer else words

    def _has_own_analyzer(self) -> bool:
        methods = (getattr(getattr(self, name), "__func__", None) for name in HOOKS)
        return callable(self.analyzer) or list(methods) != [getattr(CountVectorizer, name) for name in HOOKS]

    def _rules(self) -> TermRules:
        return TermRules.create(self.ngram_range, self.analyzer, self.get_stop_words())

    def _rule_parameters(self) -> tuple[Any, ...]:
        return self.analyzer, self.ngram_range, self.stop_words, self.tokenizer, self.token_pattern

    def _decoded(self, documents: Any) -> Iterable[Any]:
        documents = sources.column(documents)
        is_plain = type(documents) is list and self.input == "content" and set(map(type, documents)) <= {str}
        return documents if is_plain else map(self.decode, _present(documents))

    def _preprocessed(self, documents: Iterable[Any]) -> Iterable[Any]:
        # A caller's own function may take documents that are not strings, if it is the first to see them.
        takes_anything = self.preprocessor is not None or (
            self.analyzer == "word" and callable(self.tokenizer) and not self.lowercase
        )
        return map(self.build_preprocessor(), documents if takes_anything else sources.checked_texts(documents))

    def _units(self, documents: Any, workers: int, **selection: Any) -> Units:
        """The words or characters, from which the kernels make n-grams."""
        documents = self._decoded(documents)
        if self.analyzer == "char":
            return character_units([SPACES.sub(" ", document)] for document in self._preprocessed(documents))
        if self.analyzer == "char_wb":
            texts = self._preprocessed(documents)
            return within_words(
                word_units(Corpus.from_texts(texts, tokenizer="whitespace", vocabulary=(), workers=workers))
            )
        only_lowers = self.preprocessor is None and not self.strip_accents
        if (tokenizer := self._own_tokenizer(self.lowercase and only_lowers)) is None:
            return token_units(map(self.build_tokenizer(), self._preprocessed(documents)))
        texts = documents if only_lowers else self._preprocessed(documents)
        if isinstance(tokenizer, pattern.DefaultPattern):
            return tokenizer.units(texts, workers=workers, **selection)
        return word_units(Corpus.from_texts(texts, tokenizer=tokenizer, workers=workers, **selection))

    def _whole_terms(self, documents: Any) -> Units:
        return token_units(map(self.build_analyzer(), _present(sources.column(documents))))

    def _read(self, documents: Any, workers: int) -> Units:
        """Documents in the form in which the fitted terms are counted."""
        return self._whole_terms(documents) if self._is_whole else self._units(documents, workers, vocabulary=())

    def _read_to_learn(self, documents: Any, workers: int) -> tuple[Units, TermRules]:
        if self._has_own_analyzer():
            return self._whole_terms(documents), WHOLE_TERMS
        rules = self._rules()
        source = self._units(documents, workers, order="first-seen")
        may_be_odd = rules.longest > 1 and self.analyzer == "word" and not source.drops_letters
        may_be_odd = may_be_odd and bool(self.tokenizer or self.token_pattern)
        if may_be_odd and (not all(source.names) or BELOW_LETTERS.search("".join(source.names))):
            return token_units(self._word_ngrams(tokens, rules.stop_words) for tokens in source.lists()), WHOLE_TERMS
        return source, rules

    def _fit_terms(self, documents: Any, workers: int) -> Units:
        """Settle the terms, and return the documents ready to be counted."""
        self._validate_params()
        self._warn_of_unused_parameters()
        pruning = Pruning(self.min_df, self.max_df, self.max_features)
        if self.vocabulary is not None:
            self._use(self.vocabulary, is_fixed=True)
            source = self._read(documents, workers)
        else:
            source, rules = self._read_to_learn(documents, workers)
            source = source.numbered(source.alphabetical(), rules.dropped)
            self._keep(learn_terms(source, rules, pruning, self.binary, workers, interleaved=True), is_fixed=False)
        self._warn_of_unmatchable_words()
        return source

    def _warn_of_unused_parameters(self) -> None:
        """Whoever gives a tokeniser has not asked for the default pattern, so that needs no warning."""
        asked = copy.copy(self)
        if self.token_pattern == pattern.DEFAULT:
            asked.token_pattern = None
        asked._warn_for_unused_params()

    def _warn_of_unmatchable_words(self) -> None:
        if self._has_own_analyzer():
            return
        if self.analyzer == "word" and self.stop_words is not None and not isinstance(self.stop_words, str):
            self._check_stop_words_consistency(self.get_stop_words(), self.build_preprocessor(), self.build_tokenizer())
        if self.fixed_vocabulary_ and self.preprocessor is None:
            own = self._own_tokenizer(self.lowercase) if self.analyzer == "word" else None
            (own or self._named_tokenizer("whitespace", self.lowercase)).check_spellings(self._terms.names)

    def _keep(self, terms: Terms, *, is_fixed: bool) -> None:
        self._terms, self._is_whole, self.fixed_vocabulary_ = terms, terms.rules is WHOLE_TERMS, is_fixed
        self._kept_for = self._rule_parameters()
        self._columns: dict[Any, int] | None = None

    def _use(self, vocabulary: Any, *, is_fixed: bool) -> None:
        # Where tokens may hold spaces, a given term cannot be cut back into its words.
        is_whole = self._has_own_analyzer() or (
            self.analyzer == "word" and self._own_tokenizer(False) is None and self.ngram_range[1] > 1
        )
        self._keep(Terms.fixed(vocabulary, WHOLE_TERMS if is_whole else self._rules()), is_fixed=is_fixed)

    def _not_fitted(self) -> NotFittedError:
        return NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def _fitted(self) -> Terms:
        """As in scikit-learn, parameters that were set after fitting apply, and the columns stay."""
        if "_terms" not in vars(self):
            if self.vocabulary is None:
                raise self._not_fitted()
            self._use(self.vocabulary, is_fixed=True)
        elif any(map(operator.is_not, self._kept_for, self._rule_parameters())):
            self._use(self._terms.names, is_fixed=self.fixed_vocabulary_)
        return self._terms

    @property
    def vocabulary_(self) -> dict[Any, int]:
        """Each term's column. It is built when first used, since that can take longer than fitting."""
        if "_terms" not in vars(self):
            raise self._not_fitted()
        if self._columns is None:
            self._columns = dict(zip(self._terms.names, itertools.count()))
        return self._columns

    @vocabulary_.setter
    def vocabulary_(self, vocabulary: Any) -> None:
        self._use(vocabulary, is_fixed=getattr(self, "fixed_vocabulary_", False))

    def _check_vocabulary(self) -> None:
        self._fitted()

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.fromiter(self._fitted().names, object)

    def _counted(self, source: Units, dtype: Any, workers: int, finish: Any = None) -> Any:
        if np.dtype(dtype).kind in "iu" and np.dtype(dtype).itemsize < 8:
            finish = functools.partial(_within, np.dtype(dtype))
        matrix = count_terms(self._terms, source, self.binary, dtype, workers, finish)
        return matrix.to_scipy(as_array=get_config().get("sparse_interface") == "sparray")

    def fit(self, raw_documents: Any, y: Any = None) -> "CountVectorizer":
        self._fit_terms(raw_documents, parallel.resolve_workers(self.workers))
        return self

    def fit_transform(self, raw_documents: Any, y: Any = None) -> Any:
        workers = parallel.resolve_workers(self.workers)
        return self._counted(self._fit_terms(raw_documents, workers), self.dtype, workers)

    def transform(self, raw_documents: Any) -> Any:
        self._fitted()
        workers = parallel.resolve_workers(self.workers)
        return self._counted(self._read(raw_documents, workers), self.dtype, workers)


def _present(documents: Iterable[Any]) -> Iterator[Any]:
    for position, document in enumerate(documents):
        if (
            document is None
            or type(document).__name__ == "NAType"
            or (isinstance(document, float) and np.isnan(document))
        ):
            raise InputTypeError(f"Text {position} is {document!r}, not a string.")
        yield document


def _evened_out(preprocess: Callable[[str], str], document: str) -> str:
    return preprocess(
        unicodedata.normalize("NFC", document.removeprefix(BOM).replace("\r\n", "\n").replace("\r", "\n"))
    )


def _within(dtype: np.dtype, block: row_blocks.Block) -> np.ndarray:
    if (highest := block.values.max(initial=0)) > np.iinfo(dtype).max:
        raise InputError(f"A term occurs {highest:,} times in one document, which dtype={dtype} cannot hold.")
    return block.values
