import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]
_Ids = NDArray[np.int32]

def gather_runs(
    offsets: NDArray[np.int64],
    columns: NDArray[np.int32 | np.int64],
    values: NDArray[np.int32 | np.int64 | np.float32 | np.float64],
    starts: NDArray[np.int64],
    run: int,
) -> tuple[_Ids, _Ids, _Floats]: ...
def glove_steps(
    vectors: _Floats, biases: _Floats, rows: _Ids, columns: _Ids, targets: _Floats, weights: _Floats, rate: float
) -> float: ...
def multiply(offsets: NDArray[np.int64], columns: _Ids, values: _Floats, dense: _Floats, result: _Floats) -> None: ...
