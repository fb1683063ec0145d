"""Scores the candidates for phrases."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec.counts.phrase_counts import Candidates, PhraseCounts, candidates
from fastvec.runtime import checks, row_blocks
from fastvec.runtime.errors import InputError
from fastvec.text.saved_phrases import Phrase

THRESHOLDS = {"default": 10.0, "npmi": 0.5, "lexical": 0.25}
SCORINGS = tuple(THRESHOLDS)
# A word such as "the" makes up this share of a text, and stands out so far from the mean even in a small vocabulary.
FUNCTION_WORD_SHARE = 0.01
FUNCTION_WORD_MEANS = 50
SCORER_PARAMETERS = ("worda_count", "wordb_count", "bigram_count", "len_vocab", "min_count", "corpus_word_count")

Scores = dict[Phrase, float]
Scoring = str | Callable[..., float]


class Rule(NamedTuple):
    """What makes a candidate a phrase."""

    min_count: int
    threshold: float
    scoring: Scoring

    @classmethod
    def create(cls, min_count: int, threshold: float | None, scoring: Scoring) -> "Rule":
        min_count = checks.integer("min_count", min_count)
        if callable(scoring):
            _check_scorer(scoring)
            return cls(min_count, checks.number("threshold", 10.0 if threshold is None else threshold), scoring)
        least = THRESHOLDS[checks.choice("scoring", scoring, SCORINGS)] if threshold is None else threshold
        is_npmi = scoring != "default"
        least = checks.number("threshold", least, -1, 1) if is_npmi else checks.positive("threshold", least)
        return cls(min_count, least, scoring)


def _check_scorer(scorer: Callable[..., float]) -> None:
    import inspect

    try:
        inspect.signature(scorer).bind(**dict.fromkeys(SCORER_PARAMETERS))
    except TypeError:
        raise InputError(f"A function as scoring must take {', '.join(SCORER_PARAMETERS)}.") from None


def find_phrases(counts: PhraseCounts, rule: Rule, workers: int) -> Scores:
    matrix, word_counts, different, tokens = counts.matrix(), counts.word_counts(), counts.different(), counts.tokens
    words = max(sum(type(key) is not tuple for key in counts.keys), 1) if rule.scoring == "lexical" else 1
    function_word_count = tokens * max(FUNCTION_WORD_SHARE, FUNCTION_WORD_MEANS / words)

    def scores_of(some: Candidates) -> NDArray[np.float64]:
        a, b, ab = word_counts[some.heads], word_counts[some.lasts], some.counts
        if callable(scorer := rule.scoring):
            rows = ((*row, different, rule.min_count, tokens) for row in np.transpose([a, b, ab]).tolist())
            return np.array([scorer(**dict(zip(SCORER_PARAMETERS, row, strict=True))) for row in rows], np.float64)
        if rule.scoring == "default":
            return (ab - rule.min_count) / (a.astype(float) * b) * different
        scores = np.log(ab / tokens / (a / tokens * (b / tokens))) / -np.log(ab / tokens)
        if rule.scoring == "lexical":
            scores[np.maximum(a, b) > function_word_count] /= 2
        return scores

    def score(_: int, span: tuple[int, int]) -> Scores:
        some = candidates(matrix, span, 0 if callable(rule.scoring) else rule.min_count)  # gensim asks of them all.
        passes = (scores := scores_of(some)) > rule.threshold
        passed = counts.phrases(Candidates(some.heads[passes], some.lasts[passes], some.counts[passes]))
        return dict(zip(passed, scores[passes].tolist(), strict=True))

    found: Scores = {}
    row_blocks.each_block(matrix, score, 1 if callable(rule.scoring) else workers, found.update)
    return found
