"""Scores vectors on analogies and on word pairs that people have rated."""

import itertools
import logging
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

from fastvec.formats import analogy_files
from fastvec.formats.word_pair_files import Pair
from fastvec.runtime.errors import InputError
from fastvec.runtime.files import PathLike
from fastvec.vectors.matrices import Doubles, Ids, Matrix, unit_rows
from fastvec.vectors.search.segments import Segments
from fastvec.vectors.spellings import WordMatcher

logger = logging.getLogger("fastvec")

Gather = Callable[[Sequence[str], Ids], tuple[Matrix, Ids]]  # As ``KeyedVectors._gather``.


class Section(TypedDict):
    """The questions under one heading of a file of analogies."""

    section: str
    correct: list[tuple[str, str, str, str]]
    incorrect: list[tuple[str, str, str, str]]
    skipped: int


class Correlation(NamedTuple):
    """With SciPy's names. The p-value is two-sided."""

    statistic: float
    pvalue: float

    @property
    def correlation(self) -> float:
        """Another name for `statistic`."""
        return self.statistic


class _Counts:
    """Beside gensim's tuple: ``skipped`` of the ``total`` items hold an unknown word."""

    def _count(self, known: NDArray[np.bool_], path: PathLike) -> None:
        self.total, self.skipped = len(known), int((~known).sum())
        logger.info("%s: %d of %d items hold an unknown word", path, self.skipped, self.total)


class AnalogyResult(_Counts, tuple[float, list[Section]]):
    """``(accuracy, sections)``. The last section is the total."""

    accuracy = property(lambda self: self[0])
    sections = property(lambda self: self[1])


class PairResult(_Counts, tuple[Correlation, Correlation, float]):
    """``(pearson, spearman, percent skipped)``."""

    pearson = property(lambda self: self[0])
    spearman = property(lambda self: self[1])


def _look_up(words: list[str], width: int, matcher: WordMatcher, gather: Gather) -> tuple[Matrix, Ids, Ids]:
    """Return unit vectors, each word's row among them and its id in the vocabulary, ``width`` to an item, or -1."""
    distinct = list(dict.fromkeys(words))
    numbers = dict(zip(distinct, itertools.count()))
    items = np.fromiter(map(numbers.get, words), np.int64, len(words)).reshape(-1, width)
    ids = matcher.ids(distinct)
    vectors, rows = gather(matcher.folded(distinct), ids)
    return unit_rows("vectors", vectors), rows[items], ids[items]


def _answers(index: Segments, queries: Matrix, questions: Ids, first_ids: Ids) -> Ids:
    """The nearest word to each query that is none of its question's three words, in any spelling."""
    other_spellings = (np.bincount(first_ids)[questions] - 1).sum(axis=1)
    own = questions if questions.min() >= 0 else [ids[ids >= 0] for ids in questions]
    found = first_ids[index.top_k(queries, int(other_spellings.max()) + 1, own, None, len(first_ids))[1]]
    found = np.hstack([found, np.full((len(found), 1), len(first_ids))])  # This id is no word, so it is never right.
    allowed = (found[:, :, None] != questions[:, None, :]).all(axis=2)
    return found[np.arange(len(found)), allowed.argmax(axis=1)]


def analogies(
    index: Segments, matcher: WordMatcher, gather: Gather, path: PathLike, encoding: str, count_unknown: bool
) -> AnalogyResult:
    sections = analogy_files.read_analogies(path, encoding)
    if not (words := [word for _, questions in sections for question in questions for word in question]):
        raise InputError(f"{path} holds no analogies.")
    units, rows, ids = _look_up(words, 4, matcher, gather)
    known = (rows.min(axis=1) >= 0) & (ids[:, 3] >= 0)  # A search finds only words of the vocabulary.
    correct = np.zeros(len(ids), bool)
    if known.any():
        a, b, c, _ = rows[known].T
        answers = _answers(index, units[b] - units[a] + units[c], ids[known, :3], matcher.first_ids())
        correct[known] = answers == ids[known, 3]
    incorrect = (known | count_unknown) & ~correct
    if not (asked := int(correct.sum() + incorrect.sum())):
        raise InputError(f"Each of the {len(known):,} questions in {path} holds a word that is not in the vocabulary.")

    spelled = map(str.upper, words) if matcher.case_insensitive else iter(words)  # As gensim lists them.
    questions = list(zip(spelled, spelled, spelled, spelled, strict=True))

    def section(name: str, span: slice) -> Section:
        right, wrong = (list(itertools.compress(questions[span], mask[span].tolist())) for mask in (correct, incorrect))
        return Section(section=name, correct=right, incorrect=wrong, skipped=int((~known[span]).sum()))

    ends = itertools.pairwise(itertools.accumulate((len(questions) for _, questions in sections), initial=0))
    report = [section(name, slice(*span)) for (name, _), span in zip(sections, ends, strict=True)]
    result = AnalogyResult((int(correct.sum()) / asked, [*report, section("Total accuracy", slice(None))]))
    result._count(known, path)
    return result


def _ranks(values: Doubles) -> Doubles:
    """Ties share the mean of their ranks."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[places]


def _correlation(x: Doubles, y: Doubles) -> Correlation:
    """NaN if either side is constant. Importing scipy.stats for this would take longer than most evaluations."""
    from scipy.special import betainc

    if np.ptp(x) == 0 or np.ptp(y) == 0:
        return Correlation(np.nan, np.nan)
    statistic = float(np.corrcoef(x / abs(x).max(), y)[0, 1])
    return Correlation(statistic, float(betainc(len(x) / 2 - 1, 0.5, 1 - statistic**2)) if len(x) > 2 else 1.0)


def word_pairs(
    matcher: WordMatcher, gather: Gather, pairs: list[Pair], path: PathLike, count_unknown: bool
) -> PairResult:
    units, rows, _ = _look_up([word for pair in pairs for word in pair[:2]], 2, matcher, gather)
    known = rows.min(axis=1) >= 0
    if known.sum() < 2:
        raise InputError(f"Only {known.sum()} of the {len(pairs):,} pairs in {path} are in the vocabulary: too few.")
    cosines = np.zeros(len(pairs))
    cosines[known] = (units[rows[known, 0]] * units[rows[known, 1]]).sum(axis=1)
    ratings, cosines = np.array([pair[2] for pair in pairs])[known | count_unknown], cosines[known | count_unknown]
    pearson, spearman = _correlation(ratings, cosines), _correlation(_ranks(ratings), _ranks(cosines))
    result = PairResult((pearson, spearman, 100 * float((~known).mean())))
    result._count(known, path)
    return result
