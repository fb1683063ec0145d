"""Exact top-k, dense and sparse."""

from typing import TYPE_CHECKING

from fastvec._kernels import Vectorised

if not TYPE_CHECKING:
    topk = Vectorised(f"{__name__}.topk", uses_integers=True)
