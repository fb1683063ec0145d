"""Composes a word's vector from its own row and the rows of its character n-grams."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.text import subwords as kernel
from fastvec.runtime import machine, parallel, storage
from fastvec.runtime.errors import InputError
from fastvec.text.character_ngrams import bucket_lists
from fastvec.text.vocabulary import Vocabulary, Word
from fastvec.vectors.matrices import Floats, Matrix
from fastvec.vectors.table import VectorTable

WORDS_PER_TASK = 2048


class Subwords(NamedTuple):
    """The rows of the words and of the buckets, as C-contiguous float32 that nobody writes to. They may be unaligned.

    ``buckets`` holds the rising numbers of the buckets that have a row, or is ``None`` if all have one. Any other
    bucket counts as a row of zeros, which is how it is written to fastText's file.
    """

    min_n: int
    max_n: int
    bucket: int
    vectors_vocab: Floats
    vectors_ngrams: Floats
    buckets: NDArray[np.int32] | None = None

    def rows_of(self, buckets: NDArray[np.int32]) -> NDArray[np.int32]:
        """The row of each bucket in ``vectors_ngrams``, or -1."""
        if self.buckets is None:
            return buckets
        if not len(self.buckets):
            return np.full_like(buckets, -1)
        rows = np.searchsorted(self.buckets[:-1], buckets).astype(np.int32)
        rows[self.buckets[rows] != buckets] = -1
        return rows

    def _add_ngrams(self, words: Sequence[Word], sums: Floats) -> Floats:
        """Add to each word's sum, and return a column with the number of its n-grams."""
        offsets, buckets = bucket_lists(words, self.min_n, self.max_n, self.bucket)
        kernel.add_rows(offsets, self.rows_of(buckets), self.vectors_ngrams.view(np.uint8), sums)
        return np.diff(offsets).astype(np.float32)[:, None]

    def compose(self, words: Sequence[Word], ids: NDArray[np.integer] | None = None) -> Floats:
        """The vectors of words that have these rows in ``vectors_vocab`` or, without ``ids``, no row."""
        vectors = np.zeros((len(words), self.vectors_vocab.shape[1]), np.float32)

        def work(_: int, span: tuple[int, int]) -> None:
            some = slice(*span)
            if ids is not None:
                vectors[some] = self.vectors_vocab.view(np.uint8)[ids[some]].view(np.float32)
            terms = self._add_ngrams(words[some], vectors[some]) + (ids is not None)
            if not (finite := np.isfinite(vectors[some])).all():
                word = words[some][int(finite.all(axis=1).argmin())]
                raise InputError(f"The model is damaged: the rows of {word!r:.40} add up to NaN or infinity.")
            vectors[some] /= np.maximum(terms, 1)

        if len(words) <= WORDS_PER_TASK:
            work(0, (0, len(words)))
        else:
            storage.verify(self.vectors_ngrams)
            parallel.run(work, parallel.spans(len(words), WORDS_PER_TASK), machine.cores())
        return vectors

    def giving(self, words: Sequence[Word], vectors: Floats) -> "Subwords":
        """With own rows for which the words have these vectors. Words may have been appended."""
        storage.verify(self.vectors_vocab, self.vectors_ngrams)
        own = np.pad(self.vectors_vocab, [(0, len(words) - len(self.vectors_vocab)), (0, 0)])
        fitted = self._replace(vectors_vocab=own)
        changed = np.flatnonzero((fitted.compose(words, np.arange(len(words))) != vectors).any(axis=1))
        sums = np.zeros((len(changed), own.shape[1]), np.float32)
        terms = self._add_ngrams([words[row] for row in changed.tolist()], sums) + 1
        own[changed] = vectors[changed] * terms - sums
        return fitted


class _RowsOnDemand:
    """Stands in for the vocabulary's matrix, and composes the rows that are asked for."""

    dtype = np.dtype(np.float32)

    def __init__(self, words: list[Word], subwords: Subwords) -> None:
        self._words, self._subwords, self.shape = words, subwords, subwords.vectors_vocab.shape

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice | NDArray[np.integer] | list[int]) -> Floats:
        ids = np.arange(len(self._words))[rows] if isinstance(rows, slice) else np.asarray(rows, np.int64)
        machine.require_memory(4 * len(ids) * self.shape[1], f"The vectors of {len(ids):,} words", "Load with limit=.")
        return self._subwords.compose(list(map(self._words.__getitem__, ids.tolist())), ids)


class ComposedTable(VectorTable):
    """A table whose matrix, unless it is given, is composed only when all of it is needed."""

    def __init__(self, vocabulary: Vocabulary, subwords: Subwords, matrix: "Matrix | None" = None) -> None:
        self._composed = cast("Matrix", _RowsOnDemand(vocabulary.words, subwords)) if matrix is None else matrix
        super().__init__(vocabulary, self._composed)

    def is_unchanged(self) -> bool:
        return self.matrix is self._composed  # The first change makes a copy.

    def borrowed_matrix(self) -> Matrix:
        with self._lock:
            if isinstance(self.matrix, _RowsOnDemand):
                self.matrix = self._composed = self.matrix[:]
            return super().borrowed_matrix()
