"""Words and their vectors: looking them up, changing them, and keeping the search index true to them."""

import re
import threading
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from fastvec.runtime import checks, storage
from fastvec.runtime.errors import InputError, UnknownWordError
from fastvec.runtime.sparse import is_sparse
from fastvec.text.tokenizer import Tokenizer
from fastvec.text.vocabulary import Vocabulary, Word, plain_words
from fastvec.vectors import matrices
from fastvec.vectors.dense_search import DenseRows
from fastvec.vectors.search import index_of
from fastvec.vectors.sparse_search import SparseRows

WORD_TYPES = (str, int, np.integer)


def checked_matrix(name: str, matrix: Any, rows: int, width: int | None = None) -> Any:
    """A finite float32 copy with one row for each word."""
    if is_sparse(matrix):
        matrix = matrices.sparse(name, matrix, rescale=False)
    else:
        matrix = np.atleast_2d(matrices.dense(name, matrix, copy=True, rescale=False))
        matrices.check_finite(name, matrix)
    if matrix.shape[0] != rows:
        raise InputError(f"{name} has {matrix.shape[0]:,} rows for {rows:,} words.")
    checks.same_width((name, matrix.shape[1]), ("the stored vectors", width or matrix.shape[1]))
    return matrix


class VectorTable:
    """The storage under :class:`KeyedVectors`.

    The vocabulary and the matrix may be shared with a corpus, a file, an index or a caller. They are copied before
    the first change, and then changed in place for as long as nobody else has seen them.
    """

    tokenizer: Tokenizer | None = None

    def __init__(self, vector_size: int) -> None:
        self._lock = threading.RLock()
        self._restart(Vocabulary([]), np.zeros((0, checks.integer("vector_size", vector_size)), np.float32))

    def _restart(self, vocabulary: Vocabulary, matrix: Any) -> None:
        self._hold(vocabulary, matrix)
        self._attributes: dict[str, np.ndarray] = {}
        self.vectors_lockf = np.ones(1, np.float32)  # As in gensim: one factor for all words' updates, or one for each.

    def _hold(self, vocabulary: Vocabulary, matrix: Any) -> None:
        """Take over a finite float32 matrix that nobody will write to."""
        with self._lock:
            self._matrix, self._vocabulary = matrix, vocabulary
            self._owns_matrix = self._owns_vocabulary = False
            self._index: DenseRows | SparseRows | None = None

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in self.__dict__.items() if name not in ("_lock", "_index")}
        state["vectors_lockf"] = np.array(self.vectors_lockf)
        attributes = {name: values.copy() for name, values in self._attributes.items()}
        return state | {"_vocabulary": self.vocabulary, "_matrix": self.vectors, "_attributes": attributes}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _lock=threading.RLock())
        self._hold(self._vocabulary, self._matrix)

    @property
    def vocabulary(self) -> Vocabulary:
        self._owns_vocabulary = False
        return self._vocabulary

    @property
    def index_to_key(self) -> list[Word]:
        """The words in the order of their rows, read-only."""
        return self._vocabulary.words

    @property
    def key_to_index(self) -> dict[Word, int]:
        """Each word's row, read-only."""
        return self._vocabulary.index

    @property
    def vector_size(self) -> int:
        return self._matrix.shape[1]

    @property
    def vectors(self) -> Any:
        """The read-only matrix of vectors. To change it, assign a new one."""
        with self._lock:
            self._owns_matrix, matrix = False, self._matrix
            if isinstance(matrix, np.ndarray):
                storage.verify(matrix)
                return checks.read_only(matrix[: len(self)])
        return type(matrix)(tuple(map(checks.read_only, (matrix.data, matrix.indices, matrix.indptr))), matrix.shape)

    @vectors.setter
    def vectors(self, matrix: Any) -> None:
        self._hold(self._vocabulary, checked_matrix("vectors", matrix, len(self)))

    def _search_index(self) -> DenseRows | SparseRows:
        with self._lock:
            if self._index is None:
                rows = self.vectors
                self._index = index_of(rows, snapshot=False)
            elif isinstance(self._index, DenseRows):
                self._index.reused = True  # A single query would not have repaid encoding the rows.
            return self._index

    def __len__(self) -> int:
        return len(self._vocabulary.words)

    def __iter__(self) -> Iterator[Word]:
        return iter(self._vocabulary.words)

    def __contains__(self, word: object) -> bool:
        return word in self._vocabulary.index or self._respelled_row(word) is not None

    has_index_for = __contains__

    def __repr__(self) -> str:
        return f"<KeyedVectors of {len(self):,} words and {self.vector_size:,} dimensions>"

    def get_index(self, key: Word, default: int | None = None) -> int:
        """The row of a word. An integer is a word like any other, never a position."""
        row = self._vocabulary.index.get(key)
        if row is None and (row := self._respelled_row(key)) is None and (row := default) is None:
            raise UnknownWordError(key, self._vocabulary.words)
        return row

    def _respelled_row(self, key: object) -> int | None:
        """Where ``key`` is another spelling of a word, or the words of one phrase with spaces between them."""
        if not isinstance(key, str) or self.tokenizer is None:
            return None
        spelled = self.tokenizer.respell(key)
        joined = self.tokenizer.join(spelled.split()) if self.tokenizer.phrases else [spelled]
        return self._vocabulary.index.get(joined[0]) if len(joined) == 1 else None

    def _as_counted(self, word: Word) -> Word:
        """A word that is there stays as it is. Any other is spelled as the tokeniser would count it."""
        return word if self.tokenizer is None or word in self._vocabulary else self.tokenizer.respell(word)

    def find_word(self, text: str) -> Word:
        """The word that someone means by typing ``text``: as it stands, as the tokeniser spells it, or an integer."""
        typed = text.strip()
        spellings: list[Word] = [text, typed, self.tokenizer.normalise(typed) if self.tokenizer else typed]
        spellings += [unicodedata.normalize(form, str(spellings[-1])) for form in ("NFC", "NFD")]
        spellings += [int(typed)] if re.fullmatch(r"-?[0-9]{1,40}", typed) else []
        for spelling in spellings:
            if spelling in self:
                return self._vocabulary.words[self.get_index(spelling)]
        raise UnknownWordError(typed, self._vocabulary.words)

    def _rows(self, ids: Any, norm: bool = False) -> np.ndarray:
        if 2 * len(ids) > len(self):  # Checking all the rows then costs little more than reading these.
            storage.verify(self._matrix)
        rows = self._matrix[ids]
        rows = rows if isinstance(rows, np.ndarray) else rows.toarray()
        return matrices.unit_rows("vectors", rows) if norm else rows

    def _row(self, key: Word) -> np.ndarray:
        """Possibly a view, which a later change would show in."""
        row, matrix = self.get_index(key), self._matrix
        return matrix[row] if type(matrix) is np.ndarray else self._rows([row])[0]

    def get_vector(self, key: Word, norm: bool = False) -> np.ndarray:
        """A word's vector, read-only, at length 1 if ``norm``."""
        vector = self._rows([self.get_index(key)], norm)[0] if norm else self._row(key).copy()
        vector.setflags(write=False)
        return vector

    def get_normed_vectors(self) -> Any:
        return matrices.unit_rows("vectors", self.vectors)

    def __getitem__(self, keys: Word | Iterable[Word]) -> np.ndarray:
        if isinstance(keys, WORD_TYPES):
            return self.get_vector(keys)
        return self._rows([self.get_index(key) for key in plain_words(keys, "The key")])

    def __setitem__(self, keys: Word | Sequence[Word], vectors: Any) -> None:
        self.add_vectors(keys, vectors, replace=True)

    def add_vector(self, key: Word, vector: Any) -> int:
        """Add a word, unless it is there already, and return its row."""
        self.add_vectors([key], vector)
        return self.get_index(key)

    def add_vectors(self, keys: Word | Sequence[Word], weights: Any, *, replace: bool = False) -> None:
        """Append words with their vectors. A known word keeps its vector unless ``replace``."""
        given = Vocabulary([keys] if isinstance(keys, WORD_TYPES) else keys)
        words = Vocabulary(map(self._as_counted, given)).words
        if not words and not len(weights):
            return
        rows = checked_matrix("weights", weights, len(words), self.vector_size)
        with self._lock:
            known = len(self)
            ids = self._vocabulary.ids(words)
            is_new = ids < 0
            new_words = [word for word, new in zip(words, is_new, strict=True) if new]
            ids[is_new] = known + np.arange(len(new_words))
            written = np.flatnonzero(is_new | replace)
            self._write_rows(ids[written], rows[written], known + len(new_words))
            if new_words:
                self._own_vocabulary().extend(new_words)
            self._index = None

    def _own_vocabulary(self) -> Vocabulary:
        if not self._owns_vocabulary:
            self._vocabulary = Vocabulary.unchecked(list(self._vocabulary.words), self._vocabulary.counts.copy())
            self._owns_vocabulary = True
        return self._vocabulary

    def unit_normalize_all(self) -> None:
        self.vectors = self.get_normed_vectors()

    @property
    def expandos(self) -> dict[str, np.ndarray]:
        """Each attribute's value for every word. ``count`` is always there, and 0 stands for an unset value."""
        for name, values in self._attributes.items():
            if len(values) < len(self):
                self._attributes[name] = np.pad(values, (0, len(self) - len(values)))
        return {"count": self._vocabulary.counts, **self._attributes}

    def get_vecattr(self, key: Word, attr: str) -> Any:
        return self.expandos[attr][self.get_index(key)]

    def set_vecattr(self, key: Word, attr: str, val: Any) -> None:
        """Attach a number to a word."""
        row = self.get_index(key)
        if attr == "count":
            self._own_vocabulary().set_count(self._vocabulary.words[row], val)
        elif np.ndim(val) or np.asarray(val).dtype.kind not in "biuf":
            raise InputError(f"An attribute of a word must be a number, not {val!r:.40}.")
        else:
            values = self.expandos[attr] if attr in self._attributes else np.zeros(len(self), bool)
            self._attributes[attr] = values.astype(np.result_type(values, np.asarray(val)), copy=False)
            self._attributes[attr][row] = val

    def _lockf(self) -> np.ndarray | None:
        """``vectors_lockf`` for every word, or ``None`` if it holds back none. Words added since are free."""
        factors = np.asarray(self.vectors_lockf, np.float32)
        if factors.ndim != 1 or not 1 <= len(factors) <= max(len(self), 1) or not np.isfinite(factors).all():
            raise InputError(f"vectors_lockf must be one finite number, or one for each of the {len(self):,} words.")
        if (factors == 1).all():
            return None
        return (
            factors.repeat(len(self))
            if len(factors) == 1
            else np.pad(factors, (0, len(self) - len(factors)), constant_values=1)
        )

    def _adopt(self, other: "VectorTable", freedom: float) -> None:
        """Take the other's vectors for the words that both have, and set their ``vectors_lockf``."""
        checks.same_width(("the new vectors", other.vector_size), ("these", self.vector_size))
        theirs = other._vocabulary.ids(self._vocabulary.words)
        if not len(shared := np.flatnonzero(theirs >= 0)):
            raise InputError("The two vocabularies have no word in common.")
        factors = self._lockf()
        self.add_vectors(self._vocabulary.take(shared).words, other._rows(theirs[shared]), replace=True)
        self.vectors_lockf = np.ones(len(self), np.float32) if factors is None else factors
        self.vectors_lockf[shared] = freedom

    def _write_rows(self, ids: np.ndarray, rows: Any, total: int) -> None:
        known = len(self)
        if is_sparse(self._matrix):
            from scipy.sparse import vstack

            sources = np.arange(total)
            sources[ids] = known + np.arange(len(ids))
            self._matrix = vstack([self._matrix, matrices.sparse("weights", rows)], format="csr")[sources]
            return
        if not self._owns_matrix or total > len(self._matrix):
            storage.verify(self._matrix)
            # Spare rows make adding words one by one linear, not quadratic.
            grown = np.empty((total + (total // 4 if total > known else 0), self.vector_size), np.float32)
            grown[:known] = self._matrix[:known]
            self._matrix, self._owns_matrix = grown, True
        self._matrix[ids] = rows.toarray() if is_sparse(rows) else rows
