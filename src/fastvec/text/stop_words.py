"""Stop words, for tokenisers that keep an apostrophe inside a word."""

from fastvec.text.vocabulary import Word

ENDINGS = {"s": "is", "m": "am", "re": "are", "ve": "have", "ll": "will", "d": "would"}
IRREGULAR_VERBS = {"ca": "can", "wo": "will", "sha": "shall", "ai": "is"}


def _written_out(pieces: list[str]) -> list[str]:
    """The words of an English contraction, from what stands between its apostrophes."""
    first, *endings = pieces
    if endings[0].lower() == "t" and first.lower().endswith("n"):
        first, endings[0] = IRREGULAR_VERBS.get(first[:-1], first[:-1]), "not"
    return [first, *(ENDINGS.get(ending.lower(), ending) for ending in endings)]


class StopWords(frozenset[Word]):
    """A word with an apostrophe is among them too, if all that it is made of is.

    >>> words = StopWords(["it", "is", "do", "c", "est"])
    >>> [word in words for word in ("it's", "c'est", "don't", "cat's")]
    [True, True, False, False]
    """

    def __contains__(self, word: object) -> bool:
        if super().__contains__(word):
            return True
        if not isinstance(word, str) or "'" not in word:
            return False
        pieces = word.split("'")
        return self.issuperset(pieces) or self.issuperset(_written_out(pieces))
