"""What a text decides about the way it is read. The corpus's tokeniser records the outcome."""

import dataclasses
import itertools
import logging
import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from fastvec.runtime.errors import InputError
from fastvec.text.builder import CorpusBuilder
from fastvec.text.sources import Block
from fastvec.text.tokenizer import Tokenizer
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


@dataclasses.dataclass(frozen=True)
class Choice:
    """The caller's options. Without a ``name``, the text chooses between ``"words"`` and ``"whitespace"``."""

    name: str | None
    lowercase: bool | None
    split_sentences: bool
    simplify: bool | None
    vocabulary: Vocabulary | None

    def _is_given_ids(self) -> bool:
        """A text may be too short to tell, and must still match the vocabulary of a longer one."""
        words = self.vocabulary.words if self.vocabulary else []
        return _item_id(Counter(map(str, words[:: len(words) // SAMPLED_FIELDS + 1]))) is not None

    def _suiting(self, sample: str) -> tuple[Tokenizer, list[str]]:
        """The tokeniser, and the fields that chose it."""
        fields = [] if self.name else _sampled_fields(sample)
        name = self.name or ("whitespace" if _item_id(Counter(fields)) or self._is_given_ids() else "words")
        tokenizer = Tokenizer.create(name, self.lowercase, self.split_sentences, simplify=self.simplify)
        if tokenizer.lowercase and _is_turkic(sample):
            tokenizer = dataclasses.replace(tokenizer, dotless_i=True)
        return tokenizer, fields

    def read(
        self,
        blocks: Callable[[], Iterator[Block]],
        build: Callable[[Iterator[Block], Tokenizer], CorpusBuilder],
        *,
        is_repeatable: bool,
    ) -> tuple[CorpusBuilder, Tokenizer]:
        """Build with the tokeniser that suits the text's start, and once more if the whole text needs another."""
        sample, start = _Sample(), []
        unread = sample.taking(blocks())
        while sample.size < START_BYTES and (block := next(unread, None)):
            start.append(block)
        start_size, (guess, fields) = sample.size, self._suiting(sample.text())
        builder = build(itertools.chain(start, unread), guess)
        tokenizer, fields = (guess, fields) if sample.size == start_size else self._suiting(sample.text())
        if self.name is None and tokenizer.is_literal:
            logger.info("The text holds item ids, so it is split on whitespace alone.")
        elif self.name is None:
            _refuse_listed_ids(fields)
        if tokenizer == guess:
            return builder, tokenizer
        if not is_repeatable:
            difference = "Turkish" if tokenizer.name == guess.name else "item ids"
            advice = "" if tokenizer.name == guess.name else f', or use tokenizer="{tokenizer.name}"'
            raise InputError(
                f"Only a part of the text is {difference}, so its start was read by rules that do not suit the whole, "
                f"and it cannot be read again. Give it as a file or a list{advice}."
            )
        del builder  # Its ids would double the memory.
        return build(blocks(), tokenizer), tokenizer
