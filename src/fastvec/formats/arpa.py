"""Writes an n-gram model in the ARPA format that KenLM and SRILM read."""

import math
import re

import numpy as np

from fastvec._kernels.formats import vectorfile
from fastvec.counts.trie import Trie
from fastvec.models.language import CAPITAL_UNKNOWN
from fastvec.models.smoothing import Backoff
from fastvec.runtime import files, machine, parallel
from fastvec.runtime.errors import InputError
from fastvec.text.vocabulary import Word, writable_words

TASK_NODES = 1 << 15
NEVER = -99  # The format's logarithm of 0.


def _log10(logs: np.ndarray) -> np.ndarray:
    return np.clip(logs * np.float32(1 / math.log(10)), NEVER, 0)


def write_arpa(path: files.PathLike, words: list[Word], trie: Trie, model: Backoff) -> None:
    spellings = "".join(f"{word} " for word in writable_words(words)).encode()
    if re.search(b"[\t\v\f]", spellings):
        raise InputError("A word holds a tab or a page break, which separate words in an ARPA file.")
    if CAPITAL_UNKNOWN in words:
        raise InputError(
            f"This model has {CAPITAL_UNKNOWN} as a word beside <unk>, and KenLM would read the two as one. "
            "Train it again, which counts them as one."
        )
    starts = np.concatenate([[0], np.flatnonzero(np.frombuffer(spellings, np.uint8) == ord(" ")) + 1])

    def lines(_: int, task: tuple[int, tuple[int, int]]) -> bytes:
        level, span = task
        ngrams = np.stack(trie.spell(level, np.arange(*span)), axis=1)
        if ngrams.min() < 0 or ngrams.max() >= len(words):
            raise InputError("The model is damaged: an n-gram holds a word that is not in its vocabulary.")
        weights = model.weights[level][slice(*span)] if level < len(model.weights) else np.zeros(0, np.float32)
        return vectorfile.format_ngrams(
            spellings, starts, ngrams, _log10(model.logs[level][slice(*span)]), _log10(weights)
        )

    with files.replacing(path) as stream:
        sizes = "".join(f"ngram {level + 1}={len(nodes)}\n" for level, nodes in enumerate(trie.words))
        stream.write(f"\\data\\\n{sizes}".encode())
        for level, nodes in enumerate(trie.words):
            stream.write(f"\n\\{level + 1}-grams:\n".encode())
            tasks = ((level, span) for span in parallel.spans(len(nodes), TASK_NODES))
            parallel.run(lines, tasks, machine.cores(), stream.write)
        stream.write(b"\n\\end\\\n")
