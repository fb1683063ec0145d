"""Trains a vector for each new document against a model that stays as it is."""

import dataclasses
import functools

import numpy as np
import xxhash
from numpy.typing import NDArray

from fastvec._kernels.text import Ids
from fastvec._kernels.training import sampling
from fastvec.runtime import parallel
from fastvec.text.corpus import Corpus
from fastvec.training import padded
from fastvec.training.windows.job import Trainer, Weights
from fastvec.training.windows.sampling import Noise, Sampler, Text, noise_probabilities
from fastvec.training.windows.snapshot import Snapshot
from fastvec.training.windows.tags import PlannedTags

TASK_TOKENS = 1 << 15  # Of all epochs together.
PLAN_TOKENS = 1 << 16
ONE_TAG = np.zeros(1, np.int32)


class Inference:
    """All that happens to a document follows from the model and its own words, so no batch or thread can change it."""

    def __init__(self, model: Snapshot) -> None:
        model = model.with_whole_layer()
        self._is_alone, self._vocabulary, counts = model.settings.sg, model.vocabulary, model.vocabulary.counts
        self._settings = settings = dataclasses.replace(model.settings, sg=False)
        every_word, noise = np.arange(len(counts)), Noise(noise_probabilities(counts, settings.ns_exponent))
        keep = model.history.keep_probabilities(counts, every_word, settings.sample)
        self._sampler = Sampler(every_word.astype(np.int32), counts, keep, noise, 2**31, settings)
        self._weights, tree = Weights(*map(padded.aligned_copy, model.matrices(None))), model.layer.tree
        self._tree = tree.paths if tree else None

    def _infer(
        self, trainer: Trainer, text: Text, vector: NDArray[np.float32], epochs: int, rates: tuple[float, float]
    ) -> None:
        """As many epochs at a time as fit in a plan, each as a copy of the text."""
        size, width = len(text.ids), self._settings.vector_size
        seed = xxhash.xxh3_64_intdigest(text.ids.tobytes(), self._settings.seed)
        vector[0, :width] = sampling.uniform(width, seed) / width
        first_rate, slope = rates[0], (rates[1] - rates[0]) / (epochs * size)
        for first, last in parallel.spans(epochs, max(PLAN_TOKENS // size, 1)):
            copies = np.arange(last - first)[:, None] * size + text.offsets[1:]
            repeated = Text(np.tile(text.ids, last - first), np.append(0, copies))
            for start, stop in parallel.spans(len(repeated.ids), PLAN_TOKENS):
                plan = self._sampler.plan(repeated, (seed + first) % 2**64, start, stop)
                spans = np.zeros((len(plan.words), 2), np.int64)
                spans[:, 1] = 1
                if self._is_alone:
                    plan.reach.fill(0)
                before, after = (first_rate + slope * (first * size + at) for at in (start, stop))
                trainer.train(plan._replace(tags=PlannedTags(spans, ONE_TAG, vector)), before, after)

    def vectors(self, corpus: Corpus, epochs: int, rates: tuple[float, float], workers: int) -> NDArray[np.float32]:
        """A document without a known word gets zeros."""
        corpus.check_ids()
        words, documents = corpus.ids_in(self._vocabulary), corpus.document_offsets
        vectors = padded.aligned_zeros(len(documents) - 1, self._settings.vector_size)
        trainer_of = functools.cache(
            lambda _: Trainer(self._weights, self._tree, None, self._settings, frozen_outputs=True)
        )

        def work(worker: int, span: tuple[int, int]) -> None:
            offsets = corpus.offsets[documents[span[0]] : documents[span[1]] + 1]
            ids: Ids = words[corpus.ids[offsets[0] : offsets[-1]]]
            offsets, ids = np.append(0, (ids >= 0).cumsum())[offsets - offsets[0]], ids[ids >= 0]
            bounds = (documents[span[0] : span[1] + 1] - documents[span[0]]).tolist()
            for row, first, last in zip(range(*span), bounds, bounds[1:], strict=False):
                if (start := offsets[first]) < offsets[last]:
                    text = Text(ids[start : offsets[last]], offsets[first : last + 1] - start)
                    self._infer(trainer_of(worker), text, vectors[row : row + 1], epochs, rates)

        parallel.run(work, parallel.balanced(corpus.offsets[documents], TASK_TOKENS // epochs + 1), workers)
        return vectors[:, : self._settings.vector_size].copy()
