"""Trains word2vec on this machine's cores, as fast as they go."""

import functools

from fastvec.runtime import parallel
from fastvec.text.corpus import Corpus
from fastvec.training.run_state import Epoch, Loss
from fastvec.training.windows.hot_rows import HotRows, Schedule
from fastvec.training.windows.job import Job, Trainer, Weights
from fastvec.training.windows.sampling import Text
from fastvec.training.windows.subwords import most_workers, trainer_for

MAX_TASK_TOKENS = 1 << 16
MAX_SUBWORD_TASK_TOKENS = 1 << 18  # A stretch ends with its task.
LEAST_TASK_TOKENS = 1 << 12
# For each thread. Threads train at the rates of their own tasks, which must be close for the rate to fall evenly.
LEAST_RUN_TASKS = 32
# For each thread, so that none waits long for the others at the end of an epoch.
LEAST_EPOCH_TASKS, USUAL_EPOCH_TASKS = 2, 16


class ThreadsBackend:
    """Threads take short pieces of the corpus in order, and update the same weights without locks (Hogwild)."""

    def __init__(self, job: Job, corpus: Corpus, weights: Weights, workers: int) -> None:
        self.job, self.text, self.weights = job, Text(corpus.ids, corpus.offsets), weights
        workers = min(workers, most_workers(job))
        least_tasks = max(LEAST_RUN_TASKS / job.settings.epochs, LEAST_EPOCH_TASKS) if workers > 1 else 1
        share = max(int(job.tokens / workers / max(least_tasks, USUAL_EPOCH_TASKS)), LEAST_TASK_TOKENS)
        most_tokens = MAX_SUBWORD_TASK_TOKENS if job.composition else MAX_TASK_TOKENS
        self.task_tokens = min(job.most_task_tokens(), most_tokens, share)
        self.workers = max(1, min(workers, int(job.tokens / self.task_tokens / least_tasks)))
        self._latest: tuple[int, list[Schedule]] | None = None

    @functools.cached_property
    def _hot_rows(self) -> HotRows:
        return HotRows(self.job, self.weights, self.workers)

    def trainer(self) -> Trainer:
        hot_rows = self._hot_rows.most_rows if self.workers > 1 else (0, 0, 0)
        job = self.job
        return trainer_for(job, self.weights, job.tree, job.lockf, job.composition, hot_rows, self.workers)

    def schedule(self, trainer: Trainer, epoch: int, start: int) -> None:
        """Tell a trainer which rows to copy for its next task. That is worked out anew about once for each thread."""
        if self.workers == 1:
            return
        age, latest = self.job.age(epoch, start), self._latest
        if latest is None or age >= latest[0] + self.workers * self.task_tokens:
            latest = self._latest = age, self._hot_rows.schedules(epoch, start)
        for matrix, schedule in zip(trainer.matrices, latest[1], strict=True):
            matrix.follow(schedule)

    def run(self, epoch: Epoch) -> None:
        job = self.job
        trainer_of = functools.cache(lambda worker: self.trainer())

        def train(worker: int, span: tuple[int, int]) -> tuple[int, Loss]:
            trainer, plan = trainer_of(worker), job.plan(self.text, epoch.number, *span)
            self.schedule(trainer, epoch.number, span[0])
            first_rate, last_rate = (job.rate(epoch.number, position / job.tokens) for position in span)
            loss = trainer.train(plan, first_rate, last_rate)[0]
            trainer.merge()
            return span[1] - span[0], loss

        parallel.run(train, epoch.spans(job.tokens, self.task_tokens), self.workers, lambda done: epoch.report(*done))
