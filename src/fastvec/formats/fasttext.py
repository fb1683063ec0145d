"""Reads and writes fastText's ``.bin`` models.

The file holds a magic number and a version, the settings, the dictionary, and then the input and the output matrix.
The input matrix has a row for each word and then one for each bucket. The first releases wrote no magic number, no
version, no count of pruned buckets and no flag for a quantised matrix.
"""

import math
import mmap
import os
import struct
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.formats import dictionary
from fastvec.runtime import checks, files, machine, parallel
from fastvec.runtime.errors import InputError, TruncatedFileError, UndecodableError
from fastvec.text.vocabulary import Vocabulary, Word

Floats = NDArray[np.float32]

MAGIC, VERSION = struct.pack("<i", 793712314), 12
SETTINGS = struct.Struct("<12id")
ENTRY_TAIL = np.dtype([("count", "<i8"), ("is_label", "u1")])
HIERARCHICAL, NEGATIVE, ONE_VS_ALL = 1, 2, 4  # The losses.
CBOW, SKIP_GRAM, SUPERVISED = 1, 2, 3  # The models.
MAX_WORD_BYTES = 1 << 20
UNICODE_ERRORS = ("strict", "replace", "ignore", "backslashreplace")


class Settings(NamedTuple):
    """In the order of the file, under gensim's names where it has one."""

    vector_size: int
    window: int = 5
    epochs: int = 5
    min_count: int = 5
    negative: int = 5
    word_ngrams: int = 1
    loss: int = NEGATIVE
    model: int = SKIP_GRAM
    bucket: int = 2_000_000
    min_n: int = 3
    max_n: int = 6
    rate_interval: int = 100
    sample: float = 1e-4

    def are_plausible(self) -> bool:
        is_known = HIERARCHICAL <= self.loss <= ONE_VS_ALL and CBOW <= self.model <= SUPERVISED
        return is_known and self.vector_size > 0 and min(self.bucket, self.min_n, self.max_n) >= 0


class Model(NamedTuple):
    """The matrices may be mapped, and then are not aligned. Their values have not been checked."""

    settings: Settings
    vocabulary: Vocabulary
    tokens: int
    inputs: Floats
    outputs: Floats | None


class IsModelError(InputError):
    """A reader of vector files was given a model."""


def can_reopen(path: files.PathLike) -> bool:
    """What has been read from a pipe is gone."""
    name = files.path_name(path)
    return os.path.isfile(name) if files.is_local(name) else name != "-"


def is_model(start: bytes) -> bool:
    """Whether a file that starts with these bytes is one."""
    if start.startswith(MAGIC):
        return True
    return len(start) >= SETTINGS.size and Settings(*SETTINGS.unpack_from(start)).are_plausible()


class _Stream:
    """A file's content from its start to its end, for one that cannot be mapped."""

    def __init__(self, name: str, blocks: Iterator[bytes]) -> None:
        self.name, self._blocks, self._rest = name, blocks, memoryview(b"")

    def truncated(self, part: str) -> TruncatedFileError:
        return TruncatedFileError(f"{self.name} is truncated or damaged: it ends before the end of {part}.")

    def damaged(self, cause: str) -> InputError:
        return InputError(f"{self.name} is damaged: {cause}.")

    def peek(self, size: int) -> memoryview:
        """At least so many of the next bytes, or all that are left."""
        while len(self._rest) < size and (block := next(self._blocks, b"")):
            self._rest = memoryview(b"".join([self._rest, block]) if self._rest else block)
        return self._rest

    def advance(self, size: int) -> None:
        self._rest = self._rest[size:]

    def pieces(self, size: int, part: str) -> Iterator[memoryview]:
        while size:
            if not (piece := self.peek(1)[:size]):
                raise self.truncated(part)
            self.advance(len(piece))
            size -= len(piece)
            yield piece

    def integers(self, layout: str, part: str) -> tuple[int, ...]:
        return struct.unpack(layout, b"".join(self.pieces(struct.calcsize(layout), part)))

    def require(self, size: int, part: str) -> None:
        """Refuse early what cannot be read."""
        machine.require_memory(size, f"Reading {part} of {self.name}", "Unpack it, since a plain file is mapped.")

    def floats(self, count: int, part: str) -> Floats:
        values, done = np.empty(4 * count, np.uint8), 0
        for piece in self.pieces(len(values), part):
            values[done : done + len(piece)] = piece
            done += len(piece)
        return values.view(np.float32)


