"""The columns of a document-term matrix: which n-grams they are, and counting them in documents."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fastvec._kernels.counts import ngrams
from fastvec._kernels.text import numbering
from fastvec.counts.trie import Mask, Trie, count_ngrams
from fastvec.counts.units import Units, character_units, word_units
from fastvec.runtime import checks, parallel
from fastvec.runtime.errors import InputError
from fastvec.runtime.pickling import Pickled, State
from fastvec.runtime.row_blocks import Block, RowWriter
from fastvec.runtime.sparse import MAX_INDEX, Csr
from fastvec.text.corpus import Corpus
from fastvec.text.stop_words import StopWords
from fastvec.text.tokenizer import Tokenizer
from fastvec.text.vocabulary import Vocabulary, Word
from fastvec.text.word_views import WordList

TASK_UNITS = 1 << 16
MIN_TASK_DOCUMENTS, MAX_TASK_DOCUMENTS = 256, 4096

Step = Callable[[Block], Block]


@dataclass(frozen=True)
class TermRules(Pickled):
    """Which n-grams can be terms: their lengths, what they are made of, and the words that they skip."""

    shortest: int
    longest: int
    analyzer: str
    stop_words: frozenset[Word]

    @classmethod
    def create(cls, lengths: object, analyzer: str, stop_words: Iterable[Word] | None) -> "TermRules":
        if not isinstance(lengths, tuple | list) or len(lengths) != 2:
            raise InputError(f"ngrams must be the least and the greatest length, such as (1, 2), not {lengths!r}.")
        shortest = checks.integer("The least n-gram length", lengths[0], 1, ngrams.MAX_ORDER)
        longest = checks.integer("The greatest n-gram length", lengths[1], shortest, ngrams.MAX_ORDER)
        if isinstance(stop_words, str):
            raise InputError("stop_words must be a list of words, not one string.")
        if not isinstance(stop_words, frozenset):
            stop_words = frozenset(() if stop_words is None else stop_words)
        return cls(shortest, longest, analyzer, stop_words)

    def _state(self) -> State:
        contractions = isinstance(self.stop_words, StopWords)
        return vars(self) | {"stop_words": frozenset(self.stop_words), "contractions": contractions}

    def _set_state(self, state: State) -> None:
        if state.pop("contractions", False):
            state["stop_words"] = StopWords(state["stop_words"])
        super()._set_state(state)

    @property
    def dropped(self) -> frozenset[Word]:
        """The units that n-grams skip. Characters are cut from text that has lost its stop words already."""
        return self.stop_words if self.analyzer == "word" else frozenset()

    def spelled_by(self, tokenizer: Tokenizer) -> "TermRules":
        return replace(self, stop_words=tokenizer.stop_words(self.stop_words))

    def admits(self, trie: Trie, units: Vocabulary, level: int) -> Mask:
        """Which nodes of a level are terms. With ``char_wb``, so is a whole word that is shorter than the n-grams."""
        length, nodes = level + 1, len(trie.words[level])
        if self.analyzer == "char_wb" and len(" a ") <= length < self.shortest and " " in units:
            letters = trie.spell(level, np.arange(nodes))
            return (letters[0] == units[" "]) & (letters[-1] == units[" "])
        return np.full(nodes, length >= self.shortest)


@dataclass(frozen=True)
class Terms(Pickled):
    """``size`` terms, as nodes in a trie of n-grams of ``units``.

    ``columns[level][node]`` is that node's column, or -1 if it is no term. ``given`` is the caller's list of terms, if
    there was one.
    """

    PARTS: ClassVar = {"rules": TermRules, "trie": Trie}

    rules: TermRules
    units: Vocabulary
    trie: Trie
    columns: list[NDArray[np.int32]]
    size: int
    given: list[Word] | None = None

    @classmethod
    def found_in(cls, source: Units, rules: TermRules, workers: int, *, alphabetical: bool) -> "Terms":
        """Every n-gram of numbered units, in the order of their ids: shorter ones first, or as in a dictionary."""
        trie = Trie([np.arange(len(source.units), dtype=np.int32)], [])
        if rules.longest > 1:
            trie = count_ngrams(source.sentence_text(), len(source.units), rules.longest, workers)[0]
        admitted = [rules.admits(trie, source.units, level) for level in range(rules.longest)]
        sizes = [int(np.count_nonzero(mask)) for mask in admitted]
        checks.integer("The number of different n-grams", sum(sizes), 0, MAX_INDEX)
        if alphabetical:
            columns = trie.preorder_ranks(admitted)
        else:
            columns = [mask.cumsum(dtype=np.int32) + (sum(sizes[:level]) - 1) for level, mask in enumerate(admitted)]
        for level, mask in enumerate(admitted):
            columns[level][~mask] = -1
        return cls(rules, source.units, trie, columns, sum(sizes))

    @classmethod
    def fixed(cls, terms: Iterable[Word], rules: TermRules, known: Iterable[Word] = ()) -> "Terms":
        """The caller's terms. Within an n-gram, an integer among the ``known`` words stands as its text."""
        if not (given := Vocabulary(terms).words):
            raise InputError("The vocabulary is empty.")
        # Each term is read as a document, so that the n-gram which fills it is the term's node.
        if rules.analyzer == "word":
            sentences = _split_terms(given, known) if rules.longest > 1 else ([term] for term in given)
            source = word_units(Corpus.from_tokens(sentences, vocabulary=()))
        else:
            source = character_units([str(term)] for term in given)
        source = source.numbered(np.arange(len(source.names)), frozenset())
        text, starts = source.flat(0, len(given))
        trie = count_ngrams(text, len(source.units), rules.longest, 1)[0]
        columns = [np.full(len(nodes), -1, np.int32) for nodes in trie.words]
        for level, nodes in enumerate(trie.walk(text)):
            of_this_length = np.flatnonzero(np.diff(source.offsets) == level + 1)
            columns[level][nodes[starts[of_this_length]]] = of_this_length
            columns[level][~rules.admits(trie, source.units, level)] = -1
        return cls(rules, source.units, trie, columns, len(given), given)._trimmed()

    def _trimmed(self) -> "Terms":
        """Without the nodes that no term needs, so that nothing is kept of pruned text."""
        trie, kept = self.trie.pruned([columns >= 0 for columns in self.columns])
        columns = [columns[mask] for columns, mask in zip(self.columns, kept, strict=True)]
        return replace(self, units=self.units.take(np.flatnonzero(kept[0])), trie=trie, columns=columns)

    def select(self, kept: Mask) -> "Terms":
        """Only the columns that this mask keeps, in their order."""
        new = np.append(np.where(kept, kept.cumsum(dtype=np.int32) - 1, -1), np.int32(-1))
        return replace(self, columns=[new[columns] for columns in self.columns], size=int(kept.sum()))._trimmed()

    @functools.cached_property
    def names(self) -> list[Word]:
        """The term of each column."""
        if self.given is not None:
            return self.given
        names, words = np.empty(self.size, object), np.fromiter(self.units.words, object)
        is_term = self.columns[0] >= 0
        names[self.columns[0][is_term]] = words[is_term]
        texts = np.array(list(map(str, words)), object) if len(self.columns) > 1 else words
        join = (" " if self.rules.analyzer == "word" else "").join
        for level, columns in enumerate(self.columns[1:], 1):
            nodes = np.flatnonzero(columns >= 0)
            spelled = [texts[ids].tolist() for ids in self.trie.spell(level, nodes)]
            names[columns[nodes]] = np.fromiter(map(join, zip(*spelled, strict=True)), object)
        return WordList(names.tolist())

    def with_columns(self, new_columns: NDArray[np.integer], size: int) -> "Terms":
        """For counting alone: each term in another of ``size`` columns, which terms may share, or in none at -1."""
        lookup = np.append(new_columns, -1).astype(np.int32)
        return Terms(self.rules, self.units, self.trie, [lookup[columns] for columns in self.columns], size)

    def _state(self) -> State:
        return {name: value for name, value in vars(self).items() if name != "names"}

    def _count_block(self, source: Units, first: int, last: int) -> Block:
        """Make a key of document and column for each occurrence of a term. After sorting, each run is one cell."""
        text, starts = source.flat(first, last)
        documents, column_bits = last - first, self.size.bit_length()
        key_type: type[np.uint32 | np.uint64] = np.uint32 if documents << column_bits <= 2**32 else np.uint64
        keys, size = np.empty(len(text) * len(self.columns), key_type), 0
        for nodes, columns in zip(self.trie.walk(text), self.columns, strict=True):
            size = ngrams.pack_terms(nodes, columns, starts, column_bits, keys, size)
        keys = ngrams.sort_keys(keys[:size], 0, column_bits + (documents - 1).bit_length())
        return Block(*ngrams.unpack_terms(keys, documents, column_bits))

    def _each_block(self, source: Units, workers: int, finish: Step, collect: Callable[[Block], None]) -> None:
        """Count the terms in each block of documents, and ``finish`` it on the same thread."""
        source = source.numbered_by(self.units, self.rules.dropped)
        # Sorting is twice as quick where a key's document and column fit in 32 bits.
        documents = min(max(2 ** (32 - self.size.bit_length()), MIN_TASK_DOCUMENTS), MAX_TASK_DOCUMENTS)
        tasks = parallel.balanced(source.bounds, TASK_UNITS, documents)
        parallel.run(lambda _, span: finish(self._count_block(source, *span)), tasks, workers, collect)

    def count(self, source: Units, binary: bool, dtype: DTypeLike, workers: int, weigh: Step | None = None) -> Csr:
        """The document-term matrix. ``weigh`` turns each block of counts into what is stored."""

        def finish(block: Block) -> Block:
            if binary:
                block.values.fill(1)
            return weigh(block) if weigh else block

        writer = RowWriter(dtype, "The document-term matrix", "Use shorter n-grams, or raise min_df. ")
        self._each_block(source, workers, finish, writer.append)
        return writer.matrix(self.size)

    def frequencies(self, source: Units, workers: int, *, with_totals: bool) -> tuple[NDArray[np.int64], ...]:
        """In how many documents each term occurs, and how often in all. Without totals, the first stands twice."""
        documents = np.zeros(self.size, np.int64)
        totals = np.zeros(self.size, np.int64) if with_totals else documents

        def add(block: Block) -> None:
            numbering.count(block.columns, documents)
            if with_totals:
                np.add.at(totals, block.columns, block.values)

        self._each_block(source, workers, lambda block: block, add)
        return documents, totals


def _split_terms(terms: list[Word], known: Iterable[Word]) -> Iterable[list[Word]]:
    """The words of each term. An n-gram has one space between its words."""
    integers = {str(word): word for word in known if not isinstance(word, str)}
    for term in terms:
        is_ngram = isinstance(term, str) and " " in term
        yield [integers.get(piece, piece) for piece in str(term).split(" ")] if is_ngram else [term]
