"""Chooses where word2vec's family trains: on threads, in deterministic rounds, or on Ray."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

from fastvec.runtime import checks, parallel
from fastvec.runtime.errors import import_extra
from fastvec.text.corpus import Corpus
from fastvec.training.run_state import Epoch
from fastvec.training.windows import cluster, ray_connection, rounds
from fastvec.training.windows.job import Job, Weights
from fastvec.training.windows.threads import ThreadsBackend

BACKENDS = ("cpu", "ray")


class Backend(Protocol):
    def run(self, epoch: Epoch) -> None:
        """Train on ``epoch.spans(...)``. On return, the weights hold all that was learnt."""


@dataclass(frozen=True)
class BackendChoice:
    backend: str
    deterministic: bool
    workers: int
    partitions: int  # How many parts the corpus is cut into for rounds, or 0 where training is not in rounds.

    @classmethod
    def create(cls, backend: str, deterministic: bool, workers: int | None, tokens: int = 0) -> "BackendChoice":
        """Without the corpus's ``tokens``, rounds have the fewest partitions, as they always had in fastvec 0.1.0."""
        deterministic = checks.flag("deterministic", deterministic)
        if checks.choice("backend", backend, BACKENDS) != "ray":
            partitions = rounds.partitions_for(tokens) if deterministic else 0
            return cls(backend, deterministic, parallel.resolve_workers(workers), partitions)
        import_extra("ray", "ray")
        workers = parallel.resolve_workers(rounds.PARTITIONS if workers in (None, -1) else workers)
        return cls(backend, deterministic, workers, rounds.PARTITIONS if deterministic else workers)

    @contextmanager
    def start(self, job: Job, corpus: Corpus, weights: Weights) -> Iterator[Backend]:
        if self.backend == "ray":
            with (
                ray_connection.connection() as ray,
                cluster.backend(ray, job, corpus, weights, self.partitions) as actors,
            ):
                yield actors
        elif self.deterministic:
            yield rounds.RoundsBackend(job, corpus, weights, self.partitions, self.workers)
        else:
            yield ThreadsBackend(job, corpus, weights, self.workers)