class _Mapped(_Stream):
    def __init__(self, name: str) -> None:
        super().__init__(name, iter(()))
        with open(name, "rb") as stream:
            self._rest = memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))

    def require(self, size: int, part: str) -> None:
        if size > len(self._rest):
            raise TruncatedFileError(
                f"{self.name} is truncated or damaged: its header promises {size:,} more bytes for {part}, "
                f"and only {len(self._rest):,} are left."
            )

    def floats(self, count: int, part: str) -> Floats:
        return np.frombuffer(b"" if not count else next(self.pieces(4 * count, part)), np.float32)


def _read_settings(source: _Stream) -> tuple[Settings, bool]:
    """The settings, and whether the file has a version."""
    if not is_model(start := bytes(source.peek(SETTINGS.size)[: SETTINGS.size])):
        raise InputError(f"{source.name} is not a fastText model. fastvec.load opens other files of vectors.")
    if has_version := start.startswith(MAGIC):
        _, version = source.integers("<2i", "its header")
        if not 0 < version <= VERSION:
            raise InputError(f"{source.name} has version {version} of fastText's format. The last known is {VERSION}.")
    settings = Settings(*SETTINGS.unpack(b"".join(source.pieces(SETTINGS.size, "its header"))))
    if not settings.are_plausible():
        raise source.damaged(f"its header has impossible settings: {settings}")
    if settings.model == SUPERVISED:
        raise InputError(
            f"{source.name} is a supervised fastText model, perhaps a quantised one. Classifiers are not supported: "
            "open the .vec file of its words, or a model that was trained with skipgram or cbow."
        )
    if settings.min_n > settings.max_n > 0 and settings.bucket:
        raise source.damaged(f"its min_n={settings.min_n} is above its max_n={settings.max_n}")
    return settings._replace(max_n=0) if settings.min_n > settings.max_n else settings, has_version


def _read_entries(source: _Stream, size: int) -> tuple[bytes, NDArray[np.void]]:
    """The dictionary's words, each with a NUL after it, and what follows each."""
    words, tails = [], [np.empty((0, ENTRY_TAIL.itemsize), np.uint8)]
    while size:
        window = source.peek(MAX_WORD_BYTES)[:MAX_WORD_BYTES]
        some_words, some_tails, used = dictionary.parse_entries(window, size)
        if not used and len(window) < MAX_WORD_BYTES:
            raise source.truncated("its dictionary")
        if not used or (some_tails[:, -2] > 127).any() or (some_tails[:, -1] > 1).any():
            raise source.damaged("its dictionary has an entry that is not a word with its count")
        source.advance(used)
        words.append(some_words)
        tails.append(some_tails)
        size -= len(some_tails)
    return b"".join(words), np.concatenate(tails).view(ENTRY_TAIL)[:, 0]


def _decoded(name: str, words: bytes, encoding: str, unicode_errors: str) -> list[Word]:
    encoding = "UTF-8" if files.is_utf8(encoding) else encoding
    try:
        return list(words.decode(encoding, unicode_errors).split("\0")[:-1])
    except UnicodeDecodeError as error:
        raise UndecodableError(
            f"{name}: word {words.count(0, 0, error.start) + 1:,} is not valid {encoding}. To keep its bad bytes as "
            'escapes, pass unicode_errors="backslashreplace". If the file uses another encoding, name it.',
            error,
        ) from None


def _read_vocabulary(source: _Stream, size: int, word_count: int, encoding: str, unicode_errors: str) -> Vocabulary:
    """Words that look like labels follow the others, and have no rows."""
    source.require(size * (1 + ENTRY_TAIL.itemsize), "its dictionary")
    spelled, tails = _read_entries(source, size)
    if not np.array_equal(tails["is_label"], np.arange(size) >= word_count):
        raise source.damaged(f"its dictionary does not have the {word_count:,} words that its header promises")
    if len(words := _decoded(source.name, spelled, encoding, unicode_errors)) != size:
        raise InputError(f"The words of {source.name} are not in the encoding {encoding}.")
    vocabulary = Vocabulary.unchecked(words[:word_count], tails["count"][:word_count].astype(np.int64))
    if len(vocabulary.index) < word_count:
        raise InputError(
            f"{source.name} has the word {Counter(words).most_common(1)[0][0]!r:.40} twice. It is damaged, or needs "
            'unicode_errors="backslashreplace" to tell its broken words apart.'
        )
    return vocabulary


