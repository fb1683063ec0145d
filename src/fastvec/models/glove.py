"""GloVe (Pennington, Socher and Manning, 2014): vectors whose products fit the logarithms of co-occurrence counts."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastvec._kernels.training import factors, sampling
from fastvec.models.base import VectorModel, counts_of
from fastvec.runtime import parallel, storage
from fastvec.runtime.files import PathLike
from fastvec.runtime.sparse import Csr
from fastvec.text.vocabulary import Word
from fastvec.training import checkpoint as checkpoints
from fastvec.training import padded
from fastvec.training.callbacks import Callbacks
from fastvec.training.epochs import Pass, Tally, diverged, epoch_tallies, run_epochs
from fastvec.training.settings import Settings
from fastvec.vectors.keyed_vectors import KeyedVectors

TASK_WORK = 1 << 23  # Cells times dimensions.
# Cells are shuffled in runs, which keeps a run's row in the cache and needs no shuffled copy of the matrix.
RUN_CELLS = 16
LEAST_RUNS = 1 << 16
MOST_RUNS = 1 << 24  # Beyond this the runs grow, so that a matrix on disk is read in long pieces.
LOSS_GROWTH = 100  # An epoch that loses so many times what vectors of zeros would has diverged.


@dataclass(frozen=True)
class GloVeSettings(Settings):
    vector_size: int
    window: int
    min_count: int
    weighting: str
    x_max: float
    exponent: float
    context_weight: float
    alpha: float
    epochs: int
    seed: int


class GloVeBackend:
    """Threads take runs of cells in random order, and update the same weights without locks."""

    def __init__(self, counts: Csr, settings: GloVeSettings, workers: int) -> None:
        words, width = counts.shape[0], settings.vector_size
        padded.require_matrices(7, words, width)
        self.vectors = padded.aligned_zeros(4 * words, width).reshape(2, words, 2, -1)
        self.biases = np.zeros((2, words, 2), np.float32)
        start = padded.uniform(settings.seed, 2 * words, width + 1, 0.5 / width).reshape(2, words, -1)
        self.vectors[:, :, 0, :width], self.biases[:, :, 0] = start[:, :, :width], start[:, :, width]
        self.vectors[:, :, 1], self.biases[:, :, 1] = 1, 1

        values = counts.data
        values = values if values.dtype in (np.int32, np.int64, np.float32) else values.astype(float, copy=False)
        self.cells = counts.indptr.astype(np.int64), np.ascontiguousarray(counts.indices), np.ascontiguousarray(values)
        self.size, self._settings, self._workers = len(values), settings, workers
        self._run = max(min(RUN_CELLS, self.size // LEAST_RUNS), -(-self.size // MOST_RUNS))
        self._task_runs = max(TASK_WORK // padded.padded_width(width) // self._run, 1)

    def worst_term(self) -> float:
        return LOSS_GROWTH * (1 + np.log(max(float(self.cells[2].max()), 1)) ** 2)

    def run(self, work: Pass) -> None:
        kernel, settings = factors, self._settings
        runs = -(-self.size // self._run)
        seed = padded.epoch_seed(settings.seed, work.epoch)

        def train(_: int, span: tuple[int, int]) -> tuple[int, Tally]:
            starts = sampling.shuffled(runs, *span, seed) * self._run
            words, contexts, counts = kernel.gather_runs(*self.cells, starts, self._run)
            weights = np.minimum(counts / np.float32(settings.x_max), 1) ** np.float32(settings.exponent)
            loss = kernel.glove_steps(
                self.vectors, self.biases, words, contexts, np.log(counts), weights, settings.alpha
            )
            return len(counts), Tally(loss, len(counts), len(counts))

        parallel.run(train, work.spans(runs, self._task_runs), self._workers, lambda result: work.report(*result))


class GloVe(VectorModel):
    """Trains GloVe on a corpus, or on a square matrix of counts with its ``words``.

    A cell with the count x weighs ``min(x / x_max, 1) ** exponent``, and ``alpha`` is AdaGrad's rate. ``wv`` holds
    each word's vector plus ``context_weight`` times its context vector. At 1, as in Stanford's program, words that
    occur together come out as near as words that stand in for each other.
    """

    KIND, SETTINGS = "GloVe", GloVeSettings

    def __init__(
        self,
        corpus: Any,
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
        callbacks: Iterable[Any] = (),
        checkpoint: PathLike | None = None,
        checkpoint_interval: float = checkpoints.INTERVAL,
        progress: bool | None = None,
    ) -> None:
        self.settings = GloVeSettings(
            vector_size, window, min_count, weighting, x_max, exponent, context_weight, alpha, epochs, seed
        )
        workers, hooks = parallel.resolve_workers(workers), Callbacks(callbacks)
        saving = checkpoints.Checkpointing.create(checkpoint, checkpoint_interval)
        counts, vocabulary, tokenizer = counts_of(corpus, words, self.settings, workers, progress, close_gaps=True)
        backend = GloVeBackend(counts, self.settings, workers)

        def identity() -> dict[str, Any]:
            return {"model": self.KIND, **self.settings.as_dict(), "corpus": storage.digest(*backend.cells)}

        def publish() -> None:
            vectors = (
                backend.vectors[0, :, 0, :vector_size]
                + np.float32(context_weight) * backend.vectors[1, :, 0, :vector_size]
            )
            if not padded.is_finite(vectors):
                raise diverged(alpha)
            self.wv = KeyedVectors._holding(vocabulary, vectors, tokenizer)
            self.losses = [tally.mean for tally in epoch_tallies(state)]

        announce = functools.partial(hooks.announce, self, publish)
        with saving.open(identity, {"vectors": backend.vectors, "biases": backend.biases}) as state:
            announce("on_train_begin")
            run_epochs(
                backend,
                state,
                epochs,
                announce=announce,
                unit="cells",
                alpha=alpha,
                worst_term=backend.worst_term(),
                progress=progress,
            )
        publish()
        hooks.call("on_train_end", self)
