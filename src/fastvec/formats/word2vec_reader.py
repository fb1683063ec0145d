"""Reads word2vec text and binary, GloVe text and fastText ``.vec``."""

import codecs
import itertools
import math
import os
import re
import warnings
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.formats import vectorfile
from fastvec.formats import fasttext
from fastvec.runtime import checks, files, machine, parallel
from fastvec.runtime.errors import InputError, TruncatedFileError, UndecodableError
from fastvec.text.vocabulary import Vocabulary, Word

HEADER = re.compile(rb"[ \t]*(\d{1,18})[ \t]+(\d{1,18})[ \t]*(?:\r\n?|\n)")
NUMBER = re.compile(rb"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|[-+]?(nan|inf|infinity)", re.IGNORECASE)
WHOLE_NUMBER = re.compile(rb"[-+]?\d+")
MAX_WORD_BYTES = 1 << 20
SNIFFED_BYTES = 1 << 16
PICKLE = (
    "is a pickle. If gensim's save() wrote it, give its path to fastvec.load or to the command. fastvec opens no other "
    "pickle, since that could run any code."
)
ZIP = b"PK\x03\x04"
OTHER_FORMATS = {
    **{bytes([0x80, protocol]): PICKLE for protocol in range(2, 6)},
    ZIP: "is a zip archive. Unpack it first.",
    b"\x93NUMPY": "is a NumPy array, which has no words. Use KeyedVectors.from_matrix(words, numpy.load(path)).",
}


def _looks_binary(start: bytes) -> bool:
    if not (header := HEADER.match(start)):
        return False
    rows = start[header.end() : header.end() + SNIFFED_BYTES]
    fields = rows.lstrip(b"\r\n").split(b"\n", 1)[0].split()
    if len(fields) > int(header[2]) and all(map(NUMBER.fullmatch, fields[-int(header[2]) :])):
        return False
    try:
        return "\0" in codecs.getincrementaldecoder("utf-8")().decode(rows)
    except UnicodeDecodeError:
        return True


