"""Gathers tokens into one array of ids, numbered by first appearance on any number of threads."""

from array import array
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.text import Ids, Offsets, layout, numbering
from fastvec._kernels.text.scanner import Lexicon
from fastvec.runtime import files, machine, parallel, spool
from fastvec.runtime.checks import Scalar
from fastvec.runtime.errors import InputTypeError
from fastvec.runtime.progress import progress_bar
from fastvec.text.sources import Block
from fastvec.text.tables.arrays import TokenRows
from fastvec.text.tokenizer import Tokenizer
from fastvec.text.vocabulary import BYTES_PER_WORD, Vocabulary, Word, plain_words

BATCH_TOKENS = 1 << 14
MATRIX_TOKENS = 1 << 22
RECENT_WORDS = 1 << 17
# A thread starts its table afresh at this size, so that threads do not multiply the memory of rare words.
THREAD_WORDS = 1 << 21


class Numbered(NamedTuple):
    """A text as ids, and the word of each id. The functions below number words by first appearance."""

    ids: Ids
    offsets: Offsets
    document_offsets: Offsets
    words: Vocabulary

    def respelled(self, spellings: list[Word]) -> "Numbered":
        """With these words in place of its own, and equal ones as one. The ids change in place."""
        words, new_ids = self.words.respelled(spellings)
        numbering.renumber(self.ids, new_ids)
        return self._replace(words=words)


def corpus_spool(dtype: type[Scalar]) -> spool.Spool[Scalar]:
    return spool.Spool(dtype, spool.budget() / (4 if dtype is np.int32 else 16), "The tokenised corpus")


class _Builder:
    """Gathers batches of ids, with the breaks among them as ``Scanner.scan`` gives those."""

    def __init__(self) -> None:
        self._counts = np.zeros(0, np.int64)
        self._ids = corpus_spool(np.int32)
        self._offsets, self._documents = corpus_spool(np.int64), corpus_spool(np.int64)
        self._offsets.append(np.zeros(1, np.int64))
        self._documents.append(np.zeros(1, np.int64))
        self._sentence_ends = numbering.SentenceEnds()

    def add(self, ids: Ids, breaks: Offsets, words_so_far: int) -> None:
        if words_so_far > len(self._counts):
            advice = "Text with so many is usually not cut into words as intended: check the tokenizer."
            machine.require_memory(words_so_far * BYTES_PER_WORD, f"{words_so_far:,} different words", advice)
            self._counts.resize(2 * words_so_far, refcheck=False)
        numbering.count(ids, self._counts)
        offsets, documents = self._sentence_ends.settle(breaks, len(ids))
        self._ids.append(ids)
        self._offsets.append(offsets[1:])
        self._documents.append(documents[1:])

    def finish(self, words: list[Word]) -> Numbered:
        vocabulary = Vocabulary.unchecked(words, self._counts[: len(words)])
        return Numbered(self._ids.finish(), self._offsets.finish(), self._documents.finish(), vocabulary)


def _batches(sentences: Iterable[tuple[Iterable[Word], bool]]) -> Iterator[tuple[list[Word], list[int]]]:
    """The tokens of some sentences at a time, and their breaks."""
    tokens: list[Word] = []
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
            tokens += sentence.tolist() if isinstance(sentence, np.ndarray) else list(sentence)
        breaks.append(2 * len(tokens) + ends_document)
        if len(tokens) >= BATCH_TOKENS:
            yield tokens, breaks
            tokens, breaks = [], []
    yield tokens, breaks


def number_sentences(sentences: Iterable[tuple[Iterable[Word], bool]]) -> Numbered:
    """Number token lists, which each come with whether they end their document."""
    builder = _Builder()
    numbers: dict[Word, int] = {}
    recent = None
    for tokens, breaks in _batches(sentences):
        if recent is None and len(tokens) >= BATCH_TOKENS:  # A short text would not repay the table.
            recent = np.zeros((RECENT_WORDS, 2), np.uint64)
        try:
            ids = numbering.number_tokens(tokens, numbers, recent)
        except TypeError:
            plain_words(tokens)  # Names the token that cannot be a word.
            raise
        builder.add(ids, np.asarray(breaks, np.int64), len(numbers))
    return builder.finish(plain_words(numbers))


