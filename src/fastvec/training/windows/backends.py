"""Chooses where and how word2vec trains."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from fastvec.runtime import checks, parallel
from fastvec.runtime.errors import import_extra
from fastvec.text.corpus import Corpus
from fastvec.training.epochs import Backend
from fastvec.training.windows import cluster, ray_connection, rounds
from fastvec.training.windows.job import Job, Weights
from fastvec.training.windows.threads import CpuBackend

BACKENDS = ("cpu", "ray")


@dataclass(frozen=True)
class Placement:
    backend: str
    deterministic: bool
    workers: int

    @classmethod
    def create(cls, backend: str, deterministic: bool, workers: int | None) -> "Placement":
        if checks.choice("backend", backend, BACKENDS) == "ray":
            import_extra("ray", "ray")
        count = rounds.LANES if backend == "ray" and workers in (None, -1) else parallel.resolve_workers(workers)
        return cls(backend, checks.flag("deterministic", deterministic), count)

    @property
    def lanes(self) -> int:
        """How many lanes the rounds have, or 0 where training is not in rounds."""
        return rounds.LANES if self.deterministic else self.workers if self.backend == "ray" else 0

    @contextmanager
    def start(self, job: Job, corpus: Corpus, weights: Weights) -> Iterator[Backend]:
        if self.backend == "ray":
            with ray_connection.connection() as ray, cluster.backend(ray, job, corpus, weights, self.lanes) as backend:
                yield backend
        elif self.deterministic:
            yield rounds.RoundsBackend(job, corpus, weights, self.workers)
        else:
            yield CpuBackend(job, corpus, weights, self.workers)
