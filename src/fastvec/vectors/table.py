"""The storage of ``KeyedVectors``: words, their matrix, and a search index that is kept true to them."""

import copy
import threading
import weakref

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fastvec.runtime import checks, parallel, storage
from fastvec.runtime.errors import InputError
from fastvec.runtime.sparse import is_sparse
from fastvec.text.vocabulary import Vocabulary, Word
from fastvec.vectors import matrices
from fastvec.vectors.matrices import Matrix, MatrixLike
from fastvec.vectors.search.nearest import build_index
from fastvec.vectors.search.saved_rows import DTYPES
from fastvec.vectors.search.segments import Segments

MAX_CHANGED_SHARE = 0.25  # The index copies changed rows. Past this share of all rows, it is built anew instead.


def checked_matrix(name: str, given: MatrixLike, rows: int, width: int | None = None) -> Matrix:
    """A finite float32 copy with one row for each word."""
    if is_sparse(given):
        matrix = matrices.csr(name, given, copy=True, rescale=False).to_scipy()
    else:
        matrix = np.atleast_2d(matrices.dense(name, given, copy=True, rescale=False))
    matrices.inverse_norms(name, matrix)  # The quickest check that all the values are finite.
    if matrix.shape[0] != rows:
        raise InputError(f"{name} has {matrix.shape[0]:,} rows for {rows:,} words.")
    checks.same_width((name, matrix.shape[1]), ("the stored vectors", width or matrix.shape[1]))
    return matrix


def checked_dtype(name: str, dtype: DTypeLike) -> np.dtype[np.generic]:
    if dtype not in DTYPES:
        raise InputError(f"{name} must be float32 or float16, not {getattr(dtype, '__name__', dtype)}.")
    return np.dtype(dtype)


