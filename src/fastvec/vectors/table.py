"""The storage of ``KeyedVectors``: words, their matrix, and a search index that is kept true to them."""

import threading

import numpy as np
from numpy.typing import NDArray

from fastvec.runtime import checks, storage
from fastvec.runtime.errors import InputError
from fastvec.runtime.sparse import is_sparse, well_formed
from fastvec.text.vocabulary import Vocabulary, Word
from fastvec.vectors import matrices
from fastvec.vectors.matrices import Matrix, MatrixLike
from fastvec.vectors.search.nearest import DenseIndex, Index, build_index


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


def saved_parts(matrix: Matrix) -> dict[str, object]:
    if isinstance(matrix, np.ndarray):
        return {"vectors": matrix}
    return {"values": matrix.data, "columns": matrix.indices, "row_offsets": matrix.indptr}


def load_matrix(saved: storage.Saved, shape: tuple[int, int]) -> Matrix:
    if saved.has("vectors"):
        return saved.mapped("vectors", np.float32, *shape)
    from scipy.sparse import csr_array

    indices = saved.array("columns", None, None), saved.array("row_offsets", None, None)
    stored = csr_array((saved.array("values", np.float32, None), *indices), shape)
    return well_formed("The matrix", stored).to_scipy().astype(np.float32, copy=False)


class VectorTable:
    """A vocabulary and a finite float32 matrix, which may be shared with a corpus, a file, an index or a caller.

    Each is copied before the first change, and then changed in place for as long as nobody else has seen it. So the
    attributes are for reading at once, and whatever is kept or handed out comes from a ``shared_`` method. A dense
    matrix may have spare rows at its end.
    """

    def __init__(self, vocabulary: Vocabulary, matrix: Matrix) -> None:
        self.vocabulary, self.matrix = vocabulary, matrix
        self._owns_vocabulary = self._owns_matrix = False
        self._index: Index | None = None
        self._lock = threading.RLock()

    def shared_vocabulary(self) -> Vocabulary:
        self._owns_vocabulary = False
        return self.vocabulary

    def own_vocabulary(self) -> Vocabulary:
        if not self._owns_vocabulary:
            self.vocabulary = Vocabulary.unchecked(list(self.vocabulary.words), self.vocabulary.counts.copy())
            self._owns_vocabulary = True
        return self.vocabulary

    def shared_matrix(self) -> Matrix:
        with self._lock:
            self._owns_matrix, matrix = False, self.matrix
            if isinstance(matrix, np.ndarray):
                storage.verify(matrix)
                return checks.read_only(matrix[: len(self.vocabulary)])
        return type(matrix)(tuple(map(checks.read_only, (matrix.data, matrix.indices, matrix.indptr))), matrix.shape)

    def index(self) -> Index:
        with self._lock:
            if self._index is None:
                self._index = build_index(self.shared_matrix())
            elif isinstance(self._index, DenseIndex):
                self._index.is_reused = True  # A single query would not have repaid encoding the rows.
            return self._index

    def take(self, ids: NDArray[np.integer] | list[int]) -> Matrix:
        """A copy of some rows."""
        if 2 * len(ids) > len(self.vocabulary.words):  # Checking all the rows then costs little more.
            storage.verify(self.matrix)
        return self.matrix[ids]

    def put(self, words: list[Word], rows: Matrix, replace: bool) -> None:
        """Append the new ones of these distinct words with their rows. With ``replace``, the others take theirs too."""
        with self._lock:
            known, ids = len(self.vocabulary), self.vocabulary.ids(words)
            is_new = ids < 0
            new_words = [word for word, new in zip(words, is_new, strict=True) if new]
            ids[is_new] = known + np.arange(len(new_words))
            written = np.flatnonzero(is_new | replace)
            self._write_rows(ids[written], rows[written], known, known + len(new_words))
            if new_words:
                self.own_vocabulary().extend(new_words)
            self._index = None

    def _write_rows(self, ids: NDArray[np.int32], rows: Matrix, known: int, total: int) -> None:
        if is_sparse(self.matrix):
            from scipy.sparse import csr_array, vstack

            sources = np.arange(total)
            sources[ids] = known + np.arange(len(ids))
            self.matrix = vstack([self.matrix, csr_array(rows)], format="csr")[sources]
            return
        if not self._owns_matrix or total > len(self.matrix):
            storage.verify(self.matrix)
            # Spare rows make adding words one by one linear, not quadratic.
            grown = np.empty((total + (total // 4 if total > known else 0), self.matrix.shape[1]), np.float32)
            grown[:known] = self.matrix[:known]
            self.matrix, self._owns_matrix = grown, True
        self.matrix[ids] = matrices.densified(rows)
