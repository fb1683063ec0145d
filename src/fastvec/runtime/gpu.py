"""The GPU, through CuPy: finding one, and compiling the ``.cu`` files of ``_kernels`` for it."""

import functools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import resources
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec.runtime.errors import DeviceError, TooLargeError, import_extra

# CuPy has no type stubs.
Device = Any
DeviceArray = Any

WARP = 32
BLOCK_THREADS, MAX_BLOCK_THREADS = 256, 1024
LEAST_CAPABILITY = 75
# Of one multiprocessor, on every supported card.
SCHEDULERS = 4
MOST_BLOCKS = 16
RESERVED_SHARED_BYTES = 1024  # For each block.
PORTABLE = False  # Whether to use only the instructions of the oldest supported cards. Tests run both forms.


def cupy() -> ModuleType:
    return import_extra("cupy", "cuda")


def current_device() -> Device:
    """CuPy's device for this thread, or an error that says why there is none to use."""
    cuda = cupy().cuda
    try:
        device = cuda.Device()
        capability = int(device.compute_capability)
    except RuntimeError as error:
        raise DeviceError(
            f'backend="cuda" needs an NVIDIA GPU and its driver, and found none to use ({error}). Use backend="cpu".'
        ) from error
    if capability < LEAST_CAPABILITY:
        raise DeviceError(
            f'backend="cuda" needs compute capability {LEAST_CAPABILITY / 10}, and this GPU has {capability / 10}.'
        )
    return device


@contextmanager
def using(device: Device, what: str) -> Iterator[None]:
    """Work on this device, where ``what`` must fit."""
    try:
        with device:
            yield
    except cupy().cuda.memory.OutOfMemoryError as error:
        raise TooLargeError(f'{what} did not fit in the memory of the GPU. {error} Use backend="cpu".') from error


def upload(array: NDArray[np.generic]) -> DeviceArray:
    """A copy on the current device. ``cupy.asarray`` would first make another on the host, in pinned memory."""
    copy = cupy().empty(array.shape, array.dtype)
    copy.set(np.ascontiguousarray(array))
    return copy


def free_bytes() -> int:
    return cupy().cuda.Device().mem_info[0] + cupy().get_default_memory_pool().free_bytes()


@functools.cache
def _limits(device_id: int) -> dict[str, int]:
    return cupy().cuda.Device(device_id).attributes


class Kernels:
    """The kernels of some source files, compiled with these constants. CuPy keeps the result on disk.

    An ``int`` argument reaches a kernel as 64 bits, and a ``float`` as a double.
    """

    def __init__(self, files: Sequence[str], **constants: int) -> None:
        folder = resources.files("fastvec._kernels")
        # Joined here and not by #include, because CuPy's cache would miss a change in an included file.
        code = [f"#define {name} {int(value)}" for name, value in (constants | {"PORTABLE": PORTABLE}).items()]
        code += [(folder / name).read_text("utf-8") for name in ("domain.cuh", *files)]
        self._module = cupy().RawModule(code="\n".join(code), options=("--std=c++17",))

    def run_blocks(self, name: str, blocks: int, threads: int, *arguments: object) -> None:
        if blocks:
            self._module.get_function(name)((blocks,), (threads,), arguments)

    def run(self, name: str, threads: int, *arguments: object) -> None:
        """Start at least so many threads."""
        self.run_blocks(name, -(-threads // BLOCK_THREADS), BLOCK_THREADS, *arguments)

    def resident_blocks(self, name: str, threads: int) -> int:
        """How many blocks of a kernel the device has the registers and the shared memory to run at once."""
        kernel, limits = self._module.get_function(name), _limits(cupy().cuda.Device().id)
        warp_registers = WARP * 8 * -(-kernel.num_regs // 8)
        warps = SCHEDULERS * (limits["MaxRegistersPerMultiprocessor"] // SCHEDULERS // warp_registers)
        by_memory = limits["MaxSharedMemoryPerMultiprocessor"] // (kernel.shared_size_bytes + RESERVED_SHARED_BYTES)
        return max(min(warps * WARP // threads, by_memory, MOST_BLOCKS), 1) * limits["MultiProcessorCount"]
