"""What the terms of a bag are made of: words or characters, laid out as flat text with a span for each document."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from fastvec._kernels.text import layout, numbering
from fastvec.runtime.errors import InputTypeError
from fastvec.text.builder import BATCH_TOKENS
from fastvec.text.corpus import Corpus
from fastvec.text.vocabulary import Vocabulary, Word

ANALYZERS = ("word", "char", "char_wb")
BATCH_DOCUMENTS = 256


class Units(NamedTuple):
    """Documents of sentences of units, like a corpus. The id ``i`` is the unit ``names[i]``.

    Once they are numbered, its id in ``units`` is ``new_ids[i]``. N-grams close over a stop word, and end at any
    other unit that has no number. With ``uses``, each different sentence stands once, and the documents are spans of
    those sentences' numbers.
    """

    ids: np.ndarray
    offsets: np.ndarray
    document_offsets: np.ndarray
    names: list[Any]
    units: Any = None
    new_ids: Any = None
    uses: np.ndarray | None = None
    drops_letters: bool = False  # Whether every name of one character is a stop word.

    @property
    def documents(self) -> int:
        return len(self.document_offsets) - 1

    @property
    def bounds(self) -> np.ndarray:
        """About how many units come before each document."""
        if self.uses is not None:
            return self.document_offsets * (len(self.ids) // len(self.offsets) + 1)
        return self.offsets if len(self.offsets) == len(self.document_offsets) else self.offsets[self.document_offsets]

    def lists(self) -> Iterator[list[Any]]:
        """The names in each document."""
        for start, end in itertools.pairwise(self.offsets[self.document_offsets].tolist()):
            yield [self.names[unit] for unit in self.ids[start:end].tolist()]

    def _dropped(self, stop_words: frozenset[Word]) -> np.ndarray:
        is_dropped = np.zeros(len(self.names), bool)
        if stop_words:
            is_dropped |= np.fromiter(map(stop_words.__contains__, self.names), bool, len(self.names))
        if self.drops_letters:
            is_dropped |= np.fromiter(map(len, self.names), np.int64, len(self.names)) == 1
        return is_dropped

    def named_as_in(self, units: Vocabulary) -> "Units":
        """With integers and their texts in the form that ``units`` has."""
        ids = units.matching_ids(self.names).tolist()
        return self._replace(
            names=[name if at < 0 else units.words[at] for name, at in zip(self.names, ids, strict=True)]
        )

    def numbered(self, order: np.ndarray, stop_words: frozenset[Word]) -> "Units":
        """With the names at these places as the units."""
        new_ids = np.full(len(self.names), layout.Mark.END, np.int32)
        if stop_words or self.drops_letters:
            new_ids[self._dropped(stop_words)] = layout.Mark.DROP
            order = order[new_ids[order] != layout.Mark.DROP]
        new_ids[order] = np.arange(len(order))
        units = Vocabulary.unchecked(self.names, np.zeros(len(self.names), np.int64)).take(order)
        return self._replace(units=units, new_ids=new_ids)

    def numbered_by(self, units: Vocabulary, stop_words: frozenset[Word]) -> "Units":
        if units is self.units:
            return self
        new_ids = units.ids(self.names)
        if stop_words or self.drops_letters:
            new_ids[self._dropped(stop_words)] = layout.Mark.DROP
        return self._replace(units=units, new_ids=new_ids)

    def alphabetical(self) -> np.ndarray:
        """The places of the names in sorted order. Python's sort sees only those whose first letters are alike."""
        keys = numbering.prefix_keys(list(self.names))
        order = np.argsort(keys)
        is_alike = np.diff(keys[order]) == 0
        tied = np.flatnonzero(np.append(is_alike, False) | np.append(False, is_alike))
        order[tied] = sorted(order[tied].tolist(), key=self.names.__getitem__)
        return order

    def sentence_text(self) -> np.ndarray:
        """A flat text that has every sentence."""
        return layout.flatten(self.ids, self.offsets, self.new_ids, layout.Mark.END)[0]

    def flat(self, first: int, last: int) -> tuple[np.ndarray, np.ndarray]:
        """The flat text of some documents, and their offsets in it."""
        bounds = self.document_offsets[first : last + 1]
        if self.uses is None:
            ids, offsets = self.ids, self.offsets[bounds[0] : bounds[-1] + 1]
        else:
            ids, offsets = layout.gather(self.ids, self.offsets, self.uses[bounds[0] : bounds[-1]])
        text, starts = layout.flatten(ids, offsets, self.new_ids, layout.Mark.END)
        return text, starts[bounds - bounds[0]]


