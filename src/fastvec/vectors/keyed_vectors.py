"""Word vectors, with gensim's names for querying, evaluating and storing them.

``KeyedVectors`` turns words into vectors and rows, and leaves the rest to its parts: ``table`` stores, ``spellings``
and ``queries`` read what is asked, ``search`` and ``cosmul`` rank, and ``evaluation`` scores.
"""

import itertools
import logging
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from fastvec.formats import (
    fasttext,
    projector,
    vector_tables,
    vocab_files,
    word2vec_reader,
    word2vec_writer,
    word_pair_files,
)
from fastvec.formats.gensim import files as gensim_files
from fastvec.formats.vocab_files import vocab_lines
from fastvec.runtime import checks, files, storage
from fastvec.runtime.errors import EmptyListError, InputError, UnknownWordError
from fastvec.runtime.files import PathLike
from fastvec.runtime.pickling import Pickled, State
from fastvec.runtime.sparse import dense_float32
from fastvec.text.tokenizer import Tokenizer, load_tokenizer, saved_tokenizer
from fastvec.text.vocabulary import Vocabulary, Word, plain_words
from fastvec.vectors import cosmul, evaluation, matrices, spellings, word_movers
from fastvec.vectors.matrices import Floats, Ids, Matrix, MatrixLike
from fastvec.vectors.queries import WORD_TYPES, Query, terms_of, weighted_terms
from fastvec.vectors.search.request import Mask, allowed_mask
from fastvec.vectors.search.saved_rows import load_matrix, saved_parts
from fastvec.vectors.search.similarity import cosine_similarity
from fastvec.vectors.table import VectorTable, checked_dtype, checked_matrix, stored_as

logger = logging.getLogger("fastvec")

Neighbours = list[tuple[Word, float]]
Ranked = Neighbours | Floats  # Every word's score, where topn is None.
Allowed = Iterable[Word] | Mask | None


