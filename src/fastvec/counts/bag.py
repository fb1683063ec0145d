"""One-hot vectors, and bags of words and n-grams."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from fastvec._kernels.text import numbering
from fastvec.counts.terms import TermRules, Terms
from fastvec.counts.units import ANALYZERS, Units, units_of
from fastvec.runtime import checks, parallel, row_blocks
from fastvec.runtime.errors import InputError, NoWordsError, UnknownWordError
from fastvec.runtime.sparse import Csr
from fastvec.text.corpus import Sentences, as_corpus
from fastvec.text.new_text import read_like
from fastvec.text.tokenizer import Tokenizer
from fastvec.text.vocabulary import Vocabulary, Word, plain_words

WORDING = "The document-term matrix", "Use shorter n-grams, or raise min_df. "


def one_hot(words: Word | Iterable[Word], vocabulary: Iterable[Word]) -> Any:
    """A ``csr_array`` with one row for each word, which is 1 at the word's id. An unknown word is an error.

    >>> one_hot(["be"], ["to", "be", "or"]).toarray().tolist()
    [[0, 1, 0]]
    """
    known = vocabulary if isinstance(vocabulary, Vocabulary) else Vocabulary(vocabulary)
    listed = plain_words([words] if isinstance(words, str | int | np.integer) else words)
    if (ids := known.ids(listed)).min(initial=0) < 0:
        raise UnknownWordError(listed[ids.argmin()], known.words)
    return Csr.create(np.arange(len(ids) + 1), ids, np.ones(len(ids), np.int64), len(known)).to_scipy()


@dataclass(frozen=True)
class Pruning:
    """A whole number is a count of documents, and a float a share of them."""

    min_df: float
    max_df: float
    max_features: int | None

    def __post_init__(self) -> None:
        for name, value in (("min_df", self.min_df), ("max_df", self.max_df)):
            if isinstance(value, Integral):
                checks.integer(name, value, 0)
            else:
                checks.number(f"{name} as a share of the documents", value, 0, 1)
        if self.max_features is not None:
            checks.integer("max_features", self.max_features)

    @property
    def is_default(self) -> bool:
        """1 is one document and 1.0 is all of them, though the two are equal."""
        return self == Pruning(1, 1.0, None) and isinstance(self.min_df, Integral) > isinstance(self.max_df, Integral)

    def limits(self, documents: int) -> tuple[float, float]:
        low, high = (
            value if isinstance(value, Integral) else value * documents for value in (self.min_df, self.max_df)
        )
        if low > high and documents:
            raise InputError(f"min_df ({low:g} documents) is above max_df ({high:g} documents).")
        return low, high


def count_terms(
    terms: Terms,
    source: Units,
    binary: bool,
    dtype: Any,
    workers: int,
    finish: Callable[[row_blocks.Block], Any] | None = None,
) -> Csr:
    """The document-term matrix. ``finish`` gives each block's values from its counts."""

    def values(block: row_blocks.Block) -> row_blocks.Block:
        if binary:
            block.values.fill(1)
        return block._replace(values=finish(block)) if finish else block

    writer = row_blocks.RowWriter(dtype, *WORDING)
    terms.each_block(source, workers, values, writer.append)
    return writer.matrix(terms.size)


def _frequencies(terms: Terms, source: Units, wants_totals: bool, workers: int) -> tuple[np.ndarray, np.ndarray]:
    """In how many documents each term occurs, and how often in all."""
    documents = np.zeros(terms.size, np.int64)
    totals = np.zeros(terms.size, np.int64) if wants_totals else documents

    def add(block: row_blocks.Block) -> None:
        numbering.count(block.columns, documents)
        if wants_totals:
            np.add.at(totals, block.columns, block.values)

    terms.each_block(source, workers, lambda block: block, add)
    return documents, totals


