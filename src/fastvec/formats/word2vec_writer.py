"""Writes word2vec text and binary, and GloVe text."""

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.formats import vectorfile
from fastvec.formats.vocab_files import writable_words
from fastvec.runtime import files, machine, parallel
from fastvec.runtime.errors import InputError
from fastvec.runtime.sparse import SciPyMatrix, dense_float32
from fastvec.text.vocabulary import Word

BLOCK_VALUES = 1 << 17


def write_vectors(
    path: files.PathLike,
    words: list[Word],
    vectors: SciPyMatrix,
    order: NDArray[np.integer],
    *,
    binary: bool,
    header: bool,
) -> None:
    """Write each of the words with the row of ``vectors`` that ``order`` lists in its place."""
    if binary and not header:
        raise InputError("A binary file cannot be read without its header.")
    texts = writable_words(words)
    if not header and texts and "\t" in texts[0]:
        raise InputError(f"The first word, {texts[0]!r:.60}, holds a tab, so the file needs a header to be read back.")

    def formatted(_: int, span: tuple[int, int]) -> bytes:
        rows, block = dense_float32(vectors[order[slice(*span)]]), texts[slice(*span)]
        if binary:
            return b"".join(b"%b %b\n" % (word.encode(), row.data) for word, row in zip(block, rows, strict=True))
        return vectorfile.format_text(" ".join(block).encode() + b" ", rows)

    with files.replacing(path) as stream:
        if header:
            stream.write(b"%d %d\n" % vectors.shape)
        tasks = parallel.spans(len(texts), BLOCK_VALUES // vectors.shape[1] + 1)
        parallel.run(formatted, tasks, 1 if binary else machine.cores(), stream.write)
