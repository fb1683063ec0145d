"""Trains word2vec on this machine's cores."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastvec import _kernels, parallel
from fastvec.training import hot_rows, rows
from fastvec.training.epochs import Report, Tally
from fastvec.training.huffman import HuffmanTree
from fastvec.training.sampling import Plan, Sampler

# Multiply-adds in one task: some hundredths of a second, which bounds the wait for Ctrl-C.
TASK_WORK = 2e9
MAX_TASK_TOKENS = 1 << 16
LEAST_TASK_TOKENS = 1 << 12
LEAST_TASKS = 4  # For each thread, in one epoch.


class Weights(NamedTuple):
    """Aligned and padded. A loss that is not trained has no rows."""

    inputs: np.ndarray
    nodes: np.ndarray
    outputs: np.ndarray


@dataclass(frozen=True)
class Schedule:
    """The rate falls linearly over all the tokens of all the epochs."""

    first_rate: float
    last_rate: float
    epochs: int
    tokens: int

    def rate(self, epoch: int, position: float) -> float:
        return self.first_rate + (self.last_rate - self.first_rate) * (epoch + position / self.tokens) / self.epochs


class Worker:
    """One thread's state: its copies of the hot rows, and the kernel that trains through them."""

    def __init__(self, backend: "CpuBackend") -> None:
        kernel, settings = _kernels.vectorised("sgd"), backend.sampler.settings
        self._views = []
        for shared, due, policy in zip(backend.weights, backend.merge_schedules, backend.policies, strict=True):
            own = rows.aligned_copy(shared[: due[-1]])
            self._views.append(
                kernel.View(shared, own, rows.aligned_copy(own), due, *policy.caution(backend.workers))
            )
        scratch = rows.aligned_zeros(kernel.SCRATCH_ROWS, settings.vector_size)
        self._trainer = kernel.Trainer(
            *self._views, backend.tree, scratch, settings.vector_size, settings.sg, settings.cbow_mean
        )

    def train(self, plan: Plan, first_rate: float, last_rate: float, next_noise: int = 0) -> tuple[Tally, int]:
        """Return the tally, and the set of noise with which a later part of the same plan goes on."""
        *tally, next_noise = self._trainer.train(*plan, next_noise, first_rate, last_rate)
        return Tally(*tally), next_noise

    def merge(self) -> None:
        for view in self._views:
            view.merge()


class CpuBackend:
    """Threads take short stretches of the corpus in order, and update the same weights without locks."""

    def __init__(
        self, weights: Weights, tree: HuffmanTree | None, sampler: Sampler, schedule: Schedule, workers: int
    ) -> None:
        self.weights, self.tree, self.sampler, self.schedule = weights, tree, sampler, schedule
        settings, centres = sampler.settings, sampler.centre_shares
        inputs = sampler.context_size if settings.sg else 1
        outputs = (settings.negative and settings.negative + 1) + (centres @ tree.lengths if tree else 0)
        work = (3 * inputs * outputs + 2 * sampler.context_size) * rows.padded_width(settings.vector_size)
        share = max(schedule.tokens // (16 * workers), LEAST_TASK_TOKENS)
        self.task_tokens = int(max(1, min(TASK_WORK / work, MAX_TASK_TOKENS, share)))
        # Threads run side by side at the rates of neighbouring tasks, which must be close for the rate to fall.
        self.workers = max(1, min(workers, schedule.tokens // (LEAST_TASKS * self.task_tokens)))
        loads = [
            sampler.context_size * centres,
            inputs * tree.node_weights(centres) if tree else np.zeros(0),
            inputs * (centres + settings.negative * sampler.noise_shares) if settings.negative else np.zeros(0),
        ]
        self.policies = hot_rows.SKIP_GRAM if settings.sg and self.workers > 2 else hot_rows.CBOW
        self.merge_schedules = [
            hot_rows.merge_schedule(load, self.workers, policy)
            for load, policy in zip(loads, self.policies, strict=True)
        ]

    def run_epoch(self, epoch: int, seed: int, report: Report) -> None:
        states: dict[int, Worker] = {}

        def train(worker: int, span: tuple[int, int]) -> tuple[int, Tally]:
            if worker not in states:
                states[worker] = Worker(self)
            rates = (self.schedule.rate(epoch, position) for position in span)
            return span[1] - span[0], states[worker].train(self.sampler.plan(seed, *span), *rates)[0]

        tasks = parallel.spans(self.schedule.tokens, self.task_tokens)
        parallel.run(train, tasks, self.workers, lambda result: report(*result))
        for state in states.values():
            state.merge()
