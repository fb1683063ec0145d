import numpy as np
from numpy.typing import NDArray

def parse_entries(data: bytes | memoryview, most: int) -> tuple[bytes, NDArray[np.uint8], int]: ...
