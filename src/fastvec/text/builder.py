"""Gathers tokens into one array of ids, numbered by first appearance on any number of threads."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from fastvec._kernels.text import layout, numbering
from fastvec._kernels.text.scanner import Lexicon
from fastvec.runtime import files, machine, parallel, spool
from fastvec.runtime.errors import InputTypeError
from fastvec.runtime.progress import Advance
from fastvec.text.sources import Block
from fastvec.text.tokenizer import Tokenizer
from fastvec.text.vocabulary import BYTES_PER_WORD, Vocabulary, plain_words

BATCH_TOKENS = 1 << 14
# A thread starts its table afresh at this size, so that threads do not multiply the memory of rare words.
THREAD_WORDS = 1 << 21


class Numbered(NamedTuple):
    """A text whose words are numbered by first appearance."""

    ids: np.ndarray
    offsets: np.ndarray
    document_offsets: np.ndarray
    words: Vocabulary

    def respelled(self, respell: Callable[[Any], Any]) -> "Numbered":
        """With words that ``respell`` makes equal as one. The ids change in place."""
        words, new_ids = self.words.respelled(list(map(respell, self.words)))
        numbering.renumber(self.ids, new_ids)
        return self._replace(words=words)


def corpus_spool(dtype: Any) -> spool.Spool:
    return spool.Spool(dtype, spool.budget() / (4 if dtype is np.int32 else 16), "The tokenised corpus")


def _with_room(array: np.ndarray, size: int) -> np.ndarray:
    if size <= len(array):
        return array
    grown = np.zeros(2 * size, array.dtype)
    grown[: len(array)] = array
    return grown


def _appended(array: np.ndarray, size: int, values: np.ndarray) -> np.ndarray:
    array = _with_room(array, size + len(values))
    array[size : size + len(values)] = values
    return array


class _Reader:
    """One thread's scanner, and for each of its words the shared id, or for a clause the ids of its pieces."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.scanner = tokenizer.scanner()
        self.shared_ids, self.size = np.zeros(0, np.int32), 0
        self._starts, self._clauses = np.zeros(1, np.int64), 0

    def learn(self, ids: np.ndarray) -> None:
        self.shared_ids, self.size = _appended(self.shared_ids, self.size, ids), self.size + len(ids)

    def learn_pieces(self, pieces: list[list[str]], numbers: dict[Any, int]) -> None:
        ends = self.size + np.cumsum([len(words) for words in pieces], dtype=np.int64)
        self._starts, self._clauses = _appended(self._starts, self._clauses + 1, ends), self._clauses + len(pieces)
        self.learn(numbering.number_tokens([word for words in pieces for word in words], numbers))

    def in_pieces(self, ids: np.ndarray, breaks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Replace each token with the shared ids of its pieces."""
        pieces, starts = layout.gather(self.shared_ids, self._starts, ids)
        return pieces, 2 * starts[breaks >> 1] + (breaks & 1)


class CorpusBuilder:
    """Takes either token lists or blocks of text."""

    def __init__(self) -> None:
        self._numbers: dict[Any, int] = {}
        self._lexicon = Lexicon()
        self._counts = np.zeros(0, np.int64)
        self._ids, self._offsets, self._documents = map(corpus_spool, (np.int32, np.int64, np.int64))
        self._offsets.append(np.zeros(1, np.int64))
        self._documents.append(np.zeros(1, np.int64))
        self._sentence_ends = numbering.SentenceEnds()

    @classmethod
    def of_blocks(
        cls, blocks: Iterable[Block], tokenizer: Tokenizer, workers: int, advance: Advance
    ) -> "CorpusBuilder":
        builder = cls()
        builder.add_blocks(blocks, tokenizer, workers, advance)
        return builder

    def _add(self, ids: np.ndarray, breaks: np.ndarray) -> None:
        """``breaks`` are as the scanner writes them."""
        if (words := len(self._numbers) + len(self._lexicon)) > len(self._counts):
            advice = "Text with so many is usually not cut into words as intended: check the tokenizer."
            machine.require_memory(words * BYTES_PER_WORD, f"{words:,} different words", advice)
            self._counts = _with_room(self._counts, words)
        numbering.count(ids, self._counts)
        offsets, documents = self._sentence_ends.settle(breaks, len(ids))
        self._ids.append(ids)
        self._offsets.append(offsets[1:])
        self._documents.append(documents[1:])

    def _add_tokens(self, tokens: list[Any], breaks: Any) -> None:
        try:
            ids = numbering.number_tokens(tokens, self._numbers)
        except TypeError:
            plain_words(tokens)  # Names the token that cannot be a word.
            raise
        self._add(ids, np.asarray(breaks, np.int64))

    def add_sentences(self, sentences: Iterable[tuple[Iterable[Any], bool]]) -> None:
        """Add token lists, each with whether it ends its document."""
        tokens: list[Any] = []
        breaks = []
        for position, (sentence, ends_document) in enumerate(sentences):
            if type(sentence) is list:
                tokens += sentence
            elif isinstance(sentence, str | bytes | Mapping) or not isinstance(sentence, Iterable):
                raise InputTypeError(
                    f"Sentence {position} is {sentence!r:.40}, not a list of tokens. "
                    "For strings of text, use Corpus.from_texts."
                )
            else:
                tokens += sentence.tolist() if isinstance(sentence, np.ndarray) else sentence
            breaks.append(2 * len(tokens) + ends_document)
            if len(tokens) >= BATCH_TOKENS:
                self._add_tokens(tokens, breaks)
                tokens, breaks = [], []
        self._add_tokens(tokens, breaks)

    def add_documents(self, texts: Iterable[str], tokenizer: Tokenizer) -> None:
        """Add texts through a tokeniser that is a Python function."""
        self.add_sentences(
            (sentence, sentence is sentences[-1])
            for sentences in map(tokenizer.sentences, texts)
            for sentence in sentences
        )

    def add_blocks(self, blocks: Iterable[Block], tokenizer: Tokenizer, workers: int, advance: Advance) -> None:
        """Add text through the scanner.

        Each thread numbers the words for itself and reports those that are new to it. Taking the blocks in order
        then meets every word at its first appearance.
        """
        readers: dict[int, _Reader] = {}
        line = 1

        def scan(worker: int, block: Block) -> tuple[Any, ...]:
            if worker not in readers or len(readers[worker].scanner) > THREAD_WORDS:
                readers[worker] = _Reader(tokenizer)
            block = block._replace(data=tokenizer.scannable(block.data))
            return readers[worker], block, *readers[worker].scanner.scan(block.data)

        def merge(result: tuple[Any, ...]) -> None:
            nonlocal line
            reader, block, ids, breaks, new_words, bad_byte = result
            line = (1 if block.starts_source else line) + int(np.count_nonzero(breaks & 1))
            if bad_byte >= 0:
                raise files.bad_byte(block.source, line, block.data[bad_byte])
            if tokenizer.segments:
                reader.learn_pieces(tokenizer.pieces(new_words), self._numbers)
                ids, breaks = reader.in_pieces(ids, breaks)
            else:
                reader.learn(self._lexicon.number(new_words, tokenizer.normalise if tokenizer.respells else None))
                numbering.renumber(ids, reader.shared_ids)
            self._add(ids, breaks)
            advance(len(ids))

        parallel.run(scan, blocks, workers, merge)

    def finish(self) -> Numbered:
        words: list[Any] = plain_words(self._numbers) or self._lexicon.words()
        arrays = self._ids.finish(), self._offsets.finish(), self._documents.finish()
        return Numbered(*arrays, Vocabulary.unchecked(words, self._counts[: len(words)]))