def stored_as(dtype: np.dtype[np.generic], matrix: Matrix, words: list[Word]) -> Matrix:
    """The finite rows of these words in float32, or rounded to float16."""
    if matrix.dtype == dtype:
        return matrix
    if is_sparse(matrix):
        raise InputError("Sparse vectors cannot be stored in float16.")
    with np.errstate(over="ignore"):
        stored = matrix.astype(dtype)
    for start, stop in parallel.spans(len(stored), matrices.BLOCK_VALUES // stored.shape[1] + 1):
        if (is_infinite := np.isinf(stored[start:stop])).any():
            word = words[start + int(is_infinite.any(axis=1).argmax())]
            raise InputError(f"The vector of {word!r} has a value too large for float16, which ends at 65,504.")
    return stored


class VectorTable:
    """A vocabulary and a finite matrix, which may be shared with a corpus, a file or a caller.

    Each is copied before the first change, and then changed in place for as long as nobody else has seen it. So the
    attributes are for reading at once, and whatever is kept or handed out comes from a ``shared_`` method. A dense
    matrix may be float16. It may have spare rows at its end, which nobody else sees and so are always free to fill.

    The index reads the matrix too, but learns of changed rows before the next search, and then ignores the old ones.
    """

    def __init__(self, vocabulary: Vocabulary, matrix: Matrix, *, owns_matrix: bool = False) -> None:
        self.vocabulary, self.matrix = vocabulary, matrix
        self._owns_vocabulary, self._owns_matrix = False, owns_matrix
        self._index: Segments | None = None
        self._stale_ids: set[int] = set()  # Written since the last search.
        self._changed_rows = 0  # Written since the index was built.
        self._in_use: weakref.WeakSet[Segments] = weakref.WeakSet()
        self._lock = threading.RLock()

    def shared_vocabulary(self) -> Vocabulary:
        self._owns_vocabulary = False
        return self.vocabulary

    def own_vocabulary(self) -> Vocabulary:
        if not self._owns_vocabulary:
            self.vocabulary = Vocabulary.unchecked(list(self.vocabulary.words), self.vocabulary.counts.copy())
            self._owns_vocabulary = True
        return self.vocabulary

    def borrowed_matrix(self) -> Matrix:
        """A read-only view of the checked rows, in which later changes may show."""
        matrix = self.matrix
        if isinstance(matrix, np.ndarray):
            storage.verify(matrix)
            return checks.read_only(matrix[: len(self.vocabulary)])
        return type(matrix)(tuple(map(checks.read_only, (matrix.data, matrix.indices, matrix.indptr))), matrix.shape)

    def shared_matrix(self) -> Matrix:
        with self._lock:
            self._owns_matrix = False
            return self.borrowed_matrix()

    def index(self) -> Segments:
        """No row that it can find changes for as long as the caller holds it."""
        with self._lock:
            if self._index is None:
                self._index, self._changed_rows = Segments.create(build_index(self.borrowed_matrix())), 0
            else:
                for rows in self._index.dense_parts():
                    rows.is_reused = True  # A single query would not have repaid encoding the rows.
                if self._stale_ids:
                    ids = np.array(sorted(self._stale_ids))
                    kept = self._index.without(ids) if ids[0] < self._index.next_id else self._index
                    self._index = kept.with_rows(build_index(self.matrix[ids]), ids)
            self._stale_ids.clear()
            self._in_use.add(self._index)
            return self._index

    def take(self, ids: NDArray[np.integer] | list[int]) -> Matrix:
        """A float32 copy of some rows."""
        if 2 * len(ids) > len(self.vocabulary.words):  # Checking all the rows then costs little more.
            storage.verify(self.matrix)
        return self.matrix[ids].astype(np.float32, copy=False)

    def put(self, words: list[Word], rows: Matrix, replace: bool) -> None:
        """Append the new ones of these distinct words with their rows. With ``replace``, the others take theirs too."""
        with self._lock:
            if self.matrix.dtype != rows.dtype:
                rows = stored_as(self.matrix.dtype, matrices.densified(rows), words)
            known, ids = len(self.vocabulary), self.vocabulary.ids(words)
            is_new = ids < 0
            new_words = [word for word, new in zip(words, is_new, strict=True) if new]
            ids[is_new] = known + np.arange(len(new_words))
            written = np.flatnonzero(is_new | replace)
            self._write_rows(ids[written], rows[written], known + len(new_words))
            if new_words:
                self.own_vocabulary().extend(new_words)

    def replace_rows(self, ids: NDArray[np.integer], rows: Matrix) -> None:
        """Write finite float32 rows over those with these distinct ids. A float16 matrix becomes float32."""
        with self._lock:
            if self.matrix.dtype != np.float32:
                self.matrix, self._owns_matrix, self._index = self.borrowed_matrix().astype(np.float32), True, None
            self._write_rows(ids, rows, len(self.vocabulary))

    def _is_searched(self) -> bool:
        """Whether another thread holds an index. The table's own gives way to a twin, so only such a one lives on."""
        self._index = copy.copy(self._index)
        return bool(self._in_use)

    def _write_rows(self, ids: NDArray[np.integer], rows: Matrix, total: int) -> None:
        known = len(self.vocabulary)
        if is_sparse(self.matrix):
            from scipy.sparse import csr_array, vstack

            sources = np.arange(total)
            sources[ids] = known + np.arange(len(ids))
            self.matrix, self._index = vstack([self.matrix, csr_array(rows)], format="csr")[sources], None
            return
        overwrites = len(ids) > total - known
        if total > len(self.matrix) or (overwrites and (not self._owns_matrix or self._is_searched())):
            # Spare rows make adding words one by one linear, not quadratic.
            capacity = max(len(self.matrix), total + (total // 4 if total > known else 0))
            grown = np.empty((capacity, self.matrix.shape[1]), self.matrix.dtype)
            grown[:known] = self.borrowed_matrix()
            self.matrix, self._owns_matrix, self._index = grown, True, None  # The index would keep the old matrix.
        if not len(ids):
            return
        self._changed_rows += len(ids)
        if self._changed_rows > MAX_CHANGED_SHARE * total:
            self._index = None
        elif self._index is not None:
            self._stale_ids.update(ids.tolist())
        self.matrix[ids] = matrices.densified(rows)
