"""One spelling for a word that can be typed in several ways."""

import re
import unicodedata

# Soft hyphens, direction marks and variation selectors change how a word is drawn, not which word it is.
INVISIBLES = "\u00ad\u061c\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufe00-\ufe0f"
# Ligatures, Arabic's shaped letters, wide letters and digits, and narrow kana; not the forms that hold a space.
SHAPES = "\ufb00-\ufc5d\ufc64-\ufd3d\ufd50-\ufdf9\ufe80-\ufefc\uff10-\uff19\uff21-\uff3a\uff41-\uff5a\uff66-\uff9f"
DOT_ABOVE, TATWEEL, THAI_NIKHAHIT = "\u0307", "\u0640", "\u0e4d"

# These are compiled when first used, since that takes milliseconds.
INVISIBLE = f"[{INVISIBLES}]"
SHAPED = f"[{SHAPES}]+"
STRETCH = f"(?<=[^\\0]){TATWEEL}"
SPLIT_SARA_AM = f"{THAI_NIKHAHIT}([\u0e48-\u0e4b]?)\u0e32"

# A whole Vietnamese syllable whose tone mark has two places, in NFD. No b, m, n, p or v stands before these vowels,
# which leaves names such as Noé alone.
TONE = "([\u0300\u0301\u0303\u0309\u0323])"
BEFORE, AFTER = r"(?<![^\W_])(?<![\u0300-\u036f])", r"(?![^\W_]|[\u0300-\u036f])"
LATE_TONE = f"(?i){BEFORE}((?:[ckt]h|ng|nh|tr|[dđghlrstx])?(?:o(?=[ae])|u(?=y)))([aey]){TONE}{AFTER}"
EARLY_TONE = f"(?i){BEFORE}(qu){TONE}([ay]){AFTER}"

# Nearly all words are spelled in one way only. A search for the others is quick if it starts with one set of letters.
ODD = f"{INVISIBLES}{SHAPES}{TATWEEL}{THAI_NIKHAHIT}"
AFTER_O, AFTER_U, AFTER_Q = "àáảãạèéẻẽẹÀÁẢÃẠÈÉẺẼẸ", "ỳýỷỹỵỲÝỶỸỴ", "ùúủũụÙÚỦŨỤ"
MAY_VARY = re.compile(
    f"[{ODD}{AFTER_O}{AFTER_U}{AFTER_Q}](?:(?<=[{ODD}])|(?<=[oO][{AFTER_O}]|[uU][{AFTER_U}]|[qQ][{AFTER_Q}]))"
)


def without_second_dots(text: str) -> str:
    """Python lowers İ to an i with one more dot above it."""
    return text.replace("i" + DOT_ABOVE, "i")


def lower(text: str, dotless_i: bool = False) -> str:
    """In lower case. With ``dotless_i``, I is Turkish's capital ı."""
    if dotless_i:
        text = unicodedata.normalize("NFC", text).replace("I", "ı")
    return without_second_dots(text.lower())


def with_dotless_i(data: bytes) -> bytes:
    """UTF-8 with ı for each I that has no accent after it, for a scanner that would lower it to i."""
    return re.sub(b"I(?!\xcc)", "ı".encode(), data)


def composed(word: str) -> str:
    """In NFC, with a plain apostrophe and nothing invisible."""
    return unicodedata.normalize("NFC", re.sub(INVISIBLE, "", word).replace("’", "'"))


def _evened(text: str) -> str:
    text = re.sub(SHAPED, lambda shaped: unicodedata.normalize("NFKC", shaped[0]), composed(text))
    text = re.sub(STRETCH, "", text)
    text = re.sub(SPLIT_SARA_AM, "\\1\u0e33", text)
    text = re.sub(LATE_TONE, r"\1\3\2", unicodedata.normalize("NFD", text))
    return unicodedata.normalize("NFC", re.sub(EARLY_TONE, r"\1\3\2", text))


def standard(text: str) -> str:
    """Composed, with plain letters for their shaped forms, and a Vietnamese tone mark in its commoner place.

    The text is one word, or many with NULs between them.

    >>> [standard(word) for word in ("Hoà", "thuỷ_thủ", "qúy", "ﬁne", "２０")]
    ['Hòa', 'thủy_thủ', 'quý', 'fine', '20']
    """
    words = [unicodedata.normalize("NFC", word) for word in text.replace("’", "'").split("\0")]
    text, varying, number, position = "\0".join(words), {}, 0, 0
    for found in MAY_VARY.finditer(text):
        number, position = number + text.count("\0", position, found.start()), found.start()
        varying[number] = words[number]
    if not varying:
        return text
    for number, word in zip(varying, _evened("\0".join(varying.values())).split("\0"), strict=True):
        words[number] = word
    return "\0".join(words)
