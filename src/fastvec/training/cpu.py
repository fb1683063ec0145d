"""Trains word2vec on this machine's cores, as fast as they go."""

from fastvec import _kernels, parallel
from fastvec.text.corpus import Corpus
from fastvec.training import hot_rows, rows
from fastvec.training.epochs import Pass, Tally
from fastvec.training.job import Job, Trainer, Weights
from fastvec.training.sampling import Text

MAX_TASK_TOKENS = 1 << 16
LEAST_TASK_TOKENS = 1 << 12
LEAST_TASKS = 4  # For each thread, in one epoch.


class CpuBackend:
    """Threads take short stretches of the corpus in order, and update the same weights without locks."""

    def __init__(self, job: Job, corpus: Corpus, weights: Weights, workers: int) -> None:
        self.job, self.text, self.weights, self.size = job, Text(corpus.ids, corpus.offsets), weights, job.tokens
        share = max(job.tokens // (16 * workers), LEAST_TASK_TOKENS)
        self.task_tokens = min(job.most_task_tokens(), MAX_TASK_TOKENS, share)
        # Threads run side by side at the rates of neighbouring tasks, which must be close for the rate to fall.
        self.workers = max(1, min(workers, job.tokens // (LEAST_TASKS * self.task_tokens)))
        self._policies = hot_rows.SKIP_GRAM if job.settings.sg and self.workers > 2 else hot_rows.CBOW
        self._schedules = [
            hot_rows.merge_schedule(load, self.workers, policy)
            for load, policy in zip(job.loads, self._policies, strict=True)
        ]

    def trainer(self) -> Trainer:
        """One thread's state: its copies of the hot rows, and the kernel that trains through them."""
        views = []
        for shared, due, policy in zip(self.weights, self._schedules, self._policies, strict=True):
            own, merged = rows.aligned_copy(shared[: due[-1]]), rows.aligned_zeros(due[-1], shared.shape[1])
            merged[...] = own
            views.append(_kernels.vectorised("sgd").View(shared, own, merged, due, *policy.caution(self.workers)))
        return Trainer(views, self.job.tree, self.job.freedom, self.job.settings)

    def run(self, work: Pass) -> None:
        job, seed = self.job, self.job.seed(work.epoch)
        trainers: dict[int, Trainer] = {}

        def train(worker: int, span: tuple[int, int]) -> tuple[int, Tally]:
            if worker not in trainers:
                trainers[worker] = self.trainer()
            first_rate, last_rate = (job.rate(work.epoch, position / job.tokens) for position in span)
            plan = job.sampler.plan(self.text, seed, *span)
            return span[1] - span[0], trainers[worker].train(plan, first_rate, last_rate)[0]

        parallel.run(train, work.spans(job.tokens, self.task_tokens), self.workers, lambda result: work.report(*result))
        for trainer in trainers.values():
            trainer.merge()
