"""Levy and Goldberg's multiplicative score (2014), and finding the rows that have the best."""

import numpy as np
from numpy.typing import NDArray

from fastvec.vectors.matrices import Floats, Ids, highest
from fastvec.vectors.search.nearest import Index

EPSILON = 1e-6
SLACK = 1e-3  # Covers the float32 rounding of the scores and their bounds.


def scores(cosines: Floats, positives: int) -> Floats:
    """From each query's cosines with some rows, which it overwrites. The first queries multiply, the others divide."""
    cosines += 1
    cosines *= 0.5
    for at in range(1, len(cosines)):
        if at != positives:
            cosines[0 if at < positives else positives] *= cosines[at]
    return cosines[0] / ((cosines[positives] if positives < len(cosines) else 1) + np.float32(EPSILON))


def best(index: Index, queries: Floats, positives: int, count: int, rows: int) -> tuple[NDArray[np.floating], Ids]:
    """The highest scores among the first rows, and their ids. Rows whose bound falls short are never scored."""
    if not count or (bounds := index.cosine_bounds(queries, positives, rows)) is None:
        return highest(scores(index.cosines(queries, slice(rows)), positives), count)
    upper = scores(np.maximum(bounds, -1, out=bounds), positives)
    reached = scores(index.cosines(queries, highest(upper, count)[1]), positives).min()
    ids = np.flatnonzero(upper >= reached * (1 - SLACK))
    found, places = highest(scores(index.cosines(queries, ids), positives), count)
    return found, ids[places]
