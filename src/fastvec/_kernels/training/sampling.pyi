import numpy as np
from numpy.typing import NDArray

def plan_windows(
    ids: NDArray[np.int32],
    offsets: NDArray[np.int64],
    origin: int,
    start: int,
    stop: int,
    entries: NDArray[np.uint32],
    window: int,
    shrink: bool,
    seed: int,
) -> tuple[NDArray[np.int32], NDArray[np.int32], int, int]: ...
def alias_table(probabilities: NDArray[np.float64]) -> NDArray[np.uint32]: ...
def draw_noise(
    table: NDArray[np.uint32], sets: int, size: int, distance: int, uses: int, seed: int
) -> NDArray[np.int32]: ...
def shuffled(size: int, start: int, stop: int, seed: int) -> NDArray[np.int64]: ...