class KeyedVectors(Pickled):
    """Words and their vectors, with the methods of gensim's class of the same name.

    A trained model has its vectors in `model.wv`. `from_matrix`, `load` and `load_word2vec_format` give vectors from
    elsewhere, and the constructor gives none yet.

    `wv[word]` is a word's read-only vector, and `wv[words]` is a matrix with a row for each word. `wv[word] = vector`
    adds a word or replaces its vector, and every later query sees the change. `word in wv`, `len(wv)` and
    `for word in wv` work on the words. A word is a string or an integer, and an integer is never a position. A word
    that has no vector raises `UnknownWordError`, which suggests close spellings.

    Searches are exact, as `cosine_topk` describes. Ties go to the earlier word, and a zero vector has cosine 0 with
    everything.

    Vectors that were saved or read as float16 stay so in memory, and new ones are rounded to it. Looking a word up
    still gives float32, and so does every score.

    Parameters
    ----------
    vector_size : int
        The number of dimensions.
    count : int
        gensim's number of rows to make room for. It has no effect, since adding words is quick without it.
    dtype : {np.float32, np.float16}
        The type in which the values are kept.

    Attributes
    ----------
    tokenizer : Tokenizer or None
        The rules by which the model's text was read. With them, a word is also found in its other spellings, and a
        phrase also with spaces between its words.
    vectors_lockf : ndarray of float32
        One factor for all the words' updates in later training, or one for each word. 0 holds a vector fixed.

    Examples
    --------
    >>> wv = fastvec.KeyedVectors.from_matrix(["tea", "coffee", "rock"], [[4, 3], [3, 4], [-3, 4]])
    >>> [(word, round(score, 2)) for word, score in wv.most_similar("tea")]
    [('coffee', 0.96), ('rock', 0.0)]
    >>> wv["milk"] = [8, 6]
    >>> wv.most_similar("tea", topn=1)
    [('milk', 1.0)]
    """

    __module__ = "fastvec"

    tokenizer: Tokenizer | None = None

    def __init__(self, vector_size: int, count: int = 0, dtype: DTypeLike = np.float32) -> None:
        checks.integer("count", count, 0)
        shape = 0, checks.integer("vector_size", vector_size)
        self._restart(Vocabulary([]), np.zeros(shape, checked_dtype("dtype", dtype)))

    def _restart(self, vocabulary: Vocabulary, matrix: Matrix, *, is_own: bool = False) -> None:
        """As ``_hold``, and forget the words' attributes and ``vectors_lockf``."""
        self._hold(vocabulary, matrix, is_own=is_own)
        self._attributes: dict[str, NDArray[np.number]] = {}
        self.vectors_lockf = np.ones(1, np.float32)

    def _hold(self, vocabulary: Vocabulary, matrix: Matrix, *, is_own: bool = False) -> None:
        """Take over a finite float32 or float16 matrix that nobody will write to or, if ``is_own``, even read."""
        self._table = VectorTable(vocabulary, matrix, owns_matrix=is_own)

    def _borrowed(self) -> Floats:
        """The dense float32 matrix, to read at once. Unlike ``vectors``, it does not make the next change copy it."""
        return matrices.densified(self._table.borrowed_matrix()).astype(np.float32, copy=False)

    def _replace_rows(self, ids: NDArray[np.integer], rows: Floats) -> None:
        """Write finite float32 rows over those with these distinct ids, in place unless the matrix is shared."""
        self._table.replace_rows(ids, rows)

    @classmethod
    def _holding(cls, vocabulary: Vocabulary, matrix: Matrix, tokenizer: Tokenizer | None = None) -> "KeyedVectors":
        vectors = cls(matrix.shape[1])
        vectors._hold(vocabulary, matrix)
        vectors.tokenizer = tokenizer
        return vectors

    @classmethod
    def from_matrix(cls, words: Iterable[Word], matrix: MatrixLike) -> "KeyedVectors":
        """Make word vectors from a float32 copy of a matrix.

        Parameters
        ----------
        words : iterable of str or int, or Vocabulary
            Distinct words, in the order of the rows. A `Vocabulary` also gives their counts.
        matrix : array_like or SciPy sparse matrix
            One row of finite numbers for each word. A sparse matrix stays sparse.

        Returns
        -------
        KeyedVectors

        Examples
        --------
        >>> fastvec.KeyedVectors.from_matrix(["tea", "coffee"], np.ones((2, 50)))
        <KeyedVectors of 2 words and 50 dimensions>
        """
        vocabulary = words if isinstance(words, Vocabulary) else Vocabulary(words)
        return cls._holding(vocabulary, checked_matrix("matrix", matrix, len(vocabulary)))

    def _state(self) -> State:
        state = {name: value for name, value in vars(self).items() if name != "_table"}
        state["_attributes"] = {name: values.copy() for name, values in self._attributes.items()}
        state["vectors_lockf"] = np.array(self.vectors_lockf)
        return state | {"_vocabulary": self.vocabulary, "_matrix": self.vectors}

    def _set_state(self, state: State) -> None:
        self._hold(state.pop("_vocabulary"), state.pop("_matrix"))
        vars(self).update((name, value) for name, value in state.items() if not name.startswith("_owns_"))

    @property
    def vocabulary(self) -> Vocabulary:
        """The words and their counts, as they are now. Words that are added later do not show in it."""
        return self._table.shared_vocabulary()

    @property
    def index_to_key(self) -> list[Word]:
        """The words in the order of their rows, as a read-only list."""
        return self._table.vocabulary.words

    @property
    def key_to_index(self) -> dict[Word, int]:
        """Each word's row, as a read-only dictionary."""
        return self._table.vocabulary.index

    @property
    def vector_size(self) -> int:
        """The number of dimensions."""
        return self._table.matrix.shape[1]

    @property
    def vectors(self) -> Matrix:
        """The read-only matrix with a row for each word, dense or sparse.

        It is float32, unless the vectors are stored in float16. To change it, assign a new one, which becomes float32.
        """
        return self._table.shared_matrix()

    @vectors.setter
    def vectors(self, matrix: MatrixLike) -> None:
        self._hold(self._table.vocabulary, checked_matrix("vectors", matrix, len(self)))

    def __len__(self) -> int:
        return len(self._table.vocabulary.words)

    def __iter__(self) -> Iterator[Word]:
        return iter(self.index_to_key)

    def __repr__(self) -> str:
        return f"<KeyedVectors of {len(self):,} words and {self.vector_size:,} dimensions>"

    def _unseen_vectors(self, words: Iterable[Word]) -> Mapping[Word, Floats]:
        """The vectors of those of these words, which have no row, that can have one all the same.

        A subclass that composes vectors overrides this alone. Whatever takes a word then takes those words too, since
        it asks through ``__contains__``, ``_row`` or ``_gather``. A search still finds only words that have a row.
        """
        return {}

    def __contains__(self, word: Word) -> bool:
        if word in self._table.vocabulary.index or (self.tokenizer is not None and self.get_index(word, -1) >= 0):
            return True
        return word in self._unseen_vectors((word,))

    def _row(self, word: Word) -> Floats:
        """A word's vector. It may be a view, which a later change would show in."""
        row, matrix = self.get_index(word, -1), self._table.matrix
        if row >= 0:
            is_plain = type(matrix) is np.ndarray and matrix.itemsize == 4
            return matrix[row] if is_plain else matrices.densified(self._table.take([row]))[0]
        if (vector := self._unseen_vectors((word,)).get(word)) is None:
            raise UnknownWordError(word, self.index_to_key)
        return vector

    def _gather(self, words: Sequence[Word], ids: NDArray[np.integer]) -> tuple[Matrix, Ids]:
        """From words and their rows or -1, return the vectors of those that have one, and each one's place or -1."""
        found = ids >= 0
        if unseen := self._unseen_vectors(itertools.compress(words, ~found)):
            found |= [word in unseen and word not in self.key_to_index for word in words]
            stored = iter(matrices.densified(self._table.take(ids[ids >= 0])))
            rows = [next(stored) if ids[at] >= 0 else unseen[words[at]] for at in np.flatnonzero(found).tolist()]
            vectors = np.array(rows, np.float32).reshape(-1, self.vector_size)
        else:
            vectors = self._table.take(ids[found])
        return vectors, np.where(found, found.cumsum() - 1, -1)

    def _matrix_of(self, words: Sequence[Word]) -> Matrix:
        """The vectors of words that must all have one."""
        ids = list(map(self._table.vocabulary.index.get, words, itertools.repeat(-1)))
        if -1 not in ids:
            return self._table.take(ids)
        vectors, places = self._gather(words, np.array([self.get_index(word, -1) for word in words]))
        if places.min() < 0:
            raise UnknownWordError(words[int(places.argmin())], self.index_to_key)
        return vectors

    def get_index(self, key: Word, default: int | None = None) -> int:
        """Find the row of a word.

        Parameters
        ----------
        key : str or int
            The word. An integer is a word like any other, never a position.
        default : int, optional
            What to return for a word that has no row. Without it, such a word raises `UnknownWordError`.

        Returns
        -------
        int
        """
        index = self._table.vocabulary.index
        row = index.get(key)
        if row is None and self.tokenizer is not None and isinstance(key, str):
            row = None if (word := spellings.respelled(key, self.tokenizer)) is None else index.get(word)
        if row is None and (row := default) is None:
            raise UnknownWordError(key, self.index_to_key)
        return row

    def has_index_for(self, word: Word) -> bool:
        """Tell whether a word has a row in `vectors`."""
        return self.get_index(word, -1) >= 0

    def find_word(self, text: str) -> Word:
        """Find the word that someone means by typing `text`.

        Parameters
        ----------
        text : str
            It is tried as it stands, without spaces around it, as the tokeniser spells it, in both Unicode forms, and
            as an integer.

        Returns
        -------
        str or int
            The word as the vocabulary has it.

        Examples
        --------
        >>> fastvec.KeyedVectors.from_matrix([7, 8], np.eye(2)).find_word(" 8")
        8
        """
        for word in spellings.readings(text, self.tokenizer):
            if self.has_index_for(word):
                return self.index_to_key[self.get_index(word)]
        if text.strip() not in self:
            raise UnknownWordError(text.strip(), self.index_to_key)
        return text.strip()

    def get_vector(self, key: Word, norm: bool = False) -> Floats:
        """Get a read-only copy of a word's vector.

        Parameters
        ----------
        key : str or int
            The word.
        norm : bool
            Whether to bring the vector to length 1. A zero vector stays zero.

        Returns
        -------
        ndarray of float32

        Examples
        --------
        >>> fastvec.KeyedVectors.from_matrix(["tea"], [[0, 5]]).get_vector("tea", norm=True).tolist()
        [0.0, 1.0]
        """
        vector = matrices.unit_rows("vectors", self._row(key)[None])[0] if norm else self._row(key).copy()
        vector.setflags(write=False)
        return vector

    def __getitem__(self, keys: Word | Iterable[Word]) -> Floats:
        if isinstance(keys, WORD_TYPES):
            return self.get_vector(keys)
        return matrices.densified(self._matrix_of(plain_words(keys, "The key")))

    def get_normed_vectors(self) -> Matrix:
        """Get a new float32 matrix with every vector at length 1. Zero vectors stay zero.

        Returns
        -------
        numpy.ndarray or scipy.sparse.csr_array
            A row for each word.
        """
        return matrices.unit_rows("vectors", self.vectors.astype(np.float32, copy=False))

    def get_mean_vector(
        self,
        keys: Query,
        weights: ArrayLike | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> Floats:
        """Compute the weighted mean of some words and vectors.

        Parameters
        ----------
        keys : list of words or vectors
            What to average.
        weights : array_like, optional
            One number for each key, which may be negative. The sum is divided by the sum of their absolute values.
        pre_normalize : bool
            Whether to bring the words' vectors to length 1 first. Vectors among the keys are taken as they are.
        post_normalize : bool
            Whether to bring the mean to length 1.
        ignore_missing : bool
            Whether to leave out unknown words. Otherwise they raise `UnknownWordError`.

        Returns
        -------
        ndarray of float32

        Examples
        --------
        >>> wv = fastvec.KeyedVectors.from_matrix(["tea", "milk"], [[4, 0], [0, 2]])
        >>> wv.get_mean_vector(["tea", "milk", "unknown"]).tolist()
        [0.5, 0.5]
        """
        if not (terms := terms_of(keys)):
            raise InputError("There are no words to average.")
        weights = np.ones(len(terms)) if weights is None else np.asarray(weights, np.float64)
        if weights.shape != (len(terms),) or not np.isfinite(weights).all():
            raise InputError(f"weights must be {len(terms):,} finite numbers: one for each word.")
        words = {at: term for at, term in enumerate(terms) if isinstance(term, WORD_TYPES)}
        others = [at for at in range(len(terms)) if at not in words]
        known = [at for at, word in words.items() if not ignore_missing or word in self]
        rows = matrices.densified(self._matrix_of([words[at] for at in known]))
        total = weights[known] @ (matrices.unit_rows("vectors", rows) if pre_normalize else rows)
        for at in others:
            total += weights[at] * self._vector_of(terms[at])
        size = np.sqrt(total @ total) if post_normalize else np.abs(weights[known + others]).sum()
        return (total / (size or 1)).astype(np.float32)

    def vectors_for_all(
        self, keys: Iterable[Word], copy_vecattrs: bool = False, *, allow_inference: bool = True
    ) -> "KeyedVectors":
        """Make new word vectors for only some words.

        Parameters
        ----------
        keys : iterable of str or int
            The words, in their new order. Unknown and repeated ones are left out.
        copy_vecattrs : bool
            Whether to keep the words' counts.
        allow_inference : bool
            Whether `FastTextKeyedVectors` compose a vector for a word that they never saw.

        Returns
        -------
        KeyedVectors

        Examples
        --------
        >>> wv = fastvec.KeyedVectors.from_matrix(["tea", "milk", "rock"], np.eye(3))
        >>> list(wv.vectors_for_all(["rock", "unknown", "tea"]))
        ['rock', 'tea']
        """
        storage.verify(self._table.matrix)
        stored = self.index_to_key
        rows = {stored[row] if (row := self.get_index(key, -1)) >= 0 else key: row for key in keys}
        rows = rows if allow_inference else {key: row for key, row in rows.items() if row >= 0}
        ids = np.fromiter(rows.values(), np.int64)
        vectors, places = self._gather(list(rows), ids)
        counts = np.append(self.expandos["count"], 0)[ids[places >= 0]] if copy_vecattrs else None
        vocabulary = Vocabulary(itertools.compress(rows, places >= 0), counts)
        vectors = stored_as(self._table.matrix.dtype, vectors, vocabulary.words)
        return KeyedVectors._holding(vocabulary, vectors, self.tokenizer)

    def __setitem__(self, keys: Word | Sequence[Word], vectors: MatrixLike) -> None:
        self.add_vectors(keys, vectors, replace=True)

    def add_vector(self, key: Word, vector: ArrayLike) -> int:
        """Add a word with its vector, unless the word is there already, and return its row.

        Parameters
        ----------
        key : str or int
            The word.
        vector : array_like
            Its vector.

        Returns
        -------
        int
            The row of the word.
        """
        self.add_vectors([key], vector)
        return self.get_index(key)

    def add_vectors(self, keys: Word | Sequence[Word], weights: MatrixLike, *, replace: bool = False) -> None:
        """Append words with their vectors.

        Parameters
        ----------
        keys : list of str or int
            Distinct words. A new one is spelled as the model's tokeniser would count it.
        weights : array_like or SciPy sparse matrix
            One row of finite numbers for each word.
        replace : bool
            Whether a word that is there already takes the new vector. By default it keeps its own.

        Examples
        --------
        >>> wv = fastvec.KeyedVectors(2)
        >>> wv.add_vectors(["tea", "milk"], [[1, 0], [0, 1]])
        >>> wv["milk"].tolist()
        [0.0, 1.0]
        """
        words = Vocabulary([keys] if isinstance(keys, WORD_TYPES) else keys).words
        if (tokenizer := self.tokenizer) is not None:
            words = Vocabulary(word if word in self.key_to_index else tokenizer.respell(word) for word in words).words
        if words or np.shape(weights)[0]:
            self._table.put(words, checked_matrix("weights", weights, len(words), self.vector_size), replace)

    def unit_normalize_all(self) -> None:
        """Bring every stored vector to length 1. Zero vectors stay zero."""
        units = stored_as(self._table.matrix.dtype, self.get_normed_vectors(), self.index_to_key)
        self._hold(self._table.vocabulary, units)

    @property
    def norms(self) -> Floats:
        """The length of each word's vector, measured anew each time."""
        inverses = matrices.inverse_norms("vectors", self.vectors)
        return np.divide(1, inverses, out=np.zeros_like(inverses), where=inverses > 0).astype(np.float32)

    def fill_norms(self, force: bool = False) -> None:
        """Do nothing. gensim measures the vectors here, and fastvec's `norms` are always up to date."""

    def init_sims(self, replace: bool = False) -> None:
        """Prepare for searches, as gensim 3 needed. Here it does nothing unless `replace` is set.

        Parameters
        ----------
        replace : bool
            Whether to call `unit_normalize_all`.
        """
        if replace:
            self.unit_normalize_all()

    @property
    def expandos(self) -> dict[str, NDArray[np.number]]:
        """Each attribute's value for every word. `"count"` is always there, and 0 stands for a value that is unset."""
        for name, values in self._attributes.items():
            if len(values) < len(self):
                self._attributes[name] = np.pad(values, (0, len(self) - len(values)))
        return {"count": self._table.vocabulary.counts, **self._attributes}

    def get_vecattr(self, key: Word, attr: str) -> np.number:
        """Get a word's `"count"`, or a number that `set_vecattr` has attached to it.

        Parameters
        ----------
        key : str or int
            The word.
        attr : str
            `"count"`, or a name that was given to `set_vecattr`.

        Returns
        -------
        number
            The value, or 0 where none was set for this word.
        """
        return self.expandos[attr][self.get_index(key)]

    def set_vecattr(self, key: Word, attr: str, val: float) -> None:
        """Attach a number to a word. It is saved with the vectors.

        Parameters
        ----------
        key : str or int
            The word.
        attr : str
            The attribute's name. `"count"` sets how often the word occurs.
        val : bool, int or float
            Its value for this word. Other words have 0 until theirs is set.

        Examples
        --------
        >>> wv = fastvec.KeyedVectors.from_matrix(["tea", "milk"], np.eye(2))
        >>> wv.set_vecattr("milk", "price", 1.5)
        >>> wv.expandos["price"].tolist()
        [0.0, 1.5]
        """
        row = self.get_index(key)
        if attr == "count":
            self._table.own_vocabulary().set_count(self.index_to_key[row], checks.integer("count", val, 0))
        elif np.ndim(val) or np.asarray(val).dtype.kind not in "biuf":
            raise InputError(f"An attribute of a word must be a number, not {val!r:.40}.")
        else:
            values = self.expandos[attr] if attr in self._attributes else np.zeros(len(self), bool)
            self._attributes[attr] = values.astype(np.result_type(values, np.asarray(val)), copy=False)
            self._attributes[attr][row] = val

    def _lockf(self) -> Floats | None:
        """``vectors_lockf`` for every word, or ``None`` if it holds back none. Words added since are free."""
        factors, count = np.asarray(self.vectors_lockf, np.float32), len(self)
        if factors.ndim != 1 or not 1 <= len(factors) <= max(count, 1) or not np.isfinite(factors).all():
            raise InputError(f"vectors_lockf must be one finite number, or one for each of the {count:,} words.")
        if (factors == 1).all():
            return None
        if len(factors) == 1:
            return factors.repeat(count)
        return np.pad(factors, (0, count - len(factors)), constant_values=1)

    def _adopt(self, other: "KeyedVectors", lockf: float) -> None:
        """Take the other's vectors for the words that both have, and set their ``vectors_lockf``."""
        checks.same_width(("the new vectors", other.vector_size), ("these", self.vector_size))
        theirs = other._table.vocabulary.ids(self.index_to_key)
        if not len(shared := np.flatnonzero(theirs >= 0)):
            raise InputError("The two vocabularies have no word in common.")
        factors = self._lockf()
        self[self._table.vocabulary.take(shared).words] = other._table.take(theirs[shared])
        self.vectors_lockf = np.ones(len(self), np.float32) if factors is None else factors
        self.vectors_lockf[shared] = lockf

    def _vector_of(self, term: object) -> Floats:
        if isinstance(term, WORD_TYPES):
            return self.get_vector(term)
        return checked_matrix("the query", matrices.dense("the query", term), 1, self.vector_size)[0]

    def _own_rows(self, terms: list[object]) -> set[int]:
        return {self.get_index(term, -1) for term in terms if isinstance(term, WORD_TYPES)}

    def _limit(self, restrict_vocab: int | None) -> int:
        return min(checks.integer("restrict_vocab", restrict_vocab), len(self)) if restrict_vocab else len(self)

    def _mask(self, allowed: Allowed) -> Mask | None:
        if allowed is None:
            return None
        listed = list(allowed) if isinstance(allowed, Iterator) else allowed
        if isinstance(listed, Iterable) and isinstance(next(iter(listed), None), bool | np.bool_):
            return allowed_mask(cast("Mask", listed), len(self))
        words = plain_words(listed.tolist() if isinstance(listed, np.ndarray) else listed, "allowed")
        ids = self._table.vocabulary.ids(words)
        ids[ids < 0] = [self.get_index(word) for word in itertools.compress(words, (ids < 0).tolist())]
        return allowed_mask(ids, len(self))

    def _neighbours(self, scores: NDArray[np.floating], ids: Ids, excluded: Container[int], topn: int) -> Neighbours:
        words = self._table.vocabulary.words
        pairs = zip(ids.tolist(), scores.tolist(), strict=True)
        return [(words[row], score) for row, score in pairs if row not in excluded][:topn]

    def most_similar(
        self,
        positive: Query = None,
        negative: Query = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        *,
        allowed: Allowed = None,
    ) -> Ranked:
        """Find the words nearest to a word, to a vector, or to a sum of them.

        Where there are several terms, each word counts with its vector at length 1. The query's own words are left
        out of the result. For many queries, `most_similar_batch` is much quicker than a loop.

        Parameters
        ----------
        positive : word, vector, or list of them
            The terms to add. An item of the list can also be a pair of a term and its weight.
        negative : word, vector, or list of them
            The terms to subtract.
        topn : int or None
            How many words to find. `None` asks for every word's cosine instead.
        clip_start, clip_end : int, optional
            Search only the rows from the one up to, but not including, the other.
        restrict_vocab : int, optional
            Search only so many of the first words, which are usually the most frequent. It overrides those two.
        allowed : list of words, or mask, optional
            The only words that may be found, or a bool for each row. An integer is a word, never a position.

        Returns
        -------
        list of (word, float), or ndarray of float32
            Words and their cosines, best first. With `topn=None`, the cosines of all the searched words in row order.

        Examples
        --------
        >>> words, matrix = ["man", "woman", "king", "queen"], [[1, 0, 0], [0, 1, 0], [1, 0, 1], [0, 1, 1]]
        >>> wv = fastvec.KeyedVectors.from_matrix(words, matrix)
        >>> [word for word, cosine in wv.most_similar(["king", "woman"], ["man"], topn=1)]
        ['queen']
        """
        terms, weights = weighted_terms(positive, negative)
        if not terms:
            raise InputError("The query is empty: give at least one word or vector.")
        is_plain = weights == [1]  # Its vector as stored keeps ties exact.
        query = self._vector_of(terms[0]) if is_plain else self.get_mean_vector(terms, weights, ignore_missing=False)
        limit, mask = self._limit(restrict_vocab or clip_end), self._mask(allowed)
        start = 0 if restrict_vocab else checks.integer("clip_start", clip_start, 0)
        if topn is None:
            cosines = self._table.index().cosines(query[None], limit, mask)[0]
            return cosines[start if mask is None else np.count_nonzero(mask[:start]) :]
        if start:
            mask = (np.arange(len(self)) >= start) & (True if mask is None else mask)
        if not checks.integer("topn", topn, 0):
            return []
        own = self._own_rows(terms)
        found = self._table.index().top_k(query, min(topn, limit) + len(own) or 1, None, None, limit, mask)
        return self._neighbours(*found, own, topn)

    def most_similar_batch(
        self,
        words: "Iterable[Word] | Matrix",
        topn: int = 10,
        *,
        restrict_vocab: int | None = None,
        allowed: Allowed = None,
        workers: int | None = None,
    ) -> list[Neighbours]:
        """Find the nearest words for many queries in one search. The results are exactly those of `most_similar`.

        Parameters
        ----------
        words : list of words, or matrix
            One query for each word, or for each row of an array or a sparse matrix.
        topn : int
            How many words to find for each query.
        restrict_vocab : int, optional
            Search only so many of the first words.
        allowed : list of words, or mask, optional
            The only words that may be found, or a bool for each row. An integer is a word, never a position.
        workers : int, optional
            The number of threads. By default, every core that the process may use.

        Returns
        -------
        list of lists of (word, float)
            For each query, words and their cosines, best first.

        Examples
        --------
        >>> wv = fastvec.KeyedVectors.from_matrix(["tea", "coffee", "rock"], [[4, 3], [3, 4], [-3, 4]])
        >>> [found[0][0] for found in wv.most_similar_batch(["tea", "coffee"], topn=1)]
        ['coffee', 'tea']
        """
        topn, limit = checks.integer("topn", topn, 0), self._limit(restrict_vocab)
        table, mask = self._table, self._mask(allowed)
        if len(shape := getattr(words, "shape", [])) == 2:
            queries, own = words, [-1] * shape[0]
        else:
            asked = plain_words(words)
            queries, own = self._matrix_of(asked), [self.get_index(word, -1) for word in asked]
            while table is not self._table:  # Training has published an epoch, and the queries may be of either.
                table, queries = self._table, self._matrix_of(asked)
        scores, ids = table.index().top_k(queries, min(topn, limit) + 1, None, workers, limit, mask)
        return [self._neighbours(scores[at], ids[at], (row,), topn) for at, row in enumerate(own)]

    def most_similar_cosmul(
        self,
        positive: Query = None,
        negative: Query = None,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
        *,
        allowed: Allowed = None,
    ) -> Ranked:
        """Find the nearest words by Levy and Goldberg's multiplicative score (2014), which suits analogies.

        Each cosine is moved into the range from 0 to 1. A word's score is the product of those with the positive
        terms, over the product of those with the negative ones. The query's own words are left out of the result.

        Parameters
        ----------
        positive : word, vector, or list of them
            The terms to be near. There must be at least one.
        negative : word, vector, or list of them
            The terms to be far from.
        topn : int or None
            How many words to find. `None` asks for every word's score instead.
        restrict_vocab : int, optional
            Search only so many of the first words.
        allowed : list of words, or mask, optional
            The only words that may be found, or a bool for each row. An integer is a word, never a position.

        Returns
        -------
        list of (word, float), or ndarray of float32
            Words and their scores, best first. With `topn=None`, the scores of all the searched words in row order.

        Examples
        --------
        >>> words, matrix = ["man", "woman", "king", "queen"], [[1, 0, 0], [0, 1, 0], [1, 0, 1], [0, 1, 1]]
        >>> wv = fastvec.KeyedVectors.from_matrix(words, matrix)
        >>> wv.most_similar_cosmul(["king", "woman"], ["man"])[0][0]
        'queen'
        """
        if not (positives := terms_of(positive)):
            raise InputError("The query is empty: give at least one positive word or vector.")
        terms = positives + terms_of(negative)
        queries = np.array([self._vector_of(term) for term in terms])
        index, limit, mask = self._table.index(), self._limit(restrict_vocab), self._mask(allowed)
        if topn is None:
            return cosmul.scores(index.cosines(queries, limit, mask), len(positives))
        own = self._own_rows(terms)
        count = checks.integer("topn", topn, 0) + len(own)
        return self._neighbours(*cosmul.best(index, queries, len(positives), count, limit, mask), own, topn)

    def similar_by_word(
        self, word: Word, topn: int | None = 10, restrict_vocab: int | None = None, *, allowed: Allowed = None
    ) -> Ranked:
        """Find the words nearest to one word, as `most_similar` does. `similar_by_key` is another name for it.

        Parameters
        ----------
        word : str or int
            The query.
        topn : int or None
            How many words to give. `None` gives every word's cosine instead.
        restrict_vocab : int, optional
            Search only so many of the first words.
        allowed : list of words, or mask, optional
            The only words that may be found, as in `most_similar`.

        Returns
        -------
        list of (word, float)
            The nearest words with their cosines, best first.
        """
        return self.most_similar([word], topn=topn, restrict_vocab=restrict_vocab, allowed=allowed)

    similar_by_key = similar_by_word

    def similar_by_vector(
        self, vector: ArrayLike, topn: int | None = 10, restrict_vocab: int | None = None, *, allowed: Allowed = None
    ) -> Ranked:
        """Find the words nearest to one vector, as `most_similar` does.

        Parameters
        ----------
        vector : array_like
            The query.
        topn : int or None
            How many words to give. `None` gives every word's cosine instead.
        restrict_vocab : int, optional
            Search only so many of the first words.
        allowed : list of words, or mask, optional
            The only words that may be found, as in `most_similar`.

        Returns
        -------
        list of (word, float)
            The nearest words with their cosines, best first.
        """
        query = np.asarray(vector, np.float32)
        return self.most_similar([query], topn=topn, restrict_vocab=restrict_vocab, allowed=allowed)

    def similarity(self, w1: Word, w2: Word) -> float:
        """Compute the cosine of two words.

        Parameters
        ----------
        w1 : str or int
            One word.
        w2 : str or int
            The other.

        Returns
        -------
        float
            From -1 to 1. It is 0 if either vector is zero.

        Examples
        --------
        >>> wv = fastvec.KeyedVectors.from_matrix(["tea", "coffee"], [[4, 3], [3, 4]])
        >>> print(wv.similarity("tea", "coffee").round(2))
        0.96
        """
        return matrices.pair_cosine(self._row(w1), self._row(w2))

    def _known(self, words: Iterable[Word]) -> list[Word]:
        if not (words := plain_words(words)):
            raise EmptyListError("The list of words is empty.")
        if not (known := [word for word in words if word in self]):
            raise UnknownWordError(words[0], self.index_to_key)
        return known

    def n_similarity(self, ws1: Iterable[Word], ws2: Iterable[Word]) -> float:
        """Compute the cosine of the mean vectors of two lists of words.

        Parameters
        ----------
        ws1 : list of str or int
            Some words. Unknown ones are left out, but at least one must be known.
        ws2 : list of str or int
            The same.

        Returns
        -------
        float

        Examples
        --------
        >>> wv = fastvec.KeyedVectors.from_matrix(["tea", "milk", "chai"], [[2, 0], [0, 2], [1, 1]])
        >>> print(wv.n_similarity(["tea", "milk"], ["chai"]))
        1.0
        """
        return matrices.pair_cosine(*(self[self._known(words)].mean(axis=0) for words in (ws1, ws2)))

    def doesnt_match(self, words: Iterable[Word]) -> Word:
        """Find the word that is farthest from the mean of them all.

        Parameters
        ----------
        words : list of str or int
            Unknown words are left out, with a logged warning.

        Returns
        -------
        str or int

        Examples
        --------
        >>> wv = fastvec.KeyedVectors.from_matrix(["tea", "coffee", "rock"], [[4, 3], [3, 4], [-3, 4]])
        >>> wv.doesnt_match(["tea", "rock", "coffee"])
        'rock'
        """
        known, scores = self._centralities(words, use_norm=True)
        return known[int(scores.argmin())]

    def _centralities(self, words: Iterable[Word], *, use_norm: bool) -> tuple[list[Word], Floats]:
        words = plain_words(words)
        known = self._known(words)
        if len(known) < len(words):
            logger.warning("Unknown words are left out: %s", [word for word in words if word not in self])
        rows = matrices.densified(self._matrix_of(known))
        rows = matrices.unit_rows("vectors", rows) if use_norm else rows
        total = rows.sum(axis=0)
        return known, rows @ (total / (np.sqrt(total @ total) or 1))

    def rank_by_centrality(self, words: Iterable[Word], use_norm: bool = True) -> list[tuple[float, Word]]:
        """Order some words by how near each is to the mean of them all.

        Parameters
        ----------
        words : list of str or int
            Unknown words are left out, with a logged warning.
        use_norm : bool
            Whether to bring the vectors to length 1 first.

        Returns
        -------
        list of (float, word)
            Each word's product with the mean at length 1, highest first.
        """
        known, scores = self._centralities(words, use_norm=use_norm)
        return sorted(zip(scores.astype(np.float64), known, strict=True), key=lambda pair: -pair[0])

    def wmdistance(self, document1: Iterable[Word], document2: Iterable[Word], norm: bool = True) -> float:
        """Compute the word mover's distance: how far the words of one document must move to become the other's.

        It needs the extra `wmd`.

        Parameters
        ----------
        document1, document2 : list of str or int
            Their tokens. Unknown ones are left out.
        norm : bool
            Whether to bring the vectors to length 1 first.

        Returns
        -------
        float
            As in gensim, it is infinity if a document has no known word.
        """
        bags = [
            Counter(filter(self.__contains__, plain_words(words, "A document"))) for words in (document1, document2)
        ]
        if not all(bags):
            return np.inf
        rows = [matrices.unit_rows("vectors", self[list(bag)]) if norm else self[list(bag)] for bag in bags]
        return word_movers.distance(rows[0], list(bags[0].values()), rows[1], list(bags[1].values()))

    def distance(self, w1: Word, w2: Word) -> float:
        """Compute the cosine distance of two words, which is 1 minus their cosine.

        Parameters
        ----------
        w1, w2 : str or int
            The two words.

        Returns
        -------
        float
            A number from 0 to 2.
        """
        return 1 - self.similarity(w1, w2)

    def distances(self, word_or_vector: ArrayLike, other_words: Iterable[Word] = ()) -> Floats:
        """Compute the cosine distance, which is 1 minus the cosine, from a word or a vector to other words.

        Parameters
        ----------
        word_or_vector : str, int or array_like
            Where to measure from.
        other_words : list of str or int
            Where to measure to. By default, every word in the order of the rows.

        Returns
        -------
        ndarray of float32

        Examples
        --------
        >>> wv = fastvec.KeyedVectors.from_matrix(["up", "left", "down"], [[0, 1], [-1, 0], [0, -1]])
        >>> wv.distances("up").tolist()
        [0.0, 1.0, 2.0]
        """
        query = self._vector_of(word_or_vector)
        if others := plain_words(other_words):
            return 1 - self.cosine_similarities(query, self[others])
        return 1 - self._table.index().cosines(query[None], len(self))[0]

    @staticmethod
    def cosine_similarities(vector_1: ArrayLike, vectors_all: MatrixLike) -> Floats:
        """Compute the cosine of one vector with each row of a matrix.

        Parameters
        ----------
        vector_1 : array_like
            One vector.
        vectors_all : array_like
            A matrix with one vector a row.

        Returns
        -------
        numpy.ndarray
            The cosine with each row.
        """
        return np.asarray(cosine_similarity(vector_1, vectors_all))

    def most_similar_to_given(self, key1: Word, keys_list: Iterable[Word]) -> Word:
        """Find the word of `keys_list` that is nearest to `key1`.

        Parameters
        ----------
        key1 : str or int
            The query.
        keys_list : iterable of words
            The words to choose from.

        Returns
        -------
        str or int
            The one with the highest cosine.
        """
        if not (words := plain_words(keys_list)):
            raise EmptyListError("The list of words is empty.")
        return words[self.distances(key1, words).argmin()]

    def closer_than(self, key1: Word, key2: Word) -> list[Word]:
        """List the words that are nearer to `key1` than `key2` is, in the order of their rows and without `key1`.

        Parameters
        ----------
        key1 : str or int
            The word whose neighbours are ranked.
        key2 : str or int
            The word to compare them with.

        Returns
        -------
        list of words
            In the order of their rows.
        """
        distances, words = self.distances(key1), self.index_to_key
        own, other = self.get_index(key1, -1), self.get_index(key2, -1)
        bound = distances[other] if other >= 0 else self.distance(key1, key2)
        closer = [] if own == other >= 0 else np.flatnonzero(distances < bound).tolist()
        return [words[row] for row in closer if row != own]

    def rank(self, key1: Word, key2: Word) -> int:
        """Find the place of `key2` among the neighbours of `key1`. The nearest neighbour has the place 1.

        Parameters
        ----------
        key1 : str or int
            The word whose neighbours are ranked.
        key2 : str or int
            The word to compare them with.

        Returns
        -------
        int
            1 for the nearest word.
        """
        return len(self.closer_than(key1, key2)) + 1

    def relative_cosine_similarity(self, wa: Word, wb: Word, topn: int = 10) -> float:
        """Compute the cosine of two words, over the sum of the cosines of `wa` with its `topn` nearest words.

        Parameters
        ----------
        wa, wb : str or int
            The two words.
        topn : int
            How many of the first word's neighbours to add up.

        Returns
        -------
        float
            The ratio.
        """
        cosine, nearest = self.similarity(wa, wb), self.most_similar([wa], topn=checks.integer("topn", topn))
        return cosine / sum(score for _, score in nearest)

    def _matcher(self, restrict_vocab: int | None, case_insensitive: bool) -> spellings.WordMatcher:
        return spellings.WordMatcher(self.index_to_key[: self._limit(restrict_vocab)], case_insensitive, self.tokenizer)

    def evaluate_word_analogies(
        self,
        analogies: PathLike,
        restrict_vocab: int | None = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        *,
        similarity_function: str = "most_similar",
        encoding: str = "utf-8-sig",
    ) -> evaluation.AnalogyResult:
        """Answer "a is to b as c is to what?" for each line `a b c d` of a file, and count how often that gives `d`.

        Parameters
        ----------
        analogies : str or path
            A file with four words on each line, under headings of the form `: name`.
        restrict_vocab : int or None
            Only so many of the first words are known, and can be answers. `None` stands for all.
        case_insensitive : bool
            Whether to compare words in lower case. Of several spellings of a word, the first has the vector.
        dummy4unknown : bool
            Whether a question with an unknown word counts as wrong. By default it does not count.
        similarity_function : str
            It must be `"most_similar"`, and is here for gensim's sake.
        encoding : str
            The file's encoding.

        Returns
        -------
        tuple
            gensim's `(accuracy, sections)`, which also has those two as attributes. Each section is a dictionary with
            its name under `"section"`, its `"correct"` and `"incorrect"` questions, and the number `"skipped"`. The
            last one is the total. `.skipped` of all the `.total` questions hold an unknown word.

        Examples
        --------
        >>> from pathlib import Path
        >>> words, matrix = ["man", "woman", "king", "queen"], [[1, 0, 0], [0, 1, 0], [1, 0, 1], [0, 1, 1]]
        >>> _ = Path("questions.txt").write_text("man king woman queen\\nman boy woman girl\\n")
        >>> result = fastvec.KeyedVectors.from_matrix(words, matrix).evaluate_word_analogies("questions.txt")
        >>> result.accuracy, result.skipped, result.total
        (1.0, 1, 2)
        """
        checks.choice("similarity_function", similarity_function, ["most_similar"])
        matcher = self._matcher(restrict_vocab, case_insensitive)
        return evaluation.analogies(self._table.index(), matcher, self._gather, analogies, encoding, dummy4unknown)

    def evaluate_word_pairs(
        self,
        pairs: PathLike,
        delimiter: str | None = None,
        encoding: str = "utf-8-sig",
        restrict_vocab: int | None = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        *,
        score_column: str | int | None = None,
    ) -> evaluation.PairResult:
        """Correlate the cosines of pairs of words with the scores that a file gives them.

        Parameters
        ----------
        pairs : str or path
            A file with two words and a score on each line. It may have a header, comments and more columns.
        delimiter : str, optional
            What separates the columns. By default the file shows whether it is a tab, a semicolon, a comma or a space.
        encoding : str
            The file's encoding.
        restrict_vocab : int or None
            Only so many of the first words are known. `None` stands for all.
        case_insensitive : bool
            Whether to compare words in lower case. Of several spellings of a word, the first has the vector.
        dummy4unknown : bool
            Whether a pair with an unknown word counts with the cosine 0. By default it does not count.
        score_column : str or int, optional
            The name of the column with the scores, or its number from 1, where the file leaves that in doubt.

        Returns
        -------
        tuple
            gensim's `(pearson, spearman, percent skipped)`, which also has the first two as attributes. Each of those
            is a `(statistic, pvalue)`. `.skipped` of all the `.total` pairs hold an unknown word.

        Examples
        --------
        >>> from pathlib import Path
        >>> wv = fastvec.KeyedVectors.from_matrix(["tea", "coffee", "rock"], [[4, 3], [3, 4], [-3, 4]])
        >>> _ = Path("pairs.txt").write_text("tea coffee 9\\ncoffee rock 2\\ntea rock 1\\n")
        >>> round(wv.evaluate_word_pairs("pairs.txt").spearman.statistic, 2)
        1.0
        """
        rated = word_pair_files.read_pairs(pairs, delimiter, encoding, score_column)
        matcher = self._matcher(restrict_vocab, case_insensitive)
        storage.verify(self._table.matrix)
        return evaluation.word_pairs(matcher, self._gather, rated, pairs, dummy4unknown)

    def _saved(self, dtype: DTypeLike | None = None) -> tuple[State, State]:
        """The settings and parts that every saved object with word vectors has."""
        matrix, vocabulary = self.vectors, self.vocabulary
        if dtype is not None:
            matrix = stored_as(checked_dtype("dtype", dtype), matrix, vocabulary.words)
        settings, parts = saved_tokenizer(self.tokenizer)
        settings |= {"vector_size": self.vector_size, "attributes": list(self._attributes)}
        parts |= {"words": vocabulary.words, "counts": vocabulary.counts}
        parts |= {f"attribute{at}": self.expandos[name] for at, name in enumerate(self._attributes)}
        return settings, parts | {"freedom": self._lockf()} | saved_parts(matrix)

    @classmethod
    def _from_saved(cls, saved: storage.Saved) -> "KeyedVectors":
        if cls is KeyedVectors and saved.has("vectors_ngrams"):
            from fastvec.vectors.subwords import FastTextKeyedVectors

            return FastTextKeyedVectors._from_saved(saved)
        storage.require(saved, saved.has("words") and (saved.has("vectors") or saved.has("values")), "word vectors")
        vocabulary = Vocabulary(saved.words("words"), saved.array("counts", np.int64, None))
        shape = len(vocabulary), checks.integer("vector_size", saved.settings["vector_size"])
        vectors = cls._holding(vocabulary, load_matrix(saved, shape), load_tokenizer(saved))
        for at, name in enumerate(saved.settings["attributes"]):
            vectors._attributes[name] = saved.array(f"attribute{at}", None, len(vocabulary)).copy()
        if saved.has("freedom"):  # The saved name of vectors_lockf.
            vectors.vectors_lockf = saved.array("freedom", np.float32, len(vocabulary)).copy()
        return vectors

    def save(self, path: PathLike, *, dtype: DTypeLike | None = None, sep_limit: int | None = None) -> None:
        """Save in the native format: a folder that keeps any word, and opens by memory map.

        Parameters
        ----------
        path : str or path
            The folder. If it exists, it must hold word vectors that were saved in this way, and is replaced. So is a
            file in which gensim saved `KeyedVectors`.
        dtype : {np.float32, np.float16}, optional
            The type of the saved values, which they keep when they are loaded. By default it is the one that they
            have. float16 takes half the space, and keeps about three significant digits.
        sep_limit : int, optional
            It has no effect, and is here for gensim's sake.

        Raises
        ------
        InputError
            If float16 is asked for sparse vectors, or a value is too large for it. Nothing is written then.

        Examples
        --------
        >>> fastvec.KeyedVectors.from_matrix(["new york", 7], np.eye(2)).save("vectors")
        >>> list(fastvec.KeyedVectors.load("vectors"))
        ['new york', 7]
        """
        gensim_files.save_over(path, "KeyedVectors", *self._saved(dtype))

    @classmethod
    def load(
        cls, path: PathLike, mmap: str | None = "r", *, limit: int | None = None, **options: Any
    ) -> "KeyedVectors":
        """Open the word vectors of any saved folder, a model's too, or read a file of vectors.

        Parameters
        ----------
        path : str or path
            A folder is opened by memory map. A file is read as `load_word2vec_format` does or, if it is fastText's
            `.bin`, as `load_facebook_vectors` does. It may also be what gensim's `save` or `save_parquet` wrote.
        mmap : str or None
            With `None`, all of a folder is read and checked against its checksums at once.
        limit : int, optional
            Keep only so many of a folder's most frequent words, or of a file's first.
        **options
            For a file, the other options of `load_word2vec_format`.

        Returns
        -------
        KeyedVectors

        Examples
        --------
        >>> fastvec.KeyedVectors.from_matrix(["tea", "milk"], np.eye(2)).save("vectors")
        >>> list(fastvec.KeyedVectors.load("vectors", limit=1))
        ['tea']
        """
        if storage.is_folder(path):
            with storage.opened(path, verify=mmap is None) as saved:
                whole = cls._from_saved(saved)
        elif gensim_files.class_name(path):
            from fastvec.vectors.gensim import load_vectors

            whole = load_vectors(path)
        elif vector_tables.is_parquet(path):
            whole = KeyedVectors.from_matrix(*vector_tables.read_parquet(path))
        else:
            try:
                return cls.load_word2vec_format(path, limit=limit, **options)
            except fasttext.IsModelError:
                if not fasttext.can_reopen(path):
                    raise
            from fastvec.vectors.facebook import load_facebook_vectors

            decoding = {name: options[name] for name in ("encoding", "unicode_errors") if name in options}
            return load_facebook_vectors(path, limit=limit, check=mmap is None, **decoding)
        if limit is None or checks.integer("limit", limit) >= len(whole):
            return whole
        kept = whole._by_frequency()[:limit]
        rows = slice(limit) if np.array_equal(kept, np.arange(limit)) else kept  # A slice stays mapped.
        return whole._with_only(kept, rows)

    def _with_only(self, ids: Ids, rows: Ids | slice) -> "KeyedVectors":
        return self._holding(self.vocabulary.take(ids), self.vectors[rows], self.tokenizer)

    def _by_frequency(self) -> Ids:
        return self._table.vocabulary.by_falling_count(np.arange(len(self)))

    def save_word2vec_format(
        self, fname: PathLike, fvocab: PathLike | None = None, binary: bool = False, *, write_header: bool = True
    ) -> None:
        """Write word2vec's text or binary format. The text is also fastText's `.vec`.

        The most frequent words come first, as readers with `limit` expect.

        Parameters
        ----------
        fname : str or path
            The file. The suffix `.gz`, `.bz2` or `.xz` compresses it.
        fvocab : str or path, optional
            A second file, which gets a line with each word and its count.
        binary : bool
            Whether to write the binary format.
        write_header : bool
            Whether the first line gives the numbers of words and dimensions. Text without it is GloVe's format.

        Raises
        ------
        InputError
            If a word is empty or holds a space or a line break. Nothing is written then.

        Examples
        --------
        >>> wv = fastvec.KeyedVectors.from_matrix(["tea", "milk"], np.eye(2))
        >>> wv.save_word2vec_format("vectors.bin", binary=True)
        """
        vocabulary = self.vocabulary.take(order := self._by_frequency())
        word2vec_writer.write_vectors(fname, vocabulary.words, self.vectors, order, binary=binary, header=write_header)
        if fvocab is not None:
            with files.replacing(fvocab) as stream:
                stream.write(vocab_lines(vocabulary))

    def to_pandas(self) -> Any:
        """Copy the vectors into a pandas data frame.

        Returns
        -------
        pandas.DataFrame
            A row for each word, with the words as its index, and a float32 column for each dimension.

        Examples
        --------
        >>> fastvec.KeyedVectors.from_matrix(["tea", "milk"], np.eye(2)).to_pandas().loc["milk"].tolist()
        [0.0, 1.0]
        """
        import pandas

        return pandas.DataFrame(dense_float32(self.vectors), pandas.Index(self.index_to_key, name="word"), copy=True)

    def to_arrow(self) -> Any:
        """Give the vectors as an Arrow table, which Polars, DuckDB and Hugging Face `datasets` take.

        Returns
        -------
        pyarrow.Table
            A row for each word, with the columns `word`, `count` and `vector`. Unless all words are integers, they
            become strings.

        Examples
        --------
        >>> fastvec.KeyedVectors.from_matrix(["tea"], [[4, 3]]).to_arrow().to_pylist()
        [{'word': 'tea', 'count': 0, 'vector': [4.0, 3.0]}]
        """
        return vector_tables.as_table(self.vocabulary, self.vectors)

    def save_parquet(self, path: PathLike) -> None:
        """Write the table of `to_arrow` as a Parquet file, which `load` opens again.

        Parameters
        ----------
        path : str or path
            The file.
        """
        vector_tables.write_parquet(path, self.vocabulary, self.vectors)

    def save_projector(self, folder: PathLike) -> None:
        """Write a folder that TensorBoard's embedding projector opens, with `tensorboard --logdir FOLDER`.

        Parameters
        ----------
        folder : path
            Where to write. It is made if it is missing.
        """
        projector.write_projector(folder, self.vocabulary, self.vectors)

    def intersect_word2vec_format(
        self, fname: PathLike, lockf: float = 0.0, binary: bool | None = None, **options: Any
    ) -> None:
        """Take a file's vectors for the words that both have. No word is added.

        Parameters
        ----------
        fname : str or path
            Any file or folder that `load` opens.
        lockf : float
            The factor, from 0 to 1, for those words' updates in later training. 0 holds them fixed.
        binary : bool, optional
            Whether the file is binary. By default its content tells.
        **options
            The other options of `load_word2vec_format`.
        """
        self._adopt(self.load(fname, binary=binary, **options), checks.number("lockf", lockf, 0, 1))

    @classmethod
    def load_word2vec_format(
        cls,
        fname: PathLike,
        fvocab: PathLike | None = None,
        binary: bool | None = None,
        *,
        encoding: str = "utf-8",
        unicode_errors: str = "strict",
        limit: int | None = None,
        no_header: bool = False,
        datatype: DTypeLike = np.float32,
    ) -> "KeyedVectors":
        """Read word2vec's text or binary format, GloVe's text or fastText's `.vec`, plain or compressed.

        The file's content tells which format it has. Of a word that stands twice, the first row counts.

        Parameters
        ----------
        fname : str or path
            The file.
        fvocab : str or path, optional
            A second file, with a word and its count on each line.
        binary : bool, optional
            Whether the file is binary, if its content should not decide.
        encoding : str
            The encoding of the words.
        unicode_errors : {"strict", "replace", "ignore", "backslashreplace"}
            What to do with a word that is not valid in that encoding.
        limit : int, optional
            Read only so many of the first rows.
        no_header : bool
            Whether to take the first line for a vector, even if it looks like a header.
        datatype : {np.float32, np.float16}
            The type in which the values are kept. One that is too large for it is an error.

        Returns
        -------
        KeyedVectors

        Raises
        ------
        InputError
            If the file is cut short, a row has the wrong width, or a value is not finite. The message has the line.

        Examples
        --------
        >>> from pathlib import Path
        >>> _ = Path("vectors.txt").write_text("tea 4 3\\ncoffee 3 4\\n")
        >>> fastvec.KeyedVectors.load_word2vec_format("vectors.txt")["tea"].tolist()
        [4.0, 3.0]
        """
        dtype = checked_dtype("datatype", datatype)
        vocabulary, matrix = word2vec_reader.read_vectors(fname, binary, no_header, encoding, unicode_errors, limit)
        if fvocab is not None:
            vocabulary = vocab_files.with_counts(vocabulary, fvocab, encoding, unicode_errors)
        return cls._holding(vocabulary, stored_as(dtype, matrix, vocabulary.words))
