"""The word mover's distance (Kusner et al., 2015)."""

import numpy as np

from fastvec.runtime.errors import import_extra
from fastvec.vectors.matrices import Floats

MOST_STEPS = 10**9  # POT's default gives up on long documents.


def distance(first: Floats, first_counts: list[int], second: Floats, second_counts: list[int]) -> float:
    """The least total length of the moves that turn one document's words into the other's."""
    from scipy.spatial.distance import cdist

    shares = (np.divide(counts, sum(counts)) for counts in (first_counts, second_counts))
    return float(import_extra("ot", "wmd").emd2(*shares, cdist(first, second), numItermax=MOST_STEPS))
