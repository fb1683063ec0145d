"""Trains word2vec in rounds, whose result does not depend on threads or timing.

The corpus is cut into partitions, as in Spark's word2vec. In a round, each partition trains private copies of the rows
that its next chunk of text touches. Each row's changes are then combined in the order of the partitions. Only as many
partitions share a round as ``staleness`` allows, so a run starts with one at a time, and a short run stays so.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.training import patches as kernel
from fastvec.runtime import parallel
from fastvec.text.corpus import Corpus
from fastvec.training import padded
from fastvec.training.huffman import Paths
from fastvec.training.run_state import Epoch, Loss
from fastvec.training.windows import staleness
from fastvec.training.windows.compacting import Rows, UsedRows, compact, compact_parts
from fastvec.training.windows.composition import Composition
from fastvec.training.windows.job import Job, Weights, node_shares, row_loads
from fastvec.training.windows.sampling import Plan, Text
from fastvec.training.windows.subwords import trainer_for

PARTITIONS, MAX_PARTITIONS = 8, 64
PARTITION_TOKENS = 1 << 21  # A corpus that has so many for each of more partitions gets those.
# Copying and combining rows costs less for each token of a longer chunk, so chunks grow as far as staleness allows.
CHUNK_TOKENS, MAX_CHUNK_GROWTH = 1 << 15, 8


def _power_of_two_below(number: float) -> int:
    return 1 << max(int(number), 1).bit_length() - 1


def partitions_for(tokens: int) -> int:
    return min(max(_power_of_two_below(tokens / PARTITION_TOKENS), PARTITIONS), MAX_PARTITIONS)


class Patch(NamedTuple):
    """New values for some rows of a matrix: that of row ``ids[i]`` is ``values[places[i]]``. The ids rise.

    ``rates[i]`` sums the rates of the updates that led to it.
    """

    ids: Rows
    places: Rows
    values: NDArray[np.float32]
    rates: NDArray[np.float64]


class Chunk(NamedTuple):
    """A partition's work in one round, renumbered for matrices that hold only the rows ``ids``."""

    plan: Plan
    tree: Paths | None
    ids: UsedRows
    rates: tuple[float, float]
    tokens: int
    composition: Composition | None = None

    @property
    def words(self) -> Rows:
        """Those of the text. Their own rows come first among the inputs."""
        return self.ids.inputs[: len(self.composition.offsets) - 1] if self.composition else self.ids.inputs

    def train(self, job: Job, weights: Weights) -> Loss:
        lockf = None if job.lockf is None else job.lockf[self.words]
        return trainer_for(job, weights, self.tree, lockf, self.composition).train(self.plan, *self.rates)[0]

    def summed_rates(self, job: Job) -> list[NDArray[np.float64]]:
        """Of each row's updates. They are counted here, since a rare word may fill a whole chunk."""
        centres = np.bincount(self.plan.words[self.plan.first : self.plan.last], minlength=len(self.words))
        rates = centres * np.mean(self.rates)
        noise = job.sampler.noise.shares[self.ids.outputs] * rates.sum()
        loads = row_loads(job.sampler, rates, node_shares(self.tree, rates), noise)
        return [self.composition.spread(loads[0]), *loads[1:]] if self.composition else loads


class Round(NamedTuple):
    """Some partitions train at once. Each goes on from where it stands when ``start`` tokens of the epoch are done."""

    partitions: range
    epoch: int
    start: int
    stop: int
    rates: tuple[float, float]
    curvatures: list[staleness.Curvature]


