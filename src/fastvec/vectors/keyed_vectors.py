"""Word vectors, with gensim's names for querying, evaluating and storing them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from fastvec.formats import pair_sets, vector_reading, vector_writing
from fastvec.runtime import checks, files, storage
from fastvec.runtime.errors import InputError
from fastvec.runtime.files import PathLike
from fastvec.runtime.sparse import is_sparse, well_formed
from fastvec.text.tokenizer import Tokenizer, load_tokenizer, saved_tokenizer
from fastvec.text.vocabulary import Vocabulary, Word
from fastvec.vectors import evaluation
from fastvec.vectors.queries import Queries
from fastvec.vectors.table import checked_matrix


class KeyedVectors(Queries):
    """Words and their vectors.

    >>> wv = KeyedVectors.from_matrix(["tea", "coffee", "rock"], [[4, 3], [3, 4], [-3, 4]])
    >>> [(word, round(score, 2)) for word, score in wv.most_similar("tea")]
    [('coffee', 0.96), ('rock', 0.0)]
    """

    @classmethod
    def _holding(cls, vocabulary: Vocabulary, matrix: Any, tokenizer: Tokenizer | None = None) -> "KeyedVectors":
        vectors = cls(matrix.shape[1])
        vectors._hold(vocabulary, matrix)
        vectors.tokenizer = tokenizer
        return vectors

    @classmethod
    def from_matrix(cls, words: Iterable[Word], matrix: Any) -> "KeyedVectors":
        """From a copy of a matrix with one row for each word. A sparse one stays sparse."""
        vocabulary = words if isinstance(words, Vocabulary) else Vocabulary(words)
        return cls._holding(vocabulary, checked_matrix("matrix", matrix, len(vocabulary)))

    def vectors_for_all(self, keys: Iterable[Word], copy_vecattrs: bool = False) -> "KeyedVectors":
        """The vectors of those of these words that are known. ``copy_vecattrs`` keeps their counts."""
        ids = np.fromiter(dict.fromkeys(self.get_index(word) for word in keys if word in self), np.int64)
        vocabulary = self.vocabulary.take(ids)
        return self._holding(
            vocabulary if copy_vecattrs else Vocabulary(vocabulary.words), self.vectors[ids], self.tokenizer
        )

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
        """Answer "a is to b as c is to ?" for each line ``a b c d`` of a file, among the first words."""
        checks.choice("similarity_function", similarity_function, ["most_similar"])
        words = evaluation.Lookup(
            self._vocabulary.words[: self._limit(restrict_vocab)], case_insensitive, self.tokenizer
        )
        return evaluation.analogies(self._search_index(), words, analogies, encoding, dummy4unknown)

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
        """Correlate cosines with the scores that a file gives to pairs of words.

        Where a file leaves in doubt which column has the scores, ``score_column`` is its name or its number, from 1.
        """
        rated = pair_sets.read_pairs(pairs, delimiter, encoding, score_column)
        words = evaluation.Lookup(
            self._vocabulary.words[: self._limit(restrict_vocab)], case_insensitive, self.tokenizer
        )
        return evaluation.word_pairs(self.vectors, words, rated, pairs, dummy4unknown)

    def _saved(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The settings and parts that every saved object with word vectors has."""
        matrix, vocabulary = self.vectors, self.vocabulary
        settings, parts = saved_tokenizer(self.tokenizer)
        settings["vector_size"] = self.vector_size
        parts |= {"words": vocabulary.words, "counts": vocabulary.counts}
        settings["attributes"] = list(self._attributes)
        parts |= {f"attribute{at}": self.expandos[name] for at, name in enumerate(self._attributes)}
        parts["freedom"] = self._lockf()
        if is_sparse(matrix):
            return settings, parts | {"values": matrix.data, "columns": matrix.indices, "row_offsets": matrix.indptr}
        return settings, parts | {"vectors": matrix}

    @classmethod
    def _from_saved(cls, saved: storage.Saved) -> "KeyedVectors":
        storage.require(saved, saved.has("vectors") or saved.has("values"), "word vectors")
        vocabulary = Vocabulary(saved.words("words"), saved.array("counts", np.int64, None))
        shape = len(vocabulary), checks.integer("vector_size", saved.settings["vector_size"])
        if saved.has("vectors"):
            matrix = saved.mapped("vectors", np.float32, *shape)
        else:
            from scipy.sparse import csr_array

            indices = saved.array("columns", None, None), saved.array("row_offsets", None, None)
            stored = csr_array((saved.array("values", np.float32, None), *indices), shape)
            matrix = well_formed("The matrix", stored).to_scipy().astype(np.float32, copy=False)
        vectors = cls._holding(vocabulary, matrix, load_tokenizer(saved))
        for at, name in enumerate(saved.settings["attributes"]):
            vectors._attributes[name] = saved.array(f"attribute{at}", None, len(vocabulary)).copy()
        if saved.has("freedom"):
            vectors.vectors_lockf = saved.array("freedom", np.float32, len(vocabulary)).copy()
        return vectors

    def save(self, path: PathLike, *, sep_limit: int | None = None) -> None:
        """Save in the native format, a folder."""
        storage.save(path, "KeyedVectors", *self._saved())

    @classmethod
    def load(
        cls, path: PathLike, mmap: str | None = "r", *, limit: int | None = None, **options: Any
    ) -> "KeyedVectors":
        """Open the vectors of any saved folder by memory map, or read a file as ``load_word2vec_format`` does.

        ``limit`` keeps a folder's most frequent words, or a file's first. With ``mmap=None``, all of a folder is read
        and checked against its checksums at once.
        """
        if not storage.is_folder(path):
            return cls.load_word2vec_format(path, limit=limit, **options)
        with storage.opened(path, verify=mmap is None) as saved:
            whole = cls._from_saved(saved)
        if limit is None or checks.integer("limit", limit) >= len(whole):
            return whole
        kept = whole._by_frequency()[:limit]
        rows = slice(limit) if np.array_equal(kept, np.arange(limit)) else kept  # A slice stays mapped.
        return cls._holding(whole.vocabulary.take(kept), whole.vectors[rows], whole.tokenizer)

    def _by_frequency(self) -> np.ndarray:
        return self._vocabulary.by_falling_count(np.arange(len(self)))

    def save_word2vec_format(
        self, fname: PathLike, fvocab: PathLike | None = None, binary: bool = False, *, write_header: bool = True
    ) -> None:
        """Write word2vec's text (also fastText's ``.vec``) or binary format. Text without the header is GloVe's.

        The most frequent words come first, as readers with ``limit`` expect. ``fvocab`` gets a line with each word
        and its count.
        """
        vocabulary = self.vocabulary.take(order := self._by_frequency())
        vector_writing.write_vectors(fname, vocabulary.words, self.vectors, order, binary=binary, header=write_header)
        if fvocab is not None:
            with files.replacing(fvocab) as stream:
                stream.write(vocabulary.count_lines())

    def save_projector(self, folder: PathLike) -> None:
        """Write a folder that TensorBoard's embedding projector opens: ``tensorboard --logdir FOLDER``."""
        vector_writing.write_projector(folder, self.vocabulary, self.vectors)

    def intersect_word2vec_format(
        self, fname: PathLike, lockf: float = 0.0, binary: bool | None = None, **options: Any
    ) -> None:
        """Take a file's vectors for the words that both have. Training leaves those alone unless ``lockf`` is 1."""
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
        datatype: Any = np.float32,
    ) -> "KeyedVectors":
        """Read word2vec text or binary, GloVe text or fastText ``.vec``, plain or compressed.

        The content tells which it is, unless ``binary`` or ``no_header`` does. ``limit`` reads only the first rows.
        """
        if np.dtype(datatype) != np.float32:
            raise InputError(f"datatype={np.dtype(datatype)} is not supported: vectors are always float32.")
        vocabulary, matrix = vector_reading.read_vectors(fname, binary, no_header, encoding, unicode_errors, limit)
        if fvocab is not None:
            vocabulary = vector_reading.with_counts(vocabulary, fvocab, encoding, unicode_errors)
        return cls._holding(vocabulary, matrix)
