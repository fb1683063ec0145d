"""One run of word2vec's family, as ``fit`` drives it: from a snapshot of a model to its new weights."""

import dataclasses
import logging
import math
from collections.abc import Callable
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec.runtime import storage
from fastvec.runtime.errors import InputError
from fastvec.text.corpus import Corpus
from fastvec.training import padded
from fastvec.training.fit import Learner
from fastvec.training.run_state import Epoch
from fastvec.training.windows.backends import Backend, BackendChoice
from fastvec.training.windows.batches import small_batch
from fastvec.training.windows.compacting import UsedRows
from fastvec.training.windows.history import History
from fastvec.training.windows.job import Job, Weights
from fastvec.training.windows.more_text import counts_by_model_id
from fastvec.training.windows.sampling import Noise, Sampler, noise_probabilities
from fastvec.training.windows.snapshot import Snapshot
from fastvec.training.windows.tags import Tags

logger = logging.getLogger("fastvec")

# A trained model may lose much on text that surprises it. Unless it has diverged, its weights grow less than this.
GROWTH = 2


def _largest_product(vectors: NDArray[np.float32], *outputs: NDArray[np.float32]) -> float:
    """The most that one dimension can add to a score."""
    return padded.peak(vectors) * max(map(padded.peak, outputs))


class Trained(NamedTuple):
    """New weights for the model that was ``base``: all of them, or only its ``rows``."""

    base: Snapshot
    rows: UsedRows | None
    weights: Weights
    history: History
    new_loss: float | None = None  # Summed over the epochs since the run's last result. Its start has none.
    extra_rows: NDArray[np.float32] | None = None  # As the base has them.


