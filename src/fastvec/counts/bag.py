"""One-hot vectors, and bags of words and n-grams."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from fastvec.counts.pruning import Pruning
from fastvec.counts.terms import TermRules, Terms
from fastvec.counts.units import ANALYZERS, Units, units_of
from fastvec.runtime import checks, parallel
from fastvec.runtime.errors import InputError, UnknownWordError
from fastvec.runtime.pickling import Pickled
from fastvec.runtime.sparse import Csr
from fastvec.text.corpus import Corpus, Sentences, as_corpus
from fastvec.text.new_text import read_like
from fastvec.text.tokenizer import Tokenizer
from fastvec.text.vocabulary import Vocabulary, Word, plain_words

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def one_hot(words: Word | Iterable[Word], vocabulary: Iterable[Word]) -> "csr_array":
    """Encode each word as a row that is 1 at the word's id and 0 elsewhere.

    Parameters
    ----------
    words : str, int or iterable of them
        One word, or several.
    vocabulary : Vocabulary or iterable of words
        All words, in the order of their ids.

    Returns
    -------
    scipy.sparse.csr_array
        An int64 matrix with a row for each of `words` and a column for each word of `vocabulary`.

    Raises
    ------
    UnknownWordError
        If a word is not in the vocabulary.

    Examples
    --------
    >>> fastvec.one_hot(["be", "to"], ["to", "be", "or"]).toarray().tolist()
    [[0, 1, 0], [1, 0, 0]]
    """
    known = vocabulary if isinstance(vocabulary, Vocabulary) else Vocabulary(vocabulary)
    listed = plain_words([words] if isinstance(words, str | int | np.integer) else words)
    if (ids := known.ids(listed)).min(initial=0) < 0:
        raise UnknownWordError(listed[ids.argmin()], known.words)
    return Csr.create(np.arange(len(ids) + 1), ids, np.ones(len(ids), np.int64), len(known)).to_scipy()


def count_terms(terms: Terms, corpus: Corpus, binary: bool, workers: int) -> Csr:
    source = units_of(corpus, terms.rules.analyzer, terms.rules.stop_words)
    if terms.rules.analyzer == "word":
        source = source.named_as_in(terms.units)
    return terms.count(source, binary, np.int64, workers)


class BagOfWords(Pickled):
    """How often each term occurs in each document. Make one with `bag_of_words`.

    Attributes
    ----------
    matrix : scipy.sparse.csr_array
        The counts, in int64, with a row for each document and a column for each of `terms`.
    tokenizer : Tokenizer or None
        The tokeniser of the corpus, which `transform` applies to new strings. It is `None` for token lists.

    Examples
    --------
    >>> bag = fastvec.bag_of_words(fastvec.Corpus.from_texts(["Green tea.", "Black tea."]))
    >>> bag.terms
    ['tea', 'green', 'black']
    >>> bag.matrix.toarray().tolist()
    [[1, 1, 0], [1, 0, 1]]
    """

    __module__ = "fastvec"
    PARTS: ClassVar = {"_terms": Terms}

    _is_chosen = False  # Whether the caller named or pruned the terms.

    def __init__(self, terms: Terms, source: Units, binary: bool, tokenizer: Tokenizer | None, workers: int) -> None:
        self._terms, self._binary, self.tokenizer = terms, binary, tokenizer
        self.matrix: csr_array = terms.count(source, binary, np.int64, workers).to_scipy()

    @property
    def terms(self) -> list[Word]:
        """The term of each column. The words of an n-gram have one space between them."""
        return self._terms.names

    def transform(self, documents: Sentences | Iterable[str], *, workers: int | None = None) -> "csr_array":
        """Count the same terms in other documents. Terms that the bag does not have are ignored.

        Parameters
        ----------
        documents : Corpus, iterable of token lists, or iterable of str
            Strings are tokenised as the first documents were, or split at whitespace if those were token lists.
            Token lists get the tokeniser's spellings and phrases, and keep their case. Where the bag's words are
            integers, `"7"` finds `7`, and the reverse.
        workers : int, optional
            The number of threads. `None` or -1 uses every core that the process may use.

        Returns
        -------
        scipy.sparse.csr_array
            The counts, with a row for each document and the columns of `matrix`.

        Examples
        --------
        >>> bag = fastvec.bag_of_words(fastvec.Corpus.from_texts(["Green tea.", "Black tea."]))
        >>> bag.transform(["Tea, more tea!"]).toarray().tolist()
        [[2, 0, 0]]
        """
        workers = parallel.resolve_workers(workers)
        corpus = read_like(documents, self.tokenizer, workers, known=self._terms.units)
        return count_terms(self._terms, corpus, self._binary, workers).to_scipy()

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
    """Count the words, or the n-grams of words or characters, in each document.

    Every document gets a row, even an empty one. An n-gram never crosses the end of a sentence, and never spans a
    word that the corpus's vocabulary leaves out. Shorter n-grams get the first columns. Those of one length are in the
    order of the corpus's vocabulary, or in alphabetical order for characters.

    Parameters
    ----------
    corpus : Corpus or iterable of token lists
        The documents. Where n-grams are counted, they can hold at most 2³¹ − 1 tokens.
    ngrams : tuple of two ints
        The least and the greatest length of a term, up to 32. `(1, 2)` counts words and pairs of words.
    analyzer : {"word", "char", "char_wb"}
        What terms are made of: words, the characters of each sentence with one space between its words, or the
        characters of each single word with a space on both sides.
    binary : bool
        Whether to store 1 for a term that occurs, in place of its count.
    min_df : int or float
        Leave out the terms that fewer documents have. An int is a number of documents, and a float a share of them.
    max_df : int or float
        Leave out the terms that more documents have, given in the same way.
    max_features : int, optional
        Keep only this many of the most frequent terms. A tie goes to the earlier column.
    stop_words : iterable of words, optional
        Words to skip, so that their two neighbours become adjacent. A contraction of stop words, such as `it's` of
        `it` and `is`, is one too, except in token lists and where the tokeniser is `"whitespace"` or a function.
    vocabulary : iterable of terms, optional
        The terms to count, in the order of their columns. It does not go with `min_df`, `max_df` or `max_features`.
    workers : int, optional
        The number of threads. `None` or -1 uses every core that the process may use.

    Returns
    -------
    BagOfWords
        Its `matrix` has the counts and its `terms` the name of each column. There can be up to 2³¹ − 2 terms.

    Raises
    ------
    InputError
        If the documents hold no terms, or the options leave none.

    Examples
    --------
    >>> bag = fastvec.bag_of_words([["to", "be", "to", "be"]], ngrams=(1, 2))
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
        terms = pruning.learn_terms(source, rules, binary, workers, alphabetical=False)
    bag = BagOfWords(terms, source, binary, text.tokenizer, workers)
    keeps_all = Pruning(min_df or 1, max_df, max_features).is_default  # A least count of 0 prunes no more than 1.
    bag._is_chosen = vocabulary is not None or not keeps_all
    return bag
