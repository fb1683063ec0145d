"""Writes an n-gram model in the ARPA format that KenLM and SRILM read."""

import math
import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.formats import vectorfile
from fastvec.formats.vocab_files import writable_words
from fastvec.runtime import files, machine, parallel
from fastvec.runtime.errors import InputError
from fastvec.text.vocabulary import Word

TASK_NGRAMS = 1 << 15
LOG_ZERO = -99  # The format's logarithm of 0.

Logs = NDArray[np.float32]
Spell = Callable[[int, NDArray[np.intp]], list[NDArray[np.int32]]]


def _log10(logs: Logs) -> Logs:
    return np.clip(logs * np.float32(1 / math.log(10)), LOG_ZERO, 0)


def write_arpa(path: files.PathLike, words: list[Word], spell: Spell, logs: list[Logs], backoffs: list[Logs]) -> None:
    """Level n holds the n-grams of n + 1 words, with the natural logarithms of their probabilities and back-offs.

    The last level has no back-offs. ``spell(level, rows)`` gives those n-grams' first ids, their second, and so on. It
    is asked for a few rows at a time, since all of them would take more memory than the model does.
    """
    spellings = "".join(f"{word} " for word in writable_words(words)).encode()
    if re.search(b"[\t\v\f]", spellings):
        raise InputError("A word holds a tab or a page break, which separate words in an ARPA file.")
    starts = np.concatenate([[0], np.flatnonzero(np.frombuffer(spellings, np.uint8) == ord(" ")) + 1])

    def lines(_: int, span: tuple[int, int]) -> bytes:
        ngrams = np.stack(spell(level, np.arange(*span)), axis=1)
        if ngrams.min() < 0 or ngrams.max() >= len(words):
            raise InputError("The model is damaged: an n-gram holds a word that is not in its vocabulary.")
        weights = backoffs[level][slice(*span)] if level < len(backoffs) else np.zeros(0, np.float32)
        return vectorfile.format_ngrams(spellings, starts, ngrams, _log10(logs[level][slice(*span)]), _log10(weights))

    with files.replacing(path) as stream:
        sizes = "".join(f"ngram {length}={len(values)}\n" for length, values in enumerate(logs, 1))
        stream.write(f"\\data\\\n{sizes}".encode())
        for level in range(len(logs)):
            stream.write(f"\n\\{level + 1}-grams:\n".encode())
            parallel.run(lines, parallel.spans(len(logs[level]), TASK_NGRAMS), machine.cores(), stream.write)
        stream.write(b"\n\\end\\\n")
