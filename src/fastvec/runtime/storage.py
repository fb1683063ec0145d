"""The native format: a folder with a JSON manifest, JSON lists and ``.npy`` arrays. Nothing is pickled."""

import errno
import io
import json
import math
import mmap
import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np
import xxhash

from fastvec.runtime.errors import InputError
from fastvec.runtime.files import PathLike, copy_mode, exchange, flush_to_disk, is_local, path_name, sibling

FORMAT_VERSION = 2
MANIFEST = "fastvec.json"
SLAB_BYTES = 1 << 22
SMALL_BYTES = 1 << 23  # Checking so many takes a millisecond or two, so it is not put off.
MAX_HEADER_BYTES = 1 << 16
MAX_ATTEMPTS = 100  # Some shares number a folder anew at each look, so that it always seems replaced.
# What file managers and network shares put into a folder unasked.
SYSTEM_NAME = re.compile(
    r"\._.*|\.DS_Store|\.AppleDouble|Icon\r|Thumbs\.db|[Dd]esktop\.ini|\.directory|@eaDir"
    r"|\.(nfs|smbdelete|fuse_hidden)[\w.]+"
)

Facts = dict[str, Any]
Parts = dict[str, np.ndarray | list[Any] | None]
Result = TypeVar("Result")


class _FolderError(InputError):
    """Its message names the folder."""


def _damaged(folder: PathLike, cause: object) -> InputError:
    return _FolderError(f"{folder} is damaged: {cause}.")


def _set_aside(target: Path) -> list[Path]:
    """The earlier folders of this name that a save has moved out of its way, and not yet removed."""
    return sorted(target.parent.glob(f".fastvec-old-{digest(target.name)}-*"))


def _place(path: PathLike) -> str:
    """Where a folder is now. Between the two renames of a save, or after a kill there, it has a hidden name."""
    name = path_name(path)
    if os.path.exists(name) or not is_local(name):
        return name
    return str(next(iter(_set_aside(Path(name).resolve())), name))


def is_folder(path: PathLike) -> bool:
    return isinstance(path, Saved) or _is_found(path, os.path.isdir)


def is_saved_folder(path: PathLike) -> bool:
    return _is_found(path, lambda place: os.path.isfile(os.path.join(place, MANIFEST)))


def _is_found(path: PathLike, test: Callable[[str], bool]) -> bool:
    return any(test(_place(path)) for _ in range(3))  # A save may move the folder between finding and testing it.


def _is_at(descriptor: int, place: str) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), os.stat(place))
    except OSError:  # It has been moved, or removed on a server.
        return False


def _from_one_folder(path: PathLike, read: Callable[[int], Result]) -> Result:
    """Call ``read`` with a descriptor of the folder, and again if it fails because a save has replaced that one."""
    for attempts_left in reversed(range(MAX_ATTEMPTS)):
        try:
            descriptor = os.open(_place(path), os.O_RDONLY | os.O_DIRECTORY)
        except FileNotFoundError:
            if attempts_left and is_folder(path):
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


def _open_in(descriptor: int, name: str, file: str) -> IO[bytes]:
    try:
        return open(os.open(file, os.O_RDONLY, dir_fd=descriptor), "rb")
    except FileNotFoundError:
        if file == MANIFEST:
            raise InputError(f"{name} is not a folder that fastvec saved: it has no {MANIFEST}.") from None
        raise _damaged(name, f"{file} is missing") from None
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.path.join(name, file)) from None


def _manifest(descriptor: int, name: str) -> dict[str, Any]:
    with _open_in(descriptor, name, MANIFEST) as stream:
        try:
            manifest = json.load(stream)
        except (ValueError, RecursionError) as error:
            raise _damaged(name, f"{MANIFEST} is not JSON ({error})") from None
    if isinstance(manifest, dict) and isinstance(version := manifest.get("format"), int) and version > FORMAT_VERSION:
        raise InputError(
            f"{name} has format version {version}, and this fastvec reads up to {FORMAT_VERSION}. "
            "Upgrade fastvec to open it."
        )
    for field, kind in {"format": int, "kind": str, "files": dict, "settings": dict, "checksum": str}.items():
        if not isinstance(manifest, dict) or not isinstance(manifest.get(field), kind):
            raise _damaged(name, f"{MANIFEST} has no {field}")
    if not all(re.fullmatch(r"\w+\.(npy|json)", file) for file in manifest["files"]):
        raise _damaged(name, f"{MANIFEST} lists a file that fastvec does not write")
    return manifest


