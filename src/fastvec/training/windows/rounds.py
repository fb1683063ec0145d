"""Trains word2vec in rounds, whose result does not depend on threads or timing.

The corpus is cut into lanes. In a round, each lane trains private copies of the rows that its next stretch of text
touches. Each row's changes are then combined in the order of the lanes. Only as many lanes share a round as
``staleness`` allows, so a run starts with one at a time, and a short run stays so.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fastvec._kernels.training import huffman
from fastvec._kernels.training import patches as kernel
from fastvec.runtime import parallel
from fastvec.text.corpus import Corpus
from fastvec.training import padded
from fastvec.training.epochs import Pass, Tally
from fastvec.training.huffman import Paths
from fastvec.training.windows import staleness
from fastvec.training.windows.compacting import compact
from fastvec.training.windows.job import Job, Trainer, Weights, row_loads
from fastvec.training.windows.sampling import Plan, Text

LANES = 8
STRETCH_TOKENS = 1 << 15


class Patch(NamedTuple):
    """New values for some rows of a matrix: that of row ``ids[i]`` is ``values[places[i]]``. The ids rise.

    ``rates[i]`` sums the rates of the updates that led to it.
    """

    ids: np.ndarray
    places: np.ndarray
    values: np.ndarray
    rates: np.ndarray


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

    def summed_rates(self, job: Job) -> list[np.ndarray]:
        """Of each row's updates. They are counted here, since a rare word may fill a whole stretch."""
        inputs, nodes, outputs = map(len, self.ids)
        centres = np.bincount(self.plan.words[self.plan.first : self.plan.last], minlength=max(inputs, outputs))
        rates = centres * np.mean(self.rates)
        paths = (
            huffman.path_weights(self.tree.paths, self.tree.lengths, rates[:inputs], nodes) if self.tree else rates[:0]
        )
        return row_loads(job.sampler, rates, paths, job.sampler.noise_shares[self.ids[2]] * rates.sum())


class Round(NamedTuple):
    """Some lanes train at once. Each goes on from where it stands when ``start`` tokens of the epoch are done."""

    lanes: range
    epoch: int
    start: int
    stop: int
    rates: tuple[float, float]
    curvatures: list[staleness.Curvature]


