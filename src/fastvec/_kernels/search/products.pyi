from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.float32]
_Doubles: TypeAlias = NDArray[np.float64]
_Csr: TypeAlias = tuple[NDArray[np.int64], NDArray[np.int32], _Floats]

ALIGNMENT: int
SCORE_ALIGNMENT: int
MAX_WIDTH: int

class Panels:
    def __init__(self, count: int, width: int) -> None: ...
    def fill(self, rows: _Floats, scales: _Doubles, start: int, stop: int) -> None: ...
    def write_cosines(
        self, rows: _Floats, scales: _Doubles, block: tuple[int, int, int, int], mirrors: bool, cosines: _Floats
    ) -> None: ...

def write_sparse_cosines(by_row: _Csr, by_column: _Csr, first: int, last: int, cosines: _Floats) -> None: ...
def likeliest(scores: _Floats, k: int) -> list[tuple[int, float]] | None: ...
