"""scikit-learn's ``CountVectorizer`` on fastvec's kernels."""

import functools
import itertools
import operator
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from inspect import isfunction
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike, NDArray
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction import text

from fastvec.counts.pruning import Pruning
from fastvec.counts.terms import TermRules, Terms
from fastvec.counts.units import Units, character_units, token_units, within_words, word_units
from fastvec.runtime import parallel
from fastvec.runtime.errors import InputError, InputTypeError
from fastvec.runtime.row_blocks import Block
from fastvec.runtime.sparse import Csr
from fastvec.sklearn import pattern
from fastvec.sklearn.editions import Editioned
from fastvec.sklearn.parameters import check_parameters
from fastvec.text import sources
from fastvec.text.corpus import Corpus
from fastvec.text.sources import is_string_column
from fastvec.text.tokenizer import BOM, Tokenizer, TokenizerLike
from fastvec.text.vocabulary import Word

Document = Any  # A string, bytes, a file, a path, or whatever a caller's own function takes.
Matrix = Any  # SciPy's csr_matrix or csr_array, as scikit-learn is configured.

SPACES = re.compile(r"\s\s+")
# A token with one of these could be taken for an n-gram, or would sort otherwise as part of one.
BELOW_LETTERS = re.compile("[\0- ]")
# The rules for terms that Python has put together already.
WHOLE_TERMS = TermRules.create((1, 1), "word", None)
# The other methods of scikit-learn's class are steps of its analyser. Kernels do their work, unless one is overridden.
NOT_STEPS = {"fit", "fit_transform", "transform", "inverse_transform", "get_feature_names_out", "get_stop_words"}
METHODS = {name for base in text.CountVectorizer.__mro__ for name, value in vars(base).items() if isfunction(value)}
STEPS = METHODS - NOT_STEPS - set(dir(BaseEstimator))


