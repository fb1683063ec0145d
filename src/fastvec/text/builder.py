"""Gathers tokens into one array of ids, numbered by first appearance on any number of threads."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from fastvec import files, parallel
from fastvec._kernels import numbering
from fastvec._kernels.scanner import Scanner
from fastvec.errors import InputTypeError
from fastvec.progress import Advance
from fastvec.text import chinese
from fastvec.text.sources import Block
from fastvec.text.tokenizer import Tokenizer
from fastvec.text.vocabulary import Vocabulary, plain_words

BATCH_TOKENS = 1 << 14


def _with_room(array: np.ndarray, size: int) -> np.ndarray:
    if size <= len(array):
        return array
    grown = np.zeros(2 * size, array.dtype)
    grown[: len(array)] = array
    return grown


class CorpusBuilder:
    def __init__(self) -> None:
        self._numbers: dict[Any, int] = {}
        self._counts = np.zeros(0, np.int64)
        self._ids = bytearray()  # It grows in place, where joining arrays would need the memory twice.
        self._breaks = [np.ones(1, np.int64)]  # As the scanner writes them. The first is the start of the text.

    def _add(self, ids: np.ndarray, breaks: np.ndarray) -> None:
        self._counts = _with_room(self._counts, len(self._numbers))
        numbering.count(ids, self._counts)
        self._breaks.append(breaks + 2 * (len(self._ids) // ids.itemsize))
        self._ids += ids.data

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
            elif isinstance(sentence, str | bytes) or not isinstance(sentence, Iterable):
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
        scanners: dict[int, Scanner] = {}
        shared_ids: dict[int, np.ndarray] = {}
        known: dict[int, int] = {}
        line = 1

        def scan(worker: int, block: Block) -> tuple[Any, ...]:
            if worker not in scanners:
                scanners[worker], shared_ids[worker], known[worker] = tokenizer.scanner(), np.zeros(0, np.int32), 0
            return worker, block, *scanners[worker].scan(block.data)

        def merge(result: tuple[Any, ...]) -> None:
            nonlocal line
            worker, block, ids, breaks, new_words, bad_byte = result
            line = (1 if block.starts_source else line) + int(np.count_nonzero(breaks & 1))
            if bad_byte >= 0:
                raise files.bad_byte(block.source, line, block.data[bad_byte])
            new_words = [word if word.isascii() else tokenizer.normalise(word) for word in new_words]
            start, known[worker] = known[worker], known[worker] + len(new_words)
            shared_ids[worker] = _with_room(shared_ids[worker], known[worker])
            shared_ids[worker][start : known[worker]] = numbering.number_tokens(new_words, self._numbers)
            numbering.renumber(ids, shared_ids[worker])
            self._add(ids, breaks)
            advance(len(ids))

        parallel.run(scan, blocks, workers, merge)
        if tokenizer.name == "jieba":
            self._segment()

    def _segment(self) -> None:
        """Replace each token with its words. A clause that recurs is cut only once."""
        ids, breaks = np.frombuffer(self._ids, np.int32), np.concatenate(self._breaks[1:] or [np.zeros(0, np.int64)])
        pieces = [chinese.segment(token) for token in self._numbers]
        self._numbers, self._counts, self._ids, self._breaks = {}, self._counts[:0], bytearray(), self._breaks[:1]
        piece_ids = numbering.number_tokens([word for words in pieces for word in words], self._numbers)
        lengths = np.fromiter(map(len, pieces), np.int64, len(pieces))
        starts = np.concatenate([[0], np.cumsum(lengths[ids])])
        shifts = (np.cumsum(lengths) - lengths)[ids] - starts[:-1]
        places = np.repeat(shifts, lengths[ids]) + np.arange(starts[-1])
        self._add(piece_ids[places], 2 * starts[breaks >> 1] + (breaks & 1))

    def finish(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, Vocabulary]:
        """Return the ids, the offsets of sentences and of documents, and every word by first appearance."""
        breaks = np.concatenate(self._breaks)
        offsets, ends_document = breaks >> 1, (breaks & 1).astype(bool)
        if not ends_document.all():
            # A sentence end counts only with tokens on both sides of it, in its own document.
            document_end = offsets[ends_document][np.cumsum(ends_document) - ends_document]
            kept = ends_document | ((np.diff(offsets, prepend=0) > 0) & (offsets < document_end))
            offsets, ends_document = offsets[kept], ends_document[kept]
        words = Vocabulary.unchecked(plain_words(self._numbers), self._counts[: len(self._numbers)])
        return np.frombuffer(self._ids, np.int32), offsets, np.flatnonzero(ends_document), words
