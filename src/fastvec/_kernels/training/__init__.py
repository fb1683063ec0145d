"""word2vec's block step and sampling, the Huffman tree, and GloVe's step."""

from typing import TYPE_CHECKING

from fastvec._kernels import Vectorised

if not TYPE_CHECKING:
    sgd = Vectorised(f"{__name__}.sgd")
    patches = Vectorised(f"{__name__}.patches")
    stretches = Vectorised(f"{__name__}.stretches")
    factors = Vectorised(f"{__name__}.factors")
