"""Word vectors, with gensim's names for querying, evaluating and storing them."""

import logging
from collections.abc import Iterable
from typing import Any

import numpy as np

from fastvec import checks, storage
from fastvec.errors import InputError
from fastvec.files import PathLike
from fastvec.text.tokenizer import Tokenizer
from fastvec.text.vocabulary import Vocabulary, Word, plain_words
from fastvec.vectors import evaluation, matrices, reading, writing
from fastvec.vectors.search import top_k
from fastvec.vectors.table import WORD_TYPES, VectorTable, checked_matrix

logger = logging.getLogger("fastvec")

Neighbours = list[tuple[Word, float]]
COSMUL_EPSILON = 1e-6


def _terms(terms: Any) -> list[Any]:
    """One word, one vector, or a list of them."""
    if terms is None:
        return []
    is_vector = isinstance(terms, np.ndarray) and terms.ndim == 1 and terms.dtype.kind == "f"
    if is_vector or isinstance(terms, WORD_TYPES):
        return [terms]
    terms = list(terms)
    return [np.array(terms)] if terms and all(isinstance(term, float | np.floating) for term in terms) else terms


class KeyedVectors(VectorTable):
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

    def _vector_of(self, term: Any, norm: bool) -> np.ndarray:
        if isinstance(term, WORD_TYPES):
            return self.get_vector(term, norm)
        return checked_matrix("the query", matrices.dense("the query", term), 1, self.vector_size)[0]

    def get_mean_vector(
        self,
        keys: Iterable[Any],
        weights: Any = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> np.ndarray:
        """The weighted mean of words and vectors. ``pre_normalize`` brings the words' vectors to length 1 first."""
        if not (terms := _terms(keys)):
            raise InputError("There are no words to average.")
        weights = np.ones(len(terms)) if weights is None else np.asarray(weights, np.float64)
        if weights.shape != (len(terms),) or not np.isfinite(weights).all():
            raise InputError(f"weights must be {len(terms):,} finite numbers: one for each word.")
        is_word = [isinstance(term, WORD_TYPES) for term in terms]
        words = [at for at, term in enumerate(terms) if is_word[at] and (term in self or not ignore_missing)]
        others = [at for at, word in enumerate(is_word) if not word]
        total = weights[words] @ self._rows([self.get_index(terms[at]) for at in words], pre_normalize)
        for at in others:
            total += weights[at] * self._vector_of(terms[at], False)
        size = np.sqrt(total @ total) if post_normalize else np.abs(weights[words + others]).sum()
        return (total / (size or 1)).astype(np.float32)

    def _neighbours(self, scores: np.ndarray, ids: np.ndarray, excluded: Any, topn: int) -> Neighbours:
        words = self.index_to_key
        pairs = zip(ids.tolist(), scores.tolist(), strict=True)
        return [(words[row], score) for row, score in pairs if row not in excluded][:topn]

    def _limit(self, restrict_vocab: int | None) -> int:
        return min(checks.integer("restrict_vocab", restrict_vocab), len(self)) if restrict_vocab else len(self)

    def most_similar(
        self, positive: Any = None, negative: Any = None, topn: int | None = 10, *, restrict_vocab: int | None = None
    ) -> Any:
        """The words nearest to the sum of ``positive`` less ``negative``, without the query's own words.

        Each term is a word, a vector, or a pair of one and its weight. ``restrict_vocab`` searches only so many of
        the first words. With ``topn=None`` the result is every word's cosine.
        """
        terms, weights = [], []
        for sign, side in ((1.0, positive), (-1.0, negative)):
            for term in _terms(side):
                is_pair = isinstance(term, tuple | list) and len(term) == 2 and not isinstance(term[0], float)
                terms.append(term[0] if is_pair else term)
                weights.append(term[1] if is_pair else sign)
        if not terms:
            raise InputError("The query is empty: give at least one word or vector.")
        if weights == [1]:
            query = self._vector_of(terms[0], False)
        else:
            query = self.get_mean_vector(terms, weights, ignore_missing=False)
        limit = self._limit(restrict_vocab)
        if topn is None:
            return self._search_index().cosines(query[None], limit)[0]
        if not checks.integer("topn", topn, 0):
            return []
        own = {self.get_index(term) for term in terms if isinstance(term, WORD_TYPES)}
        found = top_k(self._search_index(), query, min(topn, limit) + len(own) or 1, None, None, limit)
        return self._neighbours(*found, own, topn)

    def most_similar_batch(
        self, words: Any, topn: int = 10, *, restrict_vocab: int | None = None, workers: int | None = None
    ) -> list[Neighbours]:
        """What ``most_similar`` gives for each word, or for each row of a matrix, in one search."""
        index, topn, limit = self._search_index(), checks.integer("topn", topn, 0), self._limit(restrict_vocab)
        if getattr(words, "ndim", 1) == 2:
            queries, own = words, [-1] * words.shape[0]
        else:
            own = [self.get_index(word) for word in plain_words(words)]
            queries = index.rows[own]
        scores, ids = top_k(index, queries, min(topn, limit) + 1, None, workers, limit)
        return [self._neighbours(scores[at], ids[at], (row,), topn) for at, row in enumerate(own)]

    def most_similar_cosmul(
        self, positive: Any = None, negative: Any = None, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        """As ``most_similar``, but cosines multiply and divide instead of adding (Levy and Goldberg, 2014)."""
        positive, negative = _terms(positive), _terms(negative)
        if not positive:
            raise InputError("The query is empty: give at least one positive word or vector.")
        terms = positive + negative
        queries = np.stack([self._vector_of(term, False) for term in terms])
        shifted = (1 + self._search_index().cosines(queries, self._limit(restrict_vocab))) / 2
        scores = shifted[: len(positive)].prod(axis=0) / (shifted[len(positive) :].prod(axis=0) + COSMUL_EPSILON)
        if topn is None:
            return scores
        own = {self.get_index(term) for term in terms if isinstance(term, WORD_TYPES)}
        place = max(len(scores) - checks.integer("topn", topn, 0) - len(own) - 1, 0)
        ids = np.flatnonzero(scores >= np.partition(scores, place)[place]) if len(scores) else np.zeros(0, int)
        ids = ids[np.argsort(-scores[ids], kind="stable")]
        return self._neighbours(scores[ids], ids, own, topn)

    def similarity(self, w1: Word, w2: Word) -> float:
        """The cosine of two words."""
        return matrices.pair_cosine(self.get_vector(w1), self.get_vector(w2))

    def n_similarity(self, ws1: Iterable[Word], ws2: Iterable[Word]) -> float:
        """The cosine of the means of two lists of words. Unknown words are left out; each list needs a known one."""
        return matrices.pair_cosine(*(self[self._known(words)].mean(axis=0) for words in (ws1, ws2)))

    def _known(self, words: Iterable[Word]) -> list[Word]:
        if not (words := plain_words(words)):
            raise InputError("The list of words is empty.")
        if not (known := [word for word in words if word in self]):
            self.get_index(words[0])
        return known

    def doesnt_match(self, words: Iterable[Word]) -> Word:
        """The word farthest from the mean of them all. Unknown words are left out, with a logged warning."""
        words = plain_words(words)
        known = self._known(words)
        if len(known) < len(words):
            logger.warning("doesnt_match leaves out unknown words: %s", [word for word in words if word not in self])
        units = self._rows([self.get_index(word) for word in known], norm=True)
        return known[int((units @ units.mean(axis=0)).argmin())]

    def evaluate_word_analogies(
        self,
        analogies: PathLike,
        restrict_vocab: int | None = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        *,
        encoding: str = "utf-8-sig",
    ) -> evaluation.AnalogyResult:
        """Answer "a is to b as c is to ?" for each line ``a b c d`` of a file, among the first words."""
        words = evaluation.Lookup(self.index_to_key[: self._limit(restrict_vocab)], case_insensitive)
        return evaluation.analogies(self._search_index(), words, analogies, encoding, dummy4unknown)

    def evaluate_word_pairs(
        self,
        pairs: PathLike,
        delimiter: str | None = None,
        encoding: str = "utf-8-sig",
        restrict_vocab: int | None = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> evaluation.PairResult:
        """Correlate cosines with the scores that a file gives to pairs of words."""
        words = evaluation.Lookup(self.index_to_key[: self._limit(restrict_vocab)], case_insensitive)
        return evaluation.word_pairs(self.vectors, words, pairs, delimiter, encoding, dummy4unknown)

    def _saved(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The settings and parts that every saved object with word vectors has."""
        matrix, vocabulary = self.vectors, self.vocabulary
        settings = {"tokenizer": self.tokenizer and self.tokenizer.settings(), "vector_size": self.vector_size}
        parts = {"words": vocabulary.words, "counts": vocabulary.counts}
        if matrices.is_sparse(matrix):
            return settings, parts | {"values": matrix.data, "columns": matrix.indices, "row_offsets": matrix.indptr}
        return settings, parts | {"vectors": matrix}

    @classmethod
    def _from_saved(cls, saved: storage.Saved) -> "KeyedVectors":
        storage.require(saved, saved.has("vectors") or saved.has("values"), "word vectors")
        vocabulary = Vocabulary(saved.words("words"), saved.array("counts", np.int64, None))
        shape = len(vocabulary), checks.integer("vector_size", saved.settings["vector_size"])
        if saved.has("vectors"):
            matrix = saved.array("vectors", np.float32, *shape)
        else:
            from scipy.sparse import csr_array

            indices = saved.array("columns", None, None), saved.array("row_offsets", None, None)
            matrix = csr_array((saved.array("values", np.float32, None), *indices), shape)
            matrix.check_format(full_check=True)
        return cls._holding(vocabulary, matrix, Tokenizer.from_settings(saved.settings["tokenizer"]))

    def save(self, path: PathLike) -> None:
        """Save in the native format, a folder."""
        storage.save(path, "KeyedVectors", *self._saved())

    @classmethod
    def load(
        cls, path: PathLike, mmap: str | None = "r", *, limit: int | None = None, **options: Any
    ) -> "KeyedVectors":
        """Open the vectors of any saved folder by memory map, or read a file as ``load_word2vec_format`` does."""
        if not storage.is_folder(path):
            return cls.load_word2vec_format(path, limit=limit, **options)
        with storage.opened(path) as saved:
            whole = cls._from_saved(saved)
        if limit is None or checks.integer("limit", limit) >= len(whole):
            return whole
        return cls._holding(whole.vocabulary.take(np.arange(limit)), whole.vectors[:limit], whole.tokenizer)

    def save_word2vec_format(self, fname: PathLike, *, binary: bool = False, write_header: bool = True) -> None:
        """Write word2vec's text (also fastText's ``.vec``) or binary format. Text without the header is GloVe's."""
        writing.write_vectors(fname, self.index_to_key, self.vectors, binary=binary, header=write_header)

    @classmethod
    def load_word2vec_format(
        cls,
        fname: PathLike,
        *,
        binary: bool | None = None,
        encoding: str = "utf-8",
        unicode_errors: str = "strict",
        limit: int | None = None,
        no_header: bool = False,
    ) -> "KeyedVectors":
        """Read word2vec text or binary, GloVe text or fastText ``.vec``, plain or compressed.

        The content tells which it is, unless ``binary`` or ``no_header`` does. ``limit`` reads only the first rows.
        """
        return cls._holding(*reading.read_vectors(fname, binary, no_header, encoding, unicode_errors, limit))
