"""A search whose arguments have been checked. Nothing that takes one checks or converts again."""

import itertools
from collections.abc import Collection, Iterable
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastvec.runtime.errors import InputError, InputTypeError
from fastvec.runtime.sparse import Csr
from fastvec.vectors.matrices import Doubles, Ids, Rows

IdLists = Iterable[Collection[int]] | Collection[int] | Ids
Mask = NDArray[np.bool_]


def allowed_mask(allowed: ArrayLike | None, rows: int) -> Mask | None:
    """Check a filter that is given as ids or as a mask."""
    if allowed is None:
        return None
    try:
        given = np.asarray(list(allowed) if isinstance(allowed, set | frozenset) else allowed)
    except ValueError:
        given = np.asarray(None)
    if given.ndim != 1 or (given.size and given.dtype.kind not in "iub"):
        raise InputTypeError("allowed must be one list of row ids, or a mask with a bool for each row.")
    if given.dtype == bool:
        if len(given) != rows:
            raise InputError(f"allowed is a mask of {len(given):,} for {rows:,} rows: give a bool for each.")
        return given
    if given.size and (given.min() < 0 or given.max() >= rows):
        raise InputError(f"allowed must hold row ids: whole numbers from 0 to {rows - 1:,}.")
    mask = np.zeros(rows, bool)
    mask[given.astype(np.int64)] = True
    return mask


class Allowed(NamedTuple):
    """The rows that a search may find, in both forms."""

    mask: Mask
    ids: Ids

    @classmethod
    def create(cls, mask: Mask | None, rows: int) -> "Allowed | None":
        """Among the first rows. None stands for all of them."""
        if mask is None or len(ids := np.flatnonzero(mask[:rows])) == rows:
            return None
        return cls(np.ascontiguousarray(mask), ids)


class Exclusions(NamedTuple):
    """Query ``i`` leaves out ``ids[offsets[i]:offsets[i + 1]]``, which are distinct and rise."""

    ids: Ids
    offsets: Ids

    @classmethod
    def create(cls, exclude: IdLists, queries: int, rows: int, is_single: bool) -> "Exclusions":
        try:
            lists = exclude.tolist() if isinstance(exclude, np.ndarray) else list(exclude)
            if is_single and (not lists or isinstance(lists[0], int | np.integer)):
                lists = [lists]
            id_lists = cast("list[Collection[int]]", lists)  # If they are not, the next lines raise.
            lengths, ids = list(map(len, id_lists)), np.array(list(itertools.chain.from_iterable(id_lists)))
        except (TypeError, ValueError):
            raise InputTypeError("exclude must hold one list of row ids for each query.") from None
        if len(lists) != queries:
            raise InputError(f"exclude has {len(lists):,} lists for {queries:,} queries: give one for each.")
        if ids.size and (ids.ndim != 1 or ids.dtype.kind not in "iu" or ids.min() < 0 or ids.max() >= rows):
            raise InputError(f"exclude must hold row ids: whole numbers from 0 to {rows - 1:,}.")
        keys = np.unique(np.repeat(np.arange(queries) << 32, lengths) + ids.astype(np.int64))  # The query, then the id.
        return cls(keys & 0xFFFFFFFF, np.searchsorted(keys, np.arange(queries + 1) << 32))

    @classmethod
    def of_self(cls, rows: int) -> "Exclusions":
        return cls(np.arange(rows), np.arange(rows + 1))

    def among(self, allowed: Allowed) -> "Exclusions":
        """Those of the allowed rows, which are numbered anew."""
        is_allowed = allowed.mask[self.ids]
        offsets = np.concatenate([[0], np.cumsum(is_allowed)])[self.offsets]
        return Exclusions(np.searchsorted(allowed.ids, self.ids[is_allowed]), offsets)

    def most_among(self, rows: int) -> int:
        """The most that any query leaves out of the first rows."""
        before = np.concatenate([[0], np.cumsum(self.ids < rows)])[self.offsets]
        return int((before[1:] - before[:-1]).max(initial=0))


class Request(NamedTuple):
    """The best ``k`` of the index's first ``rows`` rows, for queries that are dense or sparse as the index is."""

    queries: Rows | Csr
    scales: Doubles
    exclusions: Exclusions | None
    k: int
    rows: int
    allowed: Allowed | None = None
    floor: float | None = None  # If there is one, all the rows that reach it are wanted, and not the best k.

    def block(self, first: int, last: int) -> "Request":
        """The same for some of the queries."""
        queries, exclusions, bounds = self.queries, self.exclusions, slice(first, last + 1)
        queries = queries._replace(indptr=queries.indptr[bounds]) if isinstance(queries, Csr) else queries[first:last]
        exclusions = exclusions and Exclusions(exclusions.ids, exclusions.offsets[bounds])
        return self._replace(queries=queries, scales=self.scales[first:last], exclusions=exclusions)
