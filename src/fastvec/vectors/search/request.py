"""A search whose arguments have been checked. Nothing that takes one checks or converts again."""

import itertools
from collections.abc import Collection, Iterable
from typing import NamedTuple, cast

import numpy as np

from fastvec.runtime.errors import InputError, InputTypeError
from fastvec.runtime.sparse import Csr
from fastvec.vectors.matrices import Doubles, Floats, Ids

IdLists = Iterable[Collection[int]] | Collection[int] | Ids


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

    def most_among(self, rows: int) -> int:
        """The most that any query leaves out of the first rows."""
        before = np.concatenate([[0], np.cumsum(self.ids < rows)])[self.offsets]
        return int((before[1:] - before[:-1]).max(initial=0))


class Request(NamedTuple):
    """The best ``k`` of the index's first ``rows`` rows, for queries that are dense or sparse as the index is."""

    queries: Floats | Csr
    scales: Doubles
    exclusions: Exclusions | None
    k: int
    rows: int

    def block(self, first: int, last: int) -> "Request":
        """The same for some of the queries."""
        queries, exclusions, bounds = self.queries, self.exclusions, slice(first, last + 1)
        queries = queries._replace(indptr=queries.indptr[bounds]) if isinstance(queries, Csr) else queries[first:last]
        exclusions = exclusions and Exclusions(exclusions.ids, exclusions.offsets[bounds])
        return Request(queries, self.scales[first:last], exclusions, self.k, self.rows)
