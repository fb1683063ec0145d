"""gensim's ``simple_preprocess``."""

import functools
import re
import unicodedata

from fastvec.runtime.errors import InputTypeError

ASCII_WORD = re.compile(r"[a-z_]+")


@functools.cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """A word, and an accent. Python's patterns have no class for marks."""
    marks = [mark for mark in map(chr, range(0x300, 0x1F000)) if unicodedata.category(mark)[0] == "M"]
    accents = [mark for mark in marks if unicodedata.category(mark) == "Mn"]
    return re.compile(rf"[^\W\d]+(?:[{''.join(marks)}]+[^\W\d]*)*"), re.compile(f"[{''.join(accents)}]")


def simple_preprocess(doc: str | bytes, deacc: bool = False, min_len: int = 2, max_len: int = 15) -> list[str]:
    """Cut a text into runs of letters in lower case, as gensim's function of this name does.

    Unlike gensim's, it composes accents first and keeps a mark in its word, so decomposed Vietnamese and Hindi are not
    cut apart. For many texts, `Corpus.from_texts` is much quicker.

    Parameters
    ----------
    doc : str or bytes
        The text. Bytes are read as UTF-8, without those that are not valid.
    deacc : bool
        Whether to remove accents.
    min_len, max_len : int
        Shorter and longer tokens are left out.

    Returns
    -------
    list of str

    Examples
    --------
    >>> fastvec.simple_preprocess("A café, 2 teas!", deacc=True)
    ['cafe', 'teas']
    """
    if not isinstance(doc, str | bytes):
        raise InputTypeError(f"Expected a string, not {doc!r:.40}.")
    text, word = (doc if isinstance(doc, str) else doc.decode(errors="ignore")).lower(), ASCII_WORD
    if not text.isascii():
        word, accent = _patterns()
        text = unicodedata.normalize("NFC", accent.sub("", unicodedata.normalize("NFD", text)) if deacc else text)
    return [token for token in word.findall(text) if min_len <= len(token) <= max_len and token[0] != "_"]
