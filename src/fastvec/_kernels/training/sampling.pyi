import numpy as np

def plan_windows(
    ids: np.ndarray,
    offsets: np.ndarray,
    origin: int,
    start: int,
    stop: int,
    entries: np.ndarray,
    window: int,
    shrink: bool,
    seed: int,
) -> tuple[np.ndarray, np.ndarray, int, int]: ...
def alias_table(probabilities: np.ndarray) -> np.ndarray: ...
def draw_noise(table: np.ndarray, sets: int, size: int, distance: int, uses: int, seed: int) -> np.ndarray: ...
def shuffled(size: int, start: int, stop: int, seed: int) -> np.ndarray: ...
