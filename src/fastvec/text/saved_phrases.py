"""Phrases of any length, as a saved folder holds them."""

import itertools
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from fastvec.runtime.errors import InputError
from fastvec.runtime.storage import Parts, Saved
from fastvec.text.vocabulary import Word

Phrase = tuple[Word, ...]


def flat_phrases(phrases: Iterable[Phrase]) -> tuple[list[Word], NDArray[np.int64]]:
    """Their words and their lengths, for a saved folder."""
    listed = list(phrases)
    return list(itertools.chain.from_iterable(listed)), np.fromiter(map(len, listed), np.int64, len(listed))


def listed_phrases(words: list[Word], lengths: NDArray[np.int64] | None) -> list[Phrase]:
    """The reverse. Without lengths, they are pairs."""
    sizes, unread = [2] * (len(words) // 2) if lengths is None else lengths.tolist(), iter(words)
    if sum(sizes) != len(words) or min(sizes, default=1) < 1:
        raise InputError("its phrases do not suit their lengths.")
    return [tuple(itertools.islice(unread, size)) for size in sizes]


def phrase_parts(name: str, phrases: Iterable[Phrase]) -> Parts:
    words, lengths = flat_phrases(phrases)
    return {name: words, f"{name}_lengths": lengths if (lengths != 2).any() else None}


def load_phrases(saved: Saved, name: str) -> list[Phrase]:
    lengths = saved.array(f"{name}_lengths", np.int64, None) if saved.has(f"{name}_lengths") else None
    return listed_phrases(saved.words(name), lengths)
