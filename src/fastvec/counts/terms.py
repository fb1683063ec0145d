"""The columns of a document-term matrix: which n-grams they are, and counting them in documents."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastvec._kernels.counts import ngrams
from fastvec.counts.trie import MAX_ORDER, Trie, count_ngrams
from fastvec.counts.units import Units, character_units, word_units
from fastvec.runtime import checks, parallel, row_blocks
from fastvec.runtime.errors import InputError
from fastvec.runtime.sparse import MAX_INDEX
from fastvec.text.corpus import Corpus
from fastvec.text.tokenizer import Tokenizer
from fastvec.text.vocabulary import Vocabulary, Word
from fastvec.text.word_views import WordList

TASK_UNITS = 1 << 16
TASK_DOCUMENTS = 1 << 12


@dataclass(frozen=True)
class TermRules:
    shortest: int
    longest: int
    analyzer: str
    stop_words: frozenset[Word]

    @classmethod
    def create(cls, lengths: Any, analyzer: str, stop_words: Iterable[Word] | None) -> "TermRules":
        if not isinstance(lengths, tuple | list) or len(lengths) != 2:
            raise InputError(f"ngrams must be the least and the greatest length, such as (1, 2), not {lengths!r}.")
        shortest = checks.integer("The least n-gram length", lengths[0], 1, MAX_ORDER)
        longest = checks.integer("The greatest n-gram length", lengths[1], shortest, MAX_ORDER)
        if isinstance(stop_words, str):
            raise InputError("stop_words must be a list of words, not one string.")
        if not isinstance(stop_words, frozenset):
            stop_words = frozenset(() if stop_words is None else stop_words)
        return cls(shortest, longest, analyzer, stop_words)

    @property
    def dropped(self) -> frozenset[Word]:
        return self.stop_words if self.analyzer == "word" else frozenset()

    def spelled_by(self, tokenizer: Tokenizer) -> "TermRules":
        return replace(self, stop_words=tokenizer.stop_words(self.stop_words))

    def admits(self, trie: Trie, units: Vocabulary, level: int) -> np.ndarray:
        """Which nodes of a level are terms. With ``char_wb``, so is a whole word that is shorter than the n-grams."""
        admitted = np.full(len(trie.words[level]), level + 1 >= self.shortest)
        if self.analyzer == "char_wb" and 3 <= level + 1 < self.shortest and " " in units:
            letters = trie.spell(level, np.arange(len(admitted)))
            admitted = (letters[0] == units[" "]) & (letters[-1] == units[" "])
        return admitted


def _alphabetical_ranks(trie: Trie, admitted: list[np.ndarray]) -> list[np.ndarray]:
    """How many admitted nodes come before each node, when a node comes just before its extensions."""
    sizes = [mask.astype(np.int32) for mask in admitted]
    before = [np.zeros(len(size) + 1, np.int32) for size in sizes]
    for level in reversed(range(len(sizes))):
        if level < len(trie.children):
            sizes[level] += np.diff(before[level + 1][trie.children[level]])
        sizes[level].cumsum(out=before[level][1:])
    ranks = [before[0][:-1]]
    for level, children in enumerate(trie.children):
        shifts = ranks[level] + admitted[level] - before[level + 1][children[:-1]]
        ranks.append(before[level + 1][:-1] + shifts.repeat(np.diff(children)))
    return ranks


@dataclass(frozen=True)
class Terms:
    """``columns`` gives each node of each level of the trie its column, or -1. ``given`` is a fixed list of terms."""

    rules: TermRules
    units: Vocabulary
    trie: Trie
    columns: list[np.ndarray]
    size: int
    given: list[Word] | None = None

    @classmethod
    def found_in(cls, source: Units, rules: TermRules, workers: int, *, interleaved: bool) -> "Terms":
        """Every n-gram of numbered units, in the order of their ids: shorter ones first, or as in a dictionary."""
        units = source.units
        trie = Trie([np.arange(len(units), dtype=np.int32)], [])
        if rules.longest > 1:
            trie = count_ngrams(source.sentence_text(), len(units), rules.longest, workers)[0]
        admitted = [rules.admits(trie, units, level) for level in range(rules.longest)]
        sizes = [int(np.count_nonzero(mask)) for mask in admitted]
        checks.integer("The number of different n-grams", sum(sizes), 0, MAX_INDEX)
        if interleaved:
            ranks = _alphabetical_ranks(trie, admitted)
        else:
            ranks = [mask.cumsum(dtype=np.int32) + (sum(sizes[:level]) - 1) for level, mask in enumerate(admitted)]
        for rank, mask in zip(ranks, admitted, strict=True):
            rank[~mask] = -1
        return cls(rules, units, trie, ranks, sum(sizes))

    @classmethod
    def fixed(cls, terms: Iterable[Word], rules: TermRules, known: Iterable[Word] = ()) -> "Terms":
        """The words of an n-gram have one space between them. The ``known`` words that are integers stand as text."""
        if not (given := Vocabulary(terms).words):
            raise InputError("The vocabulary is empty.")
        if rules.analyzer != "word":
            source = character_units([str(term)] for term in given)
        else:
            integers = {str(word): word for word in known if not isinstance(word, str)}
            pieces = [
                [integers.get(piece, piece) for piece in term.split(" ")]
                if rules.longest > 1 and isinstance(term, str) and " " in term
                else [term]
                for term in given
            ]
            source = word_units(Corpus.from_tokens(pieces, vocabulary=()))
        source = source.numbered(np.arange(len(source.names)), frozenset())
        units, (text, starts) = source.units, source.flat(0, len(given))
        trie, columns = count_ngrams(text, len(units), rules.longest, 1)[0], []
        for level, nodes in enumerate(trie.walk(text)):
            whole = np.flatnonzero(np.diff(source.offsets) == level + 1)
            columns.append(np.full(len(trie.words[level]), -1, np.int32))
            columns[level][nodes[starts[whole]]] = whole
            columns[level][~rules.admits(trie, units, level)] = -1
        return cls(rules, units, trie, columns, len(given), given)._trimmed()

    def _trimmed(self) -> "Terms":
        """Without the nodes that no term needs, so that nothing is kept of pruned text."""
        trie, kept = self.trie.pruned([columns >= 0 for columns in self.columns])
        columns = [columns[mask] for columns, mask in zip(self.columns, kept, strict=True)]
        return replace(self, units=self.units.take(np.flatnonzero(kept[0])), trie=trie, columns=columns)

    def select(self, kept: np.ndarray) -> "Terms":
        """Only the columns that this mask keeps, in their order."""
        new = np.append(np.where(kept, kept.cumsum(dtype=np.int32) - 1, -1), np.int32(-1))
        return replace(self, columns=[new[columns] for columns in self.columns], size=int(kept.sum()))._trimmed()

    @functools.cached_property
    def names(self) -> list[Any]:
        if self.given is not None:
            return self.given
        names, words = np.empty(self.size, object), np.fromiter(self.units.words, object)
        texts = np.array(list(map(str, words)), object) if len(self.columns) > 1 else words
        join = (" " if self.rules.analyzer == "word" else "").join
        for level, columns in enumerate(self.columns):
            nodes = np.flatnonzero(columns >= 0)
            spelled = [texts[ids].tolist() for ids in self.trie.spell(level, nodes)] if level else []
            names[columns[nodes]] = (
                np.fromiter(map(join, zip(*spelled, strict=True)), object) if level else words[nodes]
            )
        return WordList(names.tolist())

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "names"}

    def _block(self, source: Units, first: int, last: int) -> row_blocks.Block:
        text, starts = source.flat(first, last)
        bits = self.size.bit_length()
        keys, size = (
            np.empty(len(text) * len(self.columns), np.uint32 if (last - first) << bits <= 2**32 else np.uint64),
            0,
        )
        for nodes, columns in zip(self.trie.walk(text), self.columns, strict=True):
            size = ngrams.pack_terms(nodes, columns, starts, bits, keys, size)
        keys = ngrams.sort_keys(keys[:size], 0, bits + (last - first - 1).bit_length())
        return row_blocks.Block(*ngrams.unpack_terms(keys, last - first, bits))

    def each_block(
        self,
        source: Units,
        workers: int,
        finish: Callable[[row_blocks.Block], row_blocks.Block],
        collect: Callable[[row_blocks.Block], Any],
    ) -> None:
        """Count the terms in each block of documents, and ``finish`` it on the same thread."""
        source = source.numbered_by(self.units, self.rules.dropped)
        # Sorting is twice as quick where a key's document and column fit in 32 bits.
        most = min(max(2 ** (32 - self.size.bit_length()), 256), TASK_DOCUMENTS)
        tasks = parallel.balanced(source.bounds, TASK_UNITS, most)
        parallel.run(lambda _, span: finish(self._block(source, *span)), tasks, workers, collect)
