"""One call of ``Word2Vec.train``: the working weights, and how the model is kept in step with them."""

import dataclasses
import functools
import logging
import math
import warnings
from typing import Any

import numpy as np

from fastvec import storage
from fastvec.errors import DivergenceError, InputError
from fastvec.text.corpus import Corpus
from fastvec.training import rows
from fastvec.training.backends import Placement
from fastvec.training.callbacks import Callbacks
from fastvec.training.checkpoint import Checkpoint, Checkpointing
from fastvec.training.epochs import diverged, epoch_tallies, run_epochs
from fastvec.training.job import Job, Weights
from fastvec.training.sampling import Sampler, keep_probabilities
from fastvec.training.settings import Word2VecSettings

logger = logging.getLogger("fastvec")

# An untrained model loses ln 2 on each binary decision. One that loses twice that has diverged.
WORST_DECISION = 2 * math.log(2)
# So may a trained model on text that surprises it. Its weights then stay about as large as they were.
GROWTH = 2


def _reach(vectors: np.ndarray, *outputs: np.ndarray) -> float:
    """The most that one dimension can add to a score."""
    return rows.peak(vectors) * max(map(rows.peak, outputs))


class Run:
    """Training works on copies, so that queries meanwhile see whole epochs and a diverging run overwrites nothing."""

    def __init__(self, model: Any, corpus: Corpus, model_ids: np.ndarray, settings: Word2VecSettings) -> None:
        model._check_shapes(settings)
        longest_sentence = corpus.longest_sentence
        if longest_sentence < 2:
            raise InputError("No sentence has two words, so there is nothing to learn. A line or a list is a sentence.")
        if not (model_ids >= 0).any():
            raise InputError("No word of this text is in the model's vocabulary.")
        self._model, self._corpus, self._model_ids, self._settings = model, corpus, model_ids, settings
        self._sampler = Sampler(model_ids, model.wv.vocabulary.counts, longest_sentence, settings)
        self._state, self._published_epochs = Checkpoint(), 0
        if settings.min_alpha > settings.alpha:
            logger.warning("min_alpha is above alpha=%g, so the rate stays at %g.", settings.alpha, settings.min_alpha)

    def _identity(self, job: Job, lanes: int) -> dict[str, Any]:
        vocabulary, layer = self._model.wv.vocabulary, self._layer
        return {
            "model": "Word2Vec",
            **self._settings.as_dict(),
            "deterministic": self._model.deterministic,
            "lanes": lanes,
            "corpus": storage.digest(self._corpus.fingerprint(), self._model_ids, vocabulary.words),
            "start": storage.digest(self._vectors, *layer.parts().values(), job.freedom, vocabulary.counts),
        }

    def _publish(self) -> None:
        model, width = self._model, self._settings.vector_size
        vectors = self._weights.inputs[:, :width].copy()
        if not rows.is_finite(vectors):
            raise diverged(self._settings.highest_rate)
        model.wv._hold(model.wv.vocabulary, vectors)
        nodes, outputs = (matrix[:, :width] for matrix in self._weights[1:])
        model._layer = dataclasses.replace(self._layer, nodes=nodes, outputs=outputs)
        tallies = epoch_tallies(self._state)
        model.losses = self._losses + [tally.mean for tally in tallies]
        # Callbacks written for gensim set this sum to 0 to see each epoch's own.
        model.running_training_loss += math.fsum(tally.loss for tally in tallies[self._published_epochs :])
        self._published_epochs = len(tallies)

    def _has_grown(self) -> bool:
        return not _reach(*self._weights) <= GROWTH * _reach(self._vectors, self._layer.nodes, self._layer.outputs)

    def _announce(self, callbacks: Callbacks, name: str) -> None:
        if callbacks:
            callbacks.announce(self._model, self._publish, name)
            self._model._check_shapes(self._settings)
            self._weights.inputs[:, : self._settings.vector_size] = self._model.wv.vectors  # It may have changed them.

    def train(self, placement: Placement, saving: Checkpointing, callbacks: Callbacks) -> None:
        model, settings = self._model, self._settings
        model.running_training_loss = 0.0
        callbacks.call("on_train_begin", model)
        model._check_shapes(settings)
        self._vectors, self._layer, self._losses = model.wv.vectors, model._layer, list(model.losses)
        self._weights = Weights(*map(rows.aligned_copy, (self._vectors, self._layer.nodes, self._layer.outputs)))
        job = Job.create(self._sampler, self._layer.tree, model.wv._freedom(), len(self._corpus.ids), len(self._losses))
        try:
            with (
                saving.open(lambda: self._identity(job, placement.lanes), self._weights._asdict()) as self._state,
                placement.start(job, self._corpus, self._weights) as backend,
            ):
                run_epochs(
                    backend,
                    self._state,
                    settings.epochs,
                    announce=functools.partial(self._announce, callbacks),
                    has_grown=self._has_grown,
                    unit="words",
                    alpha=settings.highest_rate,
                    worst_term=WORST_DECISION,
                    progress=model.progress,
                )
            self._publish()
        except BaseException as error:
            # With a checkpoint, the same call must find the same start in order to resume.
            if saving.folder is not None or isinstance(error, DivergenceError):
                model.wv._hold(model.wv.vocabulary, self._vectors)
                model._layer, model.losses = self._layer, self._losses
                model.running_training_loss = 0.0
            elif isinstance(error, KeyboardInterrupt):
                self._publish()
            raise
        if not any(tally.predictions for tally in epoch_tallies(self._state)):
            warnings.warn(
                "Nothing was learnt: after min_count and subsampling, no sentence had two words. "
                "For so small a text, set sample=0 and min_count=1.",
                stacklevel=4,
            )
        callbacks.call("on_train_end", model)

    def word_counts(self) -> tuple[int, int]:
        """How many tokens subsampling is expected to leave over all epochs, and how many there were."""
        seen, keep = (
            self._corpus.vocabulary.counts,
            keep_probabilities(self._model.wv.vocabulary.counts, self._settings.sample),
        )
        ids = self._model_ids[: len(seen)]
        kept = float(np.sum(seen[ids >= 0] * keep[ids[ids >= 0]]))
        return round(kept * self._settings.epochs), len(self._corpus.ids) * self._settings.epochs
