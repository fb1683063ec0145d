"""Reads new text as a model's own was read."""

import itertools
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from fastvec._kernels.text import Ids, Offsets, numbering
from fastvec.text import sources
from fastvec.text.corpus import Corpus, as_corpus
from fastvec.text.lines import LineSentence, Text8Corpus
from fastvec.text.tables.frames import Column
from fastvec.text.tokenizer import CALLABLE, Tokenizer, TokenizerLike
from fastvec.text.vocabulary import Vocabulary

# A corpus, strings or token lists, in any container: those of pandas and its like have no types.
Documents: TypeAlias = Any


def _holds_token_rows(documents: object) -> bool:
    """A matrix does, unless it is one column of strings, which are far more likely to be texts."""
    if not isinstance(documents, np.ndarray) or documents.ndim != 2:
        return False
    return documents.shape[1] != 1 or documents.dtype.kind in "iu"


def peek(documents: Documents) -> tuple[Documents, bool]:
    """The documents, all still unread, and whether they are to be taken for strings."""
    if type(documents) is list and documents and type(documents[0]) is str:
        return documents, True
    if isinstance(documents, Corpus | LineSentence | Text8Corpus) or _holds_token_rows(documents):
        return documents, False
    if isinstance(documents := sources.column(documents), Column):
        return documents, not documents.holds_lists
    items = iter(documents)
    first = list(itertools.islice(items, 1))
    are_strings = not first or not isinstance(first[0], Iterable) or isinstance(first[0], str | bytes)
    return itertools.chain(first, items), are_strings


def read_any(documents: Documents) -> Corpus:
    """A corpus, token lists, or strings that choose their own tokeniser."""
    documents, are_strings = peek(documents)
    return Corpus.from_texts(documents) if are_strings else as_corpus(documents)


def read_like(
    documents: Documents,
    tokenizer: Tokenizer | None,
    workers: int,
    for_strings: TokenizerLike = "whitespace",
    known: Vocabulary | None = None,
) -> Corpus:
    """Strings go through the tokeniser, or ``for_strings``. A corpus and token lists get its spellings and phrases.

    A token among the model's ``known`` words is taken for a stem already.
    """
    documents, are_strings = peek(documents)
    if are_strings:
        return Corpus.from_texts(documents, tokenizer=tokenizer or for_strings, vocabulary=(), workers=workers)
    corpus = as_corpus(documents, workers, vocabulary=())
    if tokenizer is not None and tokenizer.respells and corpus.tokenizer != tokenizer:
        # A stem that is cut again may change.
        rules = replace(tokenizer, stem=None) if corpus.tokenizer and corpus.tokenizer.stem else tokenizer
        stems = known.index if known is not None and rules.stem and corpus.tokenizer is None else {}
        spellings = [word if word in stems else rules.respell(word) for word in corpus.all_words]
        corpus = corpus.respelled(spellings, workers)
    done = corpus.tokenizer.phrases if corpus.tokenizer else ()
    if tokenizer is not None and tokenizer.phrases[: len(done)] == done:
        for joins in tokenizer.phrases[len(done) :]:
            corpus = corpus._joined(joins, workers)
    return corpus


class KnownWords:
    """Reads lines without a Python string for each word, on any number of threads at once.

    The id ``i`` in what it reads is the vocabulary's ``meanings[i]``, or an unknown word if that is -1.
    """

    def __init__(self, tokenizer: Tokenizer, vocabulary: Vocabulary) -> None:
        self._tokenizer, self._vocabulary = tokenizer, vocabulary
        self._scanner = tokenizer.scanner()
        listed = "\n".join(map(str, vocabulary.words)).replace("\0", " ").encode(errors="replace")
        scanned = vocabulary.matching_ids(tokenizer.spellings(self._scanner.scan(listed)[2]))
        self._others = len(scanned)
        self.meanings = np.concatenate([scanned, np.arange(-1, len(vocabulary), dtype=np.int32)])

    @staticmethod
    def can_follow(tokenizer: Tokenizer) -> bool:
        return tokenizer.name != CALLABLE and not (tokenizer.segments or tokenizer.phrases or tokenizer.stem)

    def read(self, lines: bytes) -> tuple[Ids, Offsets, Offsets]:
        """The ids, and the offsets of the sentences and of the documents."""
        scanner = self._scanner.branch(numbers_others=self._tokenizer.respells)
        ids, breaks, new_words, _ = scanner.scan(self._tokenizer.scannable(lines))
        if new_words:  # They may be other spellings of known words.
            places = np.flatnonzero(ids >= self._others)
            found = self._vocabulary.matching_ids(self._tokenizer.spellings(new_words))
            ids[places] = found[ids[places] - self._others] + (self._others + 1)
        return ids, *numbering.SentenceEnds().settle(breaks, len(ids))
