import numpy as np

SCRATCH_ROWS: int
TICK_POSITIONS: int

class View:
    def __init__(self, shared: np.ndarray, own: np.ndarray, merged: np.ndarray) -> None: ...
    def follow(self, schedule: tuple[object, ...]) -> None: ...
    def merge(self) -> None: ...

class Trainer:
    positions: int
    def __init__(
        self,
        inputs: View,
        nodes: View,
        outputs: View,
        tree: tuple[np.ndarray, ...] | None,
        freedom: np.ndarray | None,
        scratch: np.ndarray,
        width: int,
        sg: bool,
        cbow_mean: bool,
    ) -> None: ...
    def train(
        self,
        words: np.ndarray,
        reach: np.ndarray,
        first: int,
        last: int,
        noise: np.ndarray,
        next_noise: int,
        first_rate: float,
        last_rate: float,
    ) -> tuple[float, int, int, int]: ...
    def score(self, words: np.ndarray, reach: np.ndarray, bounds: np.ndarray, scores: np.ndarray) -> None: ...
