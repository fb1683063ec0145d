"""Trains word2vec on this machine's cores, as fast as they go."""

import functools

from fastvec._kernels.training import sgd
from fastvec.runtime import parallel
from fastvec.text.corpus import Corpus
from fastvec.training import padded
from fastvec.training.epochs import Pass, Tally
from fastvec.training.windows.hot_rows import HotRows, Schedule
from fastvec.training.windows.job import Job, Trainer, Weights
from fastvec.training.windows.sampling import Text

MAX_TASK_TOKENS = 1 << 16
LEAST_TASK_TOKENS = 1 << 12
# For each thread. Threads train at the rates of their own tasks, which must be close for the rate to fall evenly.
LEAST_RUN_TASKS = 32
# For each thread, so that none waits long for the others at the end of an epoch.
LEAST_EPOCH_TASKS, USUAL_EPOCH_TASKS = 2, 16


class CpuBackend:
    """Threads take short stretches of the corpus in order, and update the same weights without locks."""

    def __init__(self, job: Job, corpus: Corpus, weights: Weights, workers: int) -> None:
        self.job, self.text, self.weights, self.size = job, Text(corpus.ids, corpus.offsets), weights, job.tokens
        least_tasks = max(LEAST_RUN_TASKS / job.settings.epochs, LEAST_EPOCH_TASKS) if workers > 1 else 1
        share = max(int(job.tokens / workers / max(least_tasks, USUAL_EPOCH_TASKS)), LEAST_TASK_TOKENS)
        self.task_tokens = min(job.most_task_tokens(), MAX_TASK_TOKENS, share)
        self.workers = max(1, min(workers, int(job.tokens / self.task_tokens / least_tasks)))
        self._latest: tuple[int, list[Schedule]] | None = None

    @functools.cached_property
    def _hot_rows(self) -> HotRows:
        return HotRows(self.job, self.weights, self.workers)

    def trainer(self) -> Trainer:
        """One thread's state: room for its copies of the hot rows, and the kernel that trains through them."""
        if self.workers == 1:
            return Trainer.alone(self.weights, self.job.tree, self.job.freedom, self.job.settings)
        views = []
        for shared, hot in zip(self.weights, self._hot_rows.most_rows, strict=True):
            own, merged = (padded.aligned_zeros(hot, shared.shape[1]) for _ in range(2))
            views.append(sgd.View(shared, own, merged))
        return Trainer(views, self.job.tree, self.job.freedom, self.job.settings)

    def schedules(self, epoch: int, start: int) -> list[Schedule]:
        """For the task that begins now. They are worked out again whenever each thread has had about one task."""
        age, latest = self.job.age(epoch, start), self._latest
        if latest is None or age >= latest[0] + self.workers * self.task_tokens:
            latest = self._latest = age, self._hot_rows.schedules(epoch, start)
        return latest[1]

    def run(self, work: Pass) -> None:
        job, seed = self.job, self.job.seed(work.epoch)
        trainers: dict[int, Trainer] = {}

        def train(worker: int, span: tuple[int, int]) -> tuple[int, Tally]:
            if worker not in trainers:
                trainers[worker] = self.trainer()
            trainer, plan = trainers[worker], job.sampler.plan(self.text, seed, *span)
            if self.workers > 1:
                trainer.follow(self.schedules(work.epoch, span[0]))
            first_rate, last_rate = (job.rate(work.epoch, position / job.tokens) for position in span)
            tally = trainer.train(plan, first_rate, last_rate)[0]
            trainer.merge()
            return span[1] - span[0], tally

        parallel.run(train, work.spans(job.tokens, self.task_tokens), self.workers, lambda result: work.report(*result))
