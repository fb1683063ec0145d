from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fastvec.training.huffman import Paths
from fastvec.training.windows.hot_rows import Schedule
from fastvec.training.windows.settings import Word2VecSettings

_Floats = NDArray[np.float32]
_Ids = NDArray[np.int32]

SCRATCH_ROWS: int
BLOCK_INPUTS: int
TICK: int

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
    def train(
        self,
        words: _Ids,
        inputs: _Ids,
        reach: _Ids,
        first: int,
        last: int,
        noise: _Ids,
        next_noise: int,
        first_rate: float,
        last_rate: float,
    ) -> tuple[tuple[float, int, int], int]: ...
    def merge(self) -> None: ...
    def score(self, words: _Ids, inputs: _Ids, reach: _Ids, bounds: NDArray[np.int64], scores: _Floats) -> None: ...
