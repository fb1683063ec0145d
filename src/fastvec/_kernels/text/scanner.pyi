from collections.abc import Callable
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.text import Ids, Offsets

class Role(IntEnum):
    UNSEEN = 0
    SPACE = 1
    GAP = 2
    WORD = 3
    MARK = 4
    SINGLE = 5
    JOINER = 8

ROLE_COUNT: int

class Lexicon:
    def __len__(self) -> int: ...
    def number(self, words: bytes, respell: Callable[[str], str] | None) -> Ids: ...
    def words(self) -> list[str | int | np.integer]: ...

class Scanner(Lexicon):
    def __init__(
        self,
        role_of: Callable[[str], int],
        roles: NDArray[np.uint8],
        lowercase: bool,
        split_sentences: bool,
        keep_markers: bool,
    ) -> None: ...
    def branch(self, numbers_others: bool) -> Scanner: ...
    def scan(self, block: bytes) -> tuple[Ids, Offsets, bytes, int]: ...

def as_lines(texts: list[object]) -> bytes: ...
