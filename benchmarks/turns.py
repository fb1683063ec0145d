"""Many threads on few cores: real ones would run a few at a time, and hide how stale their rows get."""

import itertools

TURN = 50  # Positions: about one sentence.


def run_in_turns(backend, epoch):
    """Stands in for ``ThreadsBackend.run``: one thread steps every worker's state in turn."""
    job, tasks = backend.job, epoch.spans(backend.job.tokens, backend.task_tokens)

    def turns(trainer):
        for start, stop in tasks:
            plan, next_noise = job.plan(backend.text, epoch.number, start, stop), 0
            backend.schedule(trainer, epoch.number, start)
            for first in range(plan.first, plan.last, TURN):
                rate = job.rate(epoch.number, (start + (stop - start) * first / plan.last) / job.tokens)
                piece = plan._replace(first=first, last=min(first + TURN, plan.last))
                loss, next_noise = trainer.train(piece, rate, rate, next_noise)
                yield loss
            trainer.merge()

    for losses in itertools.zip_longest(*(turns(backend.trainer()) for _ in range(backend.workers))):
        for loss in filter(None, losses):
            epoch.report(0, loss)
