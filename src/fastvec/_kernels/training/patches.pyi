import numpy as np
from numpy.typing import NDArray

from fastvec.training.windows.rounds import Patch
from fastvec.training.windows.staleness import Curvature

def gather(matrix: NDArray[np.float32], ids: NDArray[np.int64], copies: NDArray[np.float32]) -> None: ...
def apply_patches(
    matrix: NDArray[np.float32], patches: list[Patch], start: int, stop: int, curvature: Curvature
) -> None: ...
