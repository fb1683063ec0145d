"""GloVe (Pennington, Socher and Manning, 2014): vectors whose products fit the logarithms of co-occurrence counts."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fastvec._kernels.training import factors, sampling
from fastvec.models.base import Counts, CountSettings, CountSource, VectorModel, counts_of
from fastvec.runtime import parallel, storage
from fastvec.runtime.files import PathLike
from fastvec.text.vocabulary import Word
from fastvec.training import padded, seeds
from fastvec.training.callbacks import Callbacks
from fastvec.training.checkpoint import INTERVAL, Checkpointing
from fastvec.training.fit import Learner, fit
from fastvec.training.run_state import Epoch, Loss
from fastvec.vectors.keyed_vectors import KeyedVectors

TASK_WORK = 1 << 23  # Cells times dimensions.
# Cells are shuffled in runs, which keeps a run's row in the cache and needs no shuffled copy of the matrix.
RUN_CELLS = 16
LEAST_RUNS = 1 << 16
MOST_RUNS = 1 << 24  # Beyond this the runs grow, so that a matrix on disk is read in long pieces.
LOSS_GROWTH = 100  # An epoch that loses so many times what vectors of zeros would has diverged.


@dataclass(frozen=True)
class GloVeSettings(CountSettings):
    x_max: float
    exponent: float
    context_weight: float
    alpha: float
    epochs: int
    seed: int


class GloVeLearner(Learner[KeyedVectors]):
    """Threads take runs of cells in random order, and update the same weights without locks."""

    unit = "cells"

    def __init__(self, counts: Counts, settings: GloVeSettings, workers: int) -> None:
        matrix, self._vocabulary, self._tokenizer = counts
        words, width = matrix.shape[0], settings.vector_size
        padded.require_matrices(7, words, width)
        # By side (word or context), by word, and by 0 for the value or 1 for the squares that AdaGrad has summed.
        self.vectors = padded.aligned_zeros(4 * words, width).reshape(2, words, 2, -1)
        self.biases = np.zeros((2, words, 2), np.float32)
        start = seeds.uniform(settings.seed, 2 * words, width + 1, 0.5 / width).reshape(2, words, -1)
        self.vectors[:, :, 0, :width], self.biases[:, :, 0] = start[:, :, :width], start[:, :, width]
        self.vectors[:, :, 1], self.biases[:, :, 1] = 1, 1

        values = matrix.data
        values = values if values.dtype in (np.int32, np.int64, np.float32) else values.astype(float, copy=False)
        self.cells = matrix.indptr.astype(np.int64), np.ascontiguousarray(matrix.indices), np.ascontiguousarray(values)
        self.size, self._settings, self._workers = len(values), settings, workers
        self._run = max(min(RUN_CELLS, self.size // LEAST_RUNS), -(-self.size // MOST_RUNS))
        self._task_runs = max(TASK_WORK // padded.padded_width(width) // self._run, 1)
        self.arrays = {"vectors": self.vectors, "biases": self.biases}
        self.epochs, self.alpha = settings.epochs, settings.alpha
        self.worst_term = LOSS_GROWTH * (1 + np.log(max(float(values.max()), 1)) ** 2)

    def identity(self) -> storage.Facts:
        return {"model": "GloVe", **self._settings.as_dict(), "corpus": storage.digest(*self.cells)}

    def is_finite(self) -> bool:
        return padded.is_finite(self.vectors[:, :, 0])

    def result(self, *, is_last: bool) -> KeyedVectors:
        words, contexts = self.vectors[:, :, 0, : self._settings.vector_size]
        vectors = words + np.float32(self._settings.context_weight) * contexts
        return KeyedVectors._holding(self._vocabulary, vectors, self._tokenizer)

    def train(self, epoch: Epoch) -> None:
        settings = self._settings
        runs = -(-self.size // self._run)
        seed = seeds.of_epoch(settings.seed, epoch.number)

        def train(_: int, span: tuple[int, int]) -> tuple[int, Loss]:
            starts = sampling.shuffled(runs, *span, seed) * self._run
            words, contexts, counts = factors.gather_runs(*self.cells, starts, self._run)
            weights = np.minimum(counts / np.float32(settings.x_max), 1) ** np.float32(settings.exponent)
            loss = factors.glove_steps(self.vectors, self.biases, words, contexts, np.log(counts), weights, self.alpha)
            return len(counts), Loss(loss, len(counts), len(counts))

        parallel.run(train, epoch.spans(runs, self._task_runs), self._workers, lambda result: epoch.report(*result))


class GloVe(VectorModel):
    """Train GloVe: vectors whose products fit the logarithms of co-occurrence counts.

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
        Rarer words are skipped, so that their two neighbours become adjacent.
    weighting : {"count", "harmonic", "linear"}
        What a pair weighs by its distance, as in ``cooccurrence``.
    x_max : float
        A cell with the count x weighs ``min(x / x_max, 1) ** exponent`` in the loss.
    exponent : float
        See ``x_max``.
    context_weight : float
        ``wv`` holds each word's vector plus this times its context vector. At 1, as in Stanford's program, words that
        occur together come out as near as words that stand in for each other.
    alpha : float
        AdaGrad's learning rate.
    epochs : int
        The number of passes over the counts.
    seed : int
        With ``workers=1``, one seed always gives the same vectors.
    workers : int, optional
        The number of threads. ``None`` and -1 use every core.
    callbacks : iterable
        Functions that are called with the model after each epoch, or ``CallbackAny2Vec`` objects.
    checkpoint : path, optional
        A folder in which the run is saved as it goes. After any kind of stop, the same call resumes it.
    checkpoint_interval : float
        The seconds between two checkpoints within an epoch.
    progress : bool, optional
        Show a progress bar. By default there is one only on a terminal.

    Attributes
    ----------
    wv : KeyedVectors
        The word vectors.
    losses : list of float
        Each epoch's mean weighted loss of one cell.

    Examples
    --------
    >>> model = fastvec.GloVe([["we", "drink", "beer"], ["we", "guzzle", "beer"]] * 500, epochs=100, workers=1)
    >>> model.wv.most_similar("drink", topn=1)[0][0]
    'guzzle'
    """

    __module__ = "fastvec"
    KIND, SETTINGS = "GloVe", GloVeSettings
    PARTS: ClassVar = {"settings": GloVeSettings}
    settings: GloVeSettings

    def __init__(
        self,
        corpus: CountSource,
        *,
        words: Iterable[Word] | None = None,
        vector_size: int = 100,
        window: int = 15,
        min_count: int = 5,
        weighting: str = "harmonic",
        x_max: float = 10.0,
        exponent: float = 0.75,
        context_weight: float = 0.5,
        alpha: float = 0.05,
        epochs: int = 15,
        seed: int = 1,
        workers: int | None = None,
        callbacks: Iterable[object] = (),
        checkpoint: PathLike | None = None,
        checkpoint_interval: float = INTERVAL,
        progress: bool | None = None,
    ) -> None:
        self.settings = GloVeSettings(
            vector_size, window, min_count, weighting, x_max, exponent, context_weight, alpha, epochs, seed
        )
        workers, hooks = parallel.resolve_workers(workers), Callbacks(callbacks)
        saving = Checkpointing.create(checkpoint, checkpoint_interval)
        counts = counts_of(corpus, words, self.settings, workers, progress, close_gaps=True)
        learner = GloVeLearner(counts, self.settings, workers)
        self.wv, self.losses = learner.result(is_last=False), []
        fit(self, learner, hooks, saving, progress)

    def _publish(self, result: KeyedVectors) -> None:
        self.wv = result
