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

ROLE_COUNT: int

class Scanner:
    def __init__(
        self,
        role_of: Callable[[str], int],
        roles: np.ndarray,
        lowercase: bool,
        split_sentences: bool,
        keep_markers: bool,
    ) -> None: ...
    def __len__(self) -> int: ...
    def branch(self, numbers_others: bool) -> Scanner: ...
    def scan(self, block: bytes) -> tuple[np.ndarray, np.ndarray, bytes, int]: ...

class Lexicon:
    def __len__(self) -> int: ...
    def number(self, words: bytes, respell: Callable[[str], str] | None) -> np.ndarray: ...
    def words(self) -> list[str]: ...

def as_lines(texts: list[str]) -> bytes: ...
