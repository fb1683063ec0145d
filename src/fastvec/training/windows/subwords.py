"""fastText's step, on top of word2vec's.

A word's input is the mean of about twenty rows, and each of them takes its whole change. fastText visits them all for
every token. Here they are visited once for each stretch of text: compose the row of each different word, train those
rows with word2vec's step, and add each one's change to its parts.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.training import stretches
from fastvec.training import padded
from fastvec.training.huffman import Paths
from fastvec.training.run_state import Loss
from fastvec.training.windows.composition import Composition
from fastvec.training.windows.job import Job, Trainer, Weights
from fastvec.training.windows.sampling import Plan
from fastvec.training.windows.staleness import Curvature, decision_slopes, most_positions

# Fetching the parts from memory takes most of the time, and a longer stretch has fewer different words a position.
MOST_POSITIONS, LEAST_POSITIONS = 1 << 17, 16
# Within a stretch a word does not see what the others do to its n-grams. This bounds the summed rates of those updates.
UNSEEN_RATES = 4.0
# Once the rows grow slowly, the bound may rise so many times. That diverges if words share much more than a language's.
MOST_RISE, HIGH_SHARING = 48, 0.16
YOUNG_POSITIONS = 8192  # Of all threads together, while the run is too young for more.
THREAD_POSITIONS = 128  # Threads share that bound. With shorter stretches they would mostly wait for the interpreter.
PROBED_WORDS, PROBED_NOISE = 32, 128
PROBE_POSITIONS = 1 << 14  # Between two measurements of the curvature.


def _unseen_positions(job: Job, rate: float) -> float:
    """Of all threads together. They are few where words share most n-grams, as ``item0001`` and ``item0002`` do."""
    return UNSEEN_RATES / max(job.sharing * job.sampler.context_size * rate, 1e-30)


def stretch_positions(job: Job, age: int, rate: float, workers: int) -> int:
    unseen, rise = _unseen_positions(job, rate), min(HIGH_SHARING / max(job.sharing, 1e-30), MOST_RISE)
    unseen = max(min(unseen, YOUNG_POSITIONS), min(unseen * max(rise, 1), float(most_positions(age, 0))))
    return int(min(max(unseen / workers, LEAST_POSITIONS), MOST_POSITIONS))


def most_workers(job: Job) -> int:
    return int(_unseen_positions(job, job.settings.highest_rate) / THREAD_POSITIONS) or 1


class SubwordTrainer(Trainer):
    """Its step sees only the composed rows of a stretch, which are its own. So no input row needs a hot copy."""

    def __init__(
        self,
        job: Job,
        weights: Weights,
        tree: Paths | None,
        lockf: NDArray[np.float32] | None,
        composition: Composition,
        hot_rows: Sequence[int],
        workers: int,
    ) -> None:
        self._job, self._weights, self._tree, self._workers = job, weights, tree, workers
        settings = job.settings
        slots = max(min(len(composition.offsets) - 1, MOST_POSITIONS + 2 * settings.window), 1)
        trained, composed = (padded.aligned_zeros(rows, settings.vector_size) for rows in (slots, slots + 2))
        slot_lockf = np.ones(slots, np.float32)
        self._stretch = stretches.Stretch(weights.inputs, composition, lockf, trained, composed, slot_lockf)
        own = weights._replace(inputs=trained)
        super().__init__(own, tree, None if lockf is None else slot_lockf, settings, hot_rows)

    def curvature(self, plan: Plan) -> Curvature:
        """That of the composed rows, from the outputs that the plan's next windows meet."""
        settings, (_, nodes, outputs) = self._job.settings, self._weights
        centres = plan.words[plan.first : plan.last][:PROBED_WORDS]
        on_tree, sampled = decision_slopes(settings.negative)
        met = []  # Rows, each with its σ′ times the share of the positions that meet it.
        if self._tree:
            paths = self._tree.paths[centres]
            is_passed = np.arange(paths.shape[1]) < self._tree.lengths[centres, None]
            met.append((nodes[paths[is_passed]], on_tree / len(centres)))
        if settings.negative:
            noise = plan.noise[:PROBED_WORDS].ravel()[:PROBED_NOISE]
            met.append((outputs[centres], sampled / len(centres)))
            met.append((outputs[noise], sampled * settings.negative / len(noise)))
        with np.errstate(all="ignore"):  # The loss will tell of a run that has diverged.
            rows = np.concatenate([rows for rows, _ in met], dtype=np.float64)
            slopes = np.concatenate([np.full(len(rows), slope) for rows, slope in met])
            return Curvature.of(rows, slopes, settings.vector_size).of_inputs(self._job)

    def train(self, plan: Plan, first_rate: float, last_rate: float, next_noise: int = 0) -> tuple[Loss, int]:
        size, total = stretch_positions(self._job, plan.age, first_rate, self._workers), Loss()
        slope, slots = (last_rate - first_rate) / max(plan.last - plan.first, 1), np.zeros_like(plan.inputs)
        for number, first in enumerate(range(plan.first, plan.last, size)):
            part = Plan(plan.words, slots, plan.reach, first, min(first + size, plan.last), plan.noise)
            if number % max(PROBE_POSITIONS // size, 1) == 0:
                curvature = self.curvature(part)
            rate = first_rate + slope * (first - plan.first)
            self._stretch.compose(plan.inputs, part)
            loss, next_noise = super().train(part, rate, rate + slope * (part.last - first), next_noise)
            self._stretch.scatter(rate * self._job.sampler.context_size, curvature)
            total = total.plus(loss)
        return total, next_noise


def trainer_for(
    job: Job,
    weights: Weights,
    tree: Paths | None,
    lockf: NDArray[np.float32] | None,
    composition: Composition | None,
    hot_rows: Sequence[int] = (0, 0, 0),
    workers: int = 1,
) -> Trainer:
    """One of ``workers`` threads' step on these weights, which may be a renumbered part of the job's."""
    if composition is None:
        return Trainer(weights, tree, lockf, job.settings, hot_rows)
    return SubwordTrainer(job, weights, tree, lockf, composition, hot_rows, workers)
