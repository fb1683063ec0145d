"""Joins the pairs of words that are phrases, in arrays of ids."""

import itertools

import numpy as np

from fastvec._kernels.text import Ids, Offsets, numbering
from fastvec.runtime import parallel
from fastvec.text.builder import Numbered, corpus_spool
from fastvec.text.tokenizer import Joins
from fastvec.text.vocabulary import Vocabulary, Word

TASK_TOKENS = 1 << 18


def _trie(joins: Joins, numbers: dict[Word, int]) -> tuple[Offsets, Ids, Ids]:
    """As the kernel takes it. The phrases' names are added to ``numbers``."""
    present = [phrase for phrase in joins.pairs if all(map(numbers.__contains__, phrase))]
    beginnings = {phrase[:size] for phrase in present for size in range(2, len(phrase))}
    nodes, node_count = dict(zip(beginnings, itertools.count(len(numbers)))), len(numbers) + len(beginnings)
    results = {beginning: ~node for beginning, node in nodes.items()}
    results |= {phrase: numbers.setdefault(joins.name(*phrase), len(numbers)) for phrase in present}
    edges = [(nodes.get(path[:-1]) or numbers[path[0]], numbers[path[-1]], result) for path, result in results.items()]
    parents, nexts, joined = np.array(sorted(edges), np.int32).reshape(-1, 3).T.copy()
    return np.searchsorted(parents, np.arange(node_count + 1)), nexts, joined


def join_phrases(
    ids: Ids, offsets: Offsets, documents: Offsets, words: list[Word], joins: Joins, workers: int
) -> Numbered:
    numbers = {word: number for number, word in enumerate(words)}
    starts, nexts, joined = _trie(joins, numbers)

    new_ids, new_offsets = corpus_spool(np.int32), corpus_spool(np.int64)
    new_offsets.append(np.zeros(1, np.int64))
    places, order = np.full(len(numbers), -1, np.int32), np.zeros(len(numbers), np.int32)
    counts, seen = np.zeros(len(numbers), np.int64), 0

    def join(_: int, span: tuple[int, int]) -> tuple[Ids, Offsets]:
        return numbering.join_phrases(ids, offsets[span[0] : span[1] + 1], starts, nexts, joined)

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
