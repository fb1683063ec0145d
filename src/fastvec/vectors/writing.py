"""Writes word2vec text and binary, and GloVe text."""

import re
from collections import Counter
from typing import Any

from fastvec import _kernels, files, machine, parallel
from fastvec.errors import InputError
from fastvec.text.vocabulary import Word
from fastvec.vectors import matrices

BLOCK_VALUES = 1 << 17
UNWRITABLE = re.compile("[ \n\r\0\ud800-\udfff]")


def writable_words(words: list[Word]) -> list[str]:
    """The words as text, or an error if a file of space-separated fields could not give them back."""
    texts = list(map(str, words))
    if not all(texts) or UNWRITABLE.search("".join(texts)):
        word = next(text for text in texts if not text or UNWRITABLE.search(text))
        raise InputError(
            f"The word {word!r:.60} cannot be written: words in this format cannot be empty or hold a space or a line "
            "break. The native format (save) keeps any word."
        )
    if int in set(map(type, words)) and len(set(texts)) < len(texts):
        raise InputError(f"{Counter(texts).most_common(1)[0][0]} is both an integer and a string among the words.")
    return texts


def write_vectors(path: files.PathLike, words: list[Word], vectors: Any, *, binary: bool, header: bool) -> None:
    if binary and not header:
        raise InputError("A binary file cannot be read without its header.")
    texts, parser = writable_words(words), _kernels.vector_file_parser()

    def formatted(_: int, span: tuple[int, int]) -> bytes:
        rows, block = matrices.dense("vectors", vectors[slice(*span)]), texts[slice(*span)]
        if binary:
            return b"".join(b"%b %b\n" % (word.encode(), row.data) for word, row in zip(block, rows, strict=True))
        return parser.format_text(" ".join(block).encode() + b" ", rows)

    with files.replacing(path) as stream:
        if header:
            stream.write(b"%d %d\n" % vectors.shape)
        tasks = parallel.spans(len(texts), BLOCK_VALUES // vectors.shape[1] + 1)
        parallel.run(formatted, tasks, 1 if binary else machine.cores(), stream.write)
