"""One run of word2vec's family, as ``fit`` drives it: from a snapshot of a model to the next."""

import dataclasses
import logging
import math
from collections.abc import Callable
from contextlib import ExitStack

import numpy as np
from numpy.typing import NDArray

from fastvec.runtime import storage
from fastvec.runtime.errors import InputError
from fastvec.text.corpus import Corpus
from fastvec.training import padded
from fastvec.training.epochs import Epoch
from fastvec.training.fit import Learner
from fastvec.training.windows.backends import Backend, BackendChoice
from fastvec.training.windows.job import Job, Weights
from fastvec.training.windows.more_text import counts_by_model_id
from fastvec.training.windows.sampling import Sampler
from fastvec.training.windows.snapshot import Snapshot

logger = logging.getLogger("fastvec")

# A trained model may lose much on text that surprises it. Unless it has diverged, its weights grow less than this.
GROWTH = 2


def _largest_product(vectors: NDArray[np.float32], *outputs: NDArray[np.float32]) -> float:
    """The most that one dimension can add to a score."""
    return padded.peak(vectors) * max(map(padded.peak, outputs))


class WindowLearner(Learner[Snapshot]):
    """``current`` gives the model as it is, which callbacks may have changed."""

    start: Snapshot
    worst_term = 2 * math.log(2)  # Twice what an untrained model loses on a binary decision.

    def __init__(
        self, current: Callable[[], Snapshot], corpus: Corpus, choice: BackendChoice, protect_old: bool
    ) -> None:
        self._current, self._corpus, self._choice, self._protect_old = current, corpus, choice, protect_old
        self._running, self._published_epochs = ExitStack(), 0
        self._backend: Backend | None = None

    def begin(self) -> bool:
        self.start = start = self._current().with_whole_layer()
        self._settings, self._lockf = start.settings, start.lockf
        self.epochs, self.size, self.alpha = start.settings.epochs, len(self._corpus.ids), start.settings.highest_rate
        self._model_ids = start.vocabulary.ids(self._corpus.all_words)
        self._text_counts = counts_by_model_id(self._corpus, self._model_ids, len(start.vocabulary))
        if not self._can_learn():
            return False
        self._weights = Weights(*map(padded.aligned_copy, (start.vectors, start.layer.nodes, start.layer.outputs)))
        self.arrays = self._weights._asdict()
        return True

    def _can_learn(self) -> bool:
        """As in gensim, a batch with nothing to learn from is no error."""
        if not self._text_counts.any():
            logger.warning("No word of this text is in the model's vocabulary, so nothing was trained.")
            return False
        if self._corpus.longest_sentence < 2:
            message = "No sentence has two words, so there is nothing to learn. A line or a list is a sentence."
            if not self.start.past_epochs and self.size == self.start.counted_tokens:  # It is the whole text.
                raise InputError(message)
            logger.warning(message)
            return False
        return True

    def word_counts(self) -> tuple[int, int]:
        """How many tokens subsampling is expected to leave over all epochs, and how many there are."""
        return round(float(self._text_counts @ self._keep_probabilities()) * self.epochs), self.size * self.epochs

    def _keep_probabilities(self) -> NDArray[np.float64]:
        return self.start.history.keep_probabilities(self.start.vocabulary.counts, self._settings.sample)

    def identity(self) -> storage.Facts:
        start, settings = self.start, self._settings.as_dict()
        del settings["min_count"]  # It acts through the words alone.
        return {
            "model": "Word2Vec",
            **settings,
            "deterministic": self._choice.deterministic,
            "lanes": self._choice.partitions,
            "corpus": storage.digest(self._corpus.fingerprint(), self._model_ids, start.vocabulary.words),
            "start": storage.digest(start.vectors, *start.layer.parts().values(), start.lockf, start.vocabulary.counts),
        }

    def _job(self) -> Job:
        start, settings, lockf = self.start, self._settings, self._lockf
        counts, longest = start.vocabulary.counts, self._corpus.longest_sentence
        sampler = Sampler(self._model_ids, counts, longest, settings, self._keep_probabilities(), self._text_counts)
        shares = start.history.step_shares(counts, self._text_counts, on_tree=settings.hs)
        if self._protect_old and shares is not None:
            lockf = shares if lockf is None else shares * lockf
        return Job(sampler, start.layer.tree, lockf, self.size, start.past_epochs)

    def train(self, epoch: Epoch) -> None:
        if self._backend is None:
            self._backend = self._running.enter_context(self._choice.start(self._job(), self._corpus, self._weights))
        self._backend.run(epoch)

    def close(self) -> None:
        self._running.close()
        self._backend = None

    def follow_callbacks(self) -> None:
        now, words = self._current(), len(self.start.vocabulary)  # Words that were added wait for the next run.
        self._weights.inputs[:, : now.vectors.shape[1]] = now.vectors[:words]
        settings = dataclasses.replace(now.settings, epochs=self.epochs)
        lockf = None if now.lockf is None else now.lockf[:words]
        if settings != self._settings or storage.digest(lockf) != storage.digest(self._lockf):
            self._settings, self._lockf, self.alpha = settings, lockf, settings.highest_rate
            self.progress.changes = {
                "settings": settings.as_dict(),
                "lockf": [1.0] if lockf is None else lockf.tolist(),
            }
            self.close()

    def has_grown(self) -> bool:
        before = _largest_product(self.start.vectors, self.start.layer.nodes, self.start.layer.outputs)
        return not _largest_product(*self._weights) <= GROWTH * before

    def is_finite(self) -> bool:
        return padded.is_finite(self._weights.inputs)

    def result(self, *, is_last: bool) -> Snapshot:
        start, losses = self.start, self.progress.losses
        vectors, nodes, outputs = (matrix[:, : self._settings.vector_size] for matrix in self._weights)
        if not is_last:
            nodes, outputs = nodes.copy(), outputs.copy()
        new_losses, self._published_epochs = losses[self._published_epochs :], len(losses)
        return dataclasses.replace(
            start,
            vectors=vectors.copy(),
            layer=dataclasses.replace(start.layer, nodes=nodes, outputs=outputs),
            history=start.history.after_training(start.vocabulary.counts, self._text_counts),
            new_loss=math.fsum(loss.total for loss in new_losses),
        )
