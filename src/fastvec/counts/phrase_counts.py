"""How often each word occurs, and each candidate for a phrase: two words, with any connector words between them."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.text import Counts, Ids
from fastvec.counts.cooccurrence import count_windows
from fastvec.runtime import parallel, row_blocks, storage
from fastvec.runtime.errors import InputError
from fastvec.runtime.sparse import Csr, well_formed
from fastvec.text.corpus import Corpus
from fastvec.text.saved_phrases import Phrase, flat_phrases, listed_phrases
from fastvec.text.vocabulary import Word

TASK_TOKENS = 1 << 23
MATRIX_PARTS = ("indptr", "indices", "data")


class Candidates(NamedTuple):
    """Some of them: the ids of their heads and of their last words, and their counts."""

    heads: Ids
    lasts: NDArray[np.int64]
    counts: Counts


def _matrix(cells: list[Candidates], size: int) -> Csr:
    from scipy import sparse

    heads, lasts, counts = map(np.concatenate, zip(*cells, strict=True))
    summed = sparse.coo_array((counts, (lasts, heads)), (size, size)).tocsr()
    return Csr.create(summed.indptr, summed.indices, summed.data, size)


class PhraseCounts:
    """A candidate's head is all of it but its last word: a word, or a tuple of a word and some connector words.

    ``keys`` numbers the words and the longer heads together, and ``counts`` has the count of each key's first word.
    The matrix has a row for each last word and a column for each head. Later texts wait beside it until they are as
    large, so that many small ones cost no more than one large one.
    """

    def __init__(self, keys: list[Word | Phrase], counts: Counts, matrix: Csr, tokens: int, repeats: int = 0) -> None:
        """``repeats`` is the number of words and candidates that gensim, which had them first, took for the same."""
        self.keys, self._counts, self._matrix, self.tokens, self._repeats = keys, counts, matrix, tokens, repeats
        self._numbers: dict[Word | Phrase, int] | None = None
        self._waiting: list[Candidates] = []
        self._waiting_cells = 0

    @classmethod
    def empty(cls) -> "PhraseCounts":
        none = np.zeros(0, np.int64)
        return cls([], none, Csr.create(np.zeros(1, np.int64), none, none, 0), 0)

    @classmethod
    def of_names(
        cls, words: Mapping[str, int], phrases: Mapping[Phrase, int], tokens: int, different: int
    ) -> "PhraseCounts":
        """From gensim's counts."""
        counts = cls.empty()
        counts._add_words(list(words), np.array(list(words.values()), np.int64))
        heads = counts._ids([phrase[0] if len(phrase) == 2 else phrase[:-1] for phrase in phrases])
        lasts = counts._ids([phrase[-1] for phrase in phrases]).astype(np.int64)
        counts._wait(Candidates(heads, lasts, np.array(list(phrases.values()), np.int64)))
        counts.tokens, counts._repeats = tokens, counts.different() - different
        return counts

    def _ids(self, keys: list[Word | Phrase] | list[Word]) -> Ids:
        """New keys get the next ids."""
        numbers = self._numbers = self._numbers or {key: number for number, key in enumerate(self.keys)}
        self.keys += [key for key in dict.fromkeys(keys) if key not in numbers]
        numbers.update(zip(self.keys[len(numbers) :], range(len(numbers), len(self.keys)), strict=True))
        if len(self._counts) < len(self.keys) or not self._counts.flags.writeable:
            self._counts = np.pad(self._counts, (0, max(2 * len(self.keys) - len(self._counts), 0)))
        return np.fromiter(map(numbers.__getitem__, keys), np.int32, len(keys))

    def _add_words(self, words: list[Word], counts: Counts) -> Ids:
        ids = self._ids(words)
        self._counts[ids] += counts
        return ids

    def _wait(self, cells: Candidates) -> None:
        self._waiting.append(cells)
        self._waiting_cells += len(cells.counts)
        if self._waiting_cells > max(self._matrix.nnz, TASK_TOKENS):
            self.matrix()

    def add(self, corpus: Corpus, connectors: frozenset[Word], workers: int) -> None:
        """Connector words are not counted themselves."""
        corpus.check_ids()
        words = corpus.all_words
        is_connector = np.fromiter(map(connectors.__contains__, words), bool, len(words))
        counts, counted = (
            np.where(is_connector, 0, corpus.id_counts()),
            np.where(is_connector, -1, np.arange(len(words))),
        )
        # With a window of one word to the left, the row is a pair's second word and the column its first.
        pairs = count_windows(corpus, counted, len(words), 1, "count", False, workers, False)
        if self.keys:
            ids, (heads, lasts, values) = self._add_words(words, counts), candidates(pairs, (0, len(words)))
            self._wait(Candidates(ids[heads], ids[lasts].astype(np.int64), values))
        else:
            ids = np.arange(len(words), dtype=np.int32)
            self.keys, self._counts, self._matrix = list(words), counts, pairs
        for first, last in parallel.balanced(corpus.offsets, TASK_TOKENS) if is_connector.any() else ():
            self._add_connected(corpus, corpus.offsets[first : last + 1], is_connector, ids)
        self.tokens += len(corpus.ids)

    def _add_connected(self, corpus: Corpus, offsets: Counts, is_connector: NDArray[np.bool_], ids: Ids) -> None:
        """Heads grow by one connector word in each round, until they meet their last word."""
        text, bounds = corpus.ids[offsets[0] : offsets[-1]], offsets - offsets[0]
        connects, is_past_end = np.append(is_connector[text], False), np.zeros(len(text) + 1, bool)
        is_past_end[bounds] = True
        # Only a run of connector words with a word on both sides in its sentence can be part of a candidate.
        places, stops = np.flatnonzero(connects[1:] & ~connects[:-1]) + 1, np.flatnonzero(~connects | is_past_end)
        ends = stops[stops.searchsorted(places)]
        places = places[~is_past_end[ends]]
        heads, keys = ids[text[places - 1]], self.keys
        while len(places):
            grown, inverse = np.unique(heads.astype(np.int64) << 32 | ids[text[places]], return_inverse=True)
            pairs = zip((grown >> 32).tolist(), (grown & 0xFFFFFFFF).tolist(), strict=True)
            heads = self._ids([(*words_of(keys[head]), keys[word]) for head, word in pairs])[inverse]  # type: ignore[arg-type]
            is_last = ~connects[places + 1]
            lasts = ids[text[places[is_last] + 1]].astype(np.int64)
            self._wait(Candidates(heads[is_last], lasts, np.ones(len(lasts), np.int64)))
            heads, places = heads[~is_last], places[~is_last] + 1

    def matrix(self) -> Csr:
        if self._waiting:
            own = candidates(self._matrix, (0, self._matrix.shape[0]))
            self._matrix, self._waiting, self._waiting_cells = _matrix([own, *self._waiting], len(self.keys)), [], 0
        return self._matrix

    def word_counts(self) -> Counts:
        """For each key, the count of its first word."""
        counts = self._counts[: len(self.keys)].copy()
        if longer := [(number, key[0]) for number, key in enumerate(self.keys) if type(key) is tuple]:
            numbers, firsts = zip(*longer, strict=True)
            counts[list(numbers)] = counts[self._ids(list(firsts))]
        return counts

    def different(self) -> int:
        """The number of different words and candidates."""
        return int(np.count_nonzero(self._counts)) + self.matrix().nnz - self._repeats

    def phrases(self, some: Candidates) -> list[Phrase]:
        pairs = zip(some.heads.tolist(), some.lasts.tolist(), strict=True)
        return [(*words_of(self.keys[head]), *words_of(self.keys[last])) for head, last in pairs]

    def items(self) -> Iterator[tuple[Phrase, int]]:
        """Each word and each candidate with its count."""
        yield from (
            (words_of(key), count) for key, count in zip(self.keys, self._counts.tolist(), strict=False) if count
        )
        cells = candidates(matrix := self.matrix(), (0, matrix.shape[0]))
        yield from zip(self.phrases(cells), cells.counts.tolist(), strict=True)

    def saved(self) -> tuple[storage.Facts, storage.Parts]:
        matrix = self.matrix()
        words, lengths = flat_phrases(map(words_of, self.keys))
        parts: storage.Parts = {f"counts_{name}": getattr(matrix, name) for name in MATRIX_PARTS}
        parts |= {"keys": words, "key_lengths": lengths, "word_counts": self._counts[: len(self.keys)].copy()}
        return {"tokens": self.tokens, "repeats": self._repeats}, parts

    @classmethod
    def restored(cls, facts: storage.Facts, parts: storage.Facts) -> "PhraseCounts":
        """From what ``saved`` gave."""
        from scipy import sparse

        keys = [key[0] if len(key) == 1 else key for key in listed_phrases(parts["keys"], parts["key_lengths"])]
        offsets, columns, values = (parts[f"counts_{name}"] for name in MATRIX_PARTS)
        if len(parts["word_counts"]) != len(keys) or not 0 < len(offsets) <= len(keys) + 1:
            raise InputError("its counts do not suit its words.")
        try:
            given = sparse.csr_array((values, columns, offsets), (len(offsets) - 1,) * 2)
        except ValueError as error:
            raise InputError(f"its counts are no matrix: {error}.") from None
        return cls(
            keys, parts["word_counts"], well_formed("its counts", given), int(facts["tokens"]), int(facts["repeats"])
        )

    @classmethod
    def load(cls, saved: storage.Saved) -> "PhraseCounts":
        parts = {name: saved.array(name, np.int64, None) for name in ("key_lengths", "word_counts", "counts_data")}
        parts |= {name: saved.array(name, None, None) for name in ("counts_indptr", "counts_indices")}
        return cls.restored(saved.settings, parts | {"keys": saved.words("keys")})


def words_of(key: Word | Phrase) -> Phrase:
    return key if isinstance(key, tuple) else (key,)


def candidates(matrix: Csr, span: tuple[int, int], min_count: int = 0) -> Candidates:
    """Those of some rows that occur so often."""
    offsets, columns, values = row_blocks.read(matrix, span, np.int64)
    frequent = np.flatnonzero(values >= min_count)
    return Candidates(columns[frequent], span[0] + offsets.searchsorted(frequent, "right") - 1, values[frequent])
