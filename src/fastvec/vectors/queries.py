"""The questions that word vectors answer, under gensim's names."""

import logging
from collections.abc import Iterable
from typing import Any

import numpy as np

from fastvec.runtime import checks
from fastvec.runtime.errors import EmptyListError, InputError
from fastvec.text.vocabulary import Word, plain_words
from fastvec.vectors import cosmul, matrices
from fastvec.vectors.search import cosine_similarity, top_k
from fastvec.vectors.table import WORD_TYPES, VectorTable, checked_matrix

logger = logging.getLogger("fastvec")

Neighbours = list[tuple[Word, float]]


def _terms(terms: Any) -> list[Any]:
    """One word, one vector, or a list of them."""
    if terms is None:
        return []
    is_vector = isinstance(terms, np.ndarray) and terms.ndim == 1 and terms.dtype.kind == "f"
    if is_vector or isinstance(terms, WORD_TYPES):
        return [terms]
    terms = list(terms)
    return [np.array(terms)] if terms and all(isinstance(term, float | np.floating) for term in terms) else terms


class Queries(VectorTable):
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
        words = self._vocabulary.words
        pairs = zip(ids.tolist(), scores.tolist(), strict=True)
        return [(words[row], score) for row, score in pairs if row not in excluded][:topn]

    def _limit(self, restrict_vocab: int | None) -> int:
        return min(checks.integer("restrict_vocab", restrict_vocab), len(self)) if restrict_vocab else len(self)

    def most_similar(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        *,
        restrict_vocab: int | None = None,
        clip_end: int | None = None,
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
        limit = self._limit(restrict_vocab or clip_end)
        if topn is None:
            return self._search_index().cosines(query[None], slice(limit))[0]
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
        queries = np.array([self._vector_of(term, False) for term in terms])
        index, limit = self._search_index(), self._limit(restrict_vocab)
        if topn is None:
            return cosmul.scores(index.cosines(queries, slice(limit)), len(positive))
        own = {self.get_index(term) for term in terms if isinstance(term, WORD_TYPES)}
        count = checks.integer("topn", topn, 0) + len(own)
        return self._neighbours(*cosmul.best(index, queries, len(positive), count, limit), own, topn)

    def similarity(self, w1: Word, w2: Word) -> float:
        """The cosine of two words."""
        return matrices.pair_cosine(self._row(w1), self._row(w2))

    def n_similarity(self, ws1: Iterable[Word], ws2: Iterable[Word]) -> float:
        """The cosine of the means of two lists of words. Unknown words are left out; each list needs a known one."""
        return matrices.pair_cosine(*(self[self._known(words)].mean(axis=0) for words in (ws1, ws2)))

    def _known(self, words: Iterable[Word]) -> list[Word]:
        if not (words := plain_words(words)):
            raise EmptyListError("The list of words is empty.")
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

    def similar_by_word(self, word: Word, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        return self.most_similar([word], topn=topn, restrict_vocab=restrict_vocab)

    similar_by_key = similar_by_word

    def similar_by_vector(self, vector: Any, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        return self.most_similar([np.asarray(vector, np.float32)], topn=topn, restrict_vocab=restrict_vocab)

    def distance(self, w1: Word, w2: Word) -> float:
        """One less the cosine."""
        return 1 - self.similarity(w1, w2)

    def distances(self, word_or_vector: Any, other_words: Iterable[Word] = ()) -> np.ndarray:
        """The distance to each of the other words, or by default to every word."""
        query = self._vector_of(word_or_vector, False)
        if others := plain_words(other_words):
            return 1 - self.cosine_similarities(query, self[others])
        return 1 - self._search_index().cosines(query[None], slice(len(self)))[0]

    @staticmethod
    def cosine_similarities(vector_1: Any, vectors_all: Any) -> np.ndarray:
        return cosine_similarity(vector_1, vectors_all)

    def most_similar_to_given(self, key1: Word, keys_list: Iterable[Word]) -> Word:
        if not (words := plain_words(keys_list)):
            raise EmptyListError("The list of words is empty.")
        return words[self.distances(key1, words).argmin()]

    def closer_than(self, key1: Word, key2: Word) -> list[Word]:
        """The words that are nearer to the first word than the second is."""
        distances, words = self.distances(key1), self._vocabulary.words
        own, other = self.get_index(key1), self.get_index(key2)
        closer = np.flatnonzero(distances < distances[other]).tolist() if own != other else []
        return [words[row] for row in closer if row != own]

    def rank(self, key1: Word, key2: Word) -> int:
        """The place of the second word among the first's neighbours, from 1."""
        return len(self.closer_than(key1, key2)) + 1

    def relative_cosine_similarity(self, wa: Word, wb: Word, topn: int = 10) -> float:
        """The cosine of two words, over the sum of the first's ``topn`` best."""
        return self.similarity(wa, wb) / sum(
            score for _, score in self.most_similar([wa], topn=checks.integer("topn", topn))
        )