class _Reader:
    """Gathers one file's words and vectors. ``promised`` is its header's number of rows, if it has a header."""

    def __init__(self, name: str, encoding: str, unicode_errors: str, limit: float) -> None:
        self.path, self.name, self.limit = name, files.display_name(name), limit
        self.encoding, self.unicode_errors = encoding, unicode_errors
        self.words: list[Word] = []
        self.vectors = np.empty((0, 0), np.float32)
        self.promised: int | None = None
        self.lines = 0

    def begin(self, promised: int | None, width: int, least_row_bytes: int) -> None:
        if not 0 < width < 2**31:
            raise InputError(f"{self.name}, line 1: a header of {width:,} dimensions cannot be right.")
        rows = int(min(promised or 0, self.limit))
        is_plain = os.path.isfile(self.path) and not self.path.lower().endswith(files.COMPRESSED)
        if is_plain and rows * least_row_bytes > (size := os.path.getsize(self.path)):
            raise TruncatedFileError(
                f"{self.name} is truncated: the header in line 1 promises {promised:,} vectors of {width:,} numbers, "
                f"more than its {size:,} bytes can hold."
            )
        what = f"The {rows:,} vectors of {width:,} numbers in the header of {self.name}"
        machine.require_memory(4 * max(rows, 1) * width, what, "Read the first ones alone, with limit=.")
        self.promised, self.vectors = promised, np.empty((rows, width), np.float32)

    def decoded(self, words: bytes, end: str, encoding: str, place: Callable[[int], str]) -> list[str]:
        try:
            return words.decode(encoding, self.unicode_errors).split(end)[:-1]
        except UnicodeDecodeError as error:
            raise UndecodableError(
                f"{self.name}, {place(words.count(ord(end), 0, error.start))}: the word is not valid {encoding} (byte "
                f'{words[error.start]:#04x}). If it was cut inside a character, pass unicode_errors="replace". '
                'If the file uses another encoding, name it: encoding="cp1252".',
                error,
            ) from None

    def read_binary(self, blocks: Iterator[bytes]) -> None:
        first = next(blocks)
        if not (header := HEADER.match(first)):
            raise InputError(f"{self.name}, line 1: a binary file must start with its numbers of words and dimensions.")
        self.begin(int(header[1]), int(header[2]), 4 * int(header[2]) + 1)
        encoding = "utf-8" if files.is_utf8(self.encoding) else self.encoding
        rest = b"\n"  # The header's, since the kernel looks for line breaks on both sides of a row.
        for block in itertools.chain([first[header.end() :]], blocks, [None]):
            rest, done = rest + (block or b""), len(self.words)
            words, count, used = vectorfile.parse_binary(rest, self.vectors[done:], block is None)
            if not (finite := np.isfinite(self.vectors[done : done + count])).all():
                raise InputError(f"{self.name}, vector {done + finite.all(axis=1).argmin() + 1}: NaN or infinity.")
            if words.count(0) > count:
                raise InputError(
                    f"{self.name}: a word after vector {done:,} holds a NUL byte. The file is damaged, or its vectors "
                    f"are not the {self.vectors.shape[1]:,} float32 numbers that its header promises."
                )
            self.words += self.decoded(words, "\0", encoding, lambda row: f"vector {len(self.words) + row + 1}")
            rest = rest[used:]
            if len(self.words) >= self.limit:
                return
            if len(self.words) == self.promised and (rest := rest.strip()):
                raise InputError(f"{self.name} goes on after the {self.promised:,} vectors that its header promises.")
            if len(rest) > 8 * self.vectors.shape[1] + MAX_WORD_BYTES:
                raise InputError(
                    f"{self.name}, vector {len(self.words) + 1}: its word has no end. The file is damaged."
                )

    def read_text(self, blocks: Iterator[bytes], no_header: bool) -> None:
        blocks = files.utf8_blocks(blocks, self.path, self.encoding, self.unicode_errors)
        first = next(blocks, b"")
        start = len(first) - len(first.lstrip(b"\r\n"))
        if not no_header and (header := HEADER.match(first, start)):
            self.begin(int(header[1]), int(header[2]), 2 * int(header[2]))
            first, self.lines = first[header.end() :], files.count_lines(first[: header.end()])
        else:
            line = first[start:].partition(b"\n")[0].partition(b"\r")[0]
            numbers = list(itertools.takewhile(NUMBER.fullmatch, reversed(line.rstrip().split(b" ")[1:] or [b""])))
            if not numbers or re.search(rb"\t[-+.\d]", line):
                raise self.bad_line(line, files.count_lines(first[:start]) + 1, "a header, or a word and its numbers")
            self.begin(None, len(line.split()) - 1 if b"  " in line else len(numbers), 0)
        width = self.vectors.shape[1]
        wanted = itertools.takewhile(lambda _: len(self.words) < self.limit, itertools.chain([first], blocks))
        parallel.run(
            lambda _, block: (block, vectorfile.parse_text(block, width)), wanted, machine.cores(), self.take_block
        )

    def take_block(self, result: tuple[bytes, tuple[bytes, NDArray[np.float32], int, int]]) -> None:
        block, (words, vectors, used, lines) = result
        self.take_rows(block, words, vectors, lines)
        # The kernel stopped at a line that is not a plain row. Such blocks are rare, and go on line by line.
        for line in block[used:].splitlines():
            if len(self.words) >= self.limit:
                return
            words, vectors, used, _ = vectorfile.parse_text(line + b"\n", self.vectors.shape[1])
            if used:
                self.take_rows(line, words, vectors, 1)
            else:
                self.take_spaced_word(line)

    def take_rows(self, block: bytes, words: bytes, vectors: NDArray[np.float32], lines: int) -> None:
        def place(row: int) -> str:
            filled = (number for number, line in enumerate(block.splitlines(), 1) if line.strip(b" "))
            return f"line {self.lines + next(itertools.islice(filled, row, None), 1)}"

        done = len(self.words)
        if done + len(vectors) > self.limit:
            vectors = vectors[: int(self.limit) - done]
            words = b" ".join([*words.split(b" ")[: len(vectors)], b""])
        if self.promised is not None and done + len(vectors) > self.promised + 1:  # GloVe's count is one short.
            where = place(self.promised + 1 - done)
            raise InputError(f"{self.name}, {where}: more vectors than the {self.promised:,} that the header promises.")
        if done + len(vectors) > len(self.vectors):
            spare = done // 4 if self.promised is None else 0
            self.vectors.resize((done + len(vectors) + spare, self.vectors.shape[1]), refcheck=False)
        self.vectors[done : done + len(vectors)] = vectors
        self.words += self.decoded(words, " ", "utf-8", place)
        self.lines += lines

    def take_spaced_word(self, line: bytes) -> None:
        """The last fields are the numbers, unless the field before them looks like one number too many."""
        width = self.vectors.shape[1]
        word, *numbers = line.rstrip(b" \t").rsplit(b" ", width)
        _, vectors, _, _ = vectorfile.parse_text(b" ".join([b"word", *numbers]) + b"\n", width)
        last = word.split(b" ")[-1]
        # In "route 66 0.5 0.1", 66 does not look like the values after it.
        is_numbered = len(vectors) and WHOLE_NUMBER.fullmatch(last) and not WHOLE_NUMBER.fullmatch(numbers[0])
        if not len(vectors) or b"\0" in line or (NUMBER.fullmatch(last) and not is_numbered):
            raise self.bad_line(line, self.lines + 1, f"a word and {width:,} numbers")
        self.take_rows(line, word.replace(b" ", b"\n") + b" ", vectors, 1)
        self.words[-1] = str(self.words[-1]).replace("\n", " ")

    def bad_line(self, line: bytes, number: int, expected: str) -> InputError:
        if b"\0" in line:
            return files.bad_byte(self.path, number, 0)
        fields = [field for field in line.split(b" ")[1:] if field]
        with np.errstate(over="ignore"):
            odd = [field for field in fields if not NUMBER.fullmatch(field) or not np.isfinite(np.float32(field))]
        if b"\t" in line.strip():
            found = "found tabs, and fields must be separated by spaces"
        elif odd:
            found = f"{odd[-1][:30].decode(errors='replace')!r} is not a finite number"
        else:
            found = f"found {len(fields):,} numbers"
        return InputError(f"{self.name}, line {number}: expected {expected}, but {found}.")

    def finish(self) -> tuple[Vocabulary, NDArray[np.float32]]:
        if len(self.words) < min(self.promised or 0, self.limit):
            raise TruncatedFileError(
                f"{self.name} is truncated{f' at line {self.lines}' if self.lines else ''}: "
                f"it ends after {len(self.words):,} of the {self.promised:,} vectors that its header promises."
            )
        self.vectors.resize((len(self.words), self.vectors.shape[1]), refcheck=False)
        vocabulary = Vocabulary.unchecked(self.words, np.zeros(len(self.words), np.int64))
        if len(vocabulary.index) == len(self.words):
            return vocabulary, self.vectors
        first_rows = dict(zip(reversed(self.words), range(len(self.words) - 1, -1, -1), strict=True))
        example = next(word for row, word in enumerate(self.words) if first_rows[word] != row)
        warnings.warn(
            f"{self.name}: {len(self.words) - len(first_rows):,} rows repeat an earlier word, such as {example!r}. "
            "The first row of each word counts.",
            stacklevel=4,
        )
        kept = np.sort(np.fromiter(first_rows.values(), np.int64))
        return vocabulary.take(kept), self.vectors[kept]


