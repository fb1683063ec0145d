"""Word vectors that compose a vector for an unseen word from its character n-grams."""

import itertools
from collections.abc import Iterable, Mapping
from typing import ClassVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fastvec.formats.gensim import files as gensim_files
from fastvec.runtime import checks, storage
from fastvec.runtime.errors import InputError
from fastvec.runtime.files import PathLike
from fastvec.runtime.pickling import State
from fastvec.text.character_ngrams import checked_sizes
from fastvec.text.tokenizer import Tokenizer
from fastvec.text.vocabulary import Vocabulary, Word, plain_words
from fastvec.vectors import matrices, spellings
from fastvec.vectors.composing import ComposedTable, Subwords
from fastvec.vectors.keyed_vectors import KeyedVectors
from fastvec.vectors.matrices import Floats, Ids, Matrix
from fastvec.vectors.table import checked_dtype


class FastTextKeyedVectors(KeyedVectors):
    """Word vectors that also have a vector for a word that was never seen. Every method of `KeyedVectors` takes one.

    The vector of a word in the vocabulary is the mean of its own row and the rows of its character n-grams. That of
    any other word is the mean of its n-grams' rows. An n-gram that was never trained counts as a row of zeros, so it
    shortens the vector and leaves its direction alone. A word with no trained n-gram is unknown.

    `word in wv` tells whether a word has a vector, and `wv.has_index_for(word)` whether it is in the vocabulary. A
    search finds only words of the vocabulary.

    Parameters
    ----------
    vector_size : int
        The number of dimensions.
    min_n, max_n : int
        The lengths of the shortest and the longest n-grams, in characters.
    bucket : int
        The number of buckets into which n-grams are hashed.

    Examples
    --------
    >>> wv = fastvec.FastTextKeyedVectors(50, min_n=2, max_n=4)
    >>> wv.vectors_ngrams.shape, "tea" in wv
    ((0, 50), False)
    """

    __module__ = "fastvec"

    PARTS: ClassVar[dict[str, type]] = {"_subwords": Subwords}

    def __init__(self, vector_size: int, min_n: int = 3, max_n: int = 6, bucket: int = 2_000_000) -> None:
        super().__init__(vector_size)
        none = np.zeros((0, self.vector_size), np.float32)
        self._subwords = Subwords(*checked_sizes(min_n, max_n, bucket), none, none, np.zeros(0, np.int32))

    def _hold_subwords(self, vocabulary: Vocabulary, subwords: Subwords, matrix: "Matrix | None" = None) -> None:
        """Take over the rows. ``matrix`` is what they compose, if that is at hand."""
        self._subwords, self._table = subwords, ComposedTable(vocabulary, subwords, matrix)

    @classmethod
    def _composing(
        cls, vocabulary: Vocabulary, subwords: Subwords, tokenizer: Tokenizer | None = None
    ) -> "FastTextKeyedVectors":
        vectors = cls(subwords.vectors_vocab.shape[1])
        vectors._hold_subwords(vocabulary, subwords)
        vectors.tokenizer = tokenizer
        return vectors

    def _current_subwords(self) -> Subwords:
        """The rows. A word whose vector was set or added gets the own row that gives it that vector."""
        if not (isinstance(self._table, ComposedTable) and self._table.is_unchanged()):
            matrix = self.vectors
            self._hold_subwords(
                self.vocabulary, self._subwords.giving(self.index_to_key, matrices.densified(matrix)), matrix
            )
        return self._subwords

    @property
    def min_n(self) -> int:
        """The length of the shortest n-grams."""
        return self._subwords.min_n

    @property
    def max_n(self) -> int:
        """The length of the longest n-grams."""
        return self._subwords.max_n

    @property
    def bucket(self) -> int:
        """The number of buckets into which n-grams are hashed."""
        return self._subwords.bucket

    @property
    def vectors_vocab(self) -> Floats:
        """Each word's own row, read-only. `vectors` has the words' whole vectors."""
        storage.verify(rows := self._current_subwords().vectors_vocab)
        return checks.read_only(rows)

    @property
    def vectors_ngrams(self) -> Floats:
        """The read-only row of each bucket in `stored_buckets`."""
        storage.verify(rows := self._subwords.vectors_ngrams)
        return checks.read_only(rows)

    @property
    def stored_buckets(self) -> NDArray[np.int32]:
        """The rising numbers of the buckets that have a row: those that training used, or all those of a file."""
        buckets = self._subwords.buckets
        return checks.read_only(np.arange(self.bucket, dtype=np.int32) if buckets is None else buckets)

    def _unit_lockf(self) -> Floats:
        return checks.read_only(np.ones(1, np.float32))

    def _refuse_lockf(self, _: object) -> None:
        raise InputError("The rows of words and n-grams cannot be frozen apart. To freeze words, set vectors_lockf.")

    # gensim's. A program that sets them must not train as if it had not.
    vectors_vocab_lockf = vectors_ngrams_lockf = property(_unit_lockf, _refuse_lockf)

    def adjust_vectors(self) -> None:
        """Do nothing. gensim composes the words' vectors here, and fastvec's are always up to date."""

    def __repr__(self) -> str:
        return f"<FastTextKeyedVectors of {len(self):,} words and {self.vector_size:,} dimensions>"

    def _spelled(self, word: str) -> Word | None:
        """The spelling whose n-grams count: the one that the model would have been trained on."""
        tokenizer = self.tokenizer
        return word if tokenizer is None else spellings.respelled(tokenizer.normalise(word), tokenizer)

    def get_index(self, key: Word, default: int | None = None) -> int:
        """Find the row of a word, as `KeyedVectors` does. In a lower-case model, `France` has that of `france`."""
        if isinstance(key, str) and key not in self.key_to_index and (word := self._spelled(key)) in self.key_to_index:
            return self.key_to_index[word]
        return super().get_index(key, default)

    def _unseen_vectors(self, words: Iterable[Word]) -> Mapping[Word, Floats]:
        spelled = {word: text for word in words if isinstance(word, str) and (text := self._spelled(word))}
        vectors = self._subwords.compose(list(spelled.values()))
        rows = self.vocabulary.ids(list(spelled.values()))
        vectors[rows >= 0] = self._table.matrix[rows[rows >= 0]]
        return dict(itertools.compress(zip(spelled, vectors, strict=True), np.count_nonzero(vectors, axis=1).tolist()))

    def get_sentence_vector(self, sentence: Iterable[Word]) -> Floats:
        """Compute the mean of some words' vectors, each at length 1, as `get_mean_vector` does.

        Parameters
        ----------
        sentence : list of str or int
            The words. Unknown ones are left out.

        Returns
        -------
        ndarray of float32
        """
        return self.get_mean_vector(plain_words(sentence, "sentence"))

    def _state(self) -> State:
        subwords = self._current_subwords()
        storage.verify(*subwords)
        return super()._state()

    def _set_state(self, state: State) -> None:
        super()._set_state(state)
        self._hold_subwords(self.vocabulary, self._subwords, self._table.matrix)

    def _saved(self, dtype: DTypeLike | None = None) -> tuple[State, State]:
        if dtype is not None and checked_dtype("dtype", dtype) != np.float32:
            raise InputError("Rows of n-grams are stored in float32. To save the words alone, use vectors_for_all.")
        parts = self._current_subwords()._asdict()
        sizes = {name: parts.pop(name) for name in ("min_n", "max_n", "bucket")}
        settings, shared_parts = super()._saved()
        return settings | sizes, shared_parts | parts

    @classmethod
    def _from_saved(cls, saved: storage.Saved) -> "FastTextKeyedVectors":
        storage.require(saved, saved.has("vectors_ngrams"), "vectors of character n-grams")
        vectors = super()._from_saved(saved)
        assert isinstance(vectors, FastTextKeyedVectors)
        min_n, max_n, bucket = checked_sizes(*(saved.settings.get(name) for name in ("min_n", "max_n", "bucket")))
        buckets = saved.array("buckets", np.int32, None) if saved.has("buckets") else None
        if buckets is not None and (np.diff(buckets, prepend=-1, append=bucket) <= 0).any():
            raise InputError(f"its buckets are not rising numbers below {bucket:,}.")
        own = saved.mapped("vectors_vocab", np.float32, len(vectors), vectors.vector_size)
        ngrams = saved.mapped("vectors_ngrams", np.float32, bucket if buckets is None else len(buckets), own.shape[1])
        subwords = Subwords(min_n, max_n, bucket, own, ngrams, buckets)
        vectors._hold_subwords(vectors.vocabulary, subwords, vectors._table.matrix)
        return vectors

    def _with_only(self, ids: Ids, rows: Ids | slice) -> "FastTextKeyedVectors":
        subwords = self._current_subwords()._replace(vectors_vocab=self.vectors_vocab[rows])
        vectors = self._composing(vocabulary := self.vocabulary.take(ids), subwords, self.tokenizer)
        vectors._hold_subwords(vocabulary, subwords, self.vectors[rows])
        return vectors

    def save(self, path: PathLike, *, dtype: DTypeLike | None = None, sep_limit: int | None = None) -> None:
        """Save the vectors and their n-grams in the native format: a folder that opens by memory map.

        Parameters
        ----------
        path : str or path
            The folder. If it exists, it must hold vectors of this class, and is replaced.
        dtype : np.float32, optional
            The rows of n-grams cannot be saved in float16.
        sep_limit : int, optional
            It has no effect, and is here for gensim's sake.
        """
        gensim_files.save_over(path, "FastTextKeyedVectors", *self._saved(dtype))
