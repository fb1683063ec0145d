"""Brings each metric into the one form that the kernel knows.

The kernel's bounds hold for vectors of length 1 or less, so every row and every query gets a scale that makes it one.

For cosines, each vector's scale is its inverse norm. For dot products, all the rows share the scale ``1 / max_norm``,
which keeps their order, and the kernel multiplies its bounds by ``max_norm`` and by the query's length. Exact scores
come from the vectors as they were given. A ``max_norm`` of 0 stands for cosines.
"""

import numpy as np

from fastvec.runtime.errors import InputError
from fastvec.runtime.sparse import Csr
from fastvec.vectors.matrices import Doubles, Rows, inverse_norms

METRICS = ("cosine", "dot")
# Bounds are float32, and must neither vanish nor overflow. A query's largest possible score is kept in this range.
MIN_SCORE_BOUND, MAX_SCORE_BOUND = 1e-20, 1e37


def row_scales(vectors: Rows | Csr, metric: str) -> tuple[Doubles, float]:
    """Return each row's scale, and ``max_norm``."""
    scales = inverse_norms("vectors", vectors)
    if metric == "cosine":
        return scales, 0.0
    max_norm = 1 / float(scales.min(initial=np.inf, where=scales > 0)) or 1.0
    while max_norm * (1 / max_norm) != 1:  # An exact score is multiplied by this product.
        max_norm *= 1.001
    return np.full_like(scales, 1 / max_norm), max_norm


def query_scales(queries: Rows | Csr, max_norm: float) -> Doubles:
    scales = inverse_norms("queries", queries)
    if not max_norm:
        return scales
    if len(too_long := np.flatnonzero((scales > 0) & (scales < max_norm / MAX_SCORE_BOUND))):
        raise InputError(f"Dot products with row {too_long[0]} of queries could overflow float32. Scale it down.")
    return np.minimum(scales, max_norm / MIN_SCORE_BOUND)
