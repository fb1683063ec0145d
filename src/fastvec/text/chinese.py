"""Text that is written without spaces: noticing it, and cutting it into words."""

import functools
import itertools
import re
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fastvec.errors import InputError, import_extra

HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
HIRAGANA = "\u3041-\u309f"
HAN_RUN = f"([{HAN}]+)"  # Compiled when first used, since that takes milliseconds.
# Few words of Chinese or Japanese have six such characters. Long loan words are in katakana.
CLAUSE_CHARACTERS = 6
CLAUSE = f"(?:[{HAN}{HIRAGANA}][^{HAN}{HIRAGANA}]*){{{CLAUSE_CHARACTERS}}}"
CLAUSE_SHARE = 0.25


def unsegmented_example(words: Sequence[Any], counts: np.ndarray) -> str | None:
    """One of the clauses, if a good share of the text's characters are in "words" that are really clauses."""
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    characters, long_ids = lengths * counts, np.flatnonzero(lengths >= CLAUSE_CHARACTERS).tolist()
    candidates = [at for at in long_ids if not words[at].isascii()]
    least = CLAUSE_SHARE * characters.sum()
    if characters[candidates].sum() <= least:
        return None
    clauses = [at for at in candidates if re.search(CLAUSE, words[at])]
    return words[clauses[0]][:20] if characters[clauses].sum() > least else None


def check_segmented(words: Sequence[Any], counts: np.ndarray, tokenizer: str) -> None:
    if tokenizer in ("words", "words+punct", "whitespace") and (example := unsegmented_example(words, counts)):
        message = (
            f"The text looks like Chinese or Japanese without spaces: whole clauses such as {example!r} would become "
            'words. Use tokenizer="jieba" (Chinese) or tokenizer="chars".'
        )
        if tokenizer != "whitespace":
            raise InputError(f'{message} If it is already cut into words, use tokenizer="whitespace".')
        warnings.warn(message, stacklevel=4)


@functools.cache
def _simplifier() -> Callable[[str], str]:
    return import_extra("opencc", "zh").OpenCC("t2s").convert


@functools.cache
def _simplified(character: str) -> str:
    simplified = _simplifier()(character)
    return simplified if len(simplified) == 1 else character


@functools.cache
def _jieba() -> Callable[[str], list[str]]:
    return import_extra("rjieba", "zh").cut


def segment(token: str) -> list[str]:
    """Cut the runs of Han characters in a token into words, and keep what lies between them whole."""
    words = []
    for at, run in enumerate(re.split(HAN_RUN, token)):
        if at % 2:
            # jieba's dictionary is simplified, so it cuts a simplified copy and the original follows.
            ends = itertools.accumulate(map(len, _jieba()("".join(map(_simplified, run)))), initial=0)
            words += [run[start:end] for start, end in itertools.pairwise(ends)]
        elif run := run.strip("_'"):
            words.append(run)
    return words
