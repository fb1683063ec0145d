"""The native format: a folder with a JSON manifest, JSON lists and ``.npy`` arrays. Nothing is pickled."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from fastvec.errors import InputError
from fastvec.files import PathLike, exchange, flush_to_disk, is_local, path_name, sibling

FORMAT_VERSION = 1
MANIFEST = "fastvec.json"
SLAB_BYTES = 1 << 22
FILE_MANAGER_NAMES = {".DS_Store", "Thumbs.db", "desktop.ini"}

Parts = Mapping[str, np.ndarray | list[Any] | None]


def is_folder(path: PathLike) -> bool:
    return os.path.isdir(path_name(path))


def is_saved_folder(path: PathLike) -> bool:
    return (Path(path_name(path)) / MANIFEST).is_file()


def _own_files(folder: Path) -> set[str]:
    try:
        return {MANIFEST, *json.loads((folder / MANIFEST).read_bytes())["files"]}
    except (OSError, ValueError, KeyError, TypeError):
        return set()


def check_target(path: PathLike) -> Path:
    """Return where a folder would be saved, or refuse now what saving would refuse later."""
    name = path_name(path)
    if not is_local(name):
        raise InputError(f"Cannot save to {name}: the native format needs a local folder.")
    target = Path(name).resolve()
    if target.is_dir():
        if foreign := sorted(set(os.listdir(target)) - _own_files(target) - FILE_MANAGER_NAMES):
            raise InputError(f"Cannot save to {name}: it holds {foreign[0]}, which fastvec did not write.")
        if os.path.ismount(target) or target == Path.cwd():
            raise InputError(f"Cannot save to {name}: saving replaces the folder. Name a new folder inside it.")
    elif target.exists():
        raise InputError(f"Cannot save to {name}: it is a file, and fastvec replaces only folders that it wrote.")
    try:
        probe = sibling(next(path for path in (target, *target.parents) if path.parent.exists()), "probe")
        probe.mkdir()
        probe.rmdir()
    except OSError as error:
        raise InputError(f"Cannot save to {name}: {error.strerror}.") from error
    return target


def _slabs(array: np.ndarray) -> Iterator[np.ndarray]:
    """The array's bytes in C order, a few at a time."""
    step = max(SLAB_BYTES * len(array) // max(array.nbytes, 1), 1)
    for start in range(0, len(array), step):
        yield np.ascontiguousarray(array[start : start + step]).reshape(-1).view(np.uint8)


def digest(*contents: Any) -> str:
    """A checksum of arrays and of anything that JSON can hold."""
    checksum = xxhash.xxh3_64()
    for content in contents:
        if isinstance(content, np.ndarray):
            checksum.update(f"{content.dtype.str}{content.shape}".encode())
            for slab in _slabs(content):
                checksum.update(slab.data)
        else:
            checksum.update(json.dumps(content).encode())
    return checksum.hexdigest()


def _write(path: Path, content: Any) -> None:
    with path.open("wb") as stream:
        if isinstance(content, np.ndarray):  # np.save would hide the cause of a failed write.
            header = {"descr": content.dtype.str, "fortran_order": False, "shape": content.shape}
            np.lib.format.write_array_header_1_0(stream, header)
            stream.writelines(slab.data for slab in _slabs(content))
        else:
            stream.write(json.dumps(content, indent=2 if path.name == MANIFEST else None).encode())
    flush_to_disk(path)


def save(path: PathLike, kind: str, settings: Mapping[str, Any], parts: Parts) -> None:
    """Write a folder beside ``path`` and rename it into place. Parts that are ``None`` are left out."""
    target = check_target(path)
    files: dict[str, Any] = {
        name + (".npy" if isinstance(part, np.ndarray) else ".json"): part
        for name, part in parts.items()
        if part is not None
    }
    manifest = {"format": FORMAT_VERSION, "kind": kind, "files": {name: digest(part) for name, part in files.items()}}
    files[MANIFEST] = manifest | {"settings": settings, "checksum": digest(settings)}
    new, old = sibling(target, "new"), sibling(target, "old")
    try:
        new.mkdir(parents=True)
        if target.exists():
            shutil.copymode(target, new)  # A private model stays private.
        for name, content in files.items():
            _write(new / name, content)
        flush_to_disk(new)
        if not target.exists():
            new.rename(target)
        elif not exchange(new, target):  # Second best: a kill between two renames leaves both under hidden names.
            target.rename(old)
            new.rename(target)
        flush_to_disk(target.parent)
    except OSError as error:
        raise OSError(error.errno, f"Cannot save: {error.strerror or error}", path_name(path)) from error
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
        shutil.rmtree(new, ignore_errors=True)
        shutil.rmtree(old, ignore_errors=True)


class Saved:
    """A saved folder, open for reading. With ``verify``, all that is read must match its checksum."""

    def __init__(self, folder: Path, manifest: Mapping[str, Any], verify: bool) -> None:
        self.folder, self._verify = folder, verify
        self.kind: str = manifest["kind"]
        self.settings: dict[str, Any] = manifest["settings"]
        self._files = dict(manifest["files"]) | {MANIFEST: manifest["checksum"]}
        self._checked(MANIFEST, self.settings)

    def _checked(self, name: str, content: Any) -> Any:
        if self._verify and digest(content) != self._files[name]:
            raise ValueError(f"{name} has changed since it was saved")
        return content

    def has(self, name: str) -> bool:
        return f"{name}.npy" in self._files or f"{name}.json" in self._files

    def array(self, name: str, dtype: Any, *shape: int | None) -> np.ndarray:
        """Map an array read-only. ``None`` in ``shape`` allows any length."""
        try:
            array = np.lib.format.open_memmap(self.folder / f"{name}.npy", "r")
        except OSError:
            raise
        except Exception as error:  # NumPy reads the header with Python's parser, whose errors are of many types.
            raise ValueError(f"{name}.npy is not a whole array: {error}") from error
        fits = array.ndim == len(shape) and all(want in (None, n) for want, n in zip(shape, array.shape, strict=True))
        if not fits or (dtype is not None and array.dtype != dtype):
            raise ValueError(f"{name}.npy holds {array.dtype} of shape {array.shape}")
        return self._checked(f"{name}.npy", np.ascontiguousarray(array))

    def words(self, name: str) -> list[Any]:
        words = json.loads((self.folder / f"{name}.json").read_bytes())
        if not isinstance(words, list) or not set(map(type, words)) <= {str, int}:
            raise ValueError(f"{name}.json is not a list of words")
        return self._checked(f"{name}.json", words)


class _UnsuitableFolderError(InputError):
    """The folder is intact, but not what the caller can use."""


@contextmanager
def opened(path: PathLike, kind: str | None = None, *, verify: bool = False) -> Iterator[Saved]:
    """Open a saved folder. Whatever fails while the caller reads it is reported as damage to that folder."""
    name = path_name(path)
    os.stat(name)
    if not is_saved_folder(name):
        raise InputError(f"{name} is not a folder that fastvec saved: it has no {MANIFEST}.")
    try:
        manifest = json.loads((Path(name) / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT_VERSION:
            raise _UnsuitableFolderError(
                f"{name} has format version {manifest['format']}, and this fastvec reads up to {FORMAT_VERSION}. "
                "Upgrade fastvec to open it."
            )
        saved = Saved(Path(name), manifest, verify)
        if kind is not None:
            require(saved, saved.kind == kind, f"a {kind}")
        yield saved
    except _UnsuitableFolderError:
        raise
    except (
        FileNotFoundError,
        OverflowError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
    ) as error:
        raise InputError(f"{name} is damaged: {error}") from error


def require(saved: Saved, suits: bool, wanted: str) -> None:
    if not suits:
        raise _UnsuitableFolderError(f"{saved.folder} holds a {saved.kind}, not {wanted}.")
