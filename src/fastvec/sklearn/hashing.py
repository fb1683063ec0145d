"""scikit-learn's ``HashingVectorizer`` on fastvec's kernels."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike, NDArray
from sklearn.feature_extraction import text
from sklearn.utils import murmurhash3_32

from fastvec.counts.terms import Terms
from fastvec.counts.tfidf import weigh
from fastvec.runtime import parallel
from fastvec.runtime.errors import InputTypeError
from fastvec.runtime.row_blocks import Block, offsets_of
from fastvec.sklearn import pattern
from fastvec.sklearn.analysing import Analysing, Document
from fastvec.sklearn.count import Matrix, as_configured
from fastvec.text.tokenizer import TokenizerLike


def _summed(block: Block, signed_columns: NDArray[np.int64]) -> Block:
    """Add up the cells that share a column. As in scikit-learn, one whose signs cancel stays as a 0."""
    signed, offsets = signed_columns[block.columns], offsets_of(block.lengths)
    columns, is_first = (signed >> 1).astype(np.int32), np.ones(len(signed) + 1, bool)
    is_first[1:-1] = columns[1:] != columns[:-1]
    is_first[offsets] = True
    values, later = block.values * (1.0 - 2 * (signed & 1)), np.flatnonzero(~is_first)
    values[later - 1] += values[later]  # A column has only two signs.
    return Block(block.lengths - np.diff(later.searchsorted(offsets)), columns[is_first[:-1]], values[is_first[:-1]])


@dataclass(kw_only=True, repr=False, eq=False)
class HashingVectorizer(Analysing, text.HashingVectorizer):
    """scikit-learn's `HashingVectorizer`, with the same columns: counts terms without learning a vocabulary.

    Each different term of a call is hashed once. So give it many documents at a time.

    Parameters
    ----------
    input, encoding, decode_error, strip_accents, lowercase, preprocessor, tokenizer : optional
        As in `CountVectorizer`.
    stop_words, token_pattern, ngram_range, analyzer, binary, workers : optional
        As in `CountVectorizer`.
    n_features : int
        The number of columns.
    norm : {"l1", "l2"} or None
        The length to which each row is scaled.
    alternate_sign : bool
        Whether half of the terms count as negative, so that collisions tend to cancel.
    dtype : numpy dtype
        The type of the matrix.

    Examples
    --------
    >>> from fastvec.sklearn import HashingVectorizer
    >>> HashingVectorizer(norm=None, alternate_sign=False).transform(["Tea, tea"]).data.tolist()
    [2.0]
    """

    __module__ = "fastvec.sklearn"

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
    n_features: int = 2**20
    binary: bool = False
    norm: str | None = "l2"
    alternate_sign: bool = True
    dtype: DTypeLike = np.float64
    workers: int | None = None

    def fit(self, X: object = None, y: object = None) -> "HashingVectorizer":
        """Check the parameters. Nothing is learned.

        Parameters
        ----------
        X, y : object, optional
            Ignored. They are there for pipelines.

        Returns
        -------
        HashingVectorizer
            This vectoriser.
        """
        parameters = {
            name: value for name, value in self.get_params().items() if name in vars(text.HashingVectorizer())
        }
        parameters |= {"tokenizer": str.split} if isinstance(self.tokenizer, str) else {}
        parameters |= {"token_pattern": None} if self.token_pattern == pattern.DEFAULT else {}
        text.HashingVectorizer(**parameters).fit(X if isinstance(X, str) else [])
        return self

    def partial_fit(self, X: object = None, y: object = None) -> "HashingVectorizer":
        """Do what `fit` does."""
        return self.fit(X)

    def transform(self, X: Iterable[Document]) -> Matrix:
        """Count the hashed terms of some documents.

        Parameters
        ----------
        X : iterable of str
            The texts, or the files or file names that `input` says. A column of a table will do.

        Returns
        -------
        sparse matrix
            In CSR format, with a row for each document.
        """
        workers = parallel.resolve_workers(self.fit().workers)
        source, rules = self._read_to_learn(X, workers, needs_words=False)
        source = source.numbered(np.arange(len(source.names)), rules.dropped)
        terms = Terms.found_in(source, rules, workers, alphabetical=False)
        if not set(map(type, terms.names)) <= {str, bytes}:
            raise InputTypeError("Only terms that are strings can be hashed.")
        hashes = np.fromiter(map(murmurhash3_32, terms.names), np.int64, terms.size)
        signed, ranks = np.unique(
            2 * (abs(hashes) % self.n_features) + (hashes < 0) * self.alternate_sign, return_inverse=True
        )
        ones = np.ones(1)

        def finish(block: Block) -> Block:
            block = _summed(block, signed)
            if self.binary:
                block.values.fill(1)
            weigh((offsets_of(block.lengths), np.zeros_like(block.columns), block.values), ones, self.norm, False)
            return block

        dtype = self.dtype if self.norm is None or np.dtype(self.dtype).kind == "f" else np.float64
        counts = terms.with_columns(ranks, len(signed)).count(source, False, dtype, workers, finish)
        return as_configured(counts._replace(shape=(counts.shape[0], self.n_features)))
