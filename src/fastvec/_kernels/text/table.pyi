import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.text import Offsets

def check_quotes(lines: bytes, delimiter: int) -> tuple[int, int, bool]: ...
def cells_as_lines(offsets: Offsets, data: NDArray[np.uint8]) -> bytes: ...
