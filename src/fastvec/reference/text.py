"""The tokenisers, as regular expressions over one letter for each character's kind."""

import re
import unicodedata

MARKERS = re.compile("<[uU][nN][kK]>|</?[sS]>")
INVISIBLE = re.compile("[\u00ad\u061c\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufe00-\ufe0f]")
TRAILING_LETTERS = re.compile("[\u1160-\u11ff\U00016d67\U00016d68]")
SYLLABLE = re.compile(r"(?:[^\W_]|[\u0300-\u036f])+")
TONES = "\u0300\u0301\u0303\u0309\u0323"
ONSETS = ["", "ch", "d", "đ", "g", "h", "kh", "l", "ng", "nh", "r", "s", "t", "th", "tr", "x"]

# w: letter or digit, m: mark, j: _ or apostrophe, p: other symbol, c: control, [...]: a marker such as <unk>.
WORD = r"\[#+\]|w[wm]*(?:jw[wm]*)*"
PATTERNS = {"words": WORD, "words+punct": WORD + "|[pj]m*", "chars": "[wpj]m*", "whitespace": "[^ ]+"}


def _kind(character: str, tokenizer: str) -> str:
    category = unicodedata.category(character)
    if character.isspace() or character in "\0\ufeff":
        return " "
    if category == "Cc" or character == "\u200b":
        return "c"
    if category[0] == "M" or category == "Cf" or (tokenizer == "chars" and TRAILING_LETTERS.match(character)):
        return "m"
    return "w" if category[0] in "LN" else "j" if character in "_'’" else "p"


def tokenize(text: str, tokenizer: str = "words", lowercase: bool = True) -> list[str]:
    """The tokens of one text."""
    kinds = [_kind(character, tokenizer) for character in text]
    for marker in MARKERS.finditer(text if tokenizer.startswith("words") else ""):
        kinds[marker.start() : marker.end()] = "[" + "#" * (len(marker[0]) - 2) + "]"
    tokens = [text[match.start() : match.end()] for match in re.finditer(PATTERNS[tokenizer], "".join(kinds))]
    tokens = [token.lower().replace("i\u0307", "i") if lowercase else token for token in tokens]
    return tokens if tokenizer == "whitespace" else list(map(_spelled, tokens))


def _plain(character: str) -> str:
    """The letters or the digit of which a character is only a shape."""
    plain = unicodedata.normalize("NFKC", character)
    is_shape = "\ufb00" <= character <= "\uff9f" and unicodedata.category(character)[0] in "LN"
    return plain if is_shape and " " not in plain and not "\ufe70" <= character <= "\ufe7f" else character


def _toned(syllable: str) -> str:
    """A decomposed syllable, with its tone mark on the first vowel of a final oa, oe or uy. The u of qu is no vowel."""
    small = syllable.lower()
    is_late = small[-1] in TONES and small[-3:-1] in ("oa", "oe", "uy") and small[:-3] in ONSETS
    is_early = len(small) == 4 and small[:2] == "qu" and small[2] in TONES and small[3] in "ay"
    return syllable[:-2] + syllable[-1] + syllable[-2] if is_late or is_early else syllable


def _spelled(token: str) -> str:
    token = "".join(map(_plain, INVISIBLE.sub("", token).replace("’", "'")))
    token = token[:1] + token[1:].replace("\u0640", "")
    token = re.sub("\u0e4d([\u0e48-\u0e4b]?)\u0e32", "\\1\u0e33", token)
    token = SYLLABLE.sub(lambda syllable: _toned(syllable[0]), unicodedata.normalize("NFD", token))
    return unicodedata.normalize("NFC", token)


def pattern_tokens(text: str) -> list[str]:
    """scikit-learn's default tokens, but of the composed text, and with marks inside their word."""
    text = unicodedata.normalize("NFC", text.lower().replace("i\u0307", "i"))
    kinds = "".join("w" if re.match(r"\w", c) else "m" if unicodedata.category(c)[0] == "M" else " " for c in text)
    return [text[match.start() : match.end()] for match in re.finditer("w[wm]+", kinds)]


def check_quotes(lines: bytes, delimiter: bytes) -> tuple[int, int, bool]:
    """Where the last whole row ends, where a broken quoted cell starts or -1, and whether a bare cell has a quote."""
    rows_end, has_strays = 0, False
    for cell in re.finditer(rb'("(?:[^"]|"")*(?:"(?!")|\Z)|[^%b\r\n]*)(.?)' % delimiter, lines, re.DOTALL):
        has_strays |= b'"' in cell[1] and not cell[1].startswith(b'"')
        if cell[2] not in (delimiter, b"\r", b"\n", b""):
            return rows_end, cell.start(), has_strays
        rows_end = cell.end() if cell[2] in (b"\r", b"\n") else rows_end
    return rows_end, -1, has_strays
