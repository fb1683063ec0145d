"""Words, their ids and their counts."""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastvec._kernels.text import Counts, Ids, numbering
from fastvec.runtime import checks
from fastvec.runtime.errors import InputError, InputTypeError, NoWordsError, UnknownWordError
from fastvec.runtime.pickling import Pickled, State
from fastvec.text.word_views import WordIndex, WordList

Word = str | int | np.integer

INTEGER = re.compile("0|-?[1-9][0-9]{0,39}")
BYTES_PER_WORD = 200  # Its string, its count, and its places in lists and tables.


def plain_words(words: object, what: str = "words") -> list[Word]:
    """A new list of the words, with NumPy's strings and integers turned into Python's."""
    if isinstance(words, str | bytes) or not isinstance(words, Iterable):
        raise InputTypeError(f"{what} must be a list of words, not {type(words).__name__}.")
    listed = list(words)
    if set(map(type, listed)) <= {str, int}:
        return listed
    for word in listed:
        if not isinstance(word, str | int | np.integer):
            raise InputTypeError(f"A word must be a string or an integer, not {type(word).__name__}: {word!r:.40}")
    return [str.__str__(word) if isinstance(word, str) else int(word) for word in listed]


def _is_numeral(word: Word) -> bool:
    """Whether this is what ``str`` makes of an integer. ``"007"`` is another item than 7."""
    return isinstance(word, str) and INTEGER.fullmatch(word) is not None


