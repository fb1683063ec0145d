"""What a text decides about the way it is read. The corpus's tokeniser records the outcome."""

import dataclasses
import functools
import itertools
import logging
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import cast

from fastvec.runtime.errors import InputError
from fastvec.text import chinese
from fastvec.text.builder import Numbered, number_blocks, number_lines
from fastvec.text.sources import Block, Source
from fastvec.text.tokenizer import CALLABLE, Tokenizer, TokenizerLike
from fastvec.text.vocabulary import Vocabulary

logger = logging.getLogger("fastvec")

START_BYTES = 1 << 22
PIECE_BYTES = 512
MOST_PIECES = 256
SAMPLED_FIELDS = 400

JOINED_ID = re.compile(r"\w+(?:[-./:#@+=~]+\w+)+")
PLAIN_ID = re.compile(r"[^\W\d]*\d\w*")
CODE = re.compile(r"(?=.*\d)(?=.*[^\W\d_]).*")  # It has letters and digits, unlike a date, a price or "well-known".
CLAUSE_END = re.compile(r"[^\W\d_]+[.:!?]|.+[,;]")
LIST_MARKS = str.maketrans(dict.fromkeys(",;|\"'[]", " "))
LEAST_JOINED_IDS = 8
LEAST_CODE_SHARE = 0.2  # Prose has a percent. A log with a time, a user and an action for each item has a quarter.
MOST_CLAUSE_ENDS = 0.02  # Prose has a tenth.
LEAST_ID_SHARE = 0.9  # Where most ids are plain, such as B0012, and only some are joined.
LEAST_JOINED_SHARE = 0.6  # Where ids are words, such as red-shirt, and only some are single ones.

LEAST_DOTLESS = 10
LEAST_DOTLESS_SHARE = 0.02  # Turkish has about twice as many, so it is then the greater part of the text.


