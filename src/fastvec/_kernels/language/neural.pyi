import numpy as np

DROPOUT_STEPS: int

def contexts_of(text: np.ndarray, positions: np.ndarray, opening: int, contexts: np.ndarray) -> None: ...
def embed(
    vectors: np.ndarray, contexts: np.ndarray, joined: np.ndarray, seed: int, dropped: int, back: bool
) -> None: ...
def activate(hidden: np.ndarray, biases: np.ndarray, slopes: np.ndarray, seed: int, dropped: int) -> None: ...
def softmax(scores: np.ndarray, biases: np.ndarray, targets: np.ndarray, rate: float, logs: np.ndarray) -> None: ...
def tree_steps(
    hidden: np.ndarray,
    nodes: np.ndarray,
    tree: tuple[np.ndarray, ...],
    targets: np.ndarray,
    rate: float,
    errors: np.ndarray,
) -> float: ...
def tree_logs(
    hidden: np.ndarray, nodes: np.ndarray, tree: tuple[np.ndarray, ...], targets: np.ndarray, logs: np.ndarray
) -> None: ...
