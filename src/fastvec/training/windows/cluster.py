"""Runs the rounds on Ray: one actor for each lane, which also merges every n-th row.

The weights are objects in Ray's store, and every call is a pure function of its arguments. So Ray itself can restart
an actor that dies and repeat its calls, and the result is the same.
"""

import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from fastvec.runtime.errors import InputError
from fastvec.text.corpus import Corpus
from fastvec.training import padded
from fastvec.training.epochs import Pass
from fastvec.training.windows import rounds, staleness
from fastvec.training.windows.job import Job, Weights

START_SECONDS = 300
RESTARTS = 20
# To recover a lost shard, Ray repeats all rounds since the driver last held the weights.
REMEMBERED_ROUNDS = 256


class LaneWorker:
    """Methods that end in ``_for_each`` return one object for each worker."""

    def __init__(self, job: Job, lane: rounds.Lane, workers: int) -> None:
        self._job, self._lane, self._workers = job, lane, workers
        self._planned: dict[tuple[range, int, int], rounds.Stretch] = {}

    def process_id(self) -> int:
        return os.getpid()

    def _stretch(self, current: rounds.Round) -> tuple[rounds.Stretch, list[list[np.ndarray]]]:
        """The stretch, and for each owner and matrix the places of its rows among the stretch's, by rising id."""
        moment = current.lanes, current.epoch, current.start
        if moment not in self._planned:
            self._planned = {moment: self._lane.stretch(self._job, current)}
        stretch, places = self._planned[moment], []
        for ids in stretch.ids:
            owners = ids % self._workers
            ends = np.bincount(owners, minlength=self._workers).cumsum()
            places.append(np.split(np.argsort(owners << 32 | ids), ends[:-1]))
        return stretch, [list(owned) for owned in zip(*places, strict=True)]

    def wishes_for_each(self, current: rounds.Round) -> list[Any]:
        stretch, places = self._stretch(current)
        return [
            *([ids[at] // self._workers for ids, at in zip(stretch.ids, owned, strict=True)] for owned in places),
            None,
        ]

    def rows(self, shard: Weights, wish: list[np.ndarray]) -> list[np.ndarray]:
        return [matrix[ids] for matrix, ids in zip(shard, wish, strict=True)]

    def rows_for_each(self, shard: Weights, *wishes: list[np.ndarray]) -> list[Any]:
        return [*(self.rows(shard, wish) for wish in wishes), None]

    def patches_for_each(self, current: rounds.Round, *deliveries: list[np.ndarray]) -> list[Any]:
        """Train. After the patches comes the report."""
        stretch, places = self._stretch(current)
        weights = Weights(*(padded.aligned_zeros(len(ids), self._job.settings.vector_size) for ids in stretch.ids))
        for owned, delivery in zip(places, deliveries, strict=True):
            for matrix, at, values in zip(weights, owned, delivery, strict=True):
                matrix[at] = values
        tally, summed_rates = stretch.train(self._job, weights), stretch.summed_rates(self._job)
        patches = [
            [
                rounds.patch(ids[at] // self._workers, matrix[at], rates[at])
                for ids, matrix, rates, at in zip(stretch.ids, weights, summed_rates, owned, strict=True)
            ]
            for owned in places
        ]
        return [*patches, (stretch.tokens, tally)]

    def merged(self, current: rounds.Round, shard: Weights, *patches: list[rounds.Patch]) -> Weights:
        shard = Weights(*map(padded.aligned_copy, shard))
        for which, matrix in enumerate(shard):
            own = [lane[which] for lane in patches]
            rounds.apply_patches(matrix, own, (0, len(matrix)), current.curvatures[which])
        return shard


class RayBackend:
    def __init__(self, ray: Any, job: Job, corpus: Corpus, weights: Weights, workers: int) -> None:
        self._ray, self._job, self._weights, self.size = ray, job, weights, job.tokens
        self._probe = staleness.Probe(job)
        cores = min(1, int(100 * ray.cluster_resources().get("CPU", workers) / workers / 2) / 100 or 0.01)
        options = {"max_restarts": RESTARTS, "max_task_retries": RESTARTS, "scheduling_strategy": "SPREAD"}
        actor = ray.remote(num_cpus=cores, **options)(LaneWorker)
        self._inputs = ray.put(job), [ray.put(rounds.Lane(job, corpus, lane, workers)) for lane in range(workers)]
        self.actors = [actor.remote(self._inputs[0], lane, workers) for lane in self._inputs[1]]

    def wait_for_actors(self) -> None:
        try:
            self._ray.get([actor.process_id.remote() for actor in self.actors], timeout=START_SECONDS)
        except self._ray.exceptions.GetTimeoutError as error:
            raise InputError(f"Ray did not start the workers within {START_SECONDS} s. Are its CPUs free?") from error

    def _exchange(self, method: str, arguments: list[Any]) -> list[Any]:
        """Call every actor. Item ``i`` of the result lists what they all have for actor ``i``."""
        calls = [getattr(actor, method).options(num_returns=len(self.actors) + 1) for actor in self.actors]
        return list(zip(*(call.remote(*own) for call, own in zip(calls, arguments, strict=True)), strict=True))

    def _curvatures(self, shards: list[Any]) -> list[staleness.Curvature]:
        """From each actor's part of the probed rows, put back in the order that one machine has them in."""
        count = len(shards)
        wishes = ([ids[ids % count == at] // count for ids in self._probe.ids] for at in range(count))
        calls = zip(self.actors, shards, wishes, strict=True)
        probed = self._ray.get([actor.rows.remote(shard, wish) for actor, shard, wish in calls])
        matrices = []
        for ids, parts in zip(self._probe.ids, zip(*probed, strict=True), strict=True):
            matrices.append(np.concatenate(parts)[np.argsort(np.argsort(ids % count, kind="stable"))])
        return self._probe.curvatures(matrices)

    def _round(self, work: Pass, current: rounds.Round, shards: list[Any]) -> list[Any]:
        *wishes, _ = self._exchange("wishes_for_each", [(current,)] * len(shards))
        *deliveries, _ = self._exchange(
            "rows_for_each", [(shard, *own) for shard, own in zip(shards, wishes, strict=True)]
        )
        *patches, reports = self._exchange("patches_for_each", [(current, *own) for own in deliveries])
        shards = [
            actor.merged.remote(current, shard, *own)
            for actor, shard, own in zip(self.actors, shards, patches, strict=True)
        ]
        for report in self._ray.get(list(reports)):
            work.report(*report)
        return shards

    def _scatter(self) -> list[Any]:
        count = len(self.actors)
        return [self._ray.put(Weights(*(matrix[at::count].copy() for matrix in self._weights))) for at in range(count)]

    def _collect(self, shards: list[Any]) -> None:
        for at, shard in enumerate(self._ray.get(shards)):
            for matrix, values in zip(self._weights, shard, strict=True):
                matrix[at :: len(shards)] = values

    def run(self, work: Pass) -> None:
        shards = self._scatter()
        turns = rounds.turns(self._job, len(shards), work, lambda: self._curvatures(shards))
        for number, current in enumerate(itertools.chain.from_iterable(turns), 1):
            shards = self._round(work, current, shards)
            if number % REMEMBERED_ROUNDS == 0:
                self._collect(shards)
                shards = self._scatter()
        self._collect(shards)


@contextmanager
def backend(ray: Any, job: Job, corpus: Corpus, weights: Weights, workers: int) -> Iterator[RayBackend]:
    running = RayBackend(ray, job, corpus, weights, workers)
    try:
        running.wait_for_actors()
        yield running
    finally:
        for actor in running.actors:
            ray.kill(actor)
