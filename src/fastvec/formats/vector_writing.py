"""Writes word2vec text and binary, and GloVe text."""

import os
import re
from typing import Any

import numpy as np

from fastvec._kernels.formats import vectorfile
from fastvec.runtime import files, machine, parallel
from fastvec.runtime.errors import InputError
from fastvec.text.vocabulary import Vocabulary, Word, writable_words
from fastvec.vectors import matrices

BLOCK_VALUES = 1 << 17
PROJECTOR_FILES = ("vectors.tsv", "metadata.tsv", "projector_config.pbtxt")


def write_vectors(
    path: files.PathLike, words: list[Word], vectors: Any, order: np.ndarray, *, binary: bool, header: bool
) -> None:
    """Write each of the words with the row of ``vectors`` that ``order`` lists in its place."""
    if binary and not header:
        raise InputError("A binary file cannot be read without its header.")
    texts = writable_words(words)

    def formatted(_: int, span: tuple[int, int]) -> bytes:
        rows, block = matrices.dense("vectors", vectors[order[slice(*span)]]), texts[slice(*span)]
        if binary:
            return b"".join(b"%b %b\n" % (word.encode(), row.data) for word, row in zip(block, rows, strict=True))
        return vectorfile.format_text(" ".join(block).encode() + b" ", rows)

    with files.replacing(path) as stream:
        if header:
            stream.write(b"%d %d\n" % vectors.shape)
        tasks = parallel.spans(len(texts), BLOCK_VALUES // vectors.shape[1] + 1)
        parallel.run(formatted, tasks, 1 if binary else machine.cores(), stream.write)


def spreadsheet_text(word: object) -> str:
    """A cell of a TSV file that stays one cell, and that no spreadsheet runs as a formula."""
    text = re.sub(r"[\s\x00-\x1f]", " ", str(word)).strip() or repr(word)
    return f"'{text}" if text.startswith(("=", "+", "-", "@", '"')) else text


def write_projector(folder: files.PathLike, vocabulary: Vocabulary, vectors: Any) -> None:
    name = files.path_name(folder)
    if not files.is_local(name):
        raise InputError(f"Cannot save to {name}: the projector needs a local folder.")
    os.makedirs(name, exist_ok=True)
    numbers, labels, configuration = (os.path.join(name, file) for file in PROJECTOR_FILES)
    with files.replacing(numbers) as stream:
        for start, stop in parallel.spans(len(vocabulary), BLOCK_VALUES // vectors.shape[1] + 1):
            lines = bytes(vectorfile.format_text(b" " * (stop - start), matrices.dense("vectors", vectors[start:stop])))
            stream.write(lines[1:].replace(b"\n ", b"\n").replace(b" ", b"\t"))
    with files.replacing(labels) as stream:
        cells = map("{}\t{}\n".format, map(spreadsheet_text, vocabulary.words), vocabulary.counts.tolist())
        stream.write("".join(["word\tcount\n", *cells]).encode(errors="backslashreplace"))
    with files.replacing(configuration) as stream:
        stream.write(b'embeddings { tensor_name: "words" tensor_path: "vectors.tsv" metadata_path: "metadata.tsv" }\n')
