"""Which words go with one word."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.text import Offsets, numbering
from fastvec.counts import association
from fastvec.formats.results import ResultTable
from fastvec.runtime import checks, parallel
from fastvec.runtime.errors import UnknownWordError
from fastvec.text.corpus import Corpus
from fastvec.text.new_text import Documents, read_any
from fastvec.text.vocabulary import Word, plain_words

MEASURES = {"pmi": association.pmi, "loglikelihood": association.log_likelihood, "tscore": association.t_score}
NAMES = ("logdice", *MEASURES)
TASK_TOKENS = 1 << 18
MARGIN = 2  # Words of an example on each side of its pair.

Places = NDArray[np.int64]
Windows = tuple[Offsets, Offsets]


class Collocate(NamedTuple):
    word: Word
    score: float
    together: int
    frequency: int
    examples: list[str]


def _id_of(word: Word, corpus: Corpus, words: list[Word]) -> int:
    """Of the word as it is given, or else as the corpus spells it."""
    spelled = (
        corpus.tokenizer(word) if isinstance(word, str) and corpus.tokenizer and not corpus.tokenizer.is_literal else []
    )
    for candidate in [*plain_words([word]), *spelled[: len(spelled) == 1], *corpus.vocabulary.numbers_as_own([word])]:
        if candidate in words:
            return words.index(candidate)
    raise UnknownWordError(word, words)


def _windows(corpus: Corpus, places: Places, window: int) -> Windows:
    """Where each starts and stops within its sentence, without what an earlier one has."""
    sentences = corpus.offsets.searchsorted(places, "right")
    starts, stops = (
        np.maximum(places - window, corpus.offsets[sentences - 1]),
        np.minimum(places + window + 1, corpus.offsets[sentences]),
    )
    starts[1:] = np.maximum(starts[1:], stops[:-1])
    return starts, stops


def _inside(starts: Offsets, stops: Offsets) -> Iterator[Places]:
    """The places in the windows, some at a time."""
    bounds = np.append(0, (stops - starts).cumsum())
    for first, last in parallel.balanced(bounds, TASK_TOKENS):
        shifts = (starts[first:last] - bounds[first:last]).repeat(np.diff(bounds[first : last + 1]))
        yield np.arange(bounds[first], bounds[last]) + shifts


def _examples(
    corpus: Corpus, places: Places, window: int, windows: Windows, chosen: Places, count: int, words: list[Word]
) -> list[list[str]]:
    """For each chosen word, its first occurrences near the node, each from another sentence."""
    ids, offsets, lines = corpus.ids, corpus.offsets, {word: list[str]() for word in chosen.tolist()}
    free_from = np.full(len(words), len(ids))  # The first place at which a word needs another example.
    free_from[chosen] = 0
    for near in _inside(*windows) if count else ():
        for _ in range(count):
            near, firsts = near[near >= free_from[ids[near]]], np.full(len(words), len(ids))
            np.minimum.at(firsts, ids[near], near)
            found = firsts[firsts < len(ids)]
            sentences = offsets.searchsorted(found, "right")
            begins, ends, after = offsets[sentences - 1], offsets[sentences], places.searchsorted(found)
            left, right = places[np.maximum(after - 1, 0)], places[np.minimum(after, len(places) - 1)]
            is_left = (left >= begins) & (left < found) & (found - left <= window)
            pairs = np.sort([found, np.where(is_left, left, right)], axis=0)
            spans = np.maximum(pairs[0] - MARGIN, begins), np.minimum(pairs[1] + MARGIN + 1, ends)
            for word, start, stop, end in np.transpose([ids[found], *spans, ends]).tolist():
                lines[word].append(" ".join([str(words[each]) for each in ids[start:stop].tolist()]))
                free_from[word] = end if len(lines[word]) < count else len(ids)
        if free_from.min() == len(ids):
            break
    return list(lines.values())


def collocates(
    corpus: Documents,
    word: Word,
    window: int = 5,
    *,
    measure: str = "logdice",
    min_count: int = 3,
    topn: int | None = 100,
    examples: int = 2,
) -> ResultTable[Collocate]:
    """List the words that go with one word, with lines of text that show each pair.

    A token is near the word if it is at most `window` places from it, in the same sentence. It counts once, even where
    windows overlap. The measures compare a word's share of those tokens with its share of the whole text, and the word
    that you ask about is left out of both (Evert, 2008).

    Parameters
    ----------
    corpus : Corpus, iterable of token lists, or iterable of str
        The text.
    word : str or int
        It is spelled as the corpus's tokeniser would spell it.
    window : int
        The number of places on each side.
    measure : {"logdice", "pmi", "loglikelihood", "tscore"}
        logDice (Rychlý, 2008) is 14 + log₂(2 × together / the sum of the two frequencies), and does not depend on the
        size of the text. PMI favours rare words, and the t-score frequent ones. The log-likelihood is negative for a
        word that avoids the other.
    min_count : int
        How often a word must occur near the other to be listed.
    topn : int or None
        The most words to list. `None` lists all.
    examples : int
        The most lines of text for each.

    Returns
    -------
    ResultTable
        Rows of `word`, `score`, `together`, `frequency` and `examples`, best first.

    Raises
    ------
    UnknownWordError
        If the text does not have the word.

    Examples
    --------
    >>> texts = ["We like strong tea.", "Strong tea is hot.", "We like milk."]
    >>> fastvec.collocates(texts, "Tea", min_count=2)
    word    score   together  frequency  examples
    strong  14.000  2         2          we like strong tea | strong tea is hot
    """
    window, min_count = checks.integer("window", window, 1, 2**31), checks.integer("min_count", min_count)
    checks.choice("measure", measure, NAMES)
    topn, examples = topn if topn is None else checks.integer("topn", topn), checks.integer("examples", examples, 0)
    corpus = read_any(corpus)
    corpus.check_ids()
    words = corpus.all_words
    node, spans = _id_of(word, corpus, words), parallel.spans(len(corpus.ids), TASK_TOKENS)
    places = np.concatenate(
        [np.zeros(0, np.int64), *(start + np.flatnonzero(corpus.ids[start:stop] == node) for start, stop in spans)]
    )
    together, windows = np.zeros(len(words), np.int64), _windows(corpus, places, window)
    for near in _inside(*windows):
        numbering.count(corpus.ids[near], together)
    together[node] = 0

    listed = np.flatnonzero(together >= min_count)
    frequencies = corpus.id_counts()
    inside, whole = together[listed].astype(float), frequencies[listed].astype(float)
    if measure == "logdice":
        scores = 14 + np.log2(2 * inside / (len(places) + whole))
    else:
        scores = MEASURES[measure](inside, float(together.sum()), whole, float(len(corpus.ids) - len(places)))
    order = np.argsort(-scores, kind="stable")[:topn]
    best = listed[order]
    cells = (
        [words[each] for each in best.tolist()],
        scores[order].tolist(),
        together[best].tolist(),
        frequencies[best].tolist(),
    )
    return ResultTable(
        map(Collocate, *cells, _examples(corpus, places, window, windows, best, examples, words)), Collocate._fields
    )
