"""Counts further documents and queries by the rules of a bag of words, whose terms may grow."""

from typing import ClassVar

import numpy as np

from fastvec.counts.bag import BagOfWords, count_terms
from fastvec.counts.terms import TermRules, Terms
from fastvec.counts.units import units_of
from fastvec.runtime import storage
from fastvec.runtime.pickling import Pickled, State
from fastvec.runtime.sparse import Csr
from fastvec.text.new_text import Documents, read_like
from fastvec.text.tokenizer import Tokenizer, load_tokenizer, saved_tokenizer
from fastvec.text.vocabulary import Vocabulary, Word


class GrowingTerms(Pickled):
    """The bag's own trie finds the terms until there are new ones. From then on they are found by name."""

    PARTS: ClassVar = {"_trie": Terms, "rules": TermRules}

    def __init__(
        self, rules: TermRules, binary: bool, tokenizer: Tokenizer | None, terms: Terms | Vocabulary, is_fixed: bool
    ) -> None:
        self.rules, self.binary, self.tokenizer, self.is_fixed = rules, binary, tokenizer, is_fixed
        self._trie = terms if isinstance(terms, Terms) else None
        self._names = None if isinstance(terms, Terms) else terms

    @classmethod
    def of_bag(cls, bag: BagOfWords) -> "GrowingTerms":
        return cls(bag._terms.rules, bag._binary, bag.tokenizer, bag._terms, bag._is_chosen)

    def __len__(self) -> int:
        return self._trie.size if self._trie else len(self.names)

    @property
    def names(self) -> Vocabulary:
        if self._names is None:
            assert self._trie is not None
            self._names = Vocabulary.unchecked(list(self._trie.names), np.zeros(0, np.int64))
        return self._names

    def as_bag(self, counts: Csr) -> BagOfWords:
        bag = BagOfWords.__new__(BagOfWords)
        bag._terms = self._trie or Terms.fixed(self.names.words, self.rules, self.names.words)
        bag._binary, bag.tokenizer, bag.matrix = (
            self.binary,
            self.tokenizer,
            counts.to_scipy().astype(np.int64, copy=False),
        )
        bag._is_chosen = self.is_fixed
        return bag

    def count(self, documents: Documents, workers: int) -> Csr:
        """For queries: only the known terms."""
        return self._count(documents, workers, may_grow=False)[0]

    def _count(self, documents: Documents, workers: int, *, may_grow: bool) -> tuple[Csr, list[Word]]:
        corpus = read_like(documents, self.tokenizer, workers, known=self._trie.units if self._trie else self.names)
        if self._trie is not None and not may_grow:
            return count_terms(self._trie, corpus, self.binary, workers), []
        source = units_of(corpus, self.rules.analyzer, self.rules.stop_words)
        source = source.numbered(np.arange(len(source.names)), self.rules.dropped)
        own = Terms.found_in(source, self.rules, workers, alphabetical=False)
        names, columns = self.names.numbers_as_own(list(own.names)), self.names.matching_ids(own.names)
        new = np.flatnonzero(columns < 0) if may_grow else np.zeros(0, np.int64)
        columns[new] = len(self.names) + np.arange(len(new))
        return own.with_columns(columns, len(self.names) + len(new)).count(source, self.binary, np.int64, workers), [
            names[at] for at in new.tolist()
        ]

    def count_new(self, documents: Documents, workers: int) -> tuple[Csr, list[Word]]:
        """The counts, and the terms of the columns that ``extend`` has yet to add."""
        return self._count(documents, workers, may_grow=not self.is_fixed)

    def extend(self, new: list[Word]) -> None:
        if new:
            self.names.extend(new)
            self._trie = None

    def _state(self) -> State:
        return vars(self) | {"_names": None if self._trie else self._names}

    def saved(self) -> tuple[storage.Facts, storage.Parts]:
        (settings, parts), rules = saved_tokenizer(self.tokenizer), self.rules._state()
        parts |= {"terms": self.names.words, "stop_words": sorted(rules.pop("stop_words"), key=str)}
        return settings | {"rules": rules, "binary": self.binary, "fixed_terms": self.is_fixed}, parts

    @classmethod
    def load(cls, saved: storage.Saved) -> "GrowingTerms":
        stored, settings = saved.settings["rules"], saved.settings
        rules = TermRules.create((stored["shortest"], stored["longest"]), stored["analyzer"], saved.words("stop_words"))
        rules._set_state(vars(rules) | {"contractions": stored["contractions"]})
        return cls(
            rules,
            bool(settings["binary"]),
            load_tokenizer(saved),
            Vocabulary(saved.words("terms")),
            bool(settings["fixed_terms"]),
        )
