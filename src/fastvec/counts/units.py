"""Documents as sequences of units. A unit is what n-grams are made of: a word, or a character."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.text import layout, numbering
from fastvec.runtime.errors import InputTypeError
from fastvec.text.builder import BATCH_TOKENS
from fastvec.text.corpus import Corpus
from fastvec.text.vocabulary import Vocabulary, Word

ANALYZERS = ("word", "char", "char_wb")
BATCH_DOCUMENTS = 256
CODE_POINTS = 0x110000


class Units(NamedTuple):
    """Documents of sentences of units, laid out like a corpus. The id ``i`` is the unit ``names[i]``.

    Before they are counted, the units are numbered: ``names[i]`` gets the id ``new_ids[i]`` in the vocabulary
    ``units``. A stop word gets ``Mark.DROP`` instead, so n-grams skip it. Any other name that is no unit gets
    ``Mark.END``, so no n-gram spans it.

    With ``uses``, each different sentence is stored once. ``uses`` lists the sentences in the order of the text, and
    ``document_offsets`` bounds the documents in that list. ``char_wb`` stores each word's letters this way.
    """

    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]
    document_offsets: NDArray[np.int64]
    names: list[Word]
    units: Vocabulary = Vocabulary([])
    new_ids: NDArray[np.int32] = np.zeros(0, np.int32)
    uses: NDArray[np.int32] | None = None
    drops_letters: bool = False  # Whether every name of one character is a stop word.

    @property
    def documents(self) -> int:
        return len(self.document_offsets) - 1

    @property
    def bounds(self) -> NDArray[np.int64]:
        """About how many units come before each document."""
        if self.uses is not None:
            return self.document_offsets * (len(self.ids) // len(self.offsets) + 1)
        return self.offsets if len(self.offsets) == len(self.document_offsets) else self.offsets[self.document_offsets]

    def lists(self) -> Iterator[list[Word]]:
        """The names in each document."""
        for start, end in itertools.pairwise(self.offsets[self.document_offsets].tolist()):
            yield [self.names[unit] for unit in self.ids[start:end].tolist()]

    def named_as_in(self, units: Vocabulary) -> "Units":
        """With integers and their texts in the form that ``units`` has."""
        matches = zip(self.names, units.matching_ids(self.names).tolist(), strict=True)
        return self._replace(names=[name if at < 0 else units.words[at] for name, at in matches])

    def _drop(self, new_ids: NDArray[np.int32], stop_words: frozenset[Word]) -> NDArray[np.int32]:
        """Mark the stop words in ``new_ids``, and return it."""
        if stop_words:
            new_ids[np.fromiter(map(stop_words.__contains__, self.names), bool, len(new_ids))] = layout.Mark.DROP
        if self.drops_letters:
            lengths = np.fromiter(map(len, self.names), np.int64, len(new_ids))  # type: ignore[arg-type]
            new_ids[lengths == 1] = layout.Mark.DROP
        return new_ids

    def numbered(self, order: NDArray[np.intp], stop_words: frozenset[Word]) -> "Units":
        """With the names at these places as the units, but for the stop words."""
        new_ids = self._drop(np.full(len(self.names), layout.Mark.END, np.int32), stop_words)
        order = order[new_ids[order] != layout.Mark.DROP]
        new_ids[order] = np.arange(len(order))
        units = Vocabulary.unchecked(self.names, np.zeros(len(self.names), np.int64)).take(order)
        return self._replace(units=units, new_ids=new_ids)

    def numbered_by(self, units: Vocabulary, stop_words: frozenset[Word]) -> "Units":
        """With the ids that the names have among these units."""
        if units is self.units:
            return self
        return self._replace(units=units, new_ids=self._drop(units.ids(self.names), stop_words))

    def alphabetical(self) -> NDArray[np.intp]:
        """The places of the names in sorted order. Python's sort sees only those whose first letters are alike."""
        keys = numbering.prefix_keys(list(self.names))
        order = np.argsort(keys)
        is_alike = np.diff(keys[order]) == 0
        tied = np.flatnonzero(np.append(is_alike, False) | np.append(False, is_alike))
        order[tied] = sorted(order[tied].tolist(), key=self.names.__getitem__)
        return order

    def sentence_text(self) -> NDArray[np.int32]:
        """A flat text that has every sentence."""
        return layout.flatten(self.ids, self.offsets, self.new_ids, layout.Mark.END)[0]

    def flat(self, first: int, last: int) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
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


def token_units(documents: Iterable[Iterable[Word]]) -> Units:
    """From what a caller's function made of each document. Unlike a corpus's, tokens may be anything hashable."""
    numbers: dict[Word, int] = {}
    waiting: list[Word] = []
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
    documents = iter(documents)
    while batch := list(itertools.islice(documents, BATCH_DOCUMENTS)):
        strings = list(itertools.chain.from_iterable(batch))
        codes.extend("".join(strings).encode("utf-32-le", "surrogatepass"))
        lengths.append(np.fromiter(map(len, strings), np.int64, len(strings)))
        sizes += map(len, batch)
    ids = np.frombuffer(codes, "<i4")
    places = np.full(int(ids.max(initial=0)) + 1, -1, np.int32)
    order = np.empty(min(len(ids), CODE_POINTS), np.int32)
    names: list[Word] = list(map(chr, order[: numbering.number_ids(ids, places, order, 0)].tolist()))
    return Units(ids, np.concatenate(lengths).cumsum(), np.cumsum(sizes), names)


def within_words(words: Units, stop_words: frozenset[Word] = frozenset()) -> Units:
    """The characters of each word, between two spaces."""
    is_used = np.zeros(len(words.names), np.uint8)
    numbering.mark(words.ids, is_used)
    names = zip(words.names, is_used.tolist(), strict=True)
    padded = [f" {word} " if used and word not in stop_words else "" for word, used in names]
    return character_units([padded])._replace(uses=words.ids, document_offsets=words.offsets[words.document_offsets])


def units_of(corpus: Corpus, analyzer: str, stop_words: frozenset[Word]) -> Units:
    """``char`` reads each sentence with a space between its words, and ``char_wb`` each word between two spaces."""
    if analyzer == "word":
        return word_units(corpus)
    corpus.check_ids()
    if analyzer == "char_wb":
        return within_words(word_units(corpus), stop_words)
    sentences = (" ".join(str(word) for word in sentence if word not in stop_words) for sentence in corpus)
    sizes = np.diff(corpus.document_offsets).tolist()
    return character_units(list(itertools.islice(sentences, size)) for size in sizes)
