import numpy as np

def gather_runs(
    offsets: np.ndarray, columns: np.ndarray, values: np.ndarray, starts: np.ndarray, run: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...
def glove_steps(
    vectors: np.ndarray,
    biases: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    rate: float,
) -> float: ...
def multiply(
    offsets: np.ndarray, columns: np.ndarray, values: np.ndarray, dense: np.ndarray, result: np.ndarray
) -> None: ...
