"""Reads a saved folder whole, as it was at one moment."""

import json
import mmap
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import IO, Any, TypeAlias

from numpy.typing import DTypeLike, NDArray

from fastvec.runtime.errors import InputError, SavedFolderError
from fastvec.runtime.files import PathLike, path_name
from fastvec.runtime.storage.archives import MANIFEST, PART_NAME, is_archive, unpacked
from fastvec.runtime.storage.checksums import MappedFile, damaged, digest, verify
from fastvec.runtime.storage.swapping import from_one_folder, is_found

FORMAT_VERSION = 2
SMALL_BYTES = 1 << 23  # Checking so many takes a millisecond or two, so it is not put off.

# What a file holds is known only when it is read.
Json: TypeAlias = Any
StoredArray: TypeAlias = NDArray[Any]
Facts = dict[str, Json]  # What the manifest keeps under "settings".


def is_folder(path: PathLike) -> bool:
    """Any folder, or a saved one in an archive."""
    return isinstance(path, Saved) or is_found(path, os.path.isdir) or is_archive(path)


def is_saved_folder(path: PathLike) -> bool:
    return is_found(path, lambda place: os.path.isfile(os.path.join(place, MANIFEST))) or is_archive(path)


def _open_in(descriptor: int, name: str, file: str) -> IO[bytes]:
    try:
        return open(os.open(file, os.O_RDONLY, dir_fd=descriptor), "rb")
    except FileNotFoundError:
        if file == MANIFEST:
            raise InputError(f"{name} is not a folder that fastvec saved: it has no {MANIFEST}.") from None
        raise damaged(name, f"{file} is missing") from None
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.path.join(name, file)) from None


def read_manifest(descriptor: int, name: str) -> Facts:
    with _open_in(descriptor, name, MANIFEST) as stream:
        try:
            manifest = json.load(stream)
        except (ValueError, RecursionError) as error:
            raise damaged(name, f"{MANIFEST} is not JSON ({error})") from None
    if isinstance(manifest, dict) and isinstance(version := manifest.get("format"), int) and version > FORMAT_VERSION:
        raise InputError(
            f"{name} has format version {version}, and this fastvec reads up to {FORMAT_VERSION}. "
            "Upgrade fastvec to open it."
        )
    for field, kind in {"format": int, "kind": str, "files": dict, "settings": dict, "checksum": str}.items():
        if not isinstance(manifest, dict) or not isinstance(manifest.get(field), kind):
            raise damaged(name, f"{MANIFEST} has no {field}")
    if not all(PART_NAME.fullmatch(file) for file in manifest["files"]):
        raise damaged(name, f"{MANIFEST} lists a file that fastvec does not write")
    return manifest


class Saved:
    """A saved folder as it was at one moment. All its files are mapped at once, so a later save changes nothing.

    It can stand for the folder's path in ``opened``, which then reads this same moment.
    """

    def __init__(self, descriptor: int, folder: str) -> None:
        manifest = read_manifest(descriptor, folder)
        self.folder = folder
        self.kind: str = manifest["kind"]
        self.settings: Facts = manifest["settings"]
        if digest(self.settings) != manifest["checksum"]:
            raise damaged(folder, f"{MANIFEST} has changed since it was saved")
        self._files: dict[str, MappedFile] = {}
        for name, checksum in manifest["files"].items():
            with _open_in(descriptor, folder, name) as stream:
                if not os.fstat(stream.fileno()).st_size:
                    raise damaged(folder, f"{name} is empty")
                self._files[name] = file = MappedFile(stream.fileno(), 0, access=mmap.ACCESS_READ)
            file.folder, file.name, file.checksum = folder, name, str(checksum)

    def __fspath__(self) -> str:
        return self.folder

    def _file(self, name: str) -> MappedFile:
        if name not in self._files:
            raise damaged(self.folder, f"{MANIFEST} does not list {name}")
        return self._files[name]

    def has(self, name: str) -> bool:
        return f"{name}.npy" in self._files or f"{name}.json" in self._files

    def verify(self) -> None:
        """Check every file against its checksum."""
        verify(*self._files.values())

    def mapped(self, name: str, dtype: DTypeLike | None, *shape: int | None) -> StoredArray:
        """As ``array``, but a large one is not read yet. Whoever reads all of it calls ``verify`` first."""
        array = self._file(f"{name}.npy").array()
        fits = array.ndim == len(shape) and all(want in (None, n) for want, n in zip(shape, array.shape, strict=True))
        if not fits or (dtype is not None and array.dtype != dtype):
            raise damaged(self.folder, f"{name}.npy holds {array.dtype} of shape {array.shape}")
        if array.nbytes <= SMALL_BYTES:
            verify(array)
        return array

    def array(self, name: str, dtype: DTypeLike | None, *shape: int | None) -> StoredArray:
        """A read-only array that matches its checksum. ``None`` in ``shape`` allows any length."""
        verify(array := self.mapped(name, dtype, *shape))
        return array

    def words(self, name: str) -> list[Json]:
        verify(file := self._file(f"{name}.json"))
        words = json.loads(file[:])
        if not isinstance(words, list) or not set(map(type, words)) <= {str, int}:
            raise damaged(self.folder, f"{name}.json is not a list of words")
        return words


def _read(name: str) -> Saved:
    if os.path.isfile(name) and not is_archive(name):
        raise InputError(f"{name} is not a folder that fastvec saved: it has no {MANIFEST}.")
    with unpacked(name) if os.path.isfile(name) else nullcontext(name) as folder:
        return from_one_folder(folder, lambda descriptor: Saved(descriptor, name))


@contextmanager
def opened(path: PathLike, kind: str | None = None, *, verify: bool = False) -> Iterator[Saved]:
    """Open a saved folder. With ``verify``, every file is checked against its checksum first."""
    name = path_name(path)
    saved = path if isinstance(path, Saved) else _read(name)
    if kind is not None:
        require(saved, saved.kind == kind, f"a {kind}")
    if verify:
        saved.verify()
    try:
        yield saved
    except SavedFolderError:
        raise
    except InputError as error:  # The checksums match, so this is what was saved, perhaps by a later version.
        raise SavedFolderError(f"Cannot open {name}: {error}") from error


def require(saved: Saved, suits: bool, wanted: str) -> None:
    if not suits:
        raise SavedFolderError(f"{saved.folder} holds a {saved.kind}, not {wanted}.")
