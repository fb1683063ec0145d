"""Trains on a GPU: many teams take stretches of one span of the text, and add to the same weights."""

from fastvec._kernels.training import sgd
from fastvec.runtime import gpu
from fastvec.text.corpus import Corpus
from fastvec.training.run_state import Epoch, Loss
from fastvec.training.windows.cuda.damping import Damping
from fastvec.training.windows.cuda.sampling import CudaSampler
from fastvec.training.windows.cuda.trainer import CudaTrainer
from fastvec.training.windows.job import Job, Weights
from fastvec.training.windows.sampling import Text

LEAST_SPAN_TOKENS, MOST_SPAN_TOKENS = 1 << 10, 1 << 23
MOST_NOISE_WORDS = 1 << 27  # Of one span.
TEAM_SLOWDOWN = 8  # How many times slower than a core a team is. Spans are as quick as the CPU's tasks, for Ctrl-C.


class CudaBackend:
    def __init__(self, job: Job, corpus: Corpus, weights: Weights) -> None:
        self._job, self._weights, self._device = job, weights, gpu.current_device()
        self._teams, self._team_tokens = 1, job.most_task_tokens() / TEAM_SLOWDOWN
        with gpu.using(self._device, "The model"):
            self._trainer = CudaTrainer(weights, job.tree, job.lockf, job.composition, job.settings)
            self._sampler = CudaSampler(job.sampler, Text(corpus.ids, corpus.offsets))
            self._damping = Damping(job, self._trainer)

    def _span_tokens(self, epoch: int, position: int) -> int:
        job = self._job
        token_noise = (job.sampler.block_inputs / sgd.BLOCK_INPUTS + 1) * (job.settings.negative or 1)
        by_age = max(job.age(epoch, position) // 2, LEAST_SPAN_TOKENS)  # The curvature changes quickly at first.
        by_time = self._teams * self._team_tokens
        return max(int(min(by_age, by_time, MOST_NOISE_WORDS / token_noise, MOST_SPAN_TOKENS)), 1)

    def _train(self, epoch: int, start: int, stop: int) -> Loss:
        job = self._job
        plan = self._sampler.plan(job.seed(epoch), start, stop)
        rates = job.rate(epoch, start / job.tokens), job.rate(epoch, stop / job.tokens)
        schedule, shares = self._damping.for_span(plan, job.age(epoch, start), rates[0])
        self._teams = schedule.teams
        return self._trainer.train(plan, schedule, shares, rates)

    def run(self, epoch: Epoch) -> None:
        with gpu.using(self._device, "The model"):
            self._trainer.weights[0].set(self._weights.inputs)  # A callback may have changed them.
            try:
                for start, stop in epoch.spans(self._job.tokens, lambda start: self._span_tokens(epoch.number, start)):
                    epoch.report(stop - start, self._train(epoch.number, start, stop))
            finally:
                for copy, matrix in zip(self._trainer.weights, self._weights, strict=True):
                    copy.get(out=matrix)
