"""Replaces a folder so that a reader, or a kill, at any moment finds either the earlier one or the later one whole."""

import ctypes
import errno
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from fastvec.runtime.errors import InputError
from fastvec.runtime.files import PathLike, flush_to_disk, is_local, path_name
from fastvec.runtime.storage.checksums import digest

Result = TypeVar("Result")

AT_FDCWD, RENAME_EXCHANGE, RENAME_SWAP = -100, 2, 2  # The first two are Linux's, the last is macOS's.
MAX_ATTEMPTS = 100  # Some shares number a folder anew at each look, so that it always seems replaced.


def sibling(target: Path, purpose: str) -> Path:
    """An unused hidden name beside ``target``, so that a rename stays on one file system."""
    return target.with_name(f".fastvec-{purpose}-{os.urandom(6).hex()}")


def exchange(first: Path, second: Path) -> bool:
    """Swap two folders in one step. Return whether that worked: some file systems, such as NFS, cannot."""
    libc, one, other = ctypes.CDLL(None), os.fsencode(first), os.fsencode(second)
    if hasattr(libc, "renameat2"):
        return libc.renameat2(AT_FDCWD, one, AT_FDCWD, other, RENAME_EXCHANGE) == 0
    return hasattr(libc, "renamex_np") and libc.renamex_np(one, other, RENAME_SWAP) == 0


def _set_aside(target: Path) -> list[Path]:
    """The earlier folders of this name that a save has moved out of its way, and not yet removed."""
    return sorted(target.parent.glob(f".fastvec-old-{digest(target.name)}-*"))


def move_into_place(new: Path, target: Path) -> None:
    """Afterwards ``new`` is gone, or holds the earlier folder. Other processes may be doing the same."""
    old = sibling(target, f"old-{digest(target.name)}")
    try:
        while not exchange(new, target):
            shutil.rmtree(old, ignore_errors=True)
            with suppress(FileNotFoundError):
                target.rename(old)
            try:
                new.rename(target)
                break
            except OSError as error:
                if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                    raise
    finally:
        if old.exists() and not target.exists():
            with suppress(OSError):
                old.rename(target)
    flush_to_disk(target.parent)
    for earlier in _set_aside(target):
        unwanted = sibling(target, "gone")  # Under this name, no reader finds it half removed.
        with suppress(OSError):
            earlier.rename(unwanted)
        shutil.rmtree(unwanted, ignore_errors=True)


def _place(path: PathLike) -> str:
    """Where a folder is now. Between the two renames of a save, or after a kill there, it has a hidden name."""
    name = path_name(path)
    if os.path.exists(name) or not is_local(name):
        return name
    return str(next(iter(_set_aside(Path(name).resolve())), name))


def is_found(path: PathLike, test: Callable[[str], bool]) -> bool:
    return any(test(_place(path)) for _ in range(3))  # A save may move the folder between finding and testing it.


def _is_at(descriptor: int, place: str) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), os.stat(place))
    except OSError:  # It has been moved, or removed on a server.
        return False


def from_one_folder(path: PathLike, read: Callable[[int], Result]) -> Result:
    """Call ``read`` with a descriptor of the folder, and again if it fails because a save has replaced that one."""
    for attempts_left in reversed(range(MAX_ATTEMPTS)):
        try:
            descriptor = os.open(_place(path), os.O_RDONLY | os.O_DIRECTORY)
        except FileNotFoundError:
            if attempts_left and is_found(path, os.path.isdir):
                continue
            raise
        try:
            return read(descriptor)
        except (OSError, InputError):
            if not attempts_left or _is_at(descriptor, _place(path)):
                raise
        finally:
            os.close(descriptor)
    raise AssertionError("The last attempt returns or raises.")
