"""Runs the rounds on Ray: one actor for each lane, which also merges every n-th row.

The weights are objects in Ray's store, and every call is a pure function of its arguments. So Ray itself can restart
an actor that dies and repeat its calls, and the result is the same.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from fastvec.errors import InputError
from fastvec.text.corpus import Corpus
from fastvec.training import rounds, rows
from fastvec.training.epochs import Pass
from fastvec.training.job import Job, Weights

START_SECONDS = 300
RESTARTS = 20
# To recover a lost shard, Ray repeats all rounds since the driver last held the weights.
REMEMBERED_ROUNDS = 256


class LaneWorker:
    """Methods that end in ``_for_each`` return one object for each worker."""

    def __init__(self, job: Job, lane: rounds.Lane, number: int, workers: int) -> None:
        self._job, self._lane, self._workers = job, lane, workers
        self._loads = [loads[number::workers].copy() for loads in job.loads]
        self._planned: dict[tuple[int, int], rounds.Stretch] = {}

    def process_id(self) -> int:
        return os.getpid()

    def _stretch(self, moment: tuple[int, int]) -> tuple[rounds.Stretch, list[list[np.ndarray]]]:
        """The stretch, and for each owner and matrix the places of its rows among the stretch's, by rising id."""
        if moment not in self._planned:
            self._planned = {moment: self._lane.stretch(self._job, *moment)}
        stretch, places = self._planned[moment], []
        for ids in stretch.ids:
            owners = ids % self._workers
            ends = np.bincount(owners, minlength=self._workers).cumsum()
            places.append(np.split(np.argsort(owners << 32 | ids), ends[:-1]))
        return stretch, [list(owned) for owned in zip(*places, strict=True)]

    def wishes_for_each(self, moment: tuple[int, int]) -> list[Any]:
        stretch, places = self._stretch(moment)
        return [
            *([ids[at] // self._workers for ids, at in zip(stretch.ids, owned, strict=True)] for owned in places),
            None,
        ]

    def rows_for_each(self, shard: Weights, *wishes: list[np.ndarray]) -> list[Any]:
        return [*([matrix[ids] for matrix, ids in zip(shard, wish, strict=True)] for wish in wishes), None]

    def patches_for_each(self, moment: tuple[int, int], *deliveries: list[np.ndarray]) -> list[Any]:
        """Train. After the patches comes the report."""
        stretch, places = self._stretch(moment)
        weights = Weights(*(rows.aligned_zeros(len(ids), self._job.settings.vector_size) for ids in stretch.ids))
        for owned, delivery in zip(places, deliveries, strict=True):
            for matrix, at, values in zip(weights, owned, delivery, strict=True):
                matrix[at] = values
        tally = stretch.train(self._job, weights)
        patches = [
            [
                rounds.patch(ids[at] // self._workers, matrix[at])
                for ids, matrix, at in zip(stretch.ids, weights, owned, strict=True)
            ]
            for owned in places
        ]
        return [*patches, (stretch.tokens, tally)]

    def merged(self, moment: tuple[int, int], shard: Weights, *patches: list[rounds.Patch]) -> Weights:
        shard, stiffness = Weights(*map(rows.aligned_copy, shard)), rounds.stiffness(self._job, self._workers, *moment)
        for which, matrix in enumerate(shard):
            rounds.apply_patches(
                matrix, [lane[which] for lane in patches], (0, len(matrix)), self._loads[which], stiffness[which]
            )
        return shard


class RayBackend:
    def __init__(self, ray: Any, job: Job, corpus: Corpus, weights: Weights, workers: int) -> None:
        self._ray, self._job, self._weights, self.size = ray, job, weights, job.tokens
        cores = min(1, int(100 * ray.cluster_resources().get("CPU", workers) / workers / 2) / 100 or 0.01)
        options = {"max_restarts": RESTARTS, "max_task_retries": RESTARTS, "scheduling_strategy": "SPREAD"}
        actor = ray.remote(num_cpus=cores, **options)(LaneWorker)
        self._inputs = ray.put(job), [ray.put(rounds.Lane(job, corpus, lane, workers)) for lane in range(workers)]
        self.actors = [actor.remote(self._inputs[0], lane, at, workers) for at, lane in enumerate(self._inputs[1])]

    def wait_for_actors(self) -> None:
        try:
            self._ray.get([actor.process_id.remote() for actor in self.actors], timeout=START_SECONDS)
        except self._ray.exceptions.GetTimeoutError as error:
            raise InputError(f"Ray did not start the workers within {START_SECONDS} s. Are its CPUs free?") from error

    def _exchange(self, method: str, arguments: list[Any]) -> list[Any]:
        """Call every actor. Item ``i`` of the result lists what they all have for actor ``i``."""
        calls = [getattr(actor, method).options(num_returns=len(self.actors) + 1) for actor in self.actors]
        return list(zip(*(call.remote(*own) for call, own in zip(calls, arguments, strict=True)), strict=True))

    def _round(self, work: Pass, number: int, shards: list[Any]) -> list[Any]:
        moment = work.epoch, number
        *wishes, _ = self._exchange("wishes_for_each", [(moment,)] * len(shards))
        *deliveries, _ = self._exchange(
            "rows_for_each", [(shard, *own) for shard, own in zip(shards, wishes, strict=True)]
        )
        *patches, reports = self._exchange("patches_for_each", [(moment, *own) for own in deliveries])
        shards = [
            actor.merged.remote(moment, shard, *own)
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
        for number, _ in work.spans(rounds.round_count(self._job, len(shards)), 1):
            shards = self._round(work, number, shards)
            if (number + 1) % REMEMBERED_ROUNDS == 0:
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
