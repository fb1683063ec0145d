"""Which of a text's words make up its vocabulary, and in what order."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fastvec.runtime import checks
from fastvec.runtime.errors import InputError
from fastvec.text.vocabulary import Vocabulary, Word


@dataclass(frozen=True)
class Selection:
    min_count: int
    order: str
    fixed: Vocabulary | None

    @classmethod
    def create(cls, min_count: int, order: str, vocabulary: Iterable[Word] | None) -> "Selection":
        min_count = checks.integer("min_count", min_count, 0)
        order = checks.choice("order", order, ("frequency", "first-seen"))
        if vocabulary is None:
            return cls(min_count, order, None)
        if min_count > 1:
            raise InputError("A given vocabulary is used whole: pass either vocabulary or min_count.")
        return cls(min_count, order, vocabulary if isinstance(vocabulary, Vocabulary) else Vocabulary(vocabulary))

    def apply(self, seen: Vocabulary) -> tuple[Vocabulary, list[Word], np.ndarray | None]:
        """From all words by first appearance: the vocabulary, the other words, and the new ids if any change."""
        if self.fixed is not None and not len(self.fixed):
            return self.fixed, seen.words, None
        if self.fixed is None and self.order == "first-seen" and self.min_count <= 1:
            return seen, [], None
        if self.fixed is None:
            kept = seen.frequent_ids(self.min_count)
            if self.order == "first-seen":
                kept.sort()
            vocabulary = seen.take(kept)
            new_ids = np.full(len(seen), -1, np.int32)
            new_ids[kept] = np.arange(len(kept))
        else:
            new_ids = self.fixed.ids(seen.words)
            counts = np.zeros(len(self.fixed), np.int64)
            counts[new_ids[new_ids >= 0]] = seen.counts[new_ids >= 0]
            vocabulary = Vocabulary.unchecked(self.fixed.words, counts)
        others = np.flatnonzero(new_ids < 0)
        new_ids[others] = len(vocabulary) + np.arange(len(others))
        return vocabulary, seen.take(others).words, new_ids
