"""Which words mark one text against another."""

from typing import NamedTuple

import numpy as np

from fastvec.counts import association
from fastvec.formats.results import ResultTable
from fastvec.runtime import checks, parallel
from fastvec.runtime.errors import InputError, NoWordsError
from fastvec.text.corpus import Corpus
from fastvec.text.new_text import Documents, read_any, read_like
from fastvec.text.vocabulary import Vocabulary, Word

ABSENT_COUNT = 0.5  # Stands for a count of 0 in the log ratio, as Hardie has it.


class Keyword(NamedTuple):
    word: Word
    log_likelihood: float
    log_ratio: float
    frequency: int
    reference_frequency: int


def _check_alike(corpus: Corpus, reference: Corpus) -> None:
    """Two spellings of one word would each seem to mark a text."""
    advice = "Read the reference with tokenizer=corpus.tokenizer."
    for one, other in (corpus, reference), (reference, corpus):
        is_lowered = one.tokenizer is not None and one.tokenizer.lowercase
        if is_lowered and any(isinstance(word, str) and word != word.lower() for word in other.all_words):
            raise InputError(f"Only one of the texts is in lower case. {advice}")
    own, theirs = (text.tokenizer.stem if text.tokenizer else None for text in (corpus, reference))
    if theirs not in (None, own):
        raise InputError(f"The two texts are not cut to stems alike. {advice}")


def keyness(corpus: Documents, reference: Documents, *, min_count: int = 3) -> ResultTable[Keyword]:
    """List the words that mark one text against another, and at the other end those that mark the other.

    Parameters
    ----------
    corpus : Corpus, iterable of token lists, or iterable of str
        The text to describe.
    reference : Corpus, iterable of token lists, or iterable of str
        The text to compare it with. Strings are read as the first text was.
    min_count : int
        How often a word must occur in the two together to be listed.

    Returns
    -------
    ResultTable
        Rows of `word`, `log_likelihood`, `log_ratio`, `frequency` and `reference_frequency`, by falling log-likelihood.
        That is Dunning's G², which says how sure the difference is: 15.13 is p < 0.0001. The log ratio (Hardie, 2014)
        says how large it is: 1 is twice as frequent. Both are negative for a word that marks the reference.

    Raises
    ------
    InputError
        If a text has no words, or if only one of the two was put in lower case or cut to stems.

    Examples
    --------
    >>> fastvec.keyness(["The tea, the tea and the tea."], ["The milk and the milk, the milk."])
    word  log_likelihood  log_ratio  frequency  reference_frequency
    tea   4.988           2.585      3          0
    the   0.000           0.000      3          3
    milk  -4.988          -2.585     0          3
    """
    min_count, corpus = checks.integer("min_count", min_count), read_any(corpus)
    reference = read_like(reference, corpus.tokenizer, parallel.resolve_workers(None), known=corpus.vocabulary)
    if not len(corpus.ids) or not len(reference.ids):
        raise NoWordsError(f"There are no words in the {'reference' if len(corpus.ids) else 'corpus'}.")
    _check_alike(corpus, reference)
    first = Vocabulary.unchecked(corpus.all_words, corpus.id_counts())
    second = Vocabulary.unchecked(reference.all_words, reference.id_counts())
    second = second.respelled(first.numbers_as_own(second.words))[0]
    both = first.extended(second, np.flatnonzero(first.ids(second.words) < 0))

    listed = np.flatnonzero(both.counts >= min_count)
    here = np.pad(first.counts, (0, len(both) - len(first)))[listed]
    there, sizes = both.counts[listed] - here, (float(len(corpus.ids)), float(len(reference.ids)))
    scores = association.log_likelihood(here.astype(float), sizes[0], both.counts[listed].astype(float), sum(sizes))
    ratios = np.log2(np.maximum(here, ABSENT_COUNT) / sizes[0] / (np.maximum(there, ABSENT_COUNT) / sizes[1]))
    # Beside a far larger text, half an occurrence would make a word look frequent where it is absent.
    ratios = ratios.clip(np.where(there, -np.inf, 0), np.where(here, np.inf, 0))
    order = np.argsort(-scores, kind="stable")
    columns = (array[order].tolist() for array in (scores, ratios, here, there))
    return ResultTable(map(Keyword, both.take(listed[order]).words, *columns), Keyword._fields)
