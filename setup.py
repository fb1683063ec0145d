"""Compiles the Cython kernels, the vectorised ones once for each instruction set.

With ``FASTVEC_SANITIZE=1`` they are built with bounds checks, AddressSanitizer and UBSan, as ``.ci/sanitize`` does.
"""

import os
import sysconfig
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from Cython.Build import cythonize
from setuptools import Extension, setup

KERNELS = Path("src/fastvec/_kernels")
SANITIZE = os.environ.get("FASTVEC_SANITIZE") == "1"
# Changed flags alone rebuild nothing, so the two kinds of build cannot share a folder.
BUILD = Path("build/sanitize" if SANITIZE else "build")
GENERATED = BUILD / "cython"
# Cython's code for memoryviews, which would otherwise be compiled into every kernel, and take most of the time.
SHARED = "fastvec._kernels.memoryviews"

AVX2 = ["-mavx2", "-mfma", "-mbmi", "-mbmi2", "-mprfchw"]
AVX512 = [*AVX2, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl"]
VNNI = "-DFASTVEC_VNNI"
ISA_FLAGS = {"baseline": [], "avx2": AVX2, "avx2_vnni": [*AVX2, VNNI], "avx512": AVX512, "avx512_vnni": [*AVX512, VNNI]}
FLOAT_ISAS = ["baseline", "avx2", "avx512"]
FLOAT_KERNELS = ["sgd", "patches", "stretches", "factors", "neural", "products"]
VECTORISED = dict.fromkeys(FLOAT_KERNELS, FLOAT_ISAS) | {"topk": list(ISA_FLAGS)}

SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"] if SANITIZE else []
OPTIMISATION = ["-O1", "-g", "-fno-omit-frame-pointer"] if SANITIZE else ["-O3", "-g0"]
FLAGS = [*OPTIMISATION, *SANITIZERS, "-fno-wrapv", "-fno-math-errno", "-ffp-contract=fast", "-Wno-unused-function"]
# Tile sizes reach the kernels as constant arguments, which only inlining turns into registers.
ALWAYS_INLINE = ("CYTHON_INLINE", "inline __attribute__((always_inline))")
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": SANITIZE,
    "show_performance_hints": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
    "auto_pickle": False,
}


def extension(kernel: Path, build: str = "", flags: Sequence[str] = (), **options: Any) -> Extension:
    source = kernel
    if build:  # cythonize needs a source file of its own for each module.
        source = GENERATED / f"{kernel.stem}_{build}.pyx"
        if not source.exists():
            source.parent.mkdir(parents=True, exist_ok=True)
            source.write_text(f'include "{kernel.relative_to(KERNELS).as_posix()}"\n')
    return Extension(
        f"fastvec._kernels.{kernel.parent.name}.{source.stem}",
        [str(source)],
        include_dirs=[str(KERNELS / "simd")],
        depends=[str(path) for path in KERNELS.rglob("*.h")],
        extra_compile_args=[*FLAGS, *flags],
        extra_link_args=SANITIZERS,
        **options,
    )


def extensions() -> Iterator[Extension]:
    x86 = "x86_64" in (os.environ.get("ARCHFLAGS") or sysconfig.get_platform())
    yield Extension(SHARED, ["memoryviews.c"], extra_compile_args=["-O2", "-g0"])
    for kernel in sorted(KERNELS.rglob("*.pyx")):
        if kernel.stem not in VECTORISED:
            yield extension(kernel)
            continue
        for isa in VECTORISED[kernel.stem] if x86 else ["baseline"]:
            yield extension(kernel, isa, ISA_FLAGS[isa], define_macros=[ALWAYS_INLINE], optional=VNNI in ISA_FLAGS[isa])
    # C++'s library reads and writes numbers several times faster than C's, but only a C compiler is required.
    yield extension(KERNELS / "formats/vectorfile.pyx", "cpp", ["-std=c++17"], language="c++", optional=True)


if __name__ == "__main__":  # Cython's worker processes may import this file.
    options = {"include_path": ["src", str(KERNELS)], "compiler_directives": DIRECTIVES, "nthreads": os.cpu_count()}
    options |= {"shared_utility_qualified_name": SHARED}
    setup(
        ext_modules=cythonize(list(extensions()), build_dir=str(GENERATED), **options),
        options={"build": {"build_base": str(BUILD)}, "build_ext": {"parallel": os.cpu_count()}},
    )
