"""Scripts that are written without spaces: noticing text in them, and cutting it into words with ICU."""

import functools
import re
import warnings
from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from fastvec._kernels.text import Counts
from fastvec.runtime.errors import InputError, import_extra
from fastvec.text.chinese import HAN, HIRAGANA, KATAKANA, segment_runs

ITERATION_MARKS = "\u3005\u3006\u303b"
# Their letters and marks, without their digits.
THAI, LAO, KHMER = "\u0e01-\u0e4e", "\u0e81-\u0ece\u0edc-\u0edf", "\u1780-\u17dd"
MYANMAR = "\u1000-\u103f\u1050-\u108f\u109a-\u109f\ua9e0-\ua9ef\ua9fa-\ua9fe\uaa60-\uaa7f"
TAI = "\u1950-\u19cf\u1a20-\u1a7f\uaa80-\uaadf\U00011700-\U0001172f"
INDONESIAN = "\u1a00-\u1a1b\u1b00-\u1b4f\u1bc0-\u1bf3\ua980-\ua9cf"
YI = "\ua000-\ua48c"

# ICU has a dictionary for each of these. It leaves a run uncut that has other letters or digits in it.
DICTIONARY_SCRIPTS = HAN + HIRAGANA + KATAKANA + ITERATION_MARKS, THAI, LAO, KHMER, MYANMAR
ATTACHED = "\u0300-\u036f\u200c\u200d\U000e0100-\U000e01ef"
DICTIONARY_RUN = "(" + "|".join(f"[{script}][{script}{ATTACHED}]*" for script in DICTIONARY_SCRIPTS) + ")"

CLAUSE_SHARE = 0.25


class Script(NamedTuple):
    """Few of its words have ``clause_length`` of its ``characters``."""

    name: str
    characters: str
    clause_length: int
    advice: str


BY_ICU, BY_CHARACTER = 'tokenizer="icu" or tokenizer="chars"', 'tokenizer="chars"'
# Japanese writes long loan words in katakana, so those do not count.
CHINESE_OR_JAPANESE = Script("Chinese or Japanese", HAN + HIRAGANA, 6, f'tokenizer="jieba" (Chinese), {BY_ICU}')
WITHOUT_DICTIONARY = (
    Script("a Tai script", TAI, 12, BY_CHARACTER),
    Script("Balinese, Batak, Buginese or Javanese", INDONESIAN, 12, BY_CHARACTER),
    Script("Yi", YI, 6, BY_CHARACTER),
)
SOUTHEAST_ASIAN = (
    Script("Thai", THAI, 12, BY_ICU),
    Script("Lao", LAO, 12, BY_ICU),
    Script("Khmer", KHMER, 12, BY_ICU),
    Script("Burmese", MYANMAR, 11, BY_ICU),
)
SCRIPTS = (CHINESE_OR_JAPANESE, *SOUTHEAST_ASIAN, *WITHOUT_DICTIONARY)
NOT_CUT_BY_JIEBA = (Script("Japanese", HIRAGANA, 1, BY_ICU), *SOUTHEAST_ASIAN, *WITHOUT_DICTIONARY)
UNCUT = {"jieba": NOT_CUT_BY_JIEBA, "icu": WITHOUT_DICTIONARY}


def check_segmented(tokens: Sequence[object], counts: Counts, scripts: Sequence[Script], *, refuse: bool) -> None:
    """Refuse a text, or else warn of it, if a good share of its characters are in "words" that are really clauses."""
    words = cast("list[str]", tokens)
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    characters = lengths * counts
    long_ids = np.flatnonzero(lengths >= min(script.clause_length for script in scripts)).tolist()
    candidates = [at for at in long_ids if not words[at].isascii()]
    least = CLAUSE_SHARE * characters.sum()
    if characters[candidates].sum() <= least:
        return
    letters, found = "".join(words[at] for at in candidates), {}
    for script in scripts:
        if re.search(f"[{script.characters}]", letters):
            clause = re.compile(f"(?:[{script.characters}][^{script.characters}]*){{{script.clause_length}}}")
            found[script] = [at for at in candidates if clause.search(words[at])]
    shares = {script: characters[clauses].sum() for script, clauses in found.items()}
    if sum(shares.values()) <= least:
        return
    script = max(shares, key=shares.__getitem__)
    example = words[found[script][0]][:20]
    message = (
        f"The text looks like {script.name} without spaces: whole clauses such as {example!r} would become words. "
        f"Use {script.advice}."
    )
    if refuse:
        raise InputError(f'{message} If it is already cut into words, use tokenizer="whitespace".')
    warnings.warn(message, stacklevel=5)


@functools.cache
def _word_breaker() -> type:
    return import_extra("icu4py.breakers", "icu").WordBreaker


def segment(token: str) -> list[str]:
    """Cut the runs of ICU's scripts in a token into words."""
    # The script chooses the dictionary, whatever the locale.
    return segment_runs(token, DICTIONARY_RUN, lambda run: _word_breaker()(run, "und"))
