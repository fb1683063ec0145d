import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.text import Ids, Offsets

def hash_ngrams(text: bytes, starts: Offsets, min_n: int, max_n: int, bucket: int) -> tuple[Offsets, Ids]: ...
def add_rows(offsets: Offsets, rows: Ids, table: NDArray[np.uint8], sums: NDArray[np.float32]) -> None: ...
