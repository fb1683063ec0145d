"""A vector for each document: the mean of its words' vectors."""

import numpy as np

from fastvec._kernels.text import layout
from fastvec._kernels.training import factors
from fastvec.counts.units import Units
from fastvec.runtime import parallel
from fastvec.training import padded
from fastvec.vectors import matrices
from fastvec.vectors.keyed_vectors import KeyedVectors

TASK_TOKENS = 1 << 14


def mean_vectors(source: Units, ids: np.ndarray, vectors: KeyedVectors, normalize: bool, workers: int) -> np.ndarray:
    """``ids`` has each name's row in ``vectors``, or -1 to leave it out. A document without any gets zeros."""
    kernel = factors
    table = padded.aligned_copy(vectors._rows(ids[ids >= 0]))
    new_ids = np.where(ids >= 0, (ids >= 0).cumsum() - 1, layout.Mark.DROP).astype(np.int32)
    means = np.empty((source.documents, vectors.vector_size), np.float32)

    def average(_: int, span: tuple[int, int]) -> None:
        text, starts = source._replace(new_ids=new_ids).flat(*span)
        offsets = np.concatenate([[0], (text >= 0).cumsum()])[starts]
        lengths, sums = np.diff(offsets), padded.aligned_zeros(len(offsets) - 1, vectors.vector_size)
        kernel.multiply(
            offsets, text[text >= 0], (1 / np.maximum(lengths, 1)).astype(np.float32).repeat(lengths), table, sums
        )
        means[slice(*span)] = sums[:, : vectors.vector_size]

    parallel.run(average, parallel.balanced(source.bounds, TASK_TOKENS), workers)
    return matrices.unit_rows("vectors", means) if normalize else means
