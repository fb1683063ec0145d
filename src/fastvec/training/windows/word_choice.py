"""Which words a word2vec model keeps, by gensim's rules."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from fastvec.runtime import checks
from fastvec.runtime.errors import NoWordsError
from fastvec.text.vocabulary import Vocabulary, Word

TrimRule = Callable[[Word, int, int], int]
DISCARD, KEEP = 1, 2  # What a trim rule returns to overrule min_count.


def least_count(seen: Vocabulary, min_count: int, max_final_vocab: int | None, max_vocab_size: int | None) -> int:
    """``min_count``, raised until at most so many words reach it. The second limit lets a tie at the cut stay."""
    least = max(min_count, 1)
    if max_final_vocab is not None and checks.integer("max_final_vocab", max_final_vocab) < len(seen):
        least = max(least, int(np.sort(seen.counts)[-max_final_vocab - 1]) + 1)
    if max_vocab_size is not None and checks.integer("max_vocab_size", max_vocab_size) < len(seen):
        least = max(least, int(np.sort(seen.counts)[-max_vocab_size]))
    return least


def chosen_ids(seen: Vocabulary, min_count: int, rule: TrimRule | None, *, may_be_empty: bool) -> NDArray[np.int64]:
    """The ids of the words to keep, by falling count."""
    counts = seen.counts
    kept = counts >= min_count
    if rule is not None:
        verdicts = np.array([rule(word, count, min_count) for word, count in zip(seen, counts.tolist(), strict=True)])
        kept = (kept | (verdicts == KEEP)) & (verdicts != DISCARD)
    if not may_be_empty and kept.sum() < 2:
        seen.frequent_ids(min_count)
        found = f"Only one word, {seen.words[kept.argmax()]!r}," if kept.any() else "No word that trim_rule allows"
        raise NoWordsError(f"{found} reaches min_count={min_count}, and word2vec needs at least two.")
    return seen.by_falling_count(np.flatnonzero(kept))