class Vocabulary(Pickled):
    """Words in the order of their ids, with their counts.

    `vocabulary[word]` is a word's id, and raises `UnknownWordError` for an unknown word. `len`, `in` and iteration work
    as on a list of the words. There can be up to 2³¹ − 2 words, and as many as fit in memory at 200 bytes each.

    Parameters
    ----------
    words : iterable or mapping
        Distinct strings or integers. A mapping gives each word its id, from 0 on. A set is sorted first.
    counts : array_like of int, optional
        How often each word occurs. By default all counts are 0.

    Attributes
    ----------
    words : list
        The word of each id. The list is read-only.

    Examples
    --------
    >>> vocabulary = fastvec.Vocabulary(["to", "be"], [7, 4])
    >>> vocabulary["be"], vocabulary.words[1], vocabulary.counts.tolist()
    (1, 'be', [7, 4])
    """

    __module__ = "fastvec"

    def __init__(self, words: Iterable[Word], counts: ArrayLike | None = None) -> None:
        if isinstance(words, Mapping):
            if set(words.values()) != set(range(len(words))):
                raise InputError("A vocabulary that is a mapping must give its words the ids 0, 1, 2 and so on.")
            words = sorted(words, key=words.__getitem__)
        elif isinstance(words, set | frozenset):
            words = sorted(words, key=str)  # A set's order changes from run to run.
        self.words: list[Word] = WordList(plain_words(words))
        counts = np.zeros(len(self.words), np.int64) if counts is None else np.asarray(counts)
        if counts.shape != (len(self.words),) or (counts.size and (counts.dtype.kind not in "iu" or counts.min() < 0)):
            raise InputError(f"counts must be {len(self.words):,} whole numbers, none below 0: one for each word.")
        self._counts = counts.astype(np.int64)
        if len(self.index) < len(self.words):
            raise InputError(f"The word {Counter(self.words).most_common(1)[0][0]!r} stands twice in the vocabulary.")

    @classmethod
    def unchecked(cls, words: list[Word], counts: Counts) -> "Vocabulary":
        """For words that are known to be distinct. The dictionary is built only if something is looked up."""
        vocabulary = cls.__new__(cls)
        vocabulary.words, vocabulary._counts = words if isinstance(words, WordList) else WordList(words), counts
        return vocabulary

    def _state(self) -> State:
        return {"words": self.words, "_counts": self._counts}

    def _set_state(self, state: State) -> None:
        self.words, self._counts = WordList(state["words"]), state["_counts"]

    @property
    def counts(self) -> Counts:
        """How often each word occurs, as a read-only int64 array. A count that is not known is 0."""
        if len(self._counts) < len(self.words):
            self._counts = np.pad(self._counts, (0, len(self.words) - len(self._counts)))
        return checks.read_only(self._counts)

    def extend(self, new_words: list[Word]) -> None:
        """Append words that are not yet there, in place. Only for a vocabulary that nothing else uses."""
        index, known = self.index, len(self.words)
        list.extend(self.words, new_words)
        dict.update(index, zip(new_words, itertools.count(known)))
        for cached in ("_has_integers", "_has_numerals"):
            vars(self).pop(cached, None)

    def set_count(self, word: Word, count: int) -> None:
        """As ``extend``, only for a vocabulary that nothing else uses."""
        self._counts = self._counts if len(self._counts) == len(self.words) else self.counts.copy()
        self._counts[self[word]] = checks.integer("count", count, 0)

    @functools.cached_property
    def index(self) -> dict[Word, int]:
        """A read-only dictionary from each word to its id."""
        return WordIndex(zip(self.words, itertools.count()))

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[Word]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return word in self.index

    def __getitem__(self, word: Word) -> int:
        try:
            return self.index[word]
        except KeyError:
            raise UnknownWordError(word, self.words) from None

    def __repr__(self) -> str:
        return f"<Vocabulary of {len(self):,} words>"

    def ids(self, words: Iterable[Word]) -> Ids:
        """Look up many words at once.

        Parameters
        ----------
        words : iterable of str or int
            The words to find.

        Returns
        -------
        ndarray of int32
            The id of each word, or -1 for an unknown one.

        Examples
        --------
        >>> fastvec.Vocabulary(["to", "be"]).ids(["be", "or", "to"]).tolist()
        [1, -1, 0]
        """
        return np.fromiter(map(self.index.get, words, itertools.repeat(-1)), np.int32)

    @functools.cached_property
    def _has_integers(self) -> bool:
        return int in map(type, self.words)

    @functools.cached_property
    def _has_numerals(self) -> bool:
        return any(map(_is_numeral, self.words))

    def numbers_as_own(self, words: list[Word]) -> list[Word]:
        """The words, with ``7`` for ``"7"`` or the reverse if that is how this vocabulary has all its numbers.

        An id that has been through a file is text.
        """
        if self._has_integers and not self._has_numerals:
            return [int(word) if _is_numeral(word) else word for word in words]
        if not self._has_integers and int in map(type, words) and self._has_numerals:
            return list(map(str, words))
        return words

    def matching_ids(self, words: Sequence[Word]) -> Ids:
        """As ``ids``, but a number is found in the form that this vocabulary has."""
        ids = self.ids(words)
        if len(unknown := np.flatnonzero(ids < 0)):
            ids[unknown] = self.ids(self.numbers_as_own(list(map(words.__getitem__, unknown.tolist()))))
        return ids

    def respelled(self, spellings: list[Word]) -> tuple["Vocabulary", Ids]:
        """With these words in place of its own, and each word's new id. Those that become one add their counts."""
        numbers: dict[Word, int] = {}
        new_ids = numbering.number_tokens(list(spellings), numbers)
        counts = np.zeros(len(numbers), np.int64)
        np.add.at(counts, new_ids, self.counts)
        return Vocabulary.unchecked(list(numbers), counts), new_ids

    def take(self, ids: NDArray[np.integer]) -> "Vocabulary":
        """The words with these distinct ids, numbered anew in that order."""
        return Vocabulary.unchecked(list(map(self.words.__getitem__, ids.tolist())), self.counts[ids])

    def subset(self, ids: NDArray[np.integer]) -> tuple["Vocabulary", Ids]:
        """As ``take``, and also each word's id in the result, or -1."""
        new_ids = np.full(len(self), -1, np.int32)
        new_ids[ids] = np.arange(len(ids))
        return self.take(ids), new_ids

    def extended(self, other: "Vocabulary", new_ids: NDArray[np.integer]) -> "Vocabulary":
        """With the other's counts added to the words that both have, and its words ``new_ids`` appended."""
        counts, ids, new = self.counts.copy(), self.ids(other.words), other.take(new_ids)
        counts[ids[ids >= 0]] += other.counts[ids >= 0]
        return Vocabulary.unchecked(self.words + new.words, np.concatenate([counts, new.counts]))

    def frequent_ids(self, min_count: int) -> NDArray[np.int64]:
        """The ids of the words seen at least ``min_count`` times, by falling count and then by id."""
        ids = np.flatnonzero(self.counts >= min_count)
        if not len(ids):
            raise NoWordsError(
                f"No word reaches min_count={min_count}: the highest count is {self.counts.max(initial=0)}. "
                "Lower min_count, or use more text."
            )
        return self.by_falling_count(ids)

    def by_falling_count(self, ids: NDArray[np.int64]) -> NDArray[np.int64]:
        """Sort rising ids by falling count, and keep the order of ties."""
        counts = self.counts[ids]
        if counts.max(initial=0) >= 2**31:
            return ids[np.argsort(-counts, kind="stable")]
        return np.sort(-counts << 32 | ids) & 0xFFFFFFFF  # Several times quicker than a stable sort.
