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
def sentence_sums(logs: np.ndarray, text: np.ndarray, starts: np.ndarray, opening: int) -> tuple[np.ndarray, int]: ...

class Scorer:
    def __init__(
        self, words: list[np.ndarray], children: list[np.ndarray], logs: list[np.ndarray], weights: list[np.ndarray]
    ) -> None: ...
    def log_probabilities(self, text: np.ndarray) -> np.ndarray: ...