@dataclass(kw_only=True, repr=False, eq=False)
class CountVectorizer(Editioned, text.CountVectorizer):
    """scikit-learn's `CountVectorizer`, on fastvec's kernels: turns texts into a matrix of term counts.

    It has scikit-learn's parameters and attributes, and `workers`. A function as `tokenizer` or `analyzer`, another
    `token_pattern`, or a subclass that overrides a `build_` method runs in Python, so only the counting is faster.
    A pickled vectoriser keeps the rules with which it read text, also when a later release has others.

    Parameters
    ----------
    input : {"content", "file", "filename"}
        Whether the documents are strings or bytes, open files, or paths.
    encoding : str
        The encoding of bytes and files.
    decode_error : {"strict", "ignore", "replace"}
        What to do with bytes that are not valid in that encoding.
    strip_accents : {"ascii", "unicode"} or callable, optional
        Remove accents before the text is cut.
    lowercase : bool
        Whether to lower-case the text.
    preprocessor : callable, optional
        A function from string to string, in place of `strip_accents` and `lowercase`.
    tokenizer : str or callable, optional
        A function that cuts a string into tokens, or the name of one of fastvec's, such as `"words"` or `"jieba"`.
    stop_words : "english" or list of str, optional
        Words to skip. With `tokenizer="words"`, a contraction is one if the words that it stands for are.
    token_pattern : str or None
        The regular expression of a token. The default gives scikit-learn's tokens, but with accents composed and with
        marks inside their word. `None` selects the tokeniser `"words"`.
    ngram_range : tuple of two ints
        The least and the greatest length of a term, up to 32.
    analyzer : {"word", "char", "char_wb"} or callable
        Whether terms are made of words, of characters, or of characters within words. A function gives them itself.
    max_df : int or float
        Leave out the terms that more documents have. An int is a number of documents, and a float a share of them.
    min_df : int or float
        Leave out the terms that fewer documents have, given in the same way.
    max_features : int, optional
        Keep only this many of the most frequent terms. A tie goes to the term that sorts first.
    vocabulary : iterable or mapping, optional
        The terms to count, or the column of each.
    binary : bool
        Whether to store 1 for a term that occurs, in place of its count.
    dtype : numpy dtype
        The type of the matrix. A count that it cannot hold is an error.
    workers : int, optional
        The number of threads. `None` or -1 uses every core. Use 1 inside a parallel `GridSearchCV`.

    Attributes
    ----------
    fixed_vocabulary_ : bool
        Whether the terms were given as `vocabulary`.

    Examples
    --------
    >>> from fastvec.sklearn import CountVectorizer
    >>> vectorizer = CountVectorizer()
    >>> vectorizer.fit_transform(["Green tea", "Black tea"]).toarray().tolist()
    [[0, 1, 1], [1, 0, 1]]
    >>> vectorizer.get_feature_names_out().tolist()
    ['black', 'green', 'tea']
    """

    __module__ = "fastvec.sklearn"
    PARTS: ClassVar = {"_terms": Terms}
    _TWIN = text.CountVectorizer

    input: str = "content"
    encoding: str = "utf-8"
    decode_error: str = "strict"
    strip_accents: str | Callable[[str], str] | None = None
    lowercase: bool = True
    preprocessor: Callable[[Document], str] | None = None
    tokenizer: TokenizerLike | None = None
    stop_words: str | list[str] | None = None
    token_pattern: str | None = pattern.DEFAULT
    ngram_range: tuple[int, int] = (1, 1)
    analyzer: str | Callable[[Document], Iterable[object]] = "word"
    max_df: float = 1.0
    min_df: float = 1
    max_features: int | None = None
    vocabulary: Iterable[Word] | None = None
    binary: bool = False
    dtype: DTypeLike = np.int64
    workers: int | None = None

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
        methods = [getattr(getattr(self, name), "__func__", None) for name in STEPS]
        return callable(self.analyzer) or methods != [getattr(CountVectorizer, name) for name in STEPS]

    def _rules(self) -> TermRules:
        return TermRules.create(self.ngram_range, str(self.analyzer), self.get_stop_words())

    def _rule_parameters(self) -> tuple[object, ...]:
        return self.analyzer, self.ngram_range, self.stop_words, self.tokenizer, self.token_pattern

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
            texts = self._preprocessed(documents)
            corpus = Corpus.from_texts(texts, tokenizer="whitespace", vocabulary=(), workers=workers)
            return within_words(word_units(corpus))
        only_lowers = self.preprocessor is None and not self.strip_accents
        if (tokenizer := self._own_tokenizer(self.lowercase and only_lowers)) is None:
            return token_units(map(self.build_tokenizer(), self._preprocessed(documents)))
        texts = documents if only_lowers else self._preprocessed(documents)
        if (is_pattern := isinstance(tokenizer, pattern.DefaultPattern)) and tokenizer.lowercase:
            lower = pattern.with_sigmas_lowered
            texts = texts.changed_near("Σ", lower) if is_string_column(texts) else map(lower, texts)
        order, known = ("first-seen", None) if is_fitting else ("frequency", ())
        corpus = Corpus.from_texts(texts, tokenizer=tokenizer, order=order, vocabulary=known, workers=workers)
        # The pattern's single letters are dropped by id, since only composing tells that e and an accent are one.
        return word_units(corpus)._replace(drops_letters=is_pattern)

    def _whole_terms(self, documents: Iterable[Document]) -> Units:
        return token_units(map(self.build_analyzer(), _present(sources.column(documents))))

    def _read(self, documents: Iterable[Document], workers: int) -> Units:
        """Documents in the form in which the fitted terms are counted."""
        return self._whole_terms(documents) if self._is_whole else self._units(documents, workers, is_fitting=False)

    def _read_to_learn(self, documents: Iterable[Document], workers: int) -> tuple[Units, TermRules]:
        if self._has_own_analyzer():
            return self._whole_terms(documents), WHOLE_TERMS
        rules, source = self._rules(), self._units(documents, workers, is_fitting=True)
        joins_words = rules.longest > 1 and self.analyzer == "word"
        may_hold_spaces = not source.drops_letters and bool(self.tokenizer or self.token_pattern)
        if joins_words and may_hold_spaces and _are_ambiguous(source.names):
            # The files may not open twice, so scikit-learn makes its n-grams from the tokens that have been read.
            joiner = text.CountVectorizer(preprocessor=list, tokenizer=list, ngram_range=self.ngram_range)
            kept = ([token for token in tokens if token not in rules.stop_words] for tokens in source.lists())
            return token_units(map(joiner.build_analyzer(), kept)), WHOLE_TERMS
        return source, rules

    def _fit_terms(self, documents: Iterable[Document], workers: int) -> Units:
        """Settle the terms, and return the documents ready to be counted."""
        check_parameters(self._TWIN, self)
        pruning = Pruning(self.min_df, self.max_df, self.max_features)
        if self.vocabulary is not None:
            self._use(self.vocabulary, is_fixed=True)
            source = self._read(documents, workers)
        else:
            source, rules = self._read_to_learn(documents, workers)
            source = source.numbered(source.alphabetical(), rules.dropped)
            self._keep(pruning.learn_terms(source, rules, self.binary, workers, alphabetical=True), is_fixed=False)
        self._warn_of_unmatchable_words()
        return source

    def _warn_of_unmatchable_words(self) -> None:
        if self._has_own_analyzer():
            return
        if self.analyzer == "word" and self.stop_words is not None and not isinstance(self.stop_words, str):
            self.build_analyzer()  # Here scikit-learn warns of stop words that the tokeniser would change.
        if self.fixed_vocabulary_ and self.preprocessor is None:
            own = self._own_tokenizer(self.lowercase) if self.analyzer == "word" else None
            (own or self._named_tokenizer("whitespace", self.lowercase)).check_spellings(self._terms.names)

    def _keep(self, terms: Terms, *, is_fixed: bool) -> None:
        self._terms, self._is_whole, self.fixed_vocabulary_ = terms, terms.rules is WHOLE_TERMS, is_fixed
        self._kept_for = self._rule_parameters()
        self._columns: dict[Word, int] | None = None

    def _use(self, vocabulary: Iterable[Word], *, is_fixed: bool) -> None:
        # Where tokens may hold spaces, a given term cannot be cut back into its words.
        may_hold_spaces = self.analyzer == "word" and self._own_tokenizer(False) is None
        is_whole = self._has_own_analyzer() or (may_hold_spaces and self.ngram_range[1] > 1)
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
    def vocabulary_(self) -> dict[Word, int]:
        """The column of each term.

        The dictionary is built when it is first read, since that can take longer than fitting. Changing it has no
        effect; assign a new one.
        """
        if "_terms" not in vars(self):
            raise self._not_fitted()
        if self._columns is None:
            self._columns = dict(zip(self._terms.names, itertools.count()))
        return self._columns

    @vocabulary_.setter
    def vocabulary_(self, vocabulary: Iterable[Word]) -> None:
        self._use(vocabulary, is_fixed=getattr(self, "fixed_vocabulary_", False))

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """List the term of each column.

        Parameters
        ----------
        input_features : object, optional
            Ignored. It is there for pipelines.

        Returns
        -------
        numpy.ndarray
            The terms, as objects.
        """
        return np.fromiter(self._fitted().names, object)

    def inverse_transform(self, X: Matrix) -> list[NDArray[np.str_]]:
        """List the terms that each row of a matrix has.

        Parameters
        ----------
        X : sparse matrix or array-like
            A matrix with this vectoriser's columns.

        Returns
        -------
        list of numpy.ndarray
            For each row, the terms of its cells that are not 0.
        """
        self._fitted()
        return super().inverse_transform(X)

    def _counted(self, source: Units, workers: int) -> Matrix:
        dtype = np.dtype(self.dtype)
        check = functools.partial(_within, dtype.name) if dtype.kind in "iu" and dtype.itemsize < 8 else None
        return as_configured(self._terms.count(source, self.binary, dtype, workers, check))

    def fit(self, raw_documents: Iterable[Document], y: object = None) -> "CountVectorizer":
        """Learn the terms of some documents.

        Parameters
        ----------
        raw_documents : iterable of str
            The texts, or the files or file names that `input` says. A column of a table will do.
        y : object, optional
            Ignored. It is there for pipelines.

        Returns
        -------
        CountVectorizer
            This vectoriser.

        Examples
        --------
        >>> from fastvec.sklearn import CountVectorizer
        >>> CountVectorizer().fit(["Green tea"]).vocabulary_
        {'green': 0, 'tea': 1}
        """
        self._fit_terms(raw_documents, parallel.resolve_workers(self.workers))
        return self

    def fit_transform(self, raw_documents: Iterable[Document], y: object = None) -> Matrix:
        """Learn the terms of some documents, and count them. The documents are read only once.

        Parameters
        ----------
        raw_documents : iterable of str
            The texts, or the files or file names that `input` says. A column of a table will do.
        y : object, optional
            Ignored. It is there for pipelines.

        Returns
        -------
        sparse matrix
            The counts in CSR format, with a row for each document and a column for each term.

        Examples
        --------
        >>> from fastvec.sklearn import CountVectorizer
        >>> CountVectorizer().fit_transform(["Tea, green tea"]).toarray().tolist()
        [[1, 2]]
        """
        workers = parallel.resolve_workers(self.workers)
        return self._counted(self._fit_terms(raw_documents, workers), workers)

    def transform(self, raw_documents: Iterable[Document]) -> Matrix:
        """Count the fitted terms in some documents. Other terms are ignored.

        Parameters
        ----------
        raw_documents : iterable of str
            The texts, or the files or file names that `input` says. A column of a table will do.

        Returns
        -------
        sparse matrix
            The counts in CSR format, with a row for each document and a column for each term.

        Examples
        --------
        >>> from fastvec.sklearn import CountVectorizer
        >>> CountVectorizer().fit(["Green tea"]).transform(["Black tea"]).toarray().tolist()
        [[0, 1]]
        """
        self._fitted()
        workers = parallel.resolve_workers(self.workers)
        return self._counted(self._read(raw_documents, workers), workers)


def as_configured(matrix: Csr) -> Matrix:
    return matrix.to_scipy(as_array=get_config().get("sparse_interface") == "sparray")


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


def _within(dtype: str, block: Block) -> Block:
    if (highest := block.values.max(initial=0)) > np.iinfo(dtype).max:
        raise InputError(f"A term occurs {highest:,} times in one document, which dtype={dtype} cannot hold.")
    return block
