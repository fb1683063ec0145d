import numpy as np
from numpy.typing import NDArray

MAX_DEPTH: int

def build(weights: NDArray[np.float64], lightest_first: NDArray[np.int64]) -> NDArray[np.int64]: ...
def list_paths(links: NDArray[np.int64]) -> tuple[NDArray[np.int32], NDArray[np.uint8], NDArray[np.uint64]]: ...
def node_weights(
    paths: NDArray[np.int32], lengths: NDArray[np.uint8], weights: NDArray[np.float64], nodes: int
) -> NDArray[np.float64]: ...
