"""What a word2vec model remembers of its earlier texts, and what follows from that for the next one."""

import dataclasses
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastvec.runtime import storage
from fastvec.runtime.pickling import Pickled
from fastvec.training.windows.compacting import Rows
from fastvec.training.windows.sampling import keep_probabilities

# At the full rate, a vector forgets the text that it learnt from and fits the one at hand, however small that is.
# So a word's step is the text at hand over this many times the text that is not: a twentieth for a sixth as much,
# and all of it from four fifths on. At 1, skip-gram on a tree still loses 3 points of analogies.
CAUTION = 4
# A word that was seen only so often has more to learn than to lose, and its step is at least this over its count.
# Without that, a model that is fed in small parts stops learning. On a tree, each occurrence moves a vector further.
UNSETTLED_COUNT_TREE = 25
UNSETTLED_COUNT_NOISE = 100
# A call on less than this share of the newly counted text is one batch of it, and must not hold back the others.
WHOLE_TEXT = 0.9

Counts = NDArray[np.int64]


def _padded(values: Counts, words: int) -> Counts:
    return np.pad(values, (0, words - len(values)))


def _of(words: Rows, values: Counts) -> Counts:
    """The values of some rising ids, with 0 for those past the end."""
    return _padded(values[words[: words.searchsorted(len(values))]], len(words))


@dataclass(frozen=True)
class History(Pickled):
    """The arrays cover the model's first words. Those that were added since have no history.

    ``learnt`` is the part of each word's count that its vector has been trained on, and ``repeated`` the part that
    comes from counting the same text again. ``has_trained`` says whether there was training since the last count.
    After an update, the two rows of ``latest`` are each word's count in the latest text in which it reached
    ``min_count``, and the size of that text.
    """

    learnt: Counts
    repeated: Counts
    has_trained: bool = False
    latest: Counts | None = None

    @classmethod
    def assumed(cls, counts: Counts, losses: list[float]) -> "History":
        """For a model without a record: if it has been trained, then on all that it has counted."""
        return cls(counts if losses else counts[:0], counts[:0])

    def _without_repeats(self, counts: Counts) -> Counts:
        return counts - _padded(self.repeated, len(counts))

    def after_update(self, old_counts: Counts, words: int, ids: NDArray[np.int32], new_counts: Counts) -> "History":
        """There are now ``words`` words, of which ``ids`` reached ``min_count`` in a new text with ``new_counts``."""
        earlier = (old_counts, np.full_like(old_counts, old_counts.sum())) if self.latest is None else self.latest
        latest = np.stack([_padded(row, words) for row in earlier])
        newest, repeated = np.stack([new_counts, np.full_like(new_counts, new_counts.sum())]), self.repeated
        if np.array_equal(latest[:, ids], newest):
            repeated = _padded(repeated, words)
            repeated[ids] += new_counts
        latest[:, ids] = newest
        return History(self._without_repeats(old_counts) if self.has_trained else self.learnt, repeated, False, latest)

    def _unlearnt_tokens(self, counts: Counts) -> int:
        return int(counts.sum() - self.repeated.sum() - self.learnt.sum())

    def after_training(self, counts: Counts, text_tokens: int) -> "History":
        unlearnt = self._unlearnt_tokens(counts)
        is_whole = unlearnt and text_tokens >= WHOLE_TEXT * unlearnt
        learnt = self._without_repeats(counts) if is_whole else self.learnt
        return dataclasses.replace(self, learnt=learnt, has_trained=True)

    def keep_probabilities(self, counts: Counts, words: Rows, sample: float) -> NDArray[np.float64]:
        """These words' chances to survive subsampling, which as in gensim go by the latest text that counted each."""
        if self.latest is None:
            return keep_probabilities(counts[words], sample, counts.sum())
        text_counts, text_sizes = (_of(words, row) for row in self.latest)
        return np.where(text_counts > 0, keep_probabilities(text_counts, sample, text_sizes), 1)

    def step_shares(self, counts: Counts, words: Rows, text_counts: Counts, hs: bool) -> NDArray[np.float32] | None:
        """The share of its updates that each of these words takes from a text, or ``None`` if all take them whole."""
        if not (learnt_tokens := self.learnt.sum()):
            return None
        learnt = _of(words, self.learnt)
        unlearnt = counts[words] - _of(words, self.repeated) - learnt
        # The call may have just one batch of the newly counted text.
        at_hand = np.maximum(text_counts, unlearnt)
        # No word gets less than the text as a whole, so chance does not slow any in another sample of the same size.
        overall_ratio = (self._unlearnt_tokens(counts) + (at_hand - unlearnt).sum()) / learnt_tokens
        learnt = np.maximum(learnt, 1)
        ratios = np.maximum(at_hand / learnt, overall_ratio)
        shares = ratios / np.maximum(CAUTION * (1 - ratios), ratios)
        least_shares = np.minimum((UNSETTLED_COUNT_TREE if hs else UNSETTLED_COUNT_NOISE) / learnt, 1)
        shares = np.maximum(shares, least_shares).astype(np.float32)
        return None if (shares == 1).all() else shares

    def saved(self) -> tuple[storage.Facts, storage.Parts]:
        facts = {"has_trained": self.has_trained}
        return facts, {"learnt_counts": self.learnt, "repeated_counts": self.repeated, "latest_counts": self.latest}

    @classmethod
    def load(cls, saved: storage.Saved, counts: Counts, losses: list[float]) -> "History":
        if not saved.has("learnt_counts"):
            return cls.assumed(counts, losses)
        latest = saved.array("latest_counts", np.int64, 2, None) if saved.has("latest_counts") else None
        learnt, repeated = (saved.array(name, np.int64, None) for name in ("learnt_counts", "repeated_counts"))
        return cls(learnt, repeated, bool(saved.settings["has_trained"]), latest)
