"""What the start of a text decides about the way it is read. The corpus's tokeniser records the outcome."""

import dataclasses
import itertools
import logging
import random
import re
from collections.abc import Iterator

from fastvec.errors import InputError
from fastvec.text.sources import Block
from fastvec.text.tokenizer import Tokenizer

logger = logging.getLogger("fastvec")

SAMPLE_BYTES = 1 << 16
SAMPLED_FIELDS = 400

JOINED_ID = r"\w+(?:[-./:#@+=~]+\w+)+"
PLAIN_ID = r"[^\W\d]*\d\w*"
LISTED_FIELD = r"""[^\s,;|"'\[\]]+"""
LEAST_JOINED_IDS = 8
LEAST_JOINED_SHARE = 0.4  # Prose has a few percent. A log with an action before each id has half.
LEAST_ID_SHARE = 0.9  # Where most ids are plain, such as B0012, and only some are joined.

LEAST_DOTLESS = 10
LEAST_DOTLESS_SHARE = 0.01  # Turkish and Azerbaijani have about four times as many.


def _sampled(blocks: Iterator[Block]) -> tuple[str, Iterator[Block]]:
    """The start of the text, and all its blocks still unread."""
    first, sample = [], bytearray()
    while len(sample) < SAMPLE_BYTES and (block := next(blocks, None)):
        first.append(block)
        sample += block.data[: SAMPLE_BYTES - len(sample)]
    return sample.decode(errors="replace"), itertools.chain(first, blocks)


def _joined_ids(fields: list[str]) -> list[str]:
    """The fields that ``words`` would cut up, if there are enough of them to tell."""
    joined = [field for field in fields if not field.isalnum() and re.fullmatch(JOINED_ID, field)]
    return joined if len(joined) >= LEAST_JOINED_IDS else []


def _are_all_ids(fields: list[str]) -> bool:
    return sum(1 for field in fields if re.fullmatch(f"{JOINED_ID}|{PLAIN_ID}", field)) > LEAST_ID_SHARE * len(fields)


def _holds_item_ids(sample: str) -> bool:
    fields = sample.split()
    if len(fields) > SAMPLED_FIELDS:
        fields = random.Random(0).choices(fields, k=SAMPLED_FIELDS)  # A fixed step could fall on one column.
    joined = _joined_ids(fields)
    if joined and (len(joined) > LEAST_JOINED_SHARE * len(fields) or _are_all_ids(fields)):
        logger.info("The text holds item ids such as %r, so it is split on whitespace alone.", joined[0])
        return True
    listed = re.findall(LISTED_FIELD, " ".join(fields))
    if (joined := _joined_ids(listed)) and _are_all_ids(listed):
        raise InputError(
            f"The text looks like item ids such as {joined[0]!r:.40} with commas or quotes between them, and they "
            'would be cut at their punctuation. Separate them with spaces alone, or to cut them use tokenizer="words".'
        )
    return False


def _is_turkic(sample: str) -> bool:
    return sample.count("ı") >= max(LEAST_DOTLESS, LEAST_DOTLESS_SHARE * len(sample))


def suit(
    blocks: Iterator[Block], name: str | None, lowercase: bool | None, split_sentences: bool, simplify: bool | None
) -> tuple[Iterator[Block], Tokenizer]:
    """The blocks, all still unread, and the tokeniser of this name as they need it. Without a name, they choose."""
    sample, blocks = _sampled(blocks)
    if name is None:
        name = "whitespace" if _holds_item_ids(sample) else "words"
    tokenizer = Tokenizer.create(name, lowercase, split_sentences, simplify=simplify)
    if tokenizer.lowercase and _is_turkic(sample):
        tokenizer = dataclasses.replace(tokenizer, dotless_i=True)
    return blocks, tokenizer
