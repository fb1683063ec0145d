from collections.abc import Callable
from enum import IntEnum

import numpy as np

class Role(IntEnum):
    UNSEEN = 0
    SPACE = 1
    GAP = 2
    WORD = 3
    MARK = 4
    SINGLE = 5
    JOINER = 8

class Scanner:
    def __init__(
        self, role_of: Callable[[str], int], lowercase: bool, split_sentences: bool, keep_markers: bool
    ) -> None: ...
    def scan(self, block: bytes) -> tuple[np.ndarray, np.ndarray, list[str], int]: ...
