"""The tokenisers, as regular expressions over one letter for each character's kind."""

import re
import unicodedata

MARKERS = re.compile("<[uU][nN][kK]>|</?[sS]>")
INVISIBLE = re.compile("[\u00ad\u061c\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufe00-\ufe0f]")
TRAILING_LETTERS = re.compile("[\u1160-\u11ff\U00016d67\U00016d68]")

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
    tokens = [token.lower() if lowercase else token for token in tokens]
    if tokenizer == "whitespace":
        return tokens
    return [unicodedata.normalize("NFC", INVISIBLE.sub("", token).replace("’", "'")) for token in tokens]
