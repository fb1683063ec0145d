"""N-gram probabilities, and the neural language model's layers."""

from typing import TYPE_CHECKING

from fastvec._kernels import Vectorised

if not TYPE_CHECKING:
    neural = Vectorised(f"{__name__}.neural")
