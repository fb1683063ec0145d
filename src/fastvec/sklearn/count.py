"""scikit-learn's ``CountVectorizer`` on fastvec's kernels."""

import functools
import itertools
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike, NDArray
from sklearn import get_config
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction import text

from fastvec.counts.pruning import Pruning
from fastvec.counts.terms import Terms
from fastvec.counts.units import Units
from fastvec.runtime import parallel
from fastvec.runtime.errors import InputError
from fastvec.runtime.row_blocks import Block
from fastvec.runtime.sparse import Csr
from fastvec.sklearn import pattern
from fastvec.sklearn.analysing import WHOLE_TERMS, Analysing, Document
from fastvec.sklearn.parameters import check_parameters
from fastvec.text.tokenizer import TokenizerLike
from fastvec.text.vocabulary import Word

Matrix = Any  # SciPy's csr_matrix or csr_array, as scikit-learn is configured.


@dataclass(kw_only=True, repr=False, eq=False)
class CountVectorizer(Analysing, text.CountVectorizer):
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

    def _rule_parameters(self) -> tuple[object, ...]:
        return self.analyzer, self.ngram_range, self.stop_words, self.tokenizer, self.token_pattern

    def _read(self, documents: Iterable[Document], workers: int) -> Units:
        """Documents in the form in which the fitted terms are counted."""
        return self._whole_terms(documents) if self._is_whole else self._units(documents, workers, is_fitting=False)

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


def _within(dtype: str, block: Block) -> Block:
    if (highest := block.values.max(initial=0)) > np.iinfo(dtype).max:
        raise InputError(f"A term occurs {highest:,} times in one document, which dtype={dtype} cannot hold.")
    return block
