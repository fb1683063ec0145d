"""Trains word2vec in rounds, whose result does not depend on threads or timing.

The corpus is cut into lanes. In a round, each lane trains private copies of the rows that its next stretch of text
touches. Each row's changes are then combined in the order of the lanes.
"""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastvec import _kernels, parallel
from fastvec.text.corpus import Corpus
from fastvec.training import rows
from fastvec.training.compacting import compact
from fastvec.training.epochs import Pass, Tally
from fastvec.training.huffman import Paths
from fastvec.training.job import Job, Trainer, Weights
from fastvec.training.sampling import Plan, Text

LANES = 8
LEAST_ROUNDS = 32  # In one epoch. Lanes know nothing of each other within a round, so few rounds learn badly.
STRETCH_TOKENS = 1 << 15
LEAST_STRETCH_TOKENS = 64
THREADED_TOKENS = 1 << 18
# The share of a row's error that one update corrects, over the rate. Too low a figure lets the lanes overshoot. For
# skip-gram's noise rows too high a one does harm as well: the inputs then take on the direction that those share.
CURVATURE = 100.0
SKIP_GRAM_NOISE_CURVATURE = 0.05
FULL_SHARES = 16


class Patch(NamedTuple):
    """New values for some rows of a matrix: that of row ``ids[i]`` is ``values[places[i]]``. The ids rise."""

    ids: np.ndarray
    places: np.ndarray
    values: np.ndarray


class Stretch(NamedTuple):
    """A lane's work in one round, renumbered for matrices that hold only the rows ``ids``."""

    plan: Plan
    tree: Paths | None
    ids: tuple[np.ndarray, np.ndarray, np.ndarray]
    rates: tuple[float, float]
    tokens: int

    def train(self, job: Job, weights: Weights) -> Tally:
        freedom = None if job.freedom is None else job.freedom[self.ids[0]]
        return Trainer.alone(weights, self.tree, freedom, job.settings).train(self.plan, *self.rates)[0]


def round_count(job: Job, lanes: int) -> int:
    # A round also takes some time for each word of the vocabulary, which a large one repays with longer stretches.
    longest = min(max(STRETCH_TOKENS, len(job.sampler.centre_shares) // 4), 4 * job.most_task_tokens())
    tokens = job.tokens / lanes
    return max(math.ceil(tokens / longest), min(LEAST_ROUNDS, math.ceil(tokens / LEAST_STRETCH_TOKENS)))


def stiffness(job: Job, lanes: int, epoch: int, number: int) -> list[float]:
    """For each matrix: times a row's load, about the share of its error that one lane corrects in this round."""
    rounds = round_count(job, lanes)
    curvatures = CURVATURE, CURVATURE, SKIP_GRAM_NOISE_CURVATURE if job.settings.sg else CURVATURE
    return [curvature * job.rate(epoch, number / rounds) * job.tokens / lanes / rounds for curvature in curvatures]


class Lane:
    """One of ``lanes`` equal parts of the corpus."""

    def __init__(self, job: Job, corpus: Corpus, lane: int, lanes: int) -> None:
        self.rounds = round_count(job, lanes)
        self.start, self.stop = job.tokens * lane // lanes, job.tokens * (lane + 1) // lanes
        self.text = Text(corpus.ids, corpus.offsets).around(self.start, self.stop, job.settings.window)

    def stretch(self, job: Job, epoch: int, number: int) -> Stretch:
        start, stop = (self.start + (self.stop - self.start) * at // self.rounds for at in (number, number + 1))
        plan = job.sampler.plan(self.text, job.seed(epoch), start, stop)
        tree, words, nodes, outputs = compact(plan, job.tree, len(job.sampler.centre_shares))
        rates = job.rate(epoch, number / self.rounds), job.rate(epoch, (number + 1) / self.rounds)
        return Stretch(plan, tree, (words, nodes, outputs if job.settings.negative else words[:0]), rates, stop - start)


def patch(ids: np.ndarray, values: np.ndarray) -> Patch:
    places = np.argsort(ids, kind="stable")
    return Patch(ids[places], places, values)


def apply_patches(
    matrix: np.ndarray, patches: Sequence[Patch], span: tuple[int, int], loads: np.ndarray, stiffness: float
) -> None:
    _kernels.vectorised("patches").apply_patches(matrix, list(patches), *span, loads, stiffness, FULL_SHARES)


class RoundsBackend:
    def __init__(self, job: Job, corpus: Corpus, weights: Weights, workers: int) -> None:
        self._job, self._weights, self.size = job, weights, job.tokens
        self._workers = workers if job.tokens >= THREADED_TOKENS else 1
        self._lanes = [Lane(job, corpus, lane, LANES) for lane in range(LANES)]
        self._copies = [[matrix[:0] for matrix in weights] for _ in self._lanes]

    def _train(self, lane: int, epoch: int, number: int) -> tuple[int, Tally, list[Patch]]:
        stretch, copies = self._lanes[lane].stretch(self._job, epoch, number), self._copies[lane]
        for at, (matrix, ids) in enumerate(zip(self._weights, stretch.ids, strict=True)):
            if len(copies[at]) < len(ids):
                copies[at] = rows.aligned_zeros(len(ids) * 5 // 4, matrix.shape[1])
            _kernels.vectorised("patches").gather(matrix, ids, copies[at])
        return stretch.tokens, stretch.train(self._job, Weights(*copies)), list(map(patch, stretch.ids, copies))

    def _round(self, work: Pass, number: int) -> None:
        results: list[tuple[int, Tally, list[Patch]]] = []
        parallel.run(lambda _, lane: self._train(lane, work.epoch, number), range(LANES), self._workers, results.append)
        tasks, stiff = [], stiffness(self._job, LANES, work.epoch, number)
        for which, (matrix, loads) in enumerate(zip(self._weights, self._job.loads, strict=True)):
            patches = [patches[which] for _, _, patches in results]
            cuts = [0, *patches[0].ids[:: max(len(patches[0].ids) // self._workers + 1, 1024)][1:], len(matrix)]
            tasks += [(matrix, patches, span, loads, stiff[which]) for span in itertools.pairwise(cuts) if len(matrix)]
        parallel.run(lambda _, task: apply_patches(*task), tasks, self._workers)
        for tokens, tally, _ in results:
            work.report(tokens, tally)

    def run(self, work: Pass) -> None:
        for number, _ in work.spans(self._lanes[0].rounds, 1):
            self._round(work, number)
