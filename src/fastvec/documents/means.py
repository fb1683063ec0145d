"""A vector for each document: the mean of its words' vectors."""

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.text import layout
from fastvec._kernels.training import factors
from fastvec.counts.units import Units
from fastvec.runtime import parallel
from fastvec.training import padded
from fastvec.vectors.keyed_vectors import KeyedVectors
from fastvec.vectors.matrices import Floats, densified, unit_rows

TASK_TOKENS = 1 << 14


def mean_vectors(source: Units, ids: NDArray[np.int32], vectors: KeyedVectors, normalize: bool, workers: int) -> Floats:
    """``ids`` has each name's row in ``vectors``, or -1. A document without a word that has a vector gets zeros."""
    used, places = vectors._gather(source.names, ids)
    table = padded.aligned_copy(densified(used))
    source = source._replace(new_ids=np.where(places >= 0, places, layout.Mark.DROP).astype(np.int32))
    means = np.empty((source.documents, vectors.vector_size), np.float32)

    def average(_: int, span: tuple[int, int]) -> None:
        text, starts = source.flat(*span)
        offsets = np.concatenate([[0], (text >= 0).cumsum()])[starts]
        lengths, sums = np.diff(offsets), padded.aligned_zeros(len(offsets) - 1, vectors.vector_size)
        weights = (1 / np.maximum(lengths, 1)).astype(np.float32).repeat(lengths)
        factors.multiply(offsets, text[text >= 0], weights, table, sums)
        means[slice(*span)] = sums[:, : vectors.vector_size]

    parallel.run(average, parallel.balanced(source.bounds, TASK_TOKENS), workers)
    return unit_rows("vectors", means) if normalize else means
