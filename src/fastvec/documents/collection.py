"""The counts of documents that come and go, with their terms and their totals."""

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.text import Counts, Offsets
from fastvec.counts.bm25 import row_sums
from fastvec.counts.tfidf import document_frequencies
from fastvec.runtime.sparse import Csr, SciPyArray

Rows = NDArray[np.int64]


class Growing:
    """An array to which appending takes time by what is appended. What it starts from is never written to."""

    def __init__(self, start: SciPyArray) -> None:
        self._room, self.array = start, start

    def append(self, values: SciPyArray) -> None:
        size, total = len(self.array), len(self.array) + len(values)
        kind = self.array.dtype if np.array_equal(values.astype(self.array.dtype), values) else values.dtype
        if total > len(self._room) or kind != self.array.dtype:  # Saved counts are in the narrowest type that fits.
            self._room = np.empty(total + total // 4, kind)
            self._room[:size] = self.array
        if len(values):
            self._room[size:total] = values
        self.array = self._room[:total]


class Collection:
    """A document keeps its row, also after it is removed. The totals are those of the documents that are not."""

    def __init__(self, counts: Csr, workers: int, is_live: NDArray[np.bool_] | None = None) -> None:
        self._offsets, self._values = Growing(np.asarray(counts.indptr, np.int64)), Growing(counts.data)
        self._columns, self._lengths = Growing(np.asarray(counts.indices, np.int32)), Growing(row_sums(counts))
        self._is_live, self._frequencies = (
            Growing(np.ones(counts.shape[0], bool)),
            Growing(document_frequencies(counts, workers)),
        )
        self.size, self._tokens = counts.shape[0], float(self.lengths.sum())
        if is_live is not None:
            self.remove(np.flatnonzero(~is_live))

    @property
    def lengths(self) -> NDArray[np.float64]:
        return self._lengths.array

    @property
    def is_live(self) -> NDArray[np.bool_]:
        return self._is_live.array

    @property
    def frequencies(self) -> Counts:
        """How many documents have each term."""
        return self._frequencies.array

    @property
    def mean_length(self) -> float:
        return self._tokens / max(self.size, 1)

    def whole(self) -> Csr:
        return Csr(
            self._offsets.array, self._columns.array, self._values.array, (len(self.lengths), len(self.frequencies))
        )

    def cells_of(self, rows: Rows) -> tuple[Offsets, Rows]:
        """The offsets of these rows among themselves, and the places of their cells."""
        starts, sizes = self._offsets.array[rows], self._offsets.array[rows + 1] - self._offsets.array[rows]
        offsets = np.append(0, sizes.cumsum())
        return offsets, np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(sizes)

    def take(self, rows: Rows) -> Csr:
        offsets, places = self.cells_of(rows)
        return Csr(offsets, self._columns.array[places], self._values.array[places], (len(rows), len(self.frequencies)))

    def live(self) -> Csr:
        """With an empty row for each document that was removed."""
        whole = self.whole()
        if self.size == len(self.lengths):
            return Csr.create(whole.indptr, whole.indices, whole.data, whole.shape[1])
        sizes = np.diff(whole.indptr)
        is_kept = self.is_live.repeat(sizes)
        return Csr.create(
            np.append(0, (sizes * self.is_live).cumsum()), whole.indices[is_kept], whole.data[is_kept], whole.shape[1]
        )

    def add(self, counts: Csr) -> None:
        """They may have more columns than there were."""
        self._frequencies.append(np.zeros(counts.shape[1] - len(self.frequencies), np.int64))
        np.add.at(self.frequencies, counts.indices, 1)
        self._offsets.append(self._offsets.array[-1] + counts.indptr[1:])
        self._columns.append(counts.indices)
        self._values.append(counts.data)
        self._lengths.append(lengths := row_sums(counts))
        self._is_live.append(np.ones(len(lengths), bool))
        self.size, self._tokens = self.size + len(lengths), self._tokens + float(lengths.sum())

    def remove(self, rows: Rows) -> None:
        """They must be distinct, and live."""
        np.subtract.at(self.frequencies, self.take(rows).indices, 1)
        self.is_live[rows] = False
        self.size, self._tokens = self.size - len(rows), self._tokens - float(self.lengths[rows].sum())
