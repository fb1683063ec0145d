"""From bytes and tokens to ids."""

import numpy as np
from numpy.typing import NDArray

# Arrays of the types in domain.pxd.
Ids = NDArray[np.int32]
Offsets = NDArray[np.int64]
Counts = NDArray[np.int64]