def number_rows(batches: Iterable[TokenRows]) -> Numbered:
    """Number the rows of a table or a matrix. Each is a document."""
    builder = _Builder()
    numbers: dict[Word, int] = {}
    for tokens, ids, ends in batches:
        numbering.renumber(ids, numbering.number_tokens(tokens, numbers))
        builder.add(ids, 2 * ends + 1, len(numbers))
    return builder.finish(list(numbers))


def matrix_rows(matrix: NDArray[np.integer]) -> Iterator[TokenRows]:
    """A matrix of integer tokens, such as walks on a graph, a block at a time."""
    width, lowest, highest = matrix.shape[1], int(matrix.min()), int(matrix.max())
    for start, stop in parallel.spans(len(matrix), MATRIX_TOKENS // width + 1):
        block = matrix[start:stop].ravel()
        if highest - lowest < 4 * len(block) and highest < 2**63:  # Sorting takes ten times as long as a table.
            tokens, ids = np.arange(lowest, highest + 1), (block.astype(np.int64) - lowest).astype(np.int32)
        else:
            tokens, inverse = np.unique(block, return_inverse=True)
            ids = inverse.astype(np.int32)
        places, order = np.full(len(tokens), -1, np.int32), np.empty(len(tokens), np.int32)
        seen = numbering.number_ids(ids, places, order, 0)
        yield TokenRows(tokens[order[:seen]].tolist(), ids, width * np.arange(1, stop - start + 1))


def number_lines(lines: Iterable[str], tokenizer: Tokenizer) -> Numbered:
    """Number documents through a tokeniser that is a Python function."""
    documents = map(tokenizer.sentences, lines)
    return number_sentences((sentence, sentence is document[-1]) for document in documents for sentence in document)


class _Reader:
    """One thread's scanner, and what the scanner's ids stand for in the corpus."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer, self.scanner = tokenizer, tokenizer.scanner()
        self._corpus_ids, self._clause_offsets = array("i"), array("q", [0])

    def renumbered(self, ids: Ids, breaks: Offsets, new_words: bytes, lexicon: Lexicon) -> tuple[Ids, Offsets]:
        """Turn what the scanner gave into the lexicon's ids, and the breaks among those."""
        if not self._tokenizer.segments:
            respell = self._tokenizer.normalise if self._tokenizer.respells else None
            self._corpus_ids.frombytes(lexicon.number(new_words, respell).tobytes())
            numbering.renumber(ids, np.asarray(self._corpus_ids))
            return ids, breaks
        # The scanner's tokens are clauses, and a dictionary cuts each new one into words.
        words: list[str] = []
        for pieces in self._tokenizer.pieces(new_words):
            words += pieces
            self._clause_offsets.append(len(self._corpus_ids) + len(words))
        self._corpus_ids.frombytes(lexicon.number("\0".join([*words, ""]).encode(), None).tobytes())
        ids, starts = layout.gather(np.asarray(self._corpus_ids), np.asarray(self._clause_offsets), ids)
        return ids, 2 * starts[breaks >> 1] + (breaks & 1)


_Scanned = tuple[_Reader, Block, tuple[Ids, Offsets, bytes, int]]


def number_blocks(blocks: Iterable[Block], tokenizer: Tokenizer, workers: int, progress: bool | None) -> Numbered:
    """Number text through the scanner.

    Each thread numbers the words for itself and reports those that are new to it. Taking the blocks in order then meets
    every word at its first appearance.
    """
    builder, lexicon, line = _Builder(), Lexicon(), 1
    readers: dict[int, _Reader] = {}

    def scan(worker: int, block: Block) -> _Scanned:
        if worker not in readers or len(readers[worker].scanner) > THREAD_WORDS:
            readers[worker] = _Reader(tokenizer)
        block = block._replace(data=tokenizer.scannable(block.data))
        return readers[worker], block, readers[worker].scanner.scan(block.data)

    def merge(scanned: _Scanned) -> None:
        nonlocal line
        reader, block, (ids, breaks, new_words, bad_byte) = scanned
        line = (1 if block.starts_source else line) + int(np.count_nonzero(breaks & 1))
        if bad_byte >= 0:
            raise files.bad_byte(block.source, line, block.data[bad_byte])
        ids, breaks = reader.renumbered(ids, breaks, new_words, lexicon)
        builder.add(ids, breaks, len(lexicon))
        advance(len(ids))

    with progress_bar("Reading", None, "words", progress) as advance:
        parallel.run(scan, blocks, workers, merge)
    readers.clear()  # Their tables make room for the list of words.
    return builder.finish(lexicon.words())