class _Sample:
    """Pieces from all over a text at even steps, so that its first lines count for no more than the others."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []
        self._step, self._next, self.size = PIECE_BYTES, 0, 0

    def taking(self, blocks: Iterator[Block]) -> Iterator[Block]:
        for block in blocks:
            if self._pieces:  # The last block may have ended within a piece.
                self._pieces[-1] += block.data[: PIECE_BYTES - len(self._pieces[-1])]
            while (start := self._next - self.size) < len(block.data):
                if len(self._pieces) == MOST_PIECES:
                    del self._pieces[1::2]
                    self._step *= 2
                self._pieces.append(block.data[start : start + PIECE_BYTES])
                self._next += self._step
            self.size += len(block.data)
            yield block

    def text(self) -> str:
        return (b"" if self._step == PIECE_BYTES else b"\n").join(self._pieces).decode(errors="replace")


def _item_id(fields: Counter[str]) -> str | None:
    """One that ``words`` would cut up, if the fields are item ids."""
    joined = [field for field in fields if not field.isalnum() and JOINED_ID.fullmatch(field)]
    joined_count, total = sum(map(fields.__getitem__, joined)), fields.total()

    def share(pattern: re.Pattern[str], among: Iterable[str]) -> float:
        return sum(map(fields.__getitem__, filter(pattern.fullmatch, among))) / total

    if joined_count < LEAST_JOINED_IDS:
        return joined[0] if joined_count > 1 and share(CODE, joined) == 1 else None
    if joined_count / total + share(PLAIN_ID, fields) > LEAST_ID_SHARE:
        return joined[0]
    are_common = joined_count / total > LEAST_JOINED_SHARE or share(CODE, joined) > LEAST_CODE_SHARE
    return joined[0] if are_common and share(CLAUSE_END, fields) < MOST_CLAUSE_ENDS else None


def _sampled_fields(sample: str) -> list[str]:
    fields = sample.split()
    # A fixed step could fall on one column.
    return random.Random(0).choices(fields, k=SAMPLED_FIELDS) if len(fields) > SAMPLED_FIELDS else fields


def _refuse_listed_ids(fields: list[str]) -> None:
    if example := _item_id(Counter(" ".join(fields).translate(LIST_MARKS).split())):
        raise InputError(
            f"The text looks like item ids such as {example[:40]!r} with commas or quotes between them, and they "
            'would be cut at their punctuation. Separate them with spaces alone, or to cut them use tokenizer="words".'
        )


def _is_turkic(sample: str) -> bool:
    return sample.count("ı") >= max(LEAST_DOTLESS, LEAST_DOTLESS_SHARE * len(sample))


def _holds_item_ids(vocabulary: Vocabulary | None) -> bool:
    """A text may be too short to tell, and must still match the vocabulary of a longer one."""
    words = vocabulary.words if vocabulary else []
    return _item_id(Counter(map(str, words[:: len(words) // SAMPLED_FIELDS + 1]))) is not None


def _needs_simplifying(text: Numbered, vocabulary: Vocabulary | None) -> bool:
    """Whether this is Chinese in both scripts. A given vocabulary may be that of a text which was converted."""
    if vocabulary is not None and not len(vocabulary):
        return False
    given = [word for word in vocabulary or () if isinstance(word, str)]
    words = cast("list[str]", text.words.words)  # A scanner's tokens are strings.
    return (
        chinese.mixes_scripts(words + given if given else words, text.ids)
        and list(map(chinese.simplified, given)) == given
    )


def _simplified(text: Numbered) -> Numbered:
    return text.respelled([chinese.simplified(str(word)) for word in text.words])


class TokenizerChoice:
    """The caller's options for the tokeniser. The text decides those that are left open.

    These are ``"words"`` or ``"whitespace"``, Turkish's way to lower an I, and whether Chinese is simplified.
    """

    def __init__(
        self,
        tokenizer: TokenizerLike | None,
        lowercase: bool | None,
        split_sentences: bool,
        simplify: bool | None,
        stem: str | None,
    ) -> None:
        self._create = functools.partial(
            Tokenizer.create, lowercase=lowercase, split_sentences=split_sentences, simplify=simplify, stem=stem
        )
        self._requested = self._create("words" if tokenizer is None else tokenizer)
        self._is_name_open, self._is_settled = tokenizer is None, callable(tokenizer)
        self._may_simplify = simplify is None and not self._is_settled

    def read(
        self, source: Source, vocabulary: Vocabulary | None, workers: int, progress: bool | None
    ) -> tuple[Numbered, Tokenizer]:
        """The text without phrases, and the tokeniser that read it. Each different word is stemmed once."""
        text, tokenizer = self._unstemmed(source, vocabulary, workers, progress)
        return text.respelled(tokenizer.stemmed(text.words.words)) if tokenizer.stem else text, tokenizer

    def _unstemmed(
        self, source: Source, vocabulary: Vocabulary | None, workers: int, progress: bool | None
    ) -> tuple[Numbered, Tokenizer]:
        if self._requested.name == CALLABLE:
            return number_lines(source.lines(), self._requested), self._requested
        if self._is_settled:
            text, tokenizer = number_blocks(source.blocks(), self._requested, workers, progress), self._requested
        else:
            text, tokenizer = self._read_by_sample(source, vocabulary, workers, progress)
        if tokenizer.simplify:  # A dictionary's words are still to be converted.
            return _simplified(text) if tokenizer.segments else text, tokenizer
        if self._may_simplify and not tokenizer.is_literal and _needs_simplifying(text, vocabulary):
            return _simplified(text), dataclasses.replace(tokenizer, simplify=True)
        return text, tokenizer

    def _suiting(self, sample: str, vocabulary: Vocabulary | None) -> tuple[Tokenizer, list[str]]:
        """The tokeniser, and the fields that chose it."""
        tokenizer, fields = self._requested, _sampled_fields(sample) if self._is_name_open else []
        if self._is_name_open and (_item_id(Counter(fields)) or _holds_item_ids(vocabulary)):
            tokenizer = self._create("whitespace")
        if tokenizer.lowercase and _is_turkic(sample):
            tokenizer = dataclasses.replace(tokenizer, dotless_i=True)
        return tokenizer, fields

    def _read_by_sample(
        self, source: Source, vocabulary: Vocabulary | None, workers: int, progress: bool | None
    ) -> tuple[Numbered, Tokenizer]:
        """Read with the tokeniser that suits the text's start, and once more if the whole text needs another."""
        sample, start = _Sample(), []
        unread = sample.taking(source.blocks())
        while sample.size < START_BYTES and (block := next(unread, None)):
            start.append(block)
        start_size, (guess, fields) = sample.size, self._suiting(sample.text(), vocabulary)
        text = number_blocks(itertools.chain(start, unread), guess, workers, progress)
        tokenizer, fields = (guess, fields) if sample.size == start_size else self._suiting(sample.text(), vocabulary)
        if self._is_name_open and tokenizer.is_literal:
            logger.info("The text holds item ids, so it is split on whitespace alone.")
        elif self._is_name_open:
            _refuse_listed_ids(fields)
        if tokenizer == guess:
            return text, tokenizer
        if not source.is_repeatable:
            difference = "Turkish" if tokenizer.name == guess.name else "item ids"
            advice = "" if tokenizer.name == guess.name else f', or use tokenizer="{tokenizer.name}"'
            raise InputError(
                f"Only a part of the text is {difference}, so its start was read by rules that do not suit the whole, "
                f"and it cannot be read again. Give it as a file or a list{advice}."
            )
        del text  # Its ids would double the memory.
        return number_blocks(source.blocks(), tokenizer, workers, progress), tokenizer