def _check_replaceable(descriptor: int, name: str, kind: str | None) -> None:
    files = {file for file in os.listdir(descriptor) if not SYSTEM_NAME.fullmatch(file)}
    if MANIFEST in files:
        try:
            manifest = _manifest(descriptor, name)
        except InputError as error:
            raise InputError(f"Cannot save to {name}, since what it holds is unknown. {error}") from None
        if kind not in (None, manifest["kind"]):
            raise InputError(
                f"Cannot save to {name}: it holds a {manifest['kind']}, and a {kind} replaces only a {kind}. "
                "Name another folder, or remove this one first."
            )
        files -= {MANIFEST, *manifest["files"]}
    if files:
        raise InputError(f"Cannot save to {name}: it holds {min(files)}, which fastvec did not write.")


def check_target(path: PathLike, kind: str | None = None) -> Path:
    """Return where a folder of this kind would be saved, or refuse now what saving would refuse later."""
    name = path_name(path)
    if not is_local(name):
        raise InputError(f"Cannot save to {name}: the native format needs a local folder.")
    target = Path(name).resolve()
    if is_folder(target):
        _from_one_folder(target, lambda descriptor: _check_replaceable(descriptor, name, kind))
        if os.path.ismount(target) or target == Path.cwd():
            raise InputError(f"Cannot save to {name}: saving replaces the folder. Name a new folder inside it.")
    elif target.exists() and not is_folder(target):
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


def _move_into_place(new: Path, target: Path) -> None:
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


def save(path: PathLike, kind: str, settings: Mapping[str, Any], parts: Parts) -> None:
    """Write a folder beside ``path`` and rename it into place. Parts that are ``None`` are left out."""
    target = check_target(path, kind)
    verify(*parts.values())  # A new checksum would hide old damage for good.
    files: dict[str, Any] = {
        name + (".npy" if isinstance(part, np.ndarray) else ".json"): part
        for name, part in parts.items()
        if part is not None
    }
    manifest = {"format": FORMAT_VERSION, "kind": kind, "files": {name: digest(part) for name, part in files.items()}}
    files[MANIFEST] = manifest | {"settings": settings, "checksum": digest(settings)}
    new = sibling(target, "new")
    try:
        new.mkdir(parents=True)
        copy_mode(target, new)
        for name, content in files.items():
            _write(new / name, content)
        flush_to_disk(new)
        _move_into_place(new, target)
    except OSError as error:
        raise OSError(error.errno, f"Cannot save: {error.strerror or error}", path_name(path)) from error
    finally:
        shutil.rmtree(new, ignore_errors=True)


class _MappedFile(mmap.mmap):
    """A file of a saved folder. ``checksum`` is ``None`` once the content has matched it."""

    folder: str
    name: str
    checksum: str | None

    def array(self) -> np.ndarray:
        header = io.BytesIO(self[:MAX_HEADER_BYTES])
        try:
            if np.lib.format.read_magic(header) != (1, 0):
                raise ValueError("its version is unknown")
            shape, is_transposed, dtype = np.lib.format.read_array_header_1_0(header)
            if is_transposed or math.prod(shape) * dtype.itemsize != len(self) - header.tell():
                raise ValueError("its header does not fit its content")
            return np.frombuffer(self, dtype, offset=header.tell()).reshape(shape)
        except Exception as error:  # NumPy reads the header with Python's parser, whose errors are of many types.
            raise _damaged(self.folder, f"{self.name} is not a whole array ({error})") from error

    def verify(self) -> None:
        if (checksum := self.checksum) is not None:
            found = digest(self.array()) if self.name.endswith(".npy") else xxhash.xxh3_64_hexdigest(self)
            if found != checksum:
                raise _damaged(self.folder, f"{self.name} has changed since it was saved")
            self.checksum = None