def schedule(
    job: Job, partitions: int, epoch: Epoch, measure: Callable[[], list[staleness.Curvature]]
) -> Iterator[list[Round]]:
    """The rest of an epoch. In each list of rounds, every partition trains one chunk."""
    # A round also takes some time for each word of the vocabulary, which a large one repays with longer chunks.
    longest = 4 * job.most_task_tokens()
    shortest = min(max(CHUNK_TOKENS, len(job.sampler.centre_shares) // 4), longest)
    load = staleness.typical_load(job)
    curvatures: list[staleness.Curvature] = []
    together = 1

    def size(start: int) -> int:
        nonlocal curvatures, together
        curvatures = measure()
        drift = load * curvatures[0].drift(job.rate(epoch.number, start / job.tokens))
        allowed = float(staleness.most_positions(job.age(epoch.number, start), drift))
        # Other numbers of partitions would leave some of 2, 4 or 8 threads idle.
        together = partitions if allowed >= partitions * shortest else _power_of_two_below(allowed / shortest)
        return partitions * max(min(int(allowed / together), MAX_CHUNK_GROWTH * shortest, longest), shortest)

    # A checkpoint of format version 1 has a number of rounds as its position, which is less than its tokens.
    epoch.position = max(epoch.position, epoch.done)
    for start, stop in epoch.spans(job.tokens, size):
        count = math.ceil(partitions / together)
        cuts = [partitions * number // count for number in range(count + 1)]
        rates = {cut: job.rate(epoch.number, (start + (stop - start) * cut / partitions) / job.tokens) for cut in cuts}
        yield [
            Round(range(first, last), epoch.number, start, stop, (rates[first], rates[last]), curvatures)
            for first, last in itertools.pairwise(cuts)
        ]


class Partition:
    """One of ``partitions`` equal parts of the corpus."""

    def __init__(self, job: Job, corpus: Corpus, partition: int, partitions: int) -> None:
        self.number = partition
        self.start, self.stop = job.tokens * partition // partitions, job.tokens * (partition + 1) // partitions
        self.text = Text(corpus.ids, corpus.offsets).around(self.start, self.stop, job.settings.window)

    def plan(self, job: Job, current: Round) -> tuple[Plan, int]:
        """Its windows in this round, if it has a part in it, and the number of their tokens."""
        start, stop = (self.start + (self.stop - self.start) * at // job.tokens for at in (current.start, current.stop))
        stop = stop if self.number in current.partitions else start
        return job.plan(self.text, current.epoch, start, stop), stop - start

    def chunk(self, job: Job, current: Round) -> Chunk:
        plan, tokens = self.plan(job, current)
        ids, tree = compact(plan.words, plan.noise, job.tree, len(job.sampler.noise.shares))
        inputs, composition = compact_parts(ids.inputs, job.composition)
        return Chunk(plan, tree, ids._replace(inputs=inputs), current.rates, tokens, composition)


def patch(ids: Rows, values: NDArray[np.float32], rates: NDArray[np.float64]) -> Patch:
    places = np.argsort(ids, kind="stable")
    return Patch(ids[places], places, values, rates[places])


class RoundsBackend:
    def __init__(self, job: Job, corpus: Corpus, weights: Weights, partitions: int, workers: int) -> None:
        self._job, self._weights, self._workers = job, weights, workers
        self._partitions = [Partition(job, corpus, number, partitions) for number in range(partitions)]
        self._probe = staleness.Probe(job)
        self._copies = [[matrix[:0] for matrix in weights] for _ in self._partitions]

    def _train(self, partition: int, current: Round) -> tuple[int, Loss, list[Patch]]:
        chunk = self._partitions[partition].chunk(self._job, current)
        copies = self._copies[partition - current.partitions.start]
        for at, (matrix, ids) in enumerate(zip(self._weights, chunk.ids, strict=True)):
            if len(copies[at]) < len(ids):
                copies[at] = padded.aligned_zeros(len(ids) * 5 // 4, matrix.shape[1])
            kernel.gather(matrix, ids, copies[at])
        loss = chunk.train(self._job, Weights(*copies))
        return chunk.tokens, loss, list(map(patch, chunk.ids, copies, chunk.summed_rates(self._job)))

    def _round(self, epoch: Epoch, current: Round) -> None:
        results: list[tuple[int, Loss, list[Patch]]] = []
        parallel.run(
            lambda _, partition: self._train(partition, current), current.partitions, self._workers, results.append
        )
        tasks = []
        for which, (matrix, curvature) in enumerate(zip(self._weights, current.curvatures, strict=True)):
            patches = [patches[which] for _, _, patches in results]
            cuts = [0, *patches[0].ids[:: max(len(patches[0].ids) // self._workers + 1, 1024)][1:], len(matrix)]
            tasks += [(matrix, patches, *span, curvature) for span in itertools.pairwise(cuts) if len(matrix)]
        parallel.run(lambda _, task: kernel.apply_patches(*task), tasks, self._workers)
        for tokens, loss, _ in results:
            epoch.report(tokens, loss)

    def _one_by_one(self, epoch: Epoch, rounds: list[Round]) -> None:
        """Partitions that train alone need no copies. The result is the same, and a second thread plans ahead."""
        job = self._job
        trainer = trainer_for(job, self._weights, job.tree, job.lockf, job.composition)

        def plan(_: int, current: Round) -> tuple[Plan, int, Round]:
            return *self._partitions[current.partitions.start].plan(job, current), current

        def train(planned: tuple[Plan, int, Round]) -> None:
            plan, tokens, current = planned
            epoch.report(tokens, trainer.train(plan, *current.rates)[0])

        parallel.run(plan, rounds, min(self._workers, 2), train)

    def run(self, epoch: Epoch) -> None:
        for rounds in schedule(self._job, len(self._partitions), epoch, lambda: self._probe.measure(self._weights)):
            if len(rounds) == len(self._partitions):
                self._one_by_one(epoch, rounds)
            else:
                for current in rounds:
                    self._round(epoch, current)
