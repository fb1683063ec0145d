from enum import IntEnum

import numpy as np

Rows = tuple[np.ndarray, np.ndarray, np.ndarray]

class Place(IntEnum):
    LEFT_OUT = -5

class RowCounter:
    def __init__(self, width: int) -> None: ...
    def count(
        self, text: np.ndarray, positions: np.ndarray, starts: np.ndarray, weights: np.ndarray, symmetric: bool
    ) -> Rows: ...
    def sum(self, offsets: np.ndarray, columns: np.ndarray, values: np.ndarray) -> Rows: ...