class WindowLearner(Learner[Trained]):
    """``current`` gives the model as it is, which callbacks may have changed."""

    start: Trained
    worst_term = 2 * math.log(2)  # Twice what an untrained model loses on a binary decision.

    def __init__(
        self,
        current: Callable[[], Snapshot],
        corpus: Corpus,
        choice: BackendChoice,
        *,
        protect_old: bool,
        whole: bool,
        tags: Tags | None = None,
    ) -> None:
        """With ``whole``, even a small batch trains on copies of all the rows, as in a checkpoint of fastvec 0.1.0."""
        self._current, self._corpus, self._choice = current, corpus, choice
        self._protect_old, self._whole = protect_old, whole
        self._tags = tags
        self._running, self._published_epochs = ExitStack(), 0
        self._backend: Backend | None = None

    def begin(self) -> bool:
        given = self._current()
        self._base = base = given.with_whole_layer()
        self.epochs, self.size, self.alpha = base.settings.epochs, len(self._corpus.ids), base.settings.highest_rate
        self._model_ids = base.vocabulary.ids(self._corpus.all_words)
        # A change to an n-gram reaches words that the text lacks, so no batch is small for such a model.
        is_whole = self._whole or base is not given or base.extra_rows is not None
        self._batch = None if is_whole else small_batch(base, self._model_ids, self.size)
        rows = self._batch.rows if self._batch else None
        self._words = rows.inputs if rows else np.arange(len(base.vocabulary))  # The model's id of each input row.
        self._settings, self._lockf = base.settings, base.lockf
        self._text_counts = counts_by_model_id(self._corpus, self._model_ids, len(self._words))
        if not self._can_learn():
            return False
        self.start = Trained(base, rows, base.matrices(rows), base.history, extra_rows=base.extra_rows)
        words, *outputs = self.start.weights
        inputs = [words] if base.extra_rows is None else [words, base.extra_rows]
        self._weights = Weights(padded.aligned_copy(*inputs), *map(padded.aligned_copy, outputs))
        self.arrays = self._weights._asdict()
        return True

    def _can_learn(self) -> bool:
        """As in gensim, a batch with nothing to learn from is no error."""
        if not self._text_counts.any():
            logger.warning("No word of this text is in the model's vocabulary, so nothing was trained.")
            return False
        if self._corpus.longest_sentence < 2 and not self._tags:
            message = "No sentence has two words, so there is nothing to learn. A line or a list is a sentence."
            if not self._base.past_epochs and self.size == self._base.counted_tokens:  # It is the whole text.
                raise InputError(message)
            logger.warning(message)
            return False
        return True

    def word_counts(self) -> tuple[int, int]:
        """How many tokens subsampling is expected to leave over all epochs, and how many there are."""
        return round(float(self._text_counts @ self._keep_probabilities()) * self.epochs), self.size * self.epochs

    def _keep_probabilities(self) -> NDArray[np.float64]:
        return self._base.history.keep_probabilities(self._base.vocabulary.counts, self._words, self._settings.sample)

    def identity(self) -> storage.Facts:
        start, settings = self._base, self._settings.as_dict()
        del settings["min_count"]  # It acts through the words alone.
        inputs = [start.vectors] if start.extra_rows is None else [start.vectors, start.extra_rows]
        tags = self._tags[:2] if self._tags else ()
        return {
            "model": "FastText" if start.ngrams else "Doc2Vec" if tags else "Word2Vec",
            **settings,
            "deterministic": self._choice.deterministic,
            "lanes": self._choice.partitions,
            "corpus": storage.digest(self._corpus.fingerprint(), self._model_ids, start.vocabulary.words, *tags),
            "start": storage.digest(*inputs, *start.layer.parts().values(), start.lockf, start.vocabulary.counts),
        }

    def _job(self) -> Job:
        base, settings, counts = self._base, self._settings, self._base.vocabulary.counts
        if self._batch:
            tree, noise = self._batch.tree, self._batch.noise
        else:
            tree = base.layer.tree.paths if base.layer.tree else None
            noise = Noise(noise_probabilities(counts, settings.ns_exponent))
        keep, longest = self._keep_probabilities(), self._corpus.longest_sentence
        tags = self._tags and self._tags._replace(vectors=self._weights.inputs[len(self._words) :])
        if (
            tags and tags.are_alone and tags.most() == 1
        ):  # For one input the two are the same, and CBOW's block is quicker.
            settings = dataclasses.replace(settings, sg=False)
        sampler = Sampler(self._model_ids, self._text_counts, keep, noise, longest, settings, tags)
        lockf = None if self._lockf is None else self._lockf[self._words]
        shares = base.history.step_shares(counts, self._words, self._text_counts, settings.hs)
        if self._protect_old and shares is not None:
            lockf = shares if lockf is None else shares * lockf
        composition, tag_loads = (
            base.ngrams.composition if base.ngrams else None,
            tags.shares(self._corpus.offsets) if tags else None,
        )
        return Job(sampler, tree, lockf, self.size, base.past_epochs, composition, tag_loads)

    def train(self, epoch: Epoch) -> None:
        if self._backend is None:
            self._backend = self._running.enter_context(self._choice.start(self._job(), self._corpus, self._weights))
        self._backend.run(epoch)

    def close(self) -> None:
        self._running.close()
        self._backend = None

    def follow_callbacks(self) -> None:
        now, words = self._current(), len(self._base.vocabulary)  # Words that were added wait for the next run.
        inputs = self._weights.inputs[:, : now.vectors.shape[1]]
        inputs[: len(self._words)] = now.vectors[self._words if self._batch else slice(words)]
        if now.ngrams and self._base.ngrams:
            inputs[words:] = now.ngrams.vectors[now.ngrams.buckets.searchsorted(self._base.ngrams.buckets)]
        if now.tag_vectors is not None:
            inputs[words:] = now.tag_vectors[: len(inputs) - words]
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
        inputs = [self.start.weights.inputs] + ([] if self.start.extra_rows is None else [self.start.extra_rows])
        before = max(_largest_product(rows, *self.start.weights[1:]) for rows in inputs)
        return not _largest_product(*self._weights) <= GROWTH * before

    def is_finite(self) -> bool:
        return padded.is_finite(self._weights.inputs)

    def result(self, *, is_last: bool) -> Trained:
        base, losses = self._base, self.progress.losses
        vectors, nodes, outputs = (matrix[:, : self._settings.vector_size] for matrix in self._weights)
        if is_last:
            vectors = padded.unpadded_in_place(self._weights.inputs, self._settings.vector_size)
        else:
            vectors, nodes, outputs = vectors.copy(), nodes.copy(), outputs.copy()
        history = base.history.after_training(base.vocabulary.counts, int(self._text_counts.sum()))
        new_loss, self._published_epochs = (
            math.fsum(loss.total for loss in losses[self._published_epochs :]),
            len(losses),
        )
        own, extra_rows = np.split(vectors, [len(self._words)])
        return Trained(base, self.start.rows, Weights(own, nodes, outputs), history, new_loss, extra_rows)
