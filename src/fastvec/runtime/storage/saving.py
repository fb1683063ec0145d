"""Writes a folder, in the place only of one that fastvec wrote for the same kind of object."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fastvec.runtime.errors import InputError
from fastvec.runtime.files import PathLike, copy_mode, flush_to_disk, is_local, path_name
from fastvec.runtime.storage.archives import MANIFEST, archived_kind, is_archive, pack
from fastvec.runtime.storage.checksums import digest, slabs, verify
from fastvec.runtime.storage.saved import FORMAT_VERSION, is_folder, read_manifest
from fastvec.runtime.storage.swapping import from_one_folder, move_into_place, sibling

# What file managers and network shares put into a folder unasked.
SYSTEM_NAME = re.compile(
    r"\._.*|\.DS_Store|\.AppleDouble|Icon\r|Thumbs\.db|[Dd]esktop\.ini|\.directory|@eaDir"
    r"|\.(nfs|smbdelete|fuse_hidden)[\w.]+"
)

Part = NDArray[np.generic] | Sequence[object] | None  # An array becomes a .npy file, and a list of words a .json file.
Parts = dict[str, Part]


def _other_kind(name: str, held: str, kind: str | None) -> InputError:
    return InputError(
        f"Cannot save to {name}: it holds a {held}, and a {kind} replaces only a {kind}. "
        "Name another folder, or remove this one first."
    )


def _check_replaceable(descriptor: int, name: str, kind: str | None) -> None:
    files = {file for file in os.listdir(descriptor) if not SYSTEM_NAME.fullmatch(file)}
    if MANIFEST in files:
        try:
            manifest = read_manifest(descriptor, name)
        except InputError as error:
            raise InputError(f"Cannot save to {name}, since what it holds is unknown. {error}") from None
        if kind not in (None, manifest["kind"]):
            raise _other_kind(name, manifest["kind"], kind)
        files -= {MANIFEST, *manifest["files"]}
    if files:
        raise InputError(f"Cannot save to {name}: it holds {min(files)}, which fastvec did not write.")


def _may_replace(file: Path, is_wanted: bool) -> bool:
    """Programs get a free name from ``tempfile`` by making an empty file."""
    return file.is_file() and (is_wanted or not file.stat().st_size) and os.access(file, os.W_OK)


def check_target(path: PathLike, kind: str | None = None, *, replace_file: bool = False) -> Path:
    """Return where a folder of this kind would be saved, or refuse now what saving would refuse later."""
    name = path_name(path)
    if not is_local(name):
        raise InputError(f"Cannot save to {name}: the native format needs a local folder.")
    target = Path(name).resolve()
    if is_archive(target):
        if kind not in (None, held := archived_kind(target)):
            raise _other_kind(name, held, kind)
    elif is_folder(target):
        from_one_folder(target, lambda descriptor: _check_replaceable(descriptor, name, kind))
        if os.path.ismount(target) or target == Path.cwd():
            raise InputError(f"Cannot save to {name}: saving replaces the folder. Name a new folder inside it.")
    elif target.exists() and not is_folder(target) and not _may_replace(target, replace_file):
        raise InputError(f"Cannot save to {name}: it is a file, and fastvec replaces only folders that it wrote.")
    try:
        parent = next(parent for parent in target.parents if parent.exists())
        os.rmdir(tempfile.mkdtemp(prefix=".fastvec-probe-", dir=parent))
    except OSError as error:
        raise InputError(f"Cannot save to {name}: {error.strerror}.") from error
    return target


def _write(path: Path, content: object) -> None:
    with path.open("wb") as stream:
        if isinstance(content, np.ndarray):  # np.save would hide the cause of a failed write.
            header = {"descr": content.dtype.str, "fortran_order": False, "shape": content.shape}
            np.lib.format.write_array_header_1_0(stream, header)
            stream.writelines(slab.data for slab in slabs(content))
        else:
            stream.write(json.dumps(content, indent=2 if path.name == MANIFEST else None).encode())
    flush_to_disk(path)


def _file_name(name: str, part: Part) -> str:
    return f"{name}.npy" if isinstance(part, np.ndarray) else f"{name}.json"


def save(
    path: PathLike, kind: str, settings: Mapping[str, object], parts: Mapping[str, Part], *, replace_file: bool = False
) -> None:
    """Write a folder beside ``path`` and rename it into place. Parts that are ``None`` are left out.

    In place of a file, it is written as one archive.
    """
    target = check_target(path, kind, replace_file=replace_file)
    verify(*parts.values())  # A new checksum would hide old damage for good.
    files: dict[str, object] = {_file_name(name, part): part for name, part in parts.items() if part is not None}
    manifest = {"format": FORMAT_VERSION, "kind": kind, "files": {name: digest(part) for name, part in files.items()}}
    files[MANIFEST] = manifest | {"settings": settings, "checksum": digest(settings)}
    new = sibling(target, "new")
    try:
        new.mkdir(0o700 if target.is_file() else 0o777, parents=True)
        if not (is_file := target.is_file()):
            copy_mode(target, new)
        for name, content in files.items():
            _write(new / name, content)
        flush_to_disk(new)
        (pack if is_file else move_into_place)(new, target)
    except OSError as error:
        raise OSError(error.errno, f"Cannot save: {error.strerror or error}", path_name(path)) from error
    finally:
        shutil.rmtree(new, ignore_errors=True)
