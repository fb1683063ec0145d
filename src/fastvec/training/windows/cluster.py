"""Runs the rounds on Ray: one actor for each partition, which also merges every n-th row.

The weights are objects in Ray's store, and every call is a pure function of its arguments. So Ray itself can restart
an actor that dies and repeat its calls, and the result is the same.
"""

import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.training import patches as kernel
from fastvec.runtime.errors import InputError
from fastvec.text.corpus import Corpus
from fastvec.training import padded
from fastvec.training.run_state import Epoch
from fastvec.training.windows import rounds, staleness
from fastvec.training.windows.compacting import Rows
from fastvec.training.windows.job import Job, Weights

START_SECONDS = 300
RESTARTS = 20
# To recover a lost shard, Ray repeats all rounds since the driver last held the weights.
REMEMBERED_ROUNDS = 256

Remote = Any  # Ray's references to objects, which it swaps for their values in a call.


class Worker:
    """Methods that end in ``_for_each`` return one object for each worker."""

    def __init__(self, job: Job, partition: rounds.Partition, workers: int) -> None:
        self._job, self._partition, self._workers = job, partition, workers
        self._planned: dict[tuple[range, int, int], rounds.Chunk] = {}

    def process_id(self) -> int:
        return os.getpid()

    def _chunk(self, current: rounds.Round) -> tuple[rounds.Chunk, list[list[Rows]]]:
        """The chunk, and for each owner and matrix the places of its rows among the chunk's, by rising id."""
        moment = current.partitions, current.epoch, current.start
        if moment not in self._planned:
            self._planned = {moment: self._partition.chunk(self._job, current)}
        chunk, places = self._planned[moment], []
        for ids in chunk.ids:
            owners = ids % self._workers
            ends = np.bincount(owners, minlength=self._workers).cumsum()
            places.append(np.split(np.argsort(owners << 32 | ids), ends[:-1]))
        return chunk, [list(owned) for owned in zip(*places, strict=True)]

    def requests_for_each(self, current: rounds.Round) -> list[object]:
        chunk, places = self._chunk(current)
        requests = [[ids[at] // self._workers for ids, at in zip(chunk.ids, own, strict=True)] for own in places]
        return [*requests, None]

    def rows(self, shard: Weights, request: list[Rows]) -> list[NDArray[np.float32]]:
        return [matrix[ids] for matrix, ids in zip(shard, request, strict=True)]

    def rows_for_each(self, shard: Weights, *requests: list[Rows]) -> list[object]:
        return [*(self.rows(shard, request) for request in requests), None]

    def patches_for_each(self, current: rounds.Round, *deliveries: list[NDArray[np.float32]]) -> list[object]:
        """Train. After the patches comes the report."""
        chunk, places = self._chunk(current)
        weights = Weights(*(padded.aligned_zeros(len(ids), self._job.settings.vector_size) for ids in chunk.ids))
        for owned, delivery in zip(places, deliveries, strict=True):
            for matrix, at, values in zip(weights, owned, delivery, strict=True):
                matrix[at] = values
        loss, summed_rates = chunk.train(self._job, weights), chunk.summed_rates(self._job)
        patches = [
            [
                rounds.patch(ids[at] // self._workers, matrix[at], rates[at])
                for ids, matrix, rates, at in zip(chunk.ids, weights, summed_rates, owned, strict=True)
            ]
            for owned in places
        ]
        return [*patches, (chunk.tokens, loss)]

    def merged(self, current: rounds.Round, shard: Weights, *patches: list[rounds.Patch]) -> Weights:
        shard = Weights(*map(padded.aligned_copy, shard))
        for which, matrix in enumerate(shard):
            own = [partition[which] for partition in patches]
            kernel.apply_patches(matrix, own, 0, len(matrix), current.curvatures[which])
        return shard


class RayBackend:
    def __init__(self, ray: ModuleType, job: Job, corpus: Corpus, weights: Weights, workers: int) -> None:
        self._ray, self._job, self._weights = ray, job, weights
        self._probe = staleness.Probe(job)
        cores = min(1, int(100 * ray.cluster_resources().get("CPU", workers) / workers / 2) / 100 or 0.01)
        options = {"max_restarts": RESTARTS, "max_task_retries": RESTARTS, "scheduling_strategy": "SPREAD"}
        actor = ray.remote(num_cpus=cores, **options)(Worker)
        self._inputs = (
            ray.put(job),
            [ray.put(rounds.Partition(job, corpus, partition, workers)) for partition in range(workers)],
        )
        self.actors = [actor.remote(self._inputs[0], partition, workers) for partition in self._inputs[1]]

    def wait_for_actors(self) -> None:
        try:
            self._ray.get([actor.process_id.remote() for actor in self.actors], timeout=START_SECONDS)
        except self._ray.exceptions.GetTimeoutError as error:
            raise InputError(f"Ray did not start the workers within {START_SECONDS} s. Are its CPUs free?") from error

    def _exchange(self, method: str, arguments: list[Remote]) -> list[Remote]:
        """Call every actor. Item ``i`` of the result lists what they all have for actor ``i``."""
        calls = [getattr(actor, method).options(num_returns=len(self.actors) + 1) for actor in self.actors]
        return list(zip(*(call.remote(*own) for call, own in zip(calls, arguments, strict=True)), strict=True))

    def _curvatures(self, shards: list[Remote]) -> list[staleness.Curvature]:
        """From each actor's part of the probed rows, put back in the order that one machine has them in."""
        count = len(shards)
        requests = ([ids[ids % count == at] // count for ids in self._probe.ids] for at in range(count))
        calls = zip(self.actors, shards, requests, strict=True)
        probed = self._ray.get([actor.rows.remote(shard, request) for actor, shard, request in calls])
        matrices = []
        for ids, parts in zip(self._probe.ids, zip(*probed, strict=True), strict=True):
            matrices.append(np.concatenate(parts)[np.argsort(np.argsort(ids % count, kind="stable"))])
        return self._probe.curvatures(matrices)

    def _round(self, epoch: Epoch, current: rounds.Round, shards: list[Remote]) -> list[Remote]:
        *requests, _ = self._exchange("requests_for_each", [(current,)] * len(shards))
        arguments = [(shard, *own) for shard, own in zip(shards, requests, strict=True)]
        *deliveries, _ = self._exchange("rows_for_each", arguments)
        *patches, reports = self._exchange("patches_for_each", [(current, *own) for own in deliveries])
        shards = [
            actor.merged.remote(current, shard, *own)
            for actor, shard, own in zip(self.actors, shards, patches, strict=True)
        ]
        for report in self._ray.get(list(reports)):
            epoch.report(*report)
        return shards

    def _scatter(self) -> list[Remote]:
        count = len(self.actors)
        return [self._ray.put(Weights(*(matrix[at::count].copy() for matrix in self._weights))) for at in range(count)]

    def _collect(self, shards: list[Remote]) -> None:
        for at, shard in enumerate(self._ray.get(shards)):
            for matrix, values in zip(self._weights, shard, strict=True):
                matrix[at :: len(shards)] = values

    def run(self, epoch: Epoch) -> None:
        shards = self._scatter()
        rounds_left = rounds.schedule(self._job, len(shards), epoch, lambda: self._curvatures(shards))
        for number, current in enumerate(itertools.chain.from_iterable(rounds_left), 1):
            shards = self._round(epoch, current, shards)
            if number % REMEMBERED_ROUNDS == 0:
                self._collect(shards)
                shards = self._scatter()
        self._collect(shards)


@contextmanager
def backend(ray: ModuleType, job: Job, corpus: Corpus, weights: Weights, workers: int) -> Iterator[RayBackend]:
    running = RayBackend(ray, job, corpus, weights, workers)
    try:
        running.wait_for_actors()
        yield running
    finally:
        for actor in running.actors:
            ray.kill(actor)
