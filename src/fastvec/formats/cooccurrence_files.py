"""Writes a co-occurrence matrix for SciPy or for Stanford's GloVe programs, and describes such files."""

import os
import zipfile
from typing import NamedTuple

import numpy as np

from fastvec.formats.vocab_files import vocab_lines, writable_words
from fastvec.runtime import files, row_blocks
from fastvec.runtime.errors import InputError
from fastvec.runtime.sparse import Csr
from fastvec.text.vocabulary import Vocabulary

NPZ_MEMBERS = {"words.npy", "counts.npy", "indptr.npy", "indices.npy", "data.npy"}
GLOVE_FILES = ("vocab.txt", "cooccurrence.bin")
GLOVE_WORD_BYTES = 999
GLOVE_RECORD = np.dtype([("first", "<i4"), ("second", "<i4"), ("value", "<f8")])


def save_npz(path: files.PathLike, matrix: Csr, vocabulary: Vocabulary) -> None:
    """A file that ``scipy.sparse.load_npz`` reads. Its array ``words`` is UTF-8 text, with a word on each line."""
    # One long word would make every entry of an array of strings that long.
    words = np.frombuffer("\n".join(writable_words(vocabulary.words)).encode(), np.uint8)
    with files.replacing(path) as stream:
        np.savez(stream, **matrix._asdict(), format=b"csr", _is_array=True, words=words, counts=vocabulary.counts)


def _for_glove(vocabulary: Vocabulary) -> Vocabulary:
    """GloVe refuses ``<unk>``, which it adds itself. It reads a very long word as two, and then misnames the rest."""
    words = writable_words(vocabulary.words)
    if "<unk>" in vocabulary:
        raw = "<raw_unk>"
        while raw in vocabulary:
            raw = raw.replace("<", "<raw_")
        words[vocabulary["<unk>"]] = raw
    for at, word in enumerate(words):
        if len(encoded := word.encode()) > GLOVE_WORD_BYTES:
            words[at] = f"{encoded[: GLOVE_WORD_BYTES - 20].decode(errors='ignore')}...{at + 1}"
    return Vocabulary(words, vocabulary.counts)


def save_glove(folder: files.PathLike, matrix: Csr, vocabulary: Vocabulary) -> None:
    """``vocab.txt`` and ``cooccurrence.bin``. As in GloVe's ``cooccur``, a record has the context word first."""
    lines = vocab_lines(_for_glove(vocabulary))

    def records(_: int, span: tuple[int, int]) -> memoryview:
        offsets, columns, values = row_blocks.read(matrix, span)
        block = np.empty(len(columns), GLOVE_RECORD)
        block["first"], block["value"] = columns + 1, values
        block["second"] = np.repeat(np.arange(*span, dtype=np.int32) + 1, np.diff(offsets))
        return block.data

    paths = [os.path.join(files.path_name(folder), name) for name in GLOVE_FILES]
    if files.is_local(paths[0]):
        os.makedirs(os.path.dirname(paths[0]), exist_ok=True)
    with files.replacing(paths[0]) as words, files.replacing(paths[1]) as cells:
        words.write(lines)
        words.flush()
        row_blocks.each_block(matrix, records, 2, cells.write)


class CountFile(NamedTuple):
    words: list[str]
    cells: int


def _describe_npz(name: str, check: bool) -> CountFile | None:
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


def describe(path: files.PathLike, *, check: bool) -> CountFile | None:
    """``None`` if the path holds something else. With ``check``, all of an ``.npz`` must match its checksums."""
    name = files.path_name(path)
    if name.lower().endswith(".npz") and os.path.isfile(name):
        return _describe_npz(name, check)
    vocabulary, records = (os.path.join(name, file) for file in GLOVE_FILES)
    if not (os.path.isfile(vocabulary) and os.path.isfile(records)):
        return None
    cells, rest = divmod(os.path.getsize(records), GLOVE_RECORD.itemsize)
    if rest:
        raise InputError(f"{records} is truncated: it ends inside a record.")
    return CountFile([line.partition(" ")[0] for line in files.text_lines(vocabulary)], cells)
