"""Chinese: its two scripts, and cutting it into words with jieba."""

import functools
import itertools
import re
from collections.abc import Callable, Iterable, Sequence

from fastvec._kernels.text import Ids
from fastvec.runtime.errors import import_extra

HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
HIRAGANA, KATAKANA = "\u3041-\u309f", "\u30a1-\u30ff\u31f0-\u31ff"
# These are compiled when first used, since that takes milliseconds.
HAN_RUN = f"([{HAN}]+)"
MIXED = f"[A-Za-zγ](?:(?=[{HAN}])|(?<=[{HAN}].))"  # A letter beside a character. The dictionary has γ射线.
SHORT_LATIN_RUN = "(?<![A-Za-z])[A-Za-z]{1,4}(?![A-Za-z])"

SAMPLED_TOKENS = 500
LEAST_HAN_SHARE = 0.25  # Of the characters. Below it, a text only quotes Chinese.
MOST_JAPANESE_SHARE = 0.03  # Of kana, and characters that only Japan uses. Even a list of names has more.


@functools.cache
def _simplifier() -> Callable[[str], str]:
    return import_extra("opencc", "zh").OpenCC("t2s").convert


@functools.cache
def _jieba() -> Callable[[str], list[str]]:
    return import_extra("rjieba", "zh").cut


class _SimplifiedCharacters(dict[int, str]):
    """A table for ``str.translate`` that keeps the length of a text."""

    def __missing__(self, code: int) -> str:
        converted = _simplifier()(chr(code))
        return self.setdefault(code, converted if len(converted) == 1 else chr(code))


SIMPLIFIED_CHARACTERS = _SimplifiedCharacters()
# The functions of ``re`` would look their pattern up for each of many clauses.
_compiled = functools.cache(re.compile)


def simplified(word: str) -> str:
    return _compiled(HAN_RUN).sub(lambda run: _simplifier()(run[0]), word)


def _encodable(characters: str, encoding: str) -> set[str]:
    return set(characters.encode(encoding, "ignore").decode(encoding))


def _is_japanese(sample: str) -> bool:
    own = _encodable(sample, "shift_jis") - _encodable(sample, "gb2312") - _encodable(sample, "big5")
    signs = len(re.findall(f"[{HIRAGANA}{KATAKANA}]", sample)) + sum(character in own for character in sample)
    return signs > MOST_JAPANESE_SHARE * len(sample)


def mixes_scripts(words: Sequence[str], ids: Ids) -> bool:
    """Whether a text is Chinese, and has both simplified and traditional characters."""
    sample = "".join(words[word] for word in ids[:: len(ids) // SAMPLED_TOKENS + 1].tolist())
    if max(sample, default="") < HAN[0] or len(re.findall(f"[{HAN}]", sample)) < LEAST_HAN_SHARE * len(sample):
        return False
    if _is_japanese(sample):
        return False
    # Each script has a character set of its own, so text in one script needs no converter to be installed.
    characters = "".join(re.findall(HAN_RUN, "".join(set("".join(words)))))
    in_simplified, in_traditional = _encodable(characters, "gb2312"), _encodable(characters, "big5")
    return bool(in_simplified - in_traditional and in_traditional - in_simplified)


def _cut(text: str, copy: str | None = None) -> list[str]:
    """jieba's dictionary is simplified, so it cuts a simplified copy and the text follows."""
    pieces = _jieba()(copy := (copy or text).translate(SIMPLIFIED_CHARACTERS))
    if copy == text:
        return pieces
    ends = itertools.accumulate(map(len, pieces), initial=0)
    return [text[start:end] for start, end in itertools.pairwise(ends)]


def segment_runs(token: str, run: str = HAN_RUN, cut: Callable[[str], Iterable[str]] = _cut) -> list[str]:
    """Cut the runs of a script in a token into words, and keep what lies between them whole. The default is Chinese."""
    words: list[str] = []
    for at, part in enumerate(_compiled(run).split(token)):
        if at % 2:
            words += cut(part)
        elif part := part.strip("_'"):
            words.append(part)
    return words


def segment(token: str) -> list[str]:
    """As ``segment_runs``, but jieba's words of both letters and characters, such as T恤, stay whole."""
    is_mixed = _compiled(MIXED).search
    if not is_mixed(token):
        return segment_runs(token)
    words, waiting = [], ""
    # The dictionary has those letters as capitals, and the token may be in lower case.
    for piece in _cut(token, _compiled(SHORT_LATIN_RUN).sub(lambda run: run[0].upper(), token)):
        if is_mixed(piece):
            words += [*segment_runs(waiting), piece]
            waiting = ""
        else:
            waiting += piece
    return words + segment_runs(waiting)
