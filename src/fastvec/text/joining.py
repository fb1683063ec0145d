"""Joins the pairs of words that are phrases, in arrays of ids."""

import numpy as np

from fastvec._kernels.text import Ids, Offsets, numbering
from fastvec.runtime import parallel
from fastvec.text.builder import Numbered, corpus_spool
from fastvec.text.tokenizer import Joins
from fastvec.text.vocabulary import Vocabulary, Word

TASK_TOKENS = 1 << 18


def join_phrases(
    ids: Ids, offsets: Offsets, documents: Offsets, words: list[Word], joins: Joins, workers: int
) -> Numbered:
    numbers = {word: number for number, word in enumerate(words)}
    present = [pair for pair in joins.pairs if pair[0] in numbers and pair[1] in numbers]
    triples = [(numbers[a], numbers[b], numbers.setdefault(joins.name(a, b), len(numbers))) for a, b in present]
    firsts, seconds, joined = np.array(sorted(triples), np.int32).reshape(-1, 3).T.copy()
    starts = np.searchsorted(firsts, np.arange(len(words) + 1))

    new_ids, new_offsets = corpus_spool(np.int32), corpus_spool(np.int64)
    new_offsets.append(np.zeros(1, np.int64))
    places, order = np.full(len(numbers), -1, np.int32), np.zeros(len(numbers), np.int32)
    counts, seen = np.zeros(len(numbers), np.int64), 0

    def join(_: int, span: tuple[int, int]) -> tuple[Ids, Offsets]:
        return numbering.join_pairs(ids, offsets[span[0] : span[1] + 1], starts, seconds, joined)

    def collect(result: tuple[Ids, Offsets]) -> None:
        nonlocal seen
        seen = numbering.number_ids(result[0], places, order, seen)
        numbering.count(result[0], counts)
        new_offsets.append(result[1] + new_ids.size)
        new_ids.append(result[0])

    parallel.run(join, parallel.balanced(offsets, TASK_TOKENS), workers, collect)
    names = list(numbers)
    vocabulary = Vocabulary.unchecked([names[word] for word in order[:seen].tolist()], counts[:seen])
    return Numbered(new_ids.finish(), new_offsets.finish(), documents, vocabulary)