def verify(*arrays: Any) -> None:
    """Call this before reading all of an array that may come from ``Saved.mapped``. Only the first call takes time."""
    for owner in arrays:
        while isinstance(owner, np.ndarray | memoryview):
            owner = owner.base if isinstance(owner, np.ndarray) else owner.obj
        if isinstance(owner, _MappedFile):
            owner.verify()


class Saved:
    """A saved folder as it was at one moment. All its files are mapped at once, so a later save changes nothing.

    It can stand for the folder's path in ``opened``, which then reads this same moment.
    """

    def __init__(self, descriptor: int, folder: str) -> None:
        manifest = _manifest(descriptor, folder)
        self.folder = folder
        self.kind: str = manifest["kind"]
        self.settings: dict[str, Any] = manifest["settings"]
        if digest(self.settings) != manifest["checksum"]:
            raise _damaged(folder, f"{MANIFEST} has changed since it was saved")
        self._files: dict[str, _MappedFile] = {}
        for name, checksum in manifest["files"].items():
            with _open_in(descriptor, folder, name) as stream:
                if not os.fstat(stream.fileno()).st_size:
                    raise _damaged(folder, f"{name} is empty")
                self._files[name] = file = _MappedFile(stream.fileno(), 0, access=mmap.ACCESS_READ)
            file.folder, file.name, file.checksum = folder, name, str(checksum)

    def __fspath__(self) -> str:
        return self.folder

    def _file(self, name: str) -> _MappedFile:
        if name not in self._files:
            raise _damaged(self.folder, f"{MANIFEST} does not list {name}")
        return self._files[name]

    def has(self, name: str) -> bool:
        return f"{name}.npy" in self._files or f"{name}.json" in self._files

    def verify(self) -> None:
        verify(*self._files.values())

    def mapped(self, name: str, dtype: Any, *shape: int | None) -> np.ndarray:
        """As ``array``, but a large one is not read yet. Whoever reads all of it calls ``verify`` first."""
        array = self._file(f"{name}.npy").array()
        fits = array.ndim == len(shape) and all(want in (None, n) for want, n in zip(shape, array.shape, strict=True))
        if not fits or (dtype is not None and array.dtype != dtype):
            raise _damaged(self.folder, f"{name}.npy holds {array.dtype} of shape {array.shape}")
        if array.nbytes <= SMALL_BYTES:
            verify(array)
        return array

    def array(self, name: str, dtype: Any, *shape: int | None) -> np.ndarray:
        """A read-only array that matches its checksum. ``None`` in ``shape`` allows any length."""
        verify(array := self.mapped(name, dtype, *shape))
        return array

    def words(self, name: str) -> list[Any]:
        verify(file := self._file(f"{name}.json"))
        words = json.loads(file[:])
        if not isinstance(words, list) or not set(map(type, words)) <= {str, int}:
            raise _damaged(self.folder, f"{name}.json is not a list of words")
        return words


@contextmanager
def opened(path: PathLike, kind: str | None = None, *, verify: bool = False) -> Iterator[Saved]:
    """Open a saved folder. With ``verify``, every file is checked against its checksum first."""
    name = path_name(path)
    if os.path.isfile(name):
        raise InputError(f"{name} is not a folder that fastvec saved: it has no {MANIFEST}.")
    saved = path if isinstance(path, Saved) else _from_one_folder(name, lambda descriptor: Saved(descriptor, name))
    if kind is not None:
        require(saved, saved.kind == kind, f"a {kind}")
    if verify:
        saved.verify()
    try:
        yield saved
    except _FolderError:
        raise
    except InputError as error:  # The checksums match, so this is what was saved, perhaps by a later version.
        raise _FolderError(f"Cannot open {name}: {error}") from error


def require(saved: Saved, suits: bool, wanted: str) -> None:
    if not suits:
        raise _FolderError(f"{saved.folder} holds a {saved.kind}, not {wanted}.")
