"""One run of word2vec, as every back end is given it, and the kernel that trains a part of it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.training import sgd
from fastvec.training import padded, seeds
from fastvec.training.huffman import Paths
from fastvec.training.run_state import Loss
from fastvec.training.windows.composition import Composition
from fastvec.training.windows.sampling import Plan, Sampler, Text
from fastvec.training.windows.settings import Word2VecSettings

# Multiply-adds in one task: some hundredths of a second, which bounds the wait for Ctrl-C.
TASK_WORK = 2e9

Shares = NDArray[np.float64]


class Weights(NamedTuple):
    """gensim's ``vectors``, ``syn1`` and ``syn1neg``, aligned and padded. A loss that is not trained has no rows."""

    inputs: NDArray[np.float32]
    nodes: NDArray[np.float32]
    outputs: NDArray[np.float32]


def row_loads(sampler: Sampler, centres: Shares, nodes: Shares, noise: Shares) -> list[Shares]:
    """Each row's expected updates for one position, from its share of the centres, of their paths and of the noise."""
    negative = sampler.settings.negative
    outputs = negative * noise + np.pad(centres, (0, len(noise) - len(centres))) if negative else centres[:0]
    return [sampler.context_size * centres, sampler.block_inputs * nodes, sampler.block_inputs * outputs]


def node_shares(tree: Paths | None, centres: Shares) -> Shares:
    return tree.node_weights(centres) if tree else centres[:0]


class Job:
    """``loads`` has, for each matrix, each row's expected number of updates for one position of the text.

    ``lockf`` scales each input row's updates, or is ``None``. ``past_epochs`` keeps a later run's draws new.
    With a ``composition``, ``lockf`` and the inputs' loads are those of the words' composed rows.
    """

    def __init__(
        self,
        sampler: Sampler,
        tree: Paths | None,
        lockf: NDArray[np.float32] | None,
        tokens: int,
        past_epochs: int,
        composition: Composition | None = None,
        tag_loads: Shares | None = None,
    ) -> None:
        self.sampler, self.settings, self.tree = sampler, sampler.settings, tree
        self.lockf, self.tokens, self.past_epochs = lockf, tokens, past_epochs
        centres = sampler.centre_shares
        self.loads = row_loads(sampler, centres, node_shares(tree, centres), sampler.noise.shares)
        if sampler.tags and tag_loads is not None:  # Their rows follow the words'.
            self.loads[0] = np.append(self.loads[0] * (not sampler.tags.are_alone), tag_loads)
        self.composition, self.sharing = composition, composition.sharing(centres) if composition else 0.0

    def rate(self, epoch: int, share: float) -> float:
        """The rate after this share of an epoch. It falls linearly over the whole run, and is never below the last."""
        first = self.settings.highest_rate
        return first + (self.settings.min_alpha - first) * (epoch + share) / self.settings.epochs

    def age(self, epoch: int, position: int) -> int:
        """The tokens that this run has passed."""
        return epoch * self.tokens + position

    def seed(self, epoch: int) -> int:
        return seeds.of_epoch(self.settings.seed, self.past_epochs + epoch)

    def plan(self, text: Text, epoch: int, start: int, stop: int) -> Plan:
        return self.sampler.plan(text, self.seed(epoch), start, stop, self.age(epoch, start))

    def most_task_tokens(self) -> int:
        settings, sampler = self.settings, self.sampler
        outputs = float(np.sum(sampler.centre_shares * self.tree.lengths)) if self.tree else 0
        outputs += settings.negative + 1 if settings.negative else 0
        rows = 3 * sampler.block_inputs * outputs + 2 * sampler.context_size
        return max(int(TASK_WORK / (rows * padded.padded_width(settings.vector_size))), 1)


class Trainer:
    """One thread's update step. Where other threads write to the same weights, it has room to copy ``hot_rows``."""

    def __init__(
        self,
        weights: Weights,
        tree: Paths | None,
        lockf: NDArray[np.float32] | None,
        settings: Word2VecSettings,
        hot_rows: Sequence[int] = (0, 0, 0),
        *,
        frozen_outputs: bool = False,
    ) -> None:
        width = settings.vector_size
        self.matrices = [
            sgd.ThreadMatrix(matrix, padded.aligned_zeros(2 * hot, width) if hot else matrix[:0])
            for matrix, hot in zip(weights, hot_rows, strict=True)
        ]
        scratch = padded.aligned_zeros(sgd.SCRATCH_ROWS, width)
        self._kernel = sgd.Trainer(self.matrices, tree, lockf, scratch, settings, frozen_outputs)
        self.merge, self.score = self._kernel.merge, self._kernel.score

    def train(self, plan: Plan, first_rate: float, last_rate: float, next_noise: int = 0) -> tuple[Loss, int]:
        """Return the loss, and the set of noise with which a later part of the same plan goes on."""
        loss, next_noise = self._kernel.train(plan, next_noise, first_rate, last_rate)
        return Loss(*loss), next_noise
