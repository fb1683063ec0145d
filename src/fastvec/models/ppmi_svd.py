"""Word vectors from the truncated SVD of a PPMI matrix (Levy, Goldberg and Dagan, 2015)."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.training import factors
from fastvec.counts import pmi
from fastvec.models.base import CountSettings, CountSource, VectorModel, counts_of
from fastvec.runtime import machine, parallel, row_blocks, storage
from fastvec.runtime.errors import InputError
from fastvec.runtime.progress import progress_bar
from fastvec.runtime.sparse import Csr, transposed
from fastvec.text.vocabulary import Word
from fastvec.training import padded
from fastvec.vectors.keyed_vectors import KeyedVectors

OVERSAMPLES = 10
BLOCK_ROWS = 4096
LEAST_VARIANCE = 1e-12  # Against the greatest. Directions below it are float32's rounding errors.


@dataclass(frozen=True)
class PpmiSvdSettings(CountSettings):
    smoothing: float
    shift: float
    exponent: float
    iterations: int
    seed: int


def multiply(matrix: Csr, dense: NDArray[np.float32], result: NDArray[np.float32], workers: int) -> None:
    def work(_: int, span: tuple[int, int]) -> None:
        factors.multiply(*row_blocks.read(matrix, span, np.float32), dense, result[span[0] :])

    row_blocks.each_block(matrix, work, workers)


def _exact_rotation(gram: NDArray[np.float64]) -> tuple[NDArray[np.floating], NDArray[np.float64]]:
    """What turns columns with these products into their left singular vectors; and the values, greatest first."""
    variances, directions = (array[..., ::-1] for array in np.linalg.eigh(gram))
    values = np.sqrt(np.where(variances > LEAST_VARIANCE * variances[0], variances, 0))
    return np.divide(directions, values, out=np.zeros_like(gram), where=values > 0), values


def _quick_rotation(gram: NDArray[np.float64]) -> NDArray[np.floating]:
    """Keeps their span too, and makes them nearly orthonormal. The shift allows columns that depend on others."""
    return np.linalg.inv(np.linalg.cholesky(gram + LEAST_VARIANCE * gram.trace() * np.eye(len(gram)))).T


def _blocks(dense: NDArray[np.float32]) -> list[NDArray[np.float32]]:
    return [dense[start:stop] for start, stop in parallel.spans(len(dense), BLOCK_ROWS)]


def _gram(dense: NDArray[np.float32], workers: int) -> NDArray[np.float64]:
    gram = np.zeros((dense.shape[1],) * 2)

    def square(_: int, block: NDArray[np.float32]) -> NDArray[np.float64]:
        wide = block.astype(np.float64)
        return wide.T @ wide

    parallel.run(square, _blocks(dense), workers, gram.__iadd__)
    return gram


def _rotate(dense: NDArray[np.float32], rotation: NDArray[np.floating], workers: int) -> None:
    rotation = rotation.astype(np.float32)
    parallel.run(lambda _, block: np.copyto(block, block @ rotation), _blocks(dense), workers)


def truncated_svd(
    matrix: Csr, size: int, iterations: int, seed: int, workers: int, progress: bool | None = False
) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
    """The leading left singular vectors and values of a square matrix, by randomised subspace iteration."""
    words, width = matrix.shape[0], padded.padded_width(size + OVERSAMPLES)
    needed = 12 * words * width + 24 * width**2 + 8 * matrix.nnz
    machine.require_memory(needed, "The SVD", "Raise min_count or lower vector_size.")
    left, right = padded.aligned_zeros(words, width), padded.aligned_zeros(words, width)
    np.random.default_rng(seed).standard_normal(dtype=np.float32, out=left)
    products = [(transposed(matrix, workers), left, right), (matrix, right, left)] * (iterations + 1)
    with parallel.blas_threads(1), progress_bar("Factorising", len(products), "products", progress) as advance:
        for number, (sparse, dense, result) in enumerate(products):
            multiply(sparse, dense, result, workers)
            if number < len(products) - 2:
                rotation = _quick_rotation(_gram(result, workers))
            else:
                rotation, values = _exact_rotation(_gram(result, workers))
            _rotate(result, rotation, workers)
            advance(1)
    vectors = left[:, :size]
    return vectors * np.where(vectors.max(axis=0) < -vectors.min(axis=0), np.float32(-1), np.float32(1)), values[:size]


class PpmiSvd(VectorModel):
    """Make word vectors by counting co-occurrences, reweighting them by ``ppmi``, and taking a truncated SVD.

    Parameters
    ----------
    corpus : Corpus, iterable of token lists, or matrix
        The text, or a square matrix of co-occurrence counts.
    words : iterable of words, optional
        The word of each row, if ``corpus`` is a matrix. A sparse matrix without them has its row numbers as words.
    vector_size : int
        The number of dimensions.
    window : int
        The greatest distance between two words that occur together.
    min_count : int
        Rarer words get no vector. They keep their places in the text, so distances are as written.
    weighting : {"count", "harmonic", "linear"}
        What a pair weighs by its distance, as in ``cooccurrence``.
    smoothing : float
        The exponent of the contexts' counts, as in ``ppmi``.
    shift : float
        Its logarithm is subtracted from each PMI, as in ``ppmi``.
    exponent : float
        ``wv`` holds the left singular vectors, times ``singular_values ** exponent``.
    iterations : int
        The power iterations of the randomised SVD. More of them are slower and more exact.
    seed : int
        The seed of the randomised SVD.
    workers : int, optional
        The number of threads. ``None`` and -1 use every core.
    progress : bool, optional
        Show a progress bar. By default there is one only on a terminal.

    Attributes
    ----------
    wv : KeyedVectors
        The word vectors.
    singular_values : numpy.ndarray
        One for each dimension, the greatest first.

    Examples
    --------
    >>> model = fastvec.PpmiSvd([["we", "drink", "beer"], ["we", "guzzle", "beer"]] * 5, vector_size=3)
    >>> model.wv.most_similar("drink", topn=1)[0][0]
    'guzzle'
    """

    __module__ = "fastvec"
    KIND, SETTINGS = "PpmiSvd", PpmiSvdSettings
    PARTS: ClassVar = {"settings": PpmiSvdSettings}
    settings: PpmiSvdSettings

    def __init__(
        self,
        corpus: CountSource,
        *,
        words: Iterable[Word] | None = None,
        vector_size: int = 100,
        window: int = 5,
        min_count: int = 5,
        weighting: str = "count",
        smoothing: float = 0.75,
        shift: float = 1.0,
        exponent: float = 0.5,
        iterations: int = 7,
        seed: int = 1,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> None:
        options = vector_size, window, min_count, weighting, smoothing, shift, exponent, iterations, seed
        self.settings, workers = PpmiSvdSettings(*options), parallel.resolve_workers(workers)
        matrix, vocabulary, tokenizer = counts_of(corpus, words, self.settings, workers, progress, close_gaps=False)
        if vector_size > len(vocabulary):
            raise InputError(
                f"An SVD of {len(vocabulary):,} words has no {vector_size:,} dimensions. "
                "Lower vector_size or min_count."
            )
        matrix = pmi.reweight(matrix, smoothing, shift, workers)
        if not matrix.nnz:
            raise InputError(f"No two words occur together more than shift={shift:g} times as often as by chance.")
        vectors, self.singular_values = truncated_svd(matrix, vector_size, iterations, seed, workers, progress)
        vectors *= (self.singular_values**exponent).astype(np.float32)
        self.wv, self.losses = KeyedVectors._holding(vocabulary, vectors, tokenizer), []

    def _saved(self) -> tuple[storage.Facts, storage.Parts]:
        return {}, {"singular_values": self.singular_values}

    def _restore(self, saved: storage.Saved) -> None:
        self.singular_values = saved.array("singular_values", np.float64, self.settings.vector_size)
