import numpy as np

def gather(matrix: np.ndarray, ids: np.ndarray, copies: np.ndarray) -> None: ...
def apply_patches(
    matrix: np.ndarray,
    patches: list[tuple[np.ndarray, ...]],
    start: int,
    stop: int,
    curvature: tuple[object, ...],
) -> None: ...
