"""Chooses the axes, and the width of the leading part, for the int8 screen in two stages (``rotated.pxd``).

Real embeddings have most of their length along a few principal axes, and random vectors have not. A trial on sampled
rows tells which these are. Whatever it chooses changes only the speed of a search, and never its result.
"""

import numpy as np

from fastvec.vectors import matrices
from fastvec.vectors.matrices import Doubles, Floats, Rows

MIN_WIDTH, MAX_WIDTH = 96, 2048  # Narrower rows have little to save. For wider ones the bound on rounding is loose.
MIN_ROWS_PER_COLUMN = 16  # Each query is rotated too, which must cost little beside its search.
MIN_PRODUCTS = 5e7  # In a smaller search, the extra calls cost more than they save.
MIN_QUERIES_PER_COLUMN = 16  # So many repay the rotation of the rows.
MIN_PAIRS_PER_SQUARE = 1000  # Finding the axes may be in vain. This many pairs, times the width squared, hide its cost.

AXES_ROWS, TRIAL_QUERIES, TRIAL_ROWS = 4096, 64, 2048
# A threshold rises as a search goes on. The one that it has after this share of the rows is typical.
TYPICAL_SHARE, MAX_THRESHOLD_ROWS = 1 / 8, 8192
TRIAL_SLACK = 0.02  # About what the codes' errors add to a bound, and take from a threshold.
LEADING_STEP = 32
# Costs, in columns of the first stage: of a row that goes on to the second, and of a pair besides its product.
SECOND_STAGE_COST, PAIR_COST = 2500, 24
MAX_COST_SHARE = 0.85  # Of the cost without a rotation.


def may_serve(queries: float, rows: int, width: int) -> bool:
    """Whether a search of this size can gain from rows that are rotated already."""
    is_large = rows >= MIN_ROWS_PER_COLUMN * width and queries * rows * width >= MIN_PRODUCTS
    return is_large and MIN_WIDTH <= width <= MAX_WIDTH


def is_repaid(shape: tuple[int, int], queries: float) -> bool:
    rows, width = shape
    return queries >= MIN_QUERIES_PER_COLUMN * width and rows * queries >= MIN_PAIRS_PER_SQUARE * width**2


def max_pass_rate(width: int, leading: int) -> float:
    """If more of the rows go on to the second stage, one stage is quicker."""
    return (width - leading) / SECOND_STAGE_COST


def choose(vectors: Rows, scales: Doubles, k: int, floor: float | None) -> tuple[Floats, int] | None:
    """Return the axes, as columns, and how many of them lead, or None if no choice gains enough.

    The trial is for the best ``k`` or, if there is a ``floor``, for the scaled products that reach it.
    """
    count, width = vectors.shape
    rng = np.random.default_rng(0)
    seen = min(int(TYPICAL_SHARE * count), MAX_THRESHOLD_ROWS)
    ids = rng.choice(count, min(count, max(AXES_ROWS, seen) + TRIAL_QUERIES), replace=False)
    sample = matrices.scaled_rows(matrices.as_float32(vectors[ids]), scales[ids])
    queries, rows = sample[:TRIAL_QUERIES], sample[TRIAL_QUERIES:]
    if floor is None and k >= seen:
        return None
    thresholds = np.partition(queries @ rows[:seen].T, -k, axis=1)[:, -k, None] if floor is None else np.float64(floor)
    axes = np.linalg.eigh((rows[-AXES_ROWS:].T @ rows[-AXES_ROWS:]).astype(np.float64))[1][:, ::-1]
    rounded = axes.astype(np.float32)
    costs = _costs(queries @ rounded, rows[:TRIAL_ROWS] @ rounded, thresholds)
    leading = min(costs, key=costs.__getitem__)
    if costs[leading] > MAX_COST_SHARE * (width + PAIR_COST):
        return None
    # A part has one scale, which its largest coordinate sets. Mixing the axes within it evens them out.
    parts = [part @ np.linalg.qr(rng.normal(size=(part.shape[1],) * 2))[0] for part in np.hsplit(axes, [leading])]
    return np.hstack(parts).astype(np.float32), leading


def _costs(queries: Floats, rows: Floats, thresholds: Floats | np.float64) -> dict[int, float]:
    """The mean cost of a pair of these rotated vectors, for each width of the leading part."""
    query_tails, row_tails = (np.sqrt(np.cumsum(each[:, ::-1] ** 2, axis=1)[:, ::-1]) for each in (queries, rows))
    products, costs = np.zeros((len(queries), len(rows)), np.float32), {}
    for leading in range(LEADING_STEP, rows.shape[1], LEADING_STEP):
        added = slice(leading - LEADING_STEP, leading)
        products += queries[:, added] @ rows[:, added].T
        bounds = products + np.outer(query_tails[:, leading], row_tails[:, leading]) + TRIAL_SLACK
        costs[leading] = leading + PAIR_COST + SECOND_STAGE_COST * float(np.mean(bounds >= thresholds))
    return costs
