"""Checksums, and mapped files that are checked against theirs when they are first read whole."""

import io
import json
import math
import mmap
from collections.abc import Iterator

import numpy as np
import xxhash
from numpy.typing import NDArray

from fastvec.runtime.errors import SavedFolderError

SLAB_BYTES = 1 << 22
MAX_HEADER_BYTES = 1 << 16


def damaged(folder: str, cause: object) -> SavedFolderError:
    return SavedFolderError(f"{folder} is damaged: {cause}.")


def slabs(array: NDArray[np.generic]) -> Iterator[NDArray[np.uint8]]:
    """The array's bytes in C order, a few at a time."""
    step = max(SLAB_BYTES * len(array) // max(array.nbytes, 1), 1)
    for start in range(0, len(array), step):
        yield np.ascontiguousarray(array[start : start + step]).reshape(-1).view(np.uint8)


def digest(*contents: object) -> str:
    """A checksum of arrays and of anything that JSON can hold."""
    checksum = xxhash.xxh3_64()
    for content in contents:
        if isinstance(content, np.ndarray):
            checksum.update(f"{content.dtype.str}{content.shape}".encode())
            for slab in slabs(content):
                checksum.update(slab.data)
        else:
            checksum.update(json.dumps(content).encode())
    return checksum.hexdigest()


class MappedFile(mmap.mmap):
    """A file of a saved folder. ``checksum`` is ``None`` once the content has matched it."""

    folder: str
    name: str
    checksum: str | None

    def array(self) -> NDArray[np.generic]:
        header = io.BytesIO(self[:MAX_HEADER_BYTES])
        try:
            if np.lib.format.read_magic(header) != (1, 0):
                raise ValueError("its version is unknown")
            shape, is_transposed, dtype = np.lib.format.read_array_header_1_0(header)
            if is_transposed or math.prod(shape) * dtype.itemsize != len(self) - header.tell():
                raise ValueError("its header does not fit its content")
            return np.frombuffer(self, dtype, offset=header.tell()).reshape(shape)
        except Exception as error:  # NumPy reads the header with Python's parser, whose errors are of many types.
            raise damaged(self.folder, f"{self.name} is not a whole array ({error})") from error

    def verify(self) -> None:
        if (checksum := self.checksum) is not None:
            found = digest(self.array()) if self.name.endswith(".npy") else xxhash.xxh3_64_hexdigest(self)
            if found != checksum:
                raise damaged(self.folder, f"{self.name} has changed since it was saved")
            self.checksum = None


def verify(*arrays: object) -> None:
    """Call this before reading all of an array that may come from ``Saved.mapped``. Only the first call takes time."""
    for owner in arrays:
        while isinstance(owner, np.ndarray | memoryview):
            owner = owner.base if isinstance(owner, np.ndarray) else owner.obj
        if isinstance(owner, MappedFile):
            owner.verify()