def word_units(corpus: Corpus) -> Units:
    return Units(corpus.ids, corpus.offsets, corpus.document_offsets, corpus.all_words)


def token_units(documents: Iterable[Iterable[Any]]) -> Units:
    """From what a caller's function made of each document. Unlike a corpus's, tokens may be anything hashable."""
    numbers: dict[Any, int] = {}
    waiting: list[Any] = []
    ids, offsets = bytearray(), [0]
    for position, tokens in enumerate(documents):
        if type(tokens) is not list and (isinstance(tokens, str | bytes) or not isinstance(tokens, Iterable)):
            raise InputTypeError(f"Text {position} was cut into {tokens!r:.40}, which is not a list of tokens.")
        waiting.extend(tokens)
        offsets.append(len(ids) // 4 + len(waiting))
        if len(waiting) >= BATCH_TOKENS:
            ids += numbering.number_tokens(waiting, numbers).tobytes()
            waiting.clear()
    ids += numbering.number_tokens(waiting, numbers).tobytes()
    return Units(np.frombuffer(ids, np.int32), np.array(offsets), np.arange(len(offsets)), list(numbers))


def character_units(documents: Iterable[list[str]]) -> Units:
    """From each document's strings. No n-gram reaches from one string into the next."""
    codes, lengths, sizes = bytearray(), [np.zeros(1, np.int64)], [0]
    waiting: list[str] = []

    def take_waiting() -> None:
        codes.extend("".join(waiting).encode("utf-32-le", "surrogatepass"))
        lengths.append(np.fromiter(map(len, waiting), np.int64, len(waiting)))
        waiting.clear()

    for strings in documents:
        waiting += strings
        sizes.append(len(strings))
        if len(sizes) % BATCH_DOCUMENTS == 0:
            take_waiting()
    take_waiting()
    ids = np.frombuffer(codes, "<i4")
    places, order = np.full(int(ids.max(initial=0)) + 1, -1, np.int32), np.empty(min(len(ids), 0x110000), np.int32)
    names: list[Word] = list(map(chr, order[: numbering.number_ids(ids, places, order, 0)].tolist()))
    return Units(ids, np.concatenate(lengths).cumsum(), np.cumsum(sizes), names)


def within_words(words: Units, stop_words: frozenset[Word] = frozenset()) -> Units:
    """The characters of each word, between two spaces."""
    is_used = np.zeros(len(words.names), np.uint8)
    numbering.mark(words.ids, is_used)
    padded = [
        f" {word} " if used and word not in stop_words else ""
        for word, used in zip(words.names, is_used.tolist(), strict=True)
    ]
    return character_units([padded])._replace(uses=words.ids, document_offsets=words.offsets[words.document_offsets])


def units_of(corpus: Corpus, analyzer: str, stop_words: frozenset[Word]) -> Units:
    """``char`` reads each sentence with a space between its words, and ``char_wb`` each word between two spaces."""
    if analyzer == "word":
        return word_units(corpus)
    if analyzer == "char_wb":
        corpus.check_ids()
        return within_words(word_units(corpus), stop_words)
    sentences = (" ".join(str(word) for word in sentence if word not in stop_words) for sentence in corpus)
    sizes = np.diff(corpus.document_offsets).tolist()
    return character_units(list(itertools.islice(sentences, size)) for size in sizes)
