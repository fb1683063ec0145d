import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.text import Ids
from fastvec.training.windows.sampling import Text
from fastvec.training.windows.settings import Word2VecSettings

_Table = NDArray[np.uint32]

def plan_windows(
    part: Text, start: int, stop: int, entries: _Table, settings: Word2VecSettings, seed: int
) -> tuple[Ids, Ids, int, int]: ...
def alias_table(probabilities: NDArray[np.float64]) -> _Table: ...
def draw_noise(table: _Table, sets: int, size: int, distance: int, uses: int, seed: int) -> Ids: ...
def shuffled(size: int, start: int, stop: int, seed: int) -> NDArray[np.int64]: ...
