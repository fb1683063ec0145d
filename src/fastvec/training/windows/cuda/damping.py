"""Keeps thousands of teams from overshooting.

A team does not see the changes that the others have under way. For most rows there are none, because the teams are
kept few enough. A hot row has many, so it takes only a share of each.
"""

import numpy as np

from fastvec.runtime import gpu
from fastvec.runtime.gpu import DeviceArray
from fastvec.training.windows import staleness
from fastvec.training.windows.cuda.sampling import DevicePlan
from fastvec.training.windows.cuda.trainer import CudaTrainer, Schedule
from fastvec.training.windows.job import Job, row_loads

# A row has one share for all its columns, which must suit the direction in which updates correct the most. That is the
# curvature's own, or one that holds some of the rest. The rows also grow during a span.
ALONG = 1.0
ACROSS = 0.02
GROWTH = 0.05
TYPICAL_GAIN = 1.0  # The share of its error that all the updates under way may correct in a typical row.
MERGE_PERIOD = 8


def damped_shares(gains: DeviceArray, teams: int) -> DeviceArray:
    """Of each team's change to a row, the share that makes them correct as much together as one after another.

    One team's change corrects ``1 - exp(-gain)`` of the row's error.
    """
    cupy = gpu.cupy()
    gains = -cupy.maximum(gains, 1e-12).astype(np.float32, copy=False)
    return cupy.expm1(teams * gains) / (teams * cupy.expm1(gains))


class Damping:
    """Measures the curvature from the weights on the device, before each span."""

    def __init__(self, job: Job, trainer: CudaTrainer) -> None:
        self._job, self._trainer, self._kernels = job, trainer, gpu.Kernels(["training/loads.cu"])
        self._probe, self._typical_load = staleness.Probe(job), staleness.typical_load(job)
        self._probed_ids = [gpu.upload(ids) for ids in self._probe.ids]
        self._noise_shares = gpu.upload(job.sampler.noise.shares.astype(np.float32))

    def _update_gains(self, rate: float) -> list[float]:
        """For each matrix, the most of a row's error that one update corrects."""
        pairs = zip(self._trainer.weights, self._probed_ids, strict=True)
        curvatures = self._probe.curvatures([matrix[ids].get() for matrix, ids in pairs])
        return [rate * (ALONG * each.along + ACROSS * each.most + GROWTH) for each in curvatures]

    def _schedule(self, age: int, input_gain: float) -> Schedule:
        """A copy adds to what the others do not see, so copies come only when every team is at work."""
        trainer = self._trainer
        unseen = float(staleness.most_positions(age, self._typical_load * input_gain / TYPICAL_GAIN))
        teams = int(min(max(unseen, 1), trainer.most_teams))
        held = max(int(unseen / teams), 1)
        inputs = min(held - 1 + held % 2, trainer.most_copied_inputs) if held >= 3 else 0
        return Schedule(teams, min(held, MERGE_PERIOD), inputs)

    def loads(self, plan: DevicePlan) -> list[DeviceArray]:
        """In this span, where a word that is rare in the whole text may be in every team's window."""
        cupy, job, trainer, run = gpu.cupy(), self._job, self._trainer, self._kernels.run
        words, size = len(job.sampler.centre_shares), plan.last - plan.first
        centres, nodes = cupy.zeros(words, np.float32), cupy.zeros(len(trainer.weights[1]), np.float32)
        run("count_words", size, plan.words[plan.first :], size, centres)
        centres /= max(size, 1)
        if job.tree:
            run("add_to_paths", words, centres, words, *trainer.tree[:2], trainer.tree[0].shape[1], nodes)
        loads = row_loads(job.sampler, centres, nodes, self._noise_shares)
        if job.composition:
            of_words, loads[0] = loads[0], cupy.zeros(len(trainer.weights[0]), np.float32)
            run("add_to_parts", words, of_words, words, *trainer.composition, loads[0])
        return loads

    def for_span(self, plan: DevicePlan, age: int, rate: float) -> tuple[Schedule, list[DeviceArray]]:
        """The schedule, and the share of a team's changes that each row of each matrix takes."""
        input_gain, node_gain, output_gain = self._update_gains(rate)
        schedule, (inputs, nodes, outputs) = self._schedule(age, input_gain), self.loads(plan)
        nodes[: self._trainer.copied_nodes] *= schedule.merge_period
        gains = inputs * (input_gain * max(schedule.copied_inputs, 1)), nodes * node_gain, outputs * output_gain
        return schedule, [damped_shares(each, schedule.teams) if len(each) else each for each in gains]
