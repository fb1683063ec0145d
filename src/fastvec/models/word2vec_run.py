"""One call of ``Word2Vec.train``: the working weights, and how the model is kept in step with them."""

import dataclasses
import functools
import logging
import math
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from typing import Any

import numpy as np

from fastvec.models.word2vec_history import History
from fastvec.models.word2vec_text import counts_by_model_id
from fastvec.runtime import storage
from fastvec.runtime.errors import DivergenceError, InputError
from fastvec.text.corpus import Corpus
from fastvec.training import padded
from fastvec.training.callbacks import Callbacks
from fastvec.training.checkpoint import Checkpoint, Checkpointing
from fastvec.training.epochs import Backend, Pass, diverged, epoch_tallies, run_epochs
from fastvec.training.network import OutputLayer
from fastvec.training.settings import Word2VecSettings
from fastvec.training.windows.backends import Placement
from fastvec.training.windows.job import Job, Weights
from fastvec.training.windows.sampling import Sampler

logger = logging.getLogger("fastvec")

# An untrained model loses ln 2 on each binary decision. One that loses twice that has diverged.
WORST_DECISION = 2 * math.log(2)
# So may a trained model on text that surprises it. Its weights then stay about as large as they were.
GROWTH = 2
# As in gensim, what a call of train gives for these stays with the model.
SCHEDULE = ("alpha", "min_alpha", "epochs")


def _reach(vectors: np.ndarray, *outputs: np.ndarray) -> float:
    """The most that one dimension can add to a score."""
    return padded.peak(vectors) * max(map(padded.peak, outputs))


class _Restartable(ExitStack):
    """A back end whose job can be replaced between two epochs."""

    def __init__(self, start: Callable[[Job], AbstractContextManager[Backend]]) -> None:
        super().__init__()
        self._start = start

    def take(self, job: Job) -> None:
        self.close()
        self._backend = self.enter_context(self._start(job))
        self.size = self._backend.size

    def run(self, work: Pass) -> None:
        self._backend.run(work)


