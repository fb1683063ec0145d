from enum import IntEnum

import numpy as np

class Mark(IntEnum):
    END = -1
    DROP = -2
    OPEN = -3
    CLOSE = -4

def flatten(ids: np.ndarray, offsets: np.ndarray, new_ids: np.ndarray, other: int) -> tuple[np.ndarray, np.ndarray]: ...
def flatten_marked(
    ids: np.ndarray, offsets: np.ndarray, new_ids: np.ndarray, unknown: int, opening: int, closing: int
) -> tuple[np.ndarray, np.ndarray]: ...
def place(text: np.ndarray, start: int, stop: int, cursors: np.ndarray, positions: np.ndarray) -> None: ...
def gather(ids: np.ndarray, offsets: np.ndarray, picks: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...