def learn_terms(
    source: Units, rules: TermRules, pruning: Pruning, binary: bool, workers: int, *, interleaved: bool
) -> Terms:
    """The terms that pruning leaves. At the cut of ``max_features``, ties go to the earlier column."""
    low, high = pruning.limits(source.documents)
    terms = Terms.found_in(source, rules, workers, interleaved=interleaved)
    if not terms.size:
        raise NoWordsError("The documents hold no terms: only stop words, or too few words for such n-grams.")
    most = pruning.max_features or terms.size
    if low <= 1 and high >= source.documents and most >= terms.size:
        return terms
    documents, totals = _frequencies(terms, source, most < terms.size and not binary, workers)
    kept = (documents >= low) & (documents <= high)
    if not len(ids := np.flatnonzero(kept)):
        raise NoWordsError("No term is left after pruning. Lower min_df, or raise max_df.")
    kept[ids[np.argsort(-totals[ids], kind="stable")[most:]] if most < len(ids) else []] = False
    return terms.select(kept)


class BagOfWords:
    """``matrix`` has a row for each document and a column for each of ``terms``."""

    def __init__(self, terms: Terms, source: Units, binary: bool, tokenizer: Tokenizer | None, workers: int) -> None:
        self._terms, self._binary, self.tokenizer = terms, binary, tokenizer
        self.matrix = count_terms(terms, source, binary, np.int64, workers).to_scipy()

    @property
    def terms(self) -> list[Any]:
        return self._terms.names

    def _counts(self, documents: Any, workers: int) -> Csr:
        corpus, rules = read_like(documents, self.tokenizer, workers), self._terms.rules
        source = units_of(corpus, rules.analyzer, rules.stop_words)
        if rules.analyzer == "word":
            source = source.named_as_in(self._terms.units)
        return count_terms(self._terms, source, self._binary, np.int64, workers)

    def transform(self, documents: Any, *, workers: int | None = None) -> Any:
        """Count the same terms in other documents: a corpus, token lists, or strings to tokenise as the first were."""
        return self._counts(documents, parallel.resolve_workers(workers)).to_scipy()

    def __repr__(self) -> str:
        return f"<BagOfWords of {self.matrix.shape[0]:,} documents and {self.matrix.shape[1]:,} terms>"


def bag_of_words(
    corpus: Sentences,
    *,
    ngrams: tuple[int, int] = (1, 1),
    analyzer: str = "word",
    binary: bool = False,
    min_df: float = 1,
    max_df: float = 1.0,
    max_features: int | None = None,
    stop_words: Iterable[Word] | None = None,
    vocabulary: Iterable[Word] | None = None,
    workers: int | None = None,
) -> BagOfWords:
    """Count each document's n-grams of words, characters (``"char"``), or characters within words (``"char_wb"``).

    Shorter n-grams come first, in the order of the corpus's vocabulary. ``vocabulary`` fixes the terms instead.

    >>> bag = bag_of_words([["to", "be", "to", "be"]], ngrams=(1, 2))
    >>> dict(zip(bag.terms, bag.matrix.toarray()[0].tolist()))
    {'to': 2, 'be': 2, 'to be': 2, 'be to': 1}
    """
    rules = TermRules.create(ngrams, checks.choice("analyzer", analyzer, ANALYZERS), stop_words)
    pruning, binary = Pruning(min_df, max_df, max_features), checks.flag("binary", binary)
    workers = parallel.resolve_workers(workers)
    if vocabulary is not None and not pruning.is_default:
        raise InputError("A given vocabulary is used whole: pass either it, or min_df, max_df and max_features.")
    text = as_corpus(corpus, workers, None if vocabulary is None else ())
    if text.tokenizer is not None:
        rules = rules.spelled_by(text.tokenizer)
    source = units_of(text, analyzer, rules.stop_words)
    if vocabulary is not None:
        terms = Terms.fixed(vocabulary, rules, source.names)
        if text.tokenizer is not None:
            text.tokenizer.check_spellings(terms.names)
    else:
        order = np.arange(len(text.vocabulary)) if analyzer == "word" else source.alphabetical()
        source = source.numbered(order, rules.dropped)
        terms = learn_terms(source, rules, pruning, binary, workers, interleaved=False)
    return BagOfWords(terms, source, binary, text.tokenizer, workers)
