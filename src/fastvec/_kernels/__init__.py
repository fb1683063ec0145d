"""The compiled kernels, and the choice among their builds for different instruction sets.

Each folder is named after the Python package that calls it. ``domain.pxd`` has the types that all of them share.
"""

import functools
import os
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from fastvec._kernels.simd import cpu

# For each instruction set, slowest first: the build that it runs of the kernels that use only floats.
BUILDS = {"baseline": "baseline", "avx2": "avx2", "avx2_vnni": "avx2", "avx512": "avx512", "avx512_vnni": "avx512"}


class Vectorised:
    """Stands for a kernel's module, as built for the chosen instruction set. Type checkers read its stub instead."""

    def __init__(self, name: str, *, uses_integers: bool = False) -> None:
        @functools.cache
        def build(isa: str) -> ModuleType:
            return import_module(f"{name}_{isa if uses_integers else BUILDS[isa]}")

        self._build = build

    def __getattr__(self, name: str) -> object:
        return getattr(self._build(isa), name)


# An old assembler cannot build for VNNI, and the install then goes on without it.
SUPPORTED = [name for name in BUILDS if cpu.supports(name) and find_spec(f"{__name__}.search.topk_{name}")]

isa = os.environ.get("FASTVEC_ISA") or SUPPORTED[-1]
if isa not in SUPPORTED:
    raise ImportError(f"FASTVEC_ISA is {isa!r}, but this CPU runs only: {', '.join(SUPPORTED)}.")


def instruction_set() -> str:
    """Name the instruction set whose kernels run.

    The fastest one that the CPU has is chosen at import, unless the environment variable ``FASTVEC_ISA`` names another.

    Returns
    -------
    str
        One of ``"baseline"``, ``"avx2"``, ``"avx2_vnni"``, ``"avx512"`` and ``"avx512_vnni"``.

    Examples
    --------
    >>> fastvec.instruction_set().startswith(("baseline", "avx"))
    True
    """
    return isa