def turns(job: Job, lanes: int, work: Pass, measure: Callable[[], list[staleness.Curvature]]) -> Iterator[list[Round]]:
    """The rest of an epoch. In each list of rounds, every lane trains one stretch."""
    # A round also takes some time for each word of the vocabulary, which a large one repays with longer stretches.
    stretch = min(max(STRETCH_TOKENS, len(job.sampler.centre_shares) // 4), 4 * job.most_task_tokens())
    load = staleness.typical_load(job)
    # A checkpoint of format version 1 has a number of rounds as its position, which is less than its tokens.
    work.position = max(work.position, work.done)
    for start, stop in work.spans(job.tokens, lanes * stretch):
        curvatures = measure()
        drift = load * curvatures[0].drift(job.rate(work.epoch, start / job.tokens))
        together = int(staleness.most_positions(job.age(work.epoch, start), drift) / stretch)
        count = math.ceil(lanes / max(together, 1))
        cuts = [lanes * number // count for number in range(count + 1)]
        rates = {cut: job.rate(work.epoch, (start + (stop - start) * cut / lanes) / job.tokens) for cut in cuts}
        yield [
            Round(range(first, last), work.epoch, start, stop, (rates[first], rates[last]), curvatures)
            for first, last in itertools.pairwise(cuts)
        ]


class Lane:
    """One of ``lanes`` equal parts of the corpus."""

    def __init__(self, job: Job, corpus: Corpus, lane: int, lanes: int) -> None:
        self.number, self.start, self.stop = lane, job.tokens * lane // lanes, job.tokens * (lane + 1) // lanes
        self.text = Text(corpus.ids, corpus.offsets).around(self.start, self.stop, job.settings.window)

    def plan(self, job: Job, current: Round) -> tuple[Plan, int]:
        """Its windows in this round, if it has a part in it, and the number of their tokens."""
        start, stop = (self.start + (self.stop - self.start) * at // job.tokens for at in (current.start, current.stop))
        stop = stop if self.number in current.lanes else start
        return job.sampler.plan(self.text, job.seed(current.epoch), start, stop), stop - start

    def stretch(self, job: Job, current: Round) -> Stretch:
        plan, tokens = self.plan(job, current)
        tree, words, nodes, outputs = compact(plan, job.tree, len(job.sampler.centre_shares))
        return Stretch(
            plan, tree, (words, nodes, outputs if job.settings.negative else words[:0]), current.rates, tokens
        )


def patch(ids: np.ndarray, values: np.ndarray, rates: np.ndarray) -> Patch:
    places = np.argsort(ids, kind="stable")
    return Patch(ids[places], places, values, rates[places])


def apply_patches(
    matrix: np.ndarray, patches: Sequence[Patch], span: tuple[int, int], curvature: staleness.Curvature
) -> None:
    kernel.apply_patches(matrix, list(patches), *span, curvature)


class RoundsBackend:
    def __init__(self, job: Job, corpus: Corpus, weights: Weights, workers: int) -> None:
        self._job, self._weights, self._workers, self.size = job, weights, workers, job.tokens
        self._lanes = [Lane(job, corpus, lane, LANES) for lane in range(LANES)]
        self._probe = staleness.Probe(job)
        self._copies = [[matrix[:0] for matrix in weights] for _ in self._lanes]

    def _train(self, lane: int, current: Round) -> tuple[int, Tally, list[Patch]]:
        stretch, copies = self._lanes[lane].stretch(self._job, current), self._copies[lane - current.lanes.start]
        for at, (matrix, ids) in enumerate(zip(self._weights, stretch.ids, strict=True)):
            if len(copies[at]) < len(ids):
                copies[at] = padded.aligned_zeros(len(ids) * 5 // 4, matrix.shape[1])
            kernel.gather(matrix, ids, copies[at])
        tally = stretch.train(self._job, Weights(*copies))
        return stretch.tokens, tally, list(map(patch, stretch.ids, copies, stretch.summed_rates(self._job)))

    def _round(self, work: Pass, current: Round) -> None:
        results: list[tuple[int, Tally, list[Patch]]] = []
        parallel.run(lambda _, lane: self._train(lane, current), current.lanes, self._workers, results.append)
        tasks = []
        for which, (matrix, curvature) in enumerate(zip(self._weights, current.curvatures, strict=True)):
            patches = [patches[which] for _, _, patches in results]
            cuts = [0, *patches[0].ids[:: max(len(patches[0].ids) // self._workers + 1, 1024)][1:], len(matrix)]
            tasks += [(matrix, patches, span, curvature) for span in itertools.pairwise(cuts) if len(matrix)]
        parallel.run(lambda _, task: apply_patches(*task), tasks, self._workers)
        for tokens, tally, _ in results:
            work.report(tokens, tally)

    def _one_by_one(self, work: Pass, rounds: list[Round]) -> None:
        """Lanes that train alone need no copies. The result is the same, and a second thread plans ahead."""
        job = self._job
        trainer = Trainer.alone(self._weights, job.tree, job.freedom, job.settings)

        def plan(_: int, current: Round) -> tuple[Plan, int, Round]:
            return *self._lanes[current.lanes.start].plan(job, current), current

        def train(planned: tuple[Plan, int, Round]) -> None:
            plan, tokens, current = planned
            work.report(tokens, trainer.train(plan, *current.rates)[0])

        parallel.run(plan, rounds, min(self._workers, 2), train)

    def run(self, work: Pass) -> None:
        for rounds in turns(self._job, len(self._lanes), work, lambda: self._probe.measure(self._weights)):
            if len(rounds) == len(self._lanes):
                self._one_by_one(work, rounds)
            else:
                for current in rounds:
                    self._round(work, current)
