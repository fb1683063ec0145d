"""Words whose input is the mean of several rows: their own, and one for each of their character n-grams."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Composition(NamedTuple):
    """The parts of word ``w`` are the input rows ``rows[offsets[w] : offsets[w + 1]]``, of which the first is ``w``."""

    offsets: NDArray[np.int64]
    rows: NDArray[np.int32]

    @classmethod
    def of_ngrams(cls, offsets: NDArray[np.int64], ngram_rows: NDArray[np.integer]) -> "Composition":
        """For a matrix that has the words' rows, and after them those of the n-grams."""
        words = len(offsets) - 1
        rows = np.insert(ngram_rows.astype(np.int32) + words, offsets[:-1], np.arange(words))
        return cls(offsets + np.arange(words + 1), rows)

    @property
    def sizes(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def take(self, words: NDArray[np.int64]) -> "Composition":
        """The parts of some words, which keep their numbers."""
        sizes = self.offsets[words + 1] - self.offsets[words]
        offsets = np.append(0, sizes.cumsum())
        places = np.repeat(self.offsets[words] - offsets[:-1], sizes) + np.arange(offsets[-1])
        return Composition(offsets, self.rows[places])

    def means(self, of_parts: NDArray[np.float64]) -> NDArray[np.float64]:
        """From a value or a row for each item of ``rows``, one for each word."""
        return (np.add.reduceat(of_parts, self.offsets[:-1]).T / self.sizes).T

    def spread(self, loads: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each row, the summed loads of the words that it is a part of."""
        return np.bincount(self.rows, loads.repeat(self.sizes)).astype(np.float64, copy=False)

    def sharing(self, shares: NDArray[np.float64]) -> float:
        """How far a token's row moves when that of a random token of another word moves by 1, on average."""
        return max(float(np.sum(shares * (self.means(self.spread(shares)[self.rows]) - shares))), 0)
