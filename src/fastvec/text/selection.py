"""Which of a text's words make up its vocabulary, and in what order."""

from collections.abc import Iterable

import numpy as np

from fastvec._kernels.text import Ids
from fastvec.runtime import checks
from fastvec.runtime.errors import InputError
from fastvec.text.vocabulary import Vocabulary, Word


class Selection:
    """The options of that name that ``Corpus.from_files`` takes, checked. ``fixed`` is a given vocabulary."""

    def __init__(self, min_count: int = 1, order: str = "frequency", vocabulary: Iterable[Word] | None = None) -> None:
        self.min_count = checks.integer("min_count", min_count, 0)
        self.order = checks.choice("order", order, ("frequency", "first-seen"))
        if vocabulary is not None and min_count > 1:
            raise InputError("A given vocabulary is used whole: pass either vocabulary or min_count.")
        self.fixed = vocabulary if vocabulary is None or isinstance(vocabulary, Vocabulary) else Vocabulary(vocabulary)

    def apply(self, seen: Vocabulary) -> tuple[Vocabulary, list[Word], Ids | None]:
        """From all words by first appearance: the vocabulary, the other words, and the new ids if any change."""
        if self.fixed is not None and not len(self.fixed):
            return self.fixed, seen.words, None
        if self.fixed is None and self.order == "first-seen" and self.min_count <= 1:
            return seen, [], None
        if self.fixed is None:
            kept = seen.frequent_ids(self.min_count)
            vocabulary, new_ids = seen.subset(np.sort(kept) if self.order == "first-seen" else kept)
        else:
            new_ids = self.fixed.ids(seen.words)
            counts = np.zeros(len(self.fixed), np.int64)
            counts[new_ids[new_ids >= 0]] = seen.counts[new_ids >= 0]
            vocabulary = Vocabulary.unchecked(self.fixed.words, counts)
        others = np.flatnonzero(new_ids < 0)
        new_ids[others] = len(vocabulary) + np.arange(len(others))
        return vocabulary, seen.take(others).words, new_ids