class Run:
    """Training works on copies, so that queries meanwhile see whole epochs and a diverging run overwrites nothing."""

    def __init__(self, model: Any, corpus: Corpus, settings: Word2VecSettings, *, protect_old: bool = True) -> None:
        self._model, self._corpus, self._settings, self._protect_old = model, corpus, settings, protect_old
        self._state, self._published_epochs = Checkpoint(), 0
        if settings.min_alpha > settings.alpha:
            logger.warning("min_alpha is above alpha=%g, so the rate stays at %g.", settings.alpha, settings.min_alpha)

    def train(self, placement: Placement, saving: Checkpointing, callbacks: Callbacks) -> bool:
        """Return whether the text had something to train on."""
        model = self._model
        settings_before = model.settings.as_dict()
        vars(model).update({name: getattr(self._settings, name) for name in SCHEDULE})
        model.running_training_loss = 0.0
        try:
            callbacks.call("on_train_begin", model)
            self._take_model()
            if can_learn := self._can_learn():
                self._train(placement, saving, callbacks)
        except BaseException:
            vars(model).update(settings_before)  # A rate that diverged must not stay.
            raise
        callbacks.call("on_train_end", model)
        return can_learn

    def word_counts(self) -> tuple[int, int]:
        """How many tokens subsampling is expected to leave over all epochs, and how many there were."""
        kept = float(self._text_counts @ self._keep_probabilities())
        return round(kept * self._settings.epochs), len(self._corpus.ids) * self._settings.epochs

    def _take_model(self) -> None:
        """Note the state that the run starts from."""
        model = self._model
        self._settings, self._vocabulary = model.settings, model.wv.vocabulary
        model._check_ready(self._settings)
        self._vectors, self._lockf = model.wv.vectors, self._current_lockf()
        self._layer = model._layer.grown(self._vocabulary.counts, self._settings)  # For words that were added to wv.
        self._losses, self._history = list(model.losses), model._history
        self._model_ids = self._vocabulary.ids(self._corpus.all_words)
        self._text_counts = counts_by_model_id(self._corpus, self._model_ids, len(self._vocabulary))

    def _current_lockf(self) -> np.ndarray | None:
        lockf = self._model.wv._lockf()
        return None if lockf is None else lockf[: len(self._vocabulary)].copy()

    def _can_learn(self) -> bool:
        """As in gensim, a batch with nothing to learn from is no error."""
        if not self._text_counts.any():
            logger.warning("No word of this text is in the model's vocabulary, so nothing was trained.")
            return False
        if self._corpus.longest_sentence < 2:
            message = "No sentence has two words, so there is nothing to learn. A line or a list is a sentence."
            if not self._losses and len(self._corpus.ids) == self._model.corpus_total_words:  # It is the whole text.
                raise InputError(message)
            logger.warning(message)
            return False
        return True

    def _keep_probabilities(self) -> np.ndarray:
        return self._history.keep_probabilities(self._vocabulary.counts, self._settings.sample)

    def _job(self) -> Job:
        counts, corpus, settings = self._vocabulary.counts, self._corpus, self._settings
        keep = self._keep_probabilities()
        sampler = Sampler(self._model_ids, counts, corpus.longest_sentence, settings, keep, self._text_counts)
        freedom = self._lockf
        shares = self._history.step_shares(counts, self._text_counts, on_tree=settings.hs)
        if self._protect_old and shares is not None:
            freedom = shares if freedom is None else shares * freedom
        return Job.create(sampler, self._layer.tree, freedom, len(corpus.ids), len(self._losses))

    def _identity(self, lanes: int) -> dict[str, Any]:
        settings = self._settings.as_dict()
        del settings["min_count"]  # It acts through the words alone.
        return {
            "model": "Word2Vec",
            **settings,
            "deterministic": self._model.deterministic,
            "lanes": lanes,
            "corpus": storage.digest(self._corpus.fingerprint(), self._model_ids, self._vocabulary.words),
            "start": storage.digest(self._vectors, *self._layer.parts().values(), self._lockf, self._vocabulary.counts),
        }

    def _hand_over(self, vectors: np.ndarray, layer: OutputLayer, history: History) -> None:
        model = self._model
        if len(model.wv) > len(vectors):  # A callback has added words, which wait for the next run.
            vectors = np.concatenate([vectors, model.wv.vectors[len(vectors) :]])
        model.wv._hold(model.wv.vocabulary, vectors)
        model._layer, model._layer_words, model._history = layer, self._vocabulary, history

    def _publish(self, *, is_last: bool = False) -> None:
        """Bring the model up to date. It gets copies of the weights for as long as those go on changing."""
        model, width = self._model, self._settings.vector_size
        vectors = self._weights.inputs[:, :width].copy()
        if not padded.is_finite(vectors):
            raise diverged(self._settings.highest_rate)
        nodes, outputs = (matrix[:, :width] if is_last else matrix[:, :width].copy() for matrix in self._weights[1:])
        history = self._history.after_training(self._vocabulary.counts, self._text_counts)
        self._hand_over(vectors, dataclasses.replace(self._layer, nodes=nodes, outputs=outputs), history)
        tallies = epoch_tallies(self._state)
        model.losses = self._losses + [tally.mean for tally in tallies]
        # Callbacks written for gensim set this sum to 0 to see each epoch's own.
        model.running_training_loss += math.fsum(tally.loss for tally in tallies[self._published_epochs :])
        self._published_epochs = len(tallies)

    def _has_grown(self) -> bool:
        return not _reach(*self._weights) <= GROWTH * _reach(self._vectors, self._layer.nodes, self._layer.outputs)

    def _announce(self, callbacks: Callbacks, backend: _Restartable, name: str) -> None:
        """Call the hooks, and go on with the vectors, settings and ``vectors_lockf`` that they leave."""
        if not callbacks:
            return
        model = self._model
        callbacks.announce(model, self._publish, name)
        settings, lockf = model._settings(epochs=self._settings.epochs), self._current_lockf()
        model._check_shapes(settings)
        self._weights.inputs[:, : settings.vector_size] = model.wv.vectors[: len(self._vocabulary)]
        if settings != self._settings or storage.digest(lockf) != storage.digest(self._lockf):
            self._settings, self._lockf = settings, lockf
            factors = [1.0] if lockf is None else lockf.tolist()
            self._state.progress.changes = {"settings": settings.as_dict(), "lockf": factors}
            backend.take(self._job())

    def _repeat_changes(self) -> None:
        """A resumed run does not call the hooks of its past epochs again, but what they set still holds."""
        if changes := self._state.progress.changes:
            vars(self._model).update(changes["settings"])
            self._model.wv.vectors_lockf = np.array(changes["lockf"], np.float32)
            self._settings, self._lockf = self._model.settings, self._current_lockf()

    def _train(self, placement: Placement, saving: Checkpointing, callbacks: Callbacks) -> None:
        model, lockf_before = self._model, np.array(self._model.wv.vectors_lockf)
        self._weights = Weights(*map(padded.aligned_copy, (self._vectors, self._layer.nodes, self._layer.outputs)))
        try:
            with (
                saving.open(lambda: self._identity(placement.lanes), self._weights._asdict()) as self._state,
                _Restartable(lambda job: placement.start(job, self._corpus, self._weights)) as backend,
            ):
                self._repeat_changes()
                backend.take(self._job())
                run_epochs(
                    backend,
                    self._state,
                    self._settings.epochs,
                    announce=functools.partial(self._announce, callbacks, backend),
                    has_grown=self._has_grown,
                    unit="words",
                    alpha=self._settings.highest_rate,
                    worst_term=WORST_DECISION,
                    progress=model.progress,
                )
            self._publish(is_last=True)
        except BaseException as error:
            # With a checkpoint, the same call must find the same start in order to resume.
            if saving.folder is not None or isinstance(error, DivergenceError):
                self._hand_over(self._vectors, self._layer, self._history)
                model.losses, model.running_training_loss, model.wv.vectors_lockf = self._losses, 0.0, lockf_before
            elif isinstance(error, KeyboardInterrupt):
                self._publish(is_last=True)
            raise
        if not any(tally.predictions for tally in epoch_tallies(self._state)):
            warnings.warn(
                "Nothing was learnt: after min_count and subsampling, no sentence had two words. "
                "For so small a text, set sample=0 and min_count=1.",
                stacklevel=4,
            )
