"""Scores vectors on analogies and on word pairs that people have rated."""

import itertools
import logging
import unicodedata
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from fastvec.formats import evaluation_sets
from fastvec.formats.pair_sets import Pair
from fastvec.runtime.errors import InputError
from fastvec.runtime.files import PathLike
from fastvec.text.tokenizer import Tokenizer
from fastvec.text.vocabulary import Word
from fastvec.vectors import matrices
from fastvec.vectors.dense_search import DenseRows
from fastvec.vectors.search import top_k
from fastvec.vectors.sparse_search import SparseRows

logger = logging.getLogger("fastvec")


class _Result(tuple[Any, ...]):
    """gensim's tuple, with names for its parts. ``skipped`` of the ``total`` items hold an unknown word."""

    skipped = 0
    total = 0


class AnalogyResult(_Result):
    """``(accuracy, sections)``. Each section has its ``correct`` and ``incorrect`` questions; the last is the total."""

    accuracy = property(lambda self: self[0])
    sections = property(lambda self: self[1])


class Correlation(NamedTuple):
    """With SciPy's names. The p-value is two-sided."""

    statistic: float
    pvalue: float

    @property
    def correlation(self) -> float:
        return self.statistic


class PairResult(_Result):
    """``(pearson, spearman, percent skipped)``."""

    pearson = property(lambda self: self[0])
    spearman = property(lambda self: self[1])


class Lookup:
    """Finds words whatever their Unicode form and, if asked, their case. Of several spellings the first counts."""

    def __init__(self, words: list[Word], case_insensitive: bool, tokenizer: Tokenizer | None) -> None:
        self._case_insensitive, self._tokenizer = case_insensitive, tokenizer
        self._spellings = self._folded(map(str, words))
        self._ids = dict(zip(reversed(self._spellings), range(len(words) - 1, -1, -1), strict=True))

    def _folded(self, words: Iterable[str]) -> list[str]:
        """In lower case, since upper case would make one word of sınır and sinir, and of Maße and Masse."""
        words = map(str.lower, words) if self._case_insensitive else words
        return [word if word.isascii() else self._composed(word) for word in words]

    def _composed(self, word: str) -> str:
        if self._tokenizer is not None:
            word = self._tokenizer.respell(word)
        if self._case_insensitive:
            word = word.replace("i\u0307", "i")  # What str.lower makes of İ.
        return unicodedata.normalize("NFC", word.replace("’", "'"))

    def _exact_ids(self, folded: list[str]) -> np.ndarray:
        return np.fromiter(map(self._ids.get, folded, itertools.repeat(-1)), np.int64, len(folded))

    def first_ids(self) -> np.ndarray:
        """For each word, the id of its first spelling."""
        has_variants = len(self._ids) < len(self._spellings)
        return self._exact_ids(self._spellings) if has_variants else np.arange(len(self._spellings))

    def ids(self, words: list[str]) -> np.ndarray:
        """The id of each word, or -1."""
        ids = self._exact_ids(self._folded(words))
        if self._case_insensitive:  # In Turkish, I is the capital of ı.
            unknown = np.flatnonzero(ids < 0)
            ids[unknown] = self._exact_ids(self._folded(words[at].replace("I", "ı") for at in unknown))
        return ids

    def reported(self, words: list[str]) -> list[str]:
        """As gensim lists them in its results."""
        return list(map(str.upper, words)) if self._case_insensitive else words


def _counted(result: Any, known: np.ndarray, path: PathLike) -> Any:
    result.total, result.skipped = len(known), int((~known).sum())
    logger.info("%s: %d of %d items hold an unknown word", path, result.skipped, result.total)
    return result


def _answers(index: DenseRows | SparseRows, words: Lookup, questions: np.ndarray) -> np.ndarray:
    """The nearest word to b - a + c that is none of those three, in any spelling, or -1."""
    used, places = np.unique(questions, return_inverse=True)
    units = matrices.unit_rows("vectors", index.rows[used])
    a, b, c = places.reshape(-1, 3).T
    first_ids = words.first_ids()
    k = int((np.bincount(first_ids)[questions] - 1).sum(axis=1).max()) + 1
    found = first_ids[top_k(index, units[b] - units[a] + units[c], k, questions, None, len(first_ids))[1]]
    found = np.hstack([found, np.full((len(found), 1), -1)])
    allowed = (found[:, :, None] != questions[:, None, :]).all(axis=2)
    return found[np.arange(len(found)), allowed.argmax(axis=1)]


def analogies(
    index: DenseRows | SparseRows, words: Lookup, path: PathLike, encoding: str, count_unknown: bool
) -> AnalogyResult:
    sections = evaluation_sets.read_analogies(path, encoding)
    spelled = [word for _, questions in sections for question in questions for word in question]
    if not spelled:
        raise InputError(f"{path} holds no analogies.")
    ids = words.ids(spelled).reshape(-1, 4)
    known = ids.min(axis=1) >= 0
    correct = np.zeros(len(ids), bool)
    if known.any():
        correct[known] = _answers(index, words, ids[known, :3]) == ids[known, 3]
    incorrect = (known | count_unknown) & ~correct
    questions = list(zip(*[iter(words.reported(spelled))] * 4, strict=True))

    def section(name: str, span: slice) -> dict[str, Any]:
        return {
            "section": name,
            "correct": list(itertools.compress(questions[span], correct[span].tolist())),
            "incorrect": list(itertools.compress(questions[span], incorrect[span].tolist())),
            "skipped": int((~known[span]).sum()),
        }

    ends = itertools.pairwise(itertools.accumulate((len(questions) for _, questions in sections), initial=0))
    report = [section(name, slice(*span)) for (name, _), span in zip(sections, ends, strict=True)]
    if not (asked := int(correct.sum() + incorrect.sum())):
        raise InputError(f"Each of the {len(known):,} questions in {path} holds a word that is not in the vocabulary.")
    accuracy = int(correct.sum()) / asked
    return _counted(AnalogyResult((accuracy, [*report, section("Total accuracy", slice(None))])), known, path)


def _ranks(values: np.ndarray) -> np.ndarray:
    """Ties share the mean of their ranks."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[places]


def _correlation(x: np.ndarray, y: np.ndarray) -> Correlation:
    """NaN if either side is constant. Importing scipy.stats for this would take longer than most evaluations."""
    from scipy.special import betainc

    if np.ptp(x) == 0 or np.ptp(y) == 0:
        return Correlation(np.nan, np.nan)
    statistic = float(np.corrcoef(x / abs(x).max(), y)[0, 1])
    return Correlation(statistic, float(betainc(len(x) / 2 - 1, 0.5, 1 - statistic**2)) if len(x) > 2 else 1.0)


def word_pairs(vectors: Any, words: Lookup, pairs: list[Pair], path: PathLike, count_unknown: bool) -> PairResult:
    ids = words.ids([word for pair in pairs for word in pair[:2]]).reshape(-1, 2)
    known = ids.min(axis=1) >= 0
    if known.sum() < 2:
        raise InputError(f"Only {known.sum()} of the {len(pairs):,} pairs in {path} are in the vocabulary: too few.")
    first, second = (matrices.unit_rows("vectors", vectors[side]) for side in ids[known].T)
    cosines = np.zeros(len(pairs))
    cosines[known] = (first * second).sum(axis=1)
    ratings, cosines = np.array([pair[2] for pair in pairs])[known | count_unknown], cosines[known | count_unknown]
    correlations = _correlation(ratings, cosines), _correlation(_ranks(ratings), _ranks(cosines))
    return _counted(PairResult((*correlations, 100 * float((~known).mean()))), known, path)
