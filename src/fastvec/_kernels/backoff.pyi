import numpy as np

def interpolate(
    children: np.ndarray,
    counts: np.ndarray,
    suffixes: np.ndarray,
    lower: np.ndarray,
    discounts: np.ndarray,
    added: float,
    chances: np.ndarray,
    weights: np.ndarray,
) -> None: ...
def back_off(
    scores: np.ndarray, nodes: np.ndarray, contexts: np.ndarray, logs: np.ndarray, weights: np.ndarray
) -> None: ...
