"""The two ways to rank a collection's documents, each through the exact search for sparse rows."""

import numpy as np
from numpy.typing import NDArray

from fastvec.counts.bm25 import Bm25, lucene_idf, saturated
from fastvec.counts.tfidf import Tfidf
from fastvec.documents.collection import Collection, Rows
from fastvec.runtime.sparse import Csr
from fastvec.vectors.search.nearest import Index, Results, build_index
from fastvec.vectors.search.request import Mask
from fastvec.vectors.search.segments import Segments

MOST_DRIFT = 1.02  # Of the mean length. Further off, too many documents would need scoring again.
SPARE_COLUMNS = 1 << 21  # For terms to come. So many let a small segment store only the columns that it uses.
ROUNDING = 1e-6


class TfidfRanker:
    """By cosines. A change moves every document's length, so the next search weights them all again."""

    def __init__(self, collection: Collection, weights: Tfidf, workers: int) -> None:
        self._collection, self._weights, self._workers = collection, weights, workers
        self._segments: Segments | None = None

    def fitted(self) -> Tfidf:
        return self._weights._fit_frequencies(self._collection.size, self._collection.frequencies)

    def added(self, rows: Rows) -> None:
        self._segments = None

    removed = added

    def search(self, queries: Csr, k: int, allowed: Mask | None) -> Results:
        if self._segments is None:
            self._segments = Segments.create(
                build_index(self.fitted()._transform(self._collection.live(), self._workers).to_scipy())
            )
        return self._segments.top_k(
            self._weights._transform(queries, self._workers), k, None, self._workers, None, allowed
        )


class Bm25Ranker:
    """By dot products, with the idf on the query's side. So a change can only make the stored mean length stale.

    That moves no score by more than its own ratio. A search then takes every document which the ratio could lift among
    the best, and scores those anew.
    """

    def __init__(self, collection: Collection, weights: Bm25, workers: int) -> None:
        self._collection, self._weights, self._workers = collection, weights, workers
        self._segments: Segments | None = None
        self._mean_length = 0.0

    def fitted(self) -> Bm25:
        collection = self._collection
        return self._weights._fit_frequencies(collection.size, collection.frequencies, collection.mean_length)

    def _index(self, counts: Csr, lengths: NDArray[np.float64], width: int) -> Index:
        levels = np.empty(counts.nnz, np.float32)
        self._weights._fill(levels, counts, lengths, self._mean_length, None, self._workers)
        return build_index(Csr.create(counts.indptr, counts.indices, levels, width).to_scipy(), "dot")

    def added(self, rows: Rows) -> None:
        collection = self._collection
        if self._segments is not None and len(collection.frequencies) <= self._segments.width:
            new = self._index(collection.take(rows), collection.lengths[rows], self._segments.width)
            self._segments = self._segments.with_rows(new, rows)
        else:
            self._segments = None

    def removed(self, rows: Rows) -> None:
        self._segments = self._segments and self._segments.without(rows)

    def _drift(self) -> float:
        lengths = sorted([self._mean_length or 1, self._collection.mean_length or 1])
        return lengths[1] / lengths[0]

    def _rescored(self, queries: Csr, rows: Rows) -> NDArray[np.float32]:
        """Each query's scores with its own rows."""
        collection, scores, dense = (
            self._collection,
            np.empty(rows.shape, np.float32),
            np.zeros(len(self._collection.frequencies)),
        )
        for query, own in enumerate(rows):
            terms = slice(queries.indptr[query], queries.indptr[query + 1])
            dense[queries.indices[terms]], counts = queries.data[terms], collection.take(own)
            shared = np.flatnonzero(factors := dense[counts.indices])
            owners = counts.indptr.searchsorted(shared, "right") - 1
            levels = saturated(
                counts.data[shared],
                collection.lengths[own[owners]],
                collection.mean_length,
                self._weights.k1,
                self._weights.b,
            )
            scores[query] = np.bincount(owners, levels.astype(np.float32) * factors[shared], len(own))
            dense[queries.indices[terms]] = 0
        return scores

    def search(self, counts: Csr, k: int, allowed: Mask | None) -> Results:
        collection = self._collection
        if self._segments is None or self._drift() > MOST_DRIFT:
            self._mean_length, width = collection.mean_length, len(collection.frequencies) + SPARE_COLUMNS
            self._segments = Segments.create(self._index(collection.live(), collection.lengths, width))
        idf = lucene_idf(collection.size, collection.frequencies[counts.indices])
        queries = Csr(
            counts.indptr,
            counts.indices,
            (counts.data * idf).astype(np.float32),
            (counts.shape[0], self._segments.width),
        )
        if self._mean_length == collection.mean_length:
            return self._segments.top_k(queries, k, None, self._workers, None, allowed)
        return self._search_stale(self._segments, queries, k, k + k // 8 + 8, allowed)

    def _search_stale(self, segments: Segments, queries: Csr, k: int, taken: int, allowed: Mask | None) -> Results:
        stale, rows = segments.top_k(queries, taken, None, self._workers, None, allowed)
        scores = np.where(stale > 0, self._rescored(queries, rows), 0)
        best = np.lexsort((rows, -scores))[:, :k]
        scores, rows = np.take_along_axis(scores, best, 1), np.take_along_axis(rows, best, 1)
        if stale.shape[1] == taken:
            highest_left = stale[:, -1] * (max(self._collection.mean_length / (self._mean_length or 1), 1) + ROUNDING)
            if len(unsure := np.flatnonzero((highest_left >= scores[:, -1]) & (stale[:, -1] > 0))):
                some = queries.to_scipy()[unsure]
                found = self._search_stale(
                    segments, Csr(some.indptr, some.indices, some.data, some.shape), k, 4 * taken, allowed
                )
                scores[unsure], rows[unsure] = found
        return scores, rows
