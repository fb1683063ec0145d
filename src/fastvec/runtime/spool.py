"""Arrays that grow in memory and move to disk when they pass their share of the memory budget."""

import errno
import mmap
import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO, Generic

import numpy as np
from numpy.typing import NDArray

from fastvec.runtime import checks, machine
from fastvec.runtime.checks import Scalar
from fastvec.runtime.errors import InputError, TooLargeError
from fastvec.runtime.files import PathLike, path_name

SMALL_BYTES = 1 << 21
UNITS = {"": 1, "K": 10**3, "M": 10**6, "G": 10**9, "T": 10**12, "KI": 2**10, "MI": 2**20, "GI": 2**30, "TI": 2**40}

_chosen_memory: int | None = None
_chosen_cache: str | None = None


def _bytes(size: int | str) -> int:
    if not isinstance(size, str):
        return checks.integer("memory", size)
    if not (match := re.fullmatch(r"\s*(\d{1,18}(?:\.\d+)?)\s*([KMGT]I?|)B?\s*", size.upper())):
        raise InputError(f'memory must be a size such as "4GB" or "500MB", not {size!r}.')
    return checks.integer("memory", int(float(match[1]) * UNITS[match[2]]))


def configure(*, memory: int | str | None = None, cache: PathLike | None = None) -> None:
    """Set how much memory one corpus or count matrix may take, and the folder that larger ones move to.

    Data that passes the budget moves to disk by itself, and is read by memory map from then on. Its files have no name,
    so the system frees them however the process ends. Each call sets both options for the whole process, so
    `configure()` restores the defaults.

    Parameters
    ----------
    memory : int or str, optional
        A number of bytes, or a size such as `"4GB"` or `"512MiB"`. The default is the environment variable
        `FASTVEC_MEMORY`, or else a quarter of the machine's memory.
    cache : str or path, optional
        A folder on disk. The default is the environment variable `FASTVEC_CACHE`, or else the user's cache folder
        (`~/.cache/fastvec` on Linux), or `/var/tmp` if that one is held in memory.

    Examples
    --------
    >>> fastvec.configure(memory="4GB", cache="scratch")
    >>> fastvec.configure()
    """
    global _chosen_memory, _chosen_cache
    _chosen_memory, _chosen_cache = None if memory is None else _bytes(memory), path_name(cache) if cache else None


def budget() -> int:
    return _chosen_memory or _bytes(os.environ.get("FASTVEC_MEMORY") or machine.memory() // 4)


def _temporary_file() -> tuple[IO[bytes], str]:
    """A file without a name, which the system removes however this process ends."""
    import platformdirs

    chosen = _chosen_cache or os.environ.get("FASTVEC_CACHE")
    usual = [platformdirs.user_cache_dir("fastvec", appauthor=False), "/var/tmp"]
    reason = "the usual folders are held in memory"
    for folder in [chosen] if chosen else [folder for folder in usual if not machine.is_in_memory(folder)]:
        try:
            Path(folder).mkdir(parents=True, exist_ok=True)
            return tempfile.TemporaryFile(dir=folder), folder
        except OSError as error:
            reason = f"{folder}: {error.strerror}"
    raise InputError(f"Large data needs a cache folder on disk ({reason}). Name one with FASTVEC_CACHE.")


class Spool(Generic[Scalar]):
    """A flat array that is written from start to end. ``what`` and ``advice`` word the error for a full disk."""

    def __init__(self, dtype: type[Scalar] | np.dtype[Scalar], limit: float, what: str, advice: str = "") -> None:
        self._dtype, self._what, self._advice = np.dtype(dtype), what, advice
        self._capacity = max(int(limit), 0) // self._dtype.itemsize
        self._pieces: list[NDArray[np.generic]] = []
        self._reserved: NDArray[Scalar] | None = None
        self._file: IO[bytes] | None = None
        self.size = 0

    def __del__(self) -> None:
        if self._file is not None:
            with suppress(OSError):
                self._file.close()

    def append(self, values: NDArray[np.generic]) -> None:
        """The values must not change afterwards."""
        start, self.size = self.size, self.size + len(values)
        if self._file is None and self._reserved is None:
            self._pieces.append(values)
            if self.size <= self._capacity and self.size * self._dtype.itemsize <= SMALL_BYTES:
                return
            values, start, self._pieces = self._joined(), 0, []
            with suppress(MemoryError):
                self._reserved = np.empty(self._capacity, self._dtype)  # Only what is written takes memory.
        if self._reserved is not None and self.size <= self._capacity:
            self._reserved[start : self.size] = values
            return
        if self._reserved is not None:
            self._write(self._reserved[:start])
            self._reserved = None
        self._write(values)

    def _joined(self) -> NDArray[Scalar]:
        return np.concatenate([np.zeros(0, self._dtype), *self._pieces], dtype=self._dtype, casting="unsafe")

    def _write(self, values: NDArray[np.generic]) -> None:
        if self._file is None:
            self._file, self._folder = _temporary_file()
        try:
            self._file.write(np.ascontiguousarray(values, self._dtype).data)
            self._file.flush()
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            raise TooLargeError(
                f"{self._what} takes over {machine.size_text(self.size * self._dtype.itemsize)}, which fits neither in "
                f"the memory budget nor in {self._folder} ({error.strerror}). {self._advice}"
                "Free some space, or name another folder with FASTVEC_CACHE."
            ) from None

    def finish(self) -> NDArray[Scalar]:
        if self._file is not None:
            with self._file:
                return np.frombuffer(mmap.mmap(self._file.fileno(), 0), self._dtype)
        if self._reserved is None:
            return self._joined()
        array, self._reserved = self._reserved, None
        array.resize(self.size, refcheck=False)
        return array
