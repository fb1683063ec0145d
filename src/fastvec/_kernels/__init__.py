"""The compiled kernels, and the choice among their builds for different instruction sets."""

import functools
import os
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from fastvec._kernels import cpu

# For each instruction set, slowest first: the build that it runs of the kernels that use only floats.
BUILDS = {"baseline": "baseline", "avx2": "avx2", "avx2_vnni": "avx2", "avx512": "avx512", "avx512_vnni": "avx512"}
# An old assembler cannot build for VNNI, and the install then goes on without it.
SUPPORTED = [name for name in BUILDS if cpu.supports(name) and find_spec(f"{__name__}.search_{name}")]

isa = os.environ.get("FASTVEC_ISA") or SUPPORTED[-1]
if isa not in SUPPORTED:
    raise ImportError(f"FASTVEC_ISA is {isa!r}, but this CPU runs only: {', '.join(SUPPORTED)}.")


def instruction_set() -> str:
    """The instruction set whose kernels run. The environment variable ``FASTVEC_ISA`` overrides the choice."""
    return isa


@functools.cache
def _module(kernel: str, isa: str) -> Any:
    return import_module(f"{__name__}.{kernel}_{isa if kernel == 'search' else BUILDS[isa]}")


def vectorised(kernel: str) -> Any:
    """The module of a kernel, as built for the chosen instruction set."""
    return _module(kernel, isa)


def vector_file_parser() -> Any:
    """The build on C++'s faster number parser, if there was a compiler for it."""
    name = f"{__name__}.vectorfile"
    return import_module(f"{name}_cpp" if find_spec(f"{name}_cpp") else name)