def read_vectors(
    path: files.PathLike, binary: bool | None, no_header: bool, encoding: str, unicode_errors: str, limit: int | None
) -> tuple[Vocabulary, NDArray[np.float32]]:
    name, most = files.path_name(path), math.inf if limit is None else checks.integer("limit", limit)
    reader = _Reader(name, encoding, unicode_errors, most)
    checks.choice("unicode_errors", unicode_errors, fasttext.UNICODE_ERRORS)
    with files.byte_blocks(name) as blocks:
        if not (start := next(blocks, b"")):
            raise InputError(f"{reader.name} is empty.")
        if fasttext.is_model(start):
            raise fasttext.IsModelError(
                f"{reader.name} is a fastText model. Open it with fastvec.load_facebook_vectors, or give its path to "
                "fastvec.load or to the command."
            )
        if start.startswith(ZIP) and b".npy" in start[:128]:
            raise InputError(
                f"{reader.name} holds NumPy arrays, not word vectors. If they are counts from fastvec cooccur, "
                "open them with scipy.sparse.load_npz."
            )
        for signature, advice in OTHER_FORMATS.items():
            if start.startswith(signature):
                raise InputError(f"{reader.name} {advice}")
        if _looks_binary(start) if binary is None else binary:
            reader.read_binary(itertools.chain([start], blocks))
        else:
            reader.read_text(itertools.chain([start], blocks), no_header)
    return reader.finish()
