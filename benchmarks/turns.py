"""Many threads on few cores: real ones would run a few at a time, and hide how stale their rows get."""

import itertools

TURN = 50  # Positions: about one sentence.


def run_in_turns(backend, work):
    """Stands in for ``CpuBackend.run``: one thread steps every worker's state in turn."""
    job, tasks = backend.job, work.spans(backend.job.tokens, backend.task_tokens)

    def turns(trainer):
        for start, stop in tasks:
            plan, next_noise = job.sampler.plan(backend.text, job.seed(work.epoch), start, stop), 0
            if backend.workers > 1:
                trainer.follow(backend.schedules(work.epoch, start))
            for first in range(plan.first, plan.last, TURN):
                rate = job.rate(work.epoch, (start + (stop - start) * first / plan.last) / job.tokens)
                piece = plan._replace(first=first, last=min(first + TURN, plan.last))
                tally, next_noise = trainer.train(piece, rate, rate, next_noise)
                yield tally
            trainer.merge()

    for tallies in itertools.zip_longest(*(turns(backend.trainer()) for _ in range(backend.workers))):
        for tally in filter(None, tallies):
            work.report(0, tally)