def _quantised(source: _Stream) -> InputError:
    return InputError(f"{source.name} is a quantised fastText model, which is not supported. Open the original .bin.")


def _read_matrix(source: _Stream, has_flag: bool, shape: tuple[int, int], part: str, keep: bool) -> Floats:
    """Without ``keep``, it is only checked to be whole, and the result has no rows."""
    if has_flag and source.integers("<B", part)[0] and part == "its input matrix":  # Only then does the other count.
        raise _quantised(source)
    if (found := source.integers("<2q", part)) != shape:
        raise source.damaged(f"{part} has the shape {found}, and its header promises {shape}")
    if not keep:
        for _ in source.pieces(4 * math.prod(shape), part):
            pass
        return np.empty((0, shape[1]), np.float32)
    source.require(4 * math.prod(shape), part)
    return source.floats(math.prod(shape), part).reshape(shape)


def _read(source: _Stream, encoding: str, unicode_errors: str, with_outputs: bool) -> Model:
    settings, has_version = _read_settings(source)
    size, words, labels, tokens = source.integers("<3iq", "its header")
    if min(words, labels, tokens) < 0 or size != words + labels:
        raise source.damaged(f"its header promises {size:,} entries, of {words:,} words and {labels:,} labels")
    if has_version and source.integers("<q", "its header")[0] >= 0:  # Quantising prunes the buckets.
        raise _quantised(source)
    shape = words + settings.bucket, settings.vector_size
    source.require(4 * math.prod(shape), "its input matrix")
    vocabulary = _read_vocabulary(source, size, words, encoding, unicode_errors)
    inputs = _read_matrix(source, has_version, shape, "its input matrix", keep=True)
    outputs = _read_matrix(source, has_version, (words, shape[1]), "its output matrix", with_outputs)
    if source.peek(1):  # This also takes a compressed file to its checksum.
        raise source.damaged("it goes on after its output matrix")
    return Model(settings, vocabulary, tokens, inputs, outputs if with_outputs else None)


def read_model(path: files.PathLike, encoding: str, unicode_errors: str, *, with_outputs: bool = False) -> Model:
    """Map a plain local file, and read any other."""
    name = files.path_name(path)
    checks.choice("unicode_errors", unicode_errors, UNICODE_ERRORS)
    if os.path.isfile(name) and os.path.getsize(name) and not name.lower().endswith(files.COMPRESSED):
        return _read(_Mapped(name), encoding, unicode_errors, with_outputs)
    with files.byte_blocks(name) as blocks:
        return _read(_Stream(files.display_name(name), blocks), encoding, unicode_errors, with_outputs)


def row_spans(rows: int, width: int) -> Iterable[tuple[int, int]]:
    """Pieces of a matrix of about a block's size."""
    return parallel.spans(rows, max(files.BLOCK_BYTES // (4 * width), 1))


def check_finite(path: files.PathLike, matrix: Floats) -> None:
    for start, stop in row_spans(*matrix.shape):
        if not np.isfinite(matrix[start:stop]).all():
            raise InputError(f"{files.display_name(files.path_name(path))} is damaged: it holds NaN or infinity.")


def _write_matrix(stream: IO[bytes], rows: int, width: int, blocks: Iterable[Floats]) -> None:
    stream.write(struct.pack("<?2q", False, rows, width))
    for block in blocks:
        stream.write(block.tobytes())


def write_model(
    path: files.PathLike,
    settings: Settings,
    words: Sequence[str],
    counts: NDArray[np.int64],
    tokens: int,
    inputs: Iterable[Floats],
    outputs: Iterable[Floats],
) -> None:
    """The matrices come in blocks of rows."""
    if (bad := next((word for word in words if "\0" in word), None)) is not None:
        raise InputError(f"The word {bad!r:.40} holds a NUL character, which fastText's format cannot store.")
    for name, value in zip(Settings._fields, settings[:-1], strict=False):
        checks.integer(name, value, 0, 2**31 - 1)
    with files.replacing(path) as stream:
        stream.write(MAGIC + struct.pack("<i", VERSION) + SETTINGS.pack(*settings))
        stream.write(struct.pack("<3i2q", len(words), len(words), 0, tokens, -1))
        entries = zip(words, counts.tolist(), strict=True)
        stream.write(b"".join(word.encode(errors="surrogatepass") + struct.pack("<xqx", n) for word, n in entries))
        _write_matrix(stream, len(words) + settings.bucket, settings.vector_size, inputs)
        _write_matrix(stream, len(words), settings.vector_size, outputs)
