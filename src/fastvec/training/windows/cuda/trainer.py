"""Starts word2vec's update step on a GPU."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.training import sgd
from fastvec.runtime import gpu
from fastvec.runtime.errors import InputError
from fastvec.runtime.gpu import DeviceArray
from fastvec.training import padded
from fastvec.training.huffman import Paths
from fastvec.training.run_state import Loss
from fastvec.training.windows.composition import Composition
from fastvec.training.windows.cuda.sampling import DevicePlan
from fastvec.training.windows.job import Weights
from fastvec.training.windows.settings import Word2VecSettings

THREAD_COLUMNS = 4
MAX_VECTOR_SIZE = gpu.MAX_BLOCK_THREADS * THREAD_COLUMNS
TILE = 6  # Output rows that a team holds at a time.
# A team copies the tree's top nodes, and the inputs near its place in the text, as far as its shared memory goes.
COPIED_NODES, COPIED_INPUTS = 7, 11
COPY_BYTES = 44_000
RESIDENT_THREADS = 384  # Of a multiprocessor. The compiler must leave each of so many its share of the registers.


class Schedule(NamedTuple):
    """How many teams train at once, and for how long each keeps its copies."""

    teams: int
    merge_period: int  # The windows between two merges of the top nodes.
    copied_inputs: int  # An odd number of words around a team's place in the text, or 0.


def check_width(vector_size: int) -> None:
    if vector_size > MAX_VECTOR_SIZE:
        raise InputError(f'With backend="cuda", vector_size can be at most {MAX_VECTOR_SIZE:,}.')


class CudaTrainer:
    """A copy of the weights on the current device."""

    def __init__(
        self,
        weights: Weights,
        tree: Paths | None,
        lockf: NDArray[np.float32] | None,
        composition: Composition | None,
        settings: Word2VecSettings,
    ) -> None:
        check_width(settings.vector_size)
        columns = -(-settings.vector_size // THREAD_COLUMNS)
        self._threads = gpu.WARP * -(-columns // gpu.WARP)
        copies = COPY_BYTES // (2 * 4 * THREAD_COLUMNS * columns)  # Each is kept as it is, and as it was.
        self.copied_nodes = min(COPIED_NODES, len(weights.nodes), copies)
        inputs = min(COPIED_INPUTS, 2 * settings.window + 1, copies - self.copied_nodes)
        self.most_copied_inputs = inputs - 1 + inputs % 2 if inputs >= 3 else 0
        self._kernels = gpu.Kernels(
            ["training/hotrows.cuh", "training/blockstep.cuh", "training/sgd.cu"],
            THREADS=self._threads,
            RESIDENT_TEAMS=max(RESIDENT_THREADS // self._threads, 1),
            COLUMNS=columns,
            STRIDE=padded.padded_width(settings.vector_size) // THREAD_COLUMNS,
            COPIED_NODES=self.copied_nodes,
            COPIED_INPUTS=self.most_copied_inputs,
            SUBWORDS=composition is not None,
            LOCKF=lockf is not None,
            TILE=TILE,
            SKIP_GRAM=settings.sg,
            CBOW_MEAN=settings.cbow_mean,
            TREE=settings.hs,
            NEGATIVE=settings.negative,
            BLOCK_INPUTS=sgd.BLOCK_INPUTS,
        )
        self.most_teams = self._kernels.resident_blocks("train", self._threads)
        self.weights = [gpu.upload(matrix) for matrix in weights]
        self.tree = [gpu.upload(array) for array in tree or np.zeros((3, 0, 0))]
        self.composition = [gpu.upload(array) for array in composition or np.zeros((2, 0))]
        self._lockf = gpu.upload(np.zeros(0, np.float32) if lockf is None else np.asarray(lockf, np.float32))

    def train(
        self, plan: DevicePlan, schedule: Schedule, shares: Sequence[DeviceArray], rates: tuple[float, float]
    ) -> Loss:
        """``shares`` has, for each row of each matrix, the share that it takes of a team's changes."""
        totals = gpu.cupy().zeros(3, np.float64)
        model = *self.weights, *shares, *self.composition, self._lockf, *self.tree, self.tree[0].shape[1]
        windows = plan.words[plan.first :], plan.reach[plan.first :], plan.blocks, plan.last - plan.first, plan.noise
        arguments = *model, *windows, schedule.merge_period, schedule.copied_inputs, *map(float, rates), totals
        self._kernels.run_blocks("train", schedule.teams, self._threads, *arguments)
        total, predictions, terms = totals.get().tolist()
        return Loss(total, int(predictions), int(terms))
