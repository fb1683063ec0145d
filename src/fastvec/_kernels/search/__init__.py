"""Exact top-k, dense and sparse, and whole matrices of products."""

from typing import TYPE_CHECKING

from fastvec._kernels import Vectorised

if not TYPE_CHECKING:
    products = Vectorised(f"{__name__}.products")
    topk = Vectorised(f"{__name__}.topk", uses_integers=True)
