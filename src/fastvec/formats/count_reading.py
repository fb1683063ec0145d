"""Describes the files of co-occurrence counts that ``writing`` wrote."""

import os
import zipfile
from typing import NamedTuple

import numpy as np

from fastvec.formats.count_writing import GLOVE_FILES, GLOVE_RECORD
from fastvec.runtime import files
from fastvec.runtime.errors import InputError

NPZ_MEMBERS = {"words.npy", "counts.npy", "indptr.npy", "indices.npy", "data.npy"}


class CountFile(NamedTuple):
    words: list[str]
    cells: int


def _npz(name: str, check: bool) -> CountFile | None:
    try:
        with zipfile.ZipFile(name) as archive:
            if not set(archive.namelist()) >= NPZ_MEMBERS:
                return None
            if check and (member := archive.testzip()):
                raise InputError(f"{name} is damaged: {member} has changed since it was saved.")
        with np.load(name) as arrays:
            return CountFile(arrays["words"].tobytes().decode().split("\n"), int(arrays["indptr"][-1]))
    except zipfile.BadZipFile as error:
        raise InputError(f"{name} is truncated or damaged: {error}.") from error


def _glove(vocabulary: str, records: str) -> CountFile:
    cells, rest = divmod(os.path.getsize(records), GLOVE_RECORD.itemsize)
    if rest:
        raise InputError(f"{records} is truncated: it ends inside a record.")
    return CountFile([line.partition(" ")[0] for line in files.text_lines(vocabulary)], cells)


def describe(path: files.PathLike, *, check: bool) -> CountFile | None:
    """``None`` if the path holds something else. With ``check``, all of an ``.npz`` must match its checksums."""
    name = files.path_name(path)
    if name.lower().endswith(".npz") and os.path.isfile(name):
        return _npz(name, check)
    vocabulary, records = (os.path.join(name, file) for file in GLOVE_FILES)
    return _glove(vocabulary, records) if os.path.isfile(vocabulary) and os.path.isfile(records) else None
