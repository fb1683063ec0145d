"""An index that can change: a few immutable segments, searched one by one.

New rows become a new segment, which is merged with those before it that are not much larger. So the sizes fall
geometrically, and a row is merged only as often as the index doubles. A removed row is masked, until half of its
segment is. A score depends only on its query and its row, so how the rows are cut into segments changes no result.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from fastvec.runtime import checks, machine, row_blocks
from fastvec.runtime.sparse import Csr
from fastvec.vectors.matrices import Floats, Ids, Matrix, MatrixLike
from fastvec.vectors.search import nearest, threshold
from fastvec.vectors.search.dense_index import DenseIndex
from fastvec.vectors.search.nearest import Index, Results, build_index
from fastvec.vectors.search.request import Exclusions, IdLists, Mask

SIZE_RATIO = 2  # A higher one leaves fewer segments to search, and merges more often.
MIN_SEGMENT_ROWS = 128  # Merging so few costs less than searching them apart.
MIN_LIVE_SHARE = 0.5  # Below it, a segment is rebuilt without its removed rows.
MERGE_BYTES = 40  # For each result that is merged: its score, id and place, and their copies.


class Segment(NamedTuple):
    """``ids`` rise. ``size`` counts the rows that are not removed, and ``is_live`` marks them unless that is all."""

    rows: Index
    ids: Ids
    size: int
    is_live: Mask | None = None

    def places(self, ids: Ids) -> Ids:
        """The row of each id, or -1 if it does not live here."""
        if not self.size:
            return np.full(len(ids), -1)
        places = np.minimum(self.ids.searchsorted(ids), len(self.ids) - 1)
        is_here = self.ids[places] == ids
        return np.where(is_here if self.is_live is None else is_here & self.is_live[places], places, -1)

    def without(self, ids: Ids) -> "Segment":
        places = self.places(ids)
        if not len(places := places[places >= 0]):
            return self
        is_live = np.ones(len(self.ids), bool) if self.is_live is None else self.is_live.copy()
        is_live[places] = False
        rest = Segment(self.rows, self.ids, self.size - len(places), is_live)
        return rest if rest.size >= MIN_LIVE_SHARE * len(self.ids) else _merged([rest])

    def chosen(self, limit: int | None, allowed: Mask | None) -> tuple[int, Mask | None]:
        """How many of the first rows have an id below ``limit``, and a mask of the rows that a search may find."""
        count = len(self.ids) if limit is None else int(self.ids.searchsorted(limit))
        if allowed is None or not self.size:
            return count, self.is_live
        first, last = self.ids[0], self.ids[-1]
        mask = allowed[first : last + 1] if last - first < len(self.ids) else allowed[self.ids]
        return count, mask if self.is_live is None else mask & self.is_live

    def live_ids(self) -> Ids:
        return self.ids if self.is_live is None else self.ids[self.is_live]

    def live_vectors(self) -> Matrix:
        return self.rows.vectors if self.is_live is None else self.rows.vectors[np.flatnonzero(self.is_live)]


def joined(segments: Sequence[Segment]) -> tuple[Matrix, Ids]:
    """The live rows and their ids, by rising id."""
    blocks, ids = [part.live_vectors() for part in segments], np.concatenate([part.live_ids() for part in segments])
    if len(blocks) == 1:
        return blocks[0], ids
    if isinstance(blocks[0], np.ndarray):
        vectors = np.concatenate(blocks)
    else:
        from scipy.sparse import vstack

        vectors = vstack(blocks, format="csr")
    if (ids[1:] > ids[:-1]).all():
        return vectors, ids
    order = ids.argsort()  # A row that was replaced is newer than its id says.
    return vectors[order], ids[order]


def _merged(segments: Sequence[Segment]) -> Segment:
    vectors, ids = joined(segments)
    return Segment(build_index(vectors, segments[0].rows.metric), ids, len(ids))


def best_of(found: Iterable[Results], k: int) -> Results:
    """Merge results along their last axis. Ties go to the lower id."""
    scores, ids = (np.concatenate(arrays, axis=-1) for arrays in zip(*found, strict=True))
    best = np.lexsort((ids, -scores))[..., :k]
    if best.ndim == 1:
        return scores[best], ids[best]
    return np.take_along_axis(scores, best, axis=1), np.take_along_axis(ids, best, axis=1)


class Segments:
    """One state of the index. A change gives a new one, so a search that has begun never sees it.

    There is always a segment, if only an empty one. Every id is below ``next_id``, and lives in one segment at most.
    """

    def __init__(self, parts: Sequence[Segment], next_id: int) -> None:
        self.parts, self.next_id = tuple(part for part in parts if part.size) or (parts[0],), next_id
        self.size = sum(part.size for part in parts)
        first = self.parts[0]
        self.width, self.metric = first.rows.shape[1], first.rows.metric
        self._whole = first.rows if first.size == len(first.ids) == next_id else None  # Its rows are their own ids.

    @classmethod
    def create(cls, rows: Index, ids: Ids | None = None, next_id: int = 0) -> "Segments":
        count = rows.shape[0]
        return cls([Segment(rows, np.arange(count) if ids is None else ids, count)], max(next_id, count))

    def dense_parts(self) -> list[DenseIndex]:
        return [part.rows for part in self.parts if isinstance(part.rows, DenseIndex)]

    def has(self, ids: Ids) -> Mask:
        return np.any([part.places(ids) >= 0 for part in self.parts], axis=0)

    def with_rows(self, rows: Index, ids: Ids) -> "Segments":
        """The ids must rise, and not be live. There must be at least one."""
        kept, newest = [part for part in self.parts if part.size], [Segment(rows, ids, len(ids))]
        while kept and kept[-1].size <= max(SIZE_RATIO * sum(part.size for part in newest), MIN_SEGMENT_ROWS):
            newest.insert(0, kept.pop())
        last = _merged(newest) if len(newest) > 1 else newest[0]
        return Segments([*kept, last], max(self.next_id, int(ids[-1]) + 1))

    def without(self, ids: Ids) -> "Segments":
        """The ids must be distinct. Those that are not live are passed over."""
        return Segments([part.without(ids) for part in self.parts], self.next_id)

    def top_k(
        self,
        queries: MatrixLike,
        k: int,
        exclude: IdLists | None,
        workers: int | None,
        limit: int | None = None,
        allowed: Mask | None = None,
    ) -> Results:
        """As ``nearest.top_k``, with ids in the place of rows."""
        if self._whole is not None:
            return nearest.top_k(self._whole, queries, k, exclude, workers, limit, allowed)
        k, exclusions = checks.integer("k", k), None
        if exclude is not None:
            matrix, is_single = nearest.converted(self.parts[0].rows, queries)
            exclusions = Exclusions.create(exclude, matrix.shape[0], self.next_id, is_single)
        found = [_top_k_in(part, queries, k, exclusions, workers, *part.chosen(limit, allowed)) for part in self.parts]
        size = MERGE_BYTES * sum(ids.size for _, ids in found)
        machine.require_memory(size, "The result", "Lower k, or search for fewer queries at a time.")
        scores, ids = best_of(found, k)
        if exclusions is None:
            return scores, ids
        width = np.isfinite(scores).sum(axis=-1).min(initial=scores.shape[-1])
        return scores[..., :width].copy(), ids[..., :width].copy()

    def above(self, queries: MatrixLike, least: float, workers: int | None, allowed: Mask | None) -> Csr:
        """As ``threshold.above``, with a column for each id. Later segments must have higher ids."""
        if self._whole is not None:
            return threshold.above(self._whole, queries, least, workers, allowed)
        found = [threshold.above(p.rows, queries, least, workers, p.chosen(None, allowed)[1]) for p in self.parts]
        size = MERGE_BYTES * sum(cells.nnz for cells in found)
        machine.require_memory(size, "The result", "Raise the threshold, or search for fewer queries at a time.")
        order = np.concatenate([_owners(cells.indptr) for cells in found]).argsort(kind="stable")
        ids = np.concatenate([part.ids[cells.indices] for part, cells in zip(self.parts, found, strict=True)])
        offsets = row_blocks.offsets_of(np.sum([np.diff(cells.indptr) for cells in found], axis=0))
        return Csr.create(offsets, ids[order], np.concatenate([cells.data for cells in found])[order], self.next_id)

    def cosines(self, queries: Floats, limit: int, allowed: Mask | None = None) -> Floats:
        """The cosine of each query with each allowed id below ``limit``. No id may be missing."""
        if self._whole is not None:
            return self._whole.cosines(queries, slice(limit) if allowed is None else np.flatnonzero(allowed[:limit]))
        cosines = np.empty((len(queries), limit), np.float32)
        for part in self.parts:  # A row that was replaced is overwritten, since the new one is in a later segment.
            count, _ = part.chosen(limit, None)
            cosines[:, part.ids[:count]] = part.rows.cosines(queries, slice(count))
        return cosines if allowed is None else cosines[:, allowed[:limit]]


def _owners(offsets: Ids) -> Ids:
    """The query that each item of these lists belongs to."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def _top_k_in(
    part: Segment,
    queries: MatrixLike,
    k: int,
    exclusions: Exclusions | None,
    workers: int | None,
    count: int,
    mask: Mask | None,
) -> Results:
    """Each query's best ``k`` of a segment, or all that it may find there. An excluded row may come with score -inf."""
    if exclusions is None:
        scores, places = nearest.top_k(part.rows, queries, k, None, workers, count, mask)
        return scores, part.ids[places]
    excluded = part.places(exclusions.ids)
    owners, excluded = _owners(exclusions.offsets)[excluded >= 0], excluded[excluded >= 0]
    lengths = np.bincount(owners, minlength=len(exclusions.offsets) - 1)
    size = count if mask is None else int(np.count_nonzero(mask[:count]))
    if size - lengths.max(initial=0) >= k:
        own = Exclusions(excluded, row_blocks.offsets_of(lengths))
        scores, places = nearest.top_k(part.rows, queries, k, own, workers, count, mask)
    else:  # The query that excludes the most would narrow the results of the others.
        scores, places = nearest.top_k(part.rows, queries, max(size, 1), None, workers, count, mask)
        keys = (np.arange(len(lengths))[:, None] << 32) + places
        scores[np.isin(keys, (owners << 32) + excluded).reshape(scores.shape)] = -np.inf
    return scores, part.ids[places]
