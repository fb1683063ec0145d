"""A saved folder as one zip file. It takes the place of a file, which a program may go on to copy or to remove."""

import json
import os
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fastvec.runtime import files
from fastvec.runtime.storage.checksums import damaged

MANIFEST = "fastvec.json"
PART_NAME = re.compile(r"\w+\.(npy|json)")
FIRST_NAME = slice(30, 30 + len(MANIFEST))  # Where a zip file has the name of its first member.


def is_archive(path: files.PathLike) -> bool:
    with suppress(OSError):
        if os.path.isfile(name := files.path_name(path)):
            with open(name, "rb") as stream:
                start = stream.read(FIRST_NAME.stop)
            return start.startswith(b"PK") and start[FIRST_NAME] == MANIFEST.encode()
    return False


def archived_kind(path: Path) -> str:
    try:
        with zipfile.ZipFile(path) as archive:
            return str(json.loads(archive.read(MANIFEST))["kind"])
    except (zipfile.BadZipFile, ValueError, KeyError, TypeError) as error:
        raise damaged(str(path), error) from None


def pack(folder: Path, target: Path) -> None:
    """The manifest comes first. An old file stays until the new one is complete."""
    with files.replacing(target, compress=False) as stream, zipfile.ZipFile(stream, "w") as archive:
        for path in sorted(folder.iterdir(), key=lambda path: path.name != MANIFEST):
            archive.write(path, path.name)


@contextmanager
def unpacked(name: str) -> Iterator[str]:
    """A temporary folder. What is mapped from it outlives it."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            with zipfile.ZipFile(name) as archive:
                for member in archive.infolist():
                    if member.compress_type == zipfile.ZIP_STORED and PART_NAME.fullmatch(member.filename):
                        with archive.open(member) as source, open(os.path.join(folder, member.filename), "wb") as copy:
                            shutil.copyfileobj(source, copy, files.BLOCK_BYTES)
        except (zipfile.BadZipFile, EOFError, RuntimeError) as error:
            raise damaged(name, error) from None
        yield folder
