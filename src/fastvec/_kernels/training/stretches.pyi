import numpy as np
from numpy.typing import NDArray

from fastvec.training.windows.composition import Composition
from fastvec.training.windows.sampling import Plan
from fastvec.training.windows.staleness import Curvature

_Floats = NDArray[np.float32]

class Stretch:
    def __init__(
        self,
        matrix: _Floats,
        composition: Composition,
        lockf: _Floats | None,
        trained: _Floats,
        composed: _Floats,
        slot_lockf: _Floats,
    ) -> None: ...
    def compose(self, inputs: NDArray[np.int32], plan: Plan) -> None: ...
    def scatter(self, visit_rate: float, curvature: Curvature) -> None: ...
