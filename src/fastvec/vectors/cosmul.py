"""Levy and Goldberg's multiplicative score (2014), and finding the rows that have the best."""

import numpy as np

from fastvec.vectors.matrices import Floats, Ids, highest
from fastvec.vectors.search.nearest import Index, Results
from fastvec.vectors.search.request import Mask
from fastvec.vectors.search.segments import Segments, best_of

EPSILON = 1e-6
SLACK = 1e-3  # Covers the float32 rounding of the scores and their bounds.
MIN_BOUNDED_SHARE = 0.1  # If fewer of the rows are allowed, scoring those is quicker than bounding all.


def scores(cosines: Floats, positives: int) -> Floats:
    """From each query's cosines with some rows, which it overwrites. The first queries multiply, the others divide."""
    cosines += 1
    cosines *= 0.5
    for at in range(1, len(cosines)):
        if at != positives:
            cosines[0 if at < positives else positives] *= cosines[at]
    return cosines[0] / ((cosines[positives] if positives < len(cosines) else 1) + np.float32(EPSILON))


def best(index: Segments, queries: Floats, positives: int, count: int, limit: int, allowed: Mask | None) -> Results:
    """The highest scores among the allowed ids below ``limit``, and those ids."""
    found = []
    for part in index.parts:
        highest_scores, places = _best_in(part.rows, queries, positives, count, *part.chosen(limit, allowed))
        found.append((highest_scores, part.ids[places]))
    return best_of(found, count) if len(found) > 1 else found[0]


def _best_in(index: Index, queries: Floats, positives: int, count: int, rows: int, mask: Mask | None) -> Results:
    """Among the first rows. Those whose bound falls short are never scored."""
    ids = None if mask is None else np.flatnonzero(mask[:rows])
    bounding_pays = count and (ids is None or len(ids) > MIN_BOUNDED_SHARE * rows)
    if bounding_pays and (bounds := index.cosine_bounds(queries, positives, rows)) is not None:
        upper = scores(np.maximum(bounds, -1, out=bounds), positives)
        upper = upper if ids is None else upper[ids]
        reached = scores(index.cosines(queries, _ids_at(highest(upper, count)[1], ids)), positives).min()
        ids = _ids_at(np.flatnonzero(upper >= reached * (1 - SLACK)), ids)
    found, places = highest(scores(index.cosines(queries, slice(rows) if ids is None else ids), positives), count)
    return found.astype(np.float32, copy=False), _ids_at(places, ids)


def _ids_at(places: Ids, ids: Ids | None) -> Ids:
    return places if ids is None else ids[places]
