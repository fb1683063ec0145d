from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fastvec.training.huffman import Paths
from fastvec.training.windows.hot_rows import Schedule
from fastvec.training.windows.sampling import Plan
from fastvec.training.windows.settings import Word2VecSettings

_Floats = NDArray[np.float32]
_Loss = tuple[float, int, int]

SCRATCH_ROWS: int
BLOCK_INPUTS: int
TICK: int
NOISE_DISTANCE: int

class ThreadMatrix:
    def __init__(self, shared: _Floats, room: _Floats) -> None: ...
    def follow(self, schedule: Schedule) -> None: ...

class Trainer:
    def __init__(
        self,
        matrices: Sequence[ThreadMatrix],
        tree: Paths | None,
        lockf: _Floats | None,
        scratch: _Floats,
        settings: Word2VecSettings,
        frozen_outputs: bool,
    ) -> None: ...
    def train(self, plan: Plan, next_noise: int, first_rate: float, last_rate: float) -> tuple[_Loss, int]: ...
    def merge(self) -> None: ...
    def score(self, plan: Plan, bounds: NDArray[np.int64], scores: _Floats) -> None: ...
