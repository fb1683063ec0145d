"""One run of word2vec, as every back end is given it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fastvec._kernels.training import sgd
from fastvec.training import padded
from fastvec.training.epochs import Tally
from fastvec.training.huffman import HuffmanTree, Paths
from fastvec.training.settings import Word2VecSettings
from fastvec.training.windows.sampling import Plan, Sampler

# Multiply-adds in one task: some hundredths of a second, which bounds the wait for Ctrl-C.
TASK_WORK = 2e9


class Weights(NamedTuple):
    """Aligned and padded. A loss that is not trained has no rows."""

    inputs: np.ndarray
    nodes: np.ndarray
    outputs: np.ndarray


def row_loads(sampler: Sampler, centres: np.ndarray, nodes: np.ndarray, noise: np.ndarray) -> list[np.ndarray]:
    """Each row's expected updates for one position, from its share of the centres, of their paths, and of the noise."""
    negative = sampler.settings.negative
    outputs = centres + negative * noise if negative else centres[:0]
    return [sampler.context_size * centres, sampler.block_inputs * nodes, sampler.block_inputs * outputs]


@dataclass(frozen=True)
class Job:
    """``loads`` has each row's expected number of updates for one position of the text.

    ``freedom`` scales each input row's updates, or is ``None``. ``past_epochs`` keeps a later run's draws new.
    """

    sampler: Sampler
    tree: Paths | None
    loads: list[np.ndarray]
    freedom: np.ndarray | None
    tokens: int
    past_epochs: int

    @classmethod
    def create(cls, sampler: Sampler, tree: HuffmanTree | None, *rest: Any) -> "Job":
        centres = sampler.centre_shares
        loads = row_loads(sampler, centres, tree.node_weights(centres) if tree else centres[:0], sampler.noise_shares)
        return cls(sampler, tree.paths if tree else None, loads, *rest)

    @property
    def settings(self) -> Word2VecSettings:
        return self.sampler.settings

    def rate(self, epoch: int, share: float) -> float:
        """The rate after this share of an epoch. It falls linearly over the whole run, and is never below the last."""
        settings = self.settings
        first = settings.highest_rate
        return first + (settings.min_alpha - first) * (epoch + share) / settings.epochs

    def age(self, epoch: int, position: int) -> int:
        """The tokens that this run has passed."""
        return epoch * self.tokens + position

    def seed(self, epoch: int) -> int:
        return padded.epoch_seed(self.settings.seed, self.past_epochs + epoch)

    def most_task_tokens(self) -> int:
        settings, sampler = self.settings, self.sampler
        outputs = settings.negative and settings.negative + 1
        outputs += np.sum(sampler.centre_shares * self.tree.lengths) if self.tree else 0
        work = (3 * sampler.block_inputs * outputs + 2 * sampler.context_size) * padded.padded_width(
            settings.vector_size
        )
        return max(int(TASK_WORK / work), 1)


class Trainer:
    """The update step on some weights, each seen through a view of the kernel's."""

    def __init__(
        self, views: list[Any], tree: Paths | None, freedom: np.ndarray | None, settings: Word2VecSettings
    ) -> None:
        kernel = sgd
        scratch = padded.aligned_zeros(kernel.SCRATCH_ROWS, settings.vector_size)
        self._views = views
        self._kernel = kernel.Trainer(
            *views, tree, freedom, scratch, settings.vector_size, settings.sg, settings.cbow_mean
        )

    @classmethod
    def alone(
        cls, weights: Weights, tree: Paths | None, freedom: np.ndarray | None, settings: Word2VecSettings
    ) -> "Trainer":
        """For weights that no other thread writes to."""
        view = sgd.View
        return cls([view(matrix, matrix[:0], matrix[:0]) for matrix in weights], tree, freedom, settings)

    def train(self, plan: Plan, first_rate: float, last_rate: float, next_noise: int = 0) -> tuple[Tally, int]:
        """Return the tally, and the set of noise with which a later part of the same plan goes on."""
        *tally, next_noise = self._kernel.train(*plan, next_noise, first_rate, last_rate)
        return Tally(*tally), next_noise

    def score(self, plan: Plan, bounds: np.ndarray, scores: np.ndarray) -> None:
        self._kernel.score(plan.words, plan.reach, bounds, scores)

    def follow(self, schedules: Sequence[tuple[object, ...]]) -> None:
        """Keep copies of the hot rows of each matrix, and merge them as its schedule says. Call ``merge`` first."""
        for view, schedule in zip(self._views, schedules, strict=True):
            view.follow(schedule)

    def merge(self) -> None:
        for view in self._views:
            view.merge()
        self._kernel.positions = 0
