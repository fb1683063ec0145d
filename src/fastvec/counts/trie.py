"""N-grams as a trie of sorted arrays, which bags of words and language models share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from fastvec._kernels.counts import ngrams
from fastvec.counts.positions import MAX_TEXT, index_positions
from fastvec.runtime import machine, parallel, spool
from fastvec.runtime.errors import InputError

MAX_ORDER = 32
TASK_TOKENS = 1 << 15


@dataclass
class Trie:
    """Level n holds the n-grams of n + 1 words, in the order of their words' ids. Level 0 has every word.

    ``words[n]`` is each node's last word, and ``children[n]`` bounds each node's extensions in level n + 1.
    """

    words: list[np.ndarray]
    children: list[np.ndarray]

    def child(self, level: int, nodes: np.ndarray, words: np.ndarray) -> np.ndarray:
        """The extension of each node of this level by each word, or -1."""
        return ngrams.find_children(self.children[level], self.words[level + 1], nodes, words)

    def walk(self, text: np.ndarray) -> Iterator[np.ndarray]:
        """For each level, the node of the n-gram that starts at each position of a flat text, or -1."""
        nodes = text
        yield nodes
        for level in range(len(self.children)):
            nodes = self.child(level, nodes, text[level + 1 :])
            yield nodes

    def parents(self, level: int, nodes: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.children[level - 1], nodes.astype(np.int32), "right") - 1

    def spell(self, level: int, nodes: np.ndarray) -> list[np.ndarray]:
        """The first word of each of these nodes, the second, and so on."""
        before = self.spell(level - 1, self.parents(level, nodes)) if level else []
        return [*before, self.words[level][nodes]]

    def pruned(self, wanted: list[np.ndarray]) -> tuple["Trie", list[np.ndarray]]:
        """The trie of the wanted nodes and of what they need, and a mask of the nodes that stay in each level."""
        kept = [mask.copy() for mask in wanted]
        children: list[np.ndarray] = []
        for level in reversed(range(len(self.children))):
            offsets = np.concatenate([[0], kept[level + 1].cumsum()]).astype(np.int32)[self.children[level]]
            kept[level] |= offsets[1:] > offsets[:-1]
            kept[0][self.words[level + 1][kept[level + 1]]] = True
            children.insert(0, offsets)
        new_words = kept[0].cumsum(dtype=np.int32) - 1
        words = [new_words[old[mask]] for old, mask in zip(self.words, kept, strict=True)]
        return Trie(
            words, [offsets[np.append(mask, True)] for offsets, mask in zip(children, kept, strict=False)]
        ), kept


def check_size(tokens: int, order: int) -> None:
    """Refuse a text whose n-grams cannot be counted here."""
    if tokens > MAX_TEXT:
        raise InputError(f"N-grams can be counted in at most {MAX_TEXT:,} tokens and sentence ends, not {tokens:,}.")
    machine.require_memory(8 * tokens, f"Counting the {order}-grams of {tokens:,} tokens", "Use less text.")


def count_ngrams(text: np.ndarray, words: int, order: int, workers: int) -> tuple[Trie, list[np.ndarray]]:
    """The trie of a flat text's n-grams of up to ``order`` words, and the counts of each level.

    The positions are sorted by their first word, and then each group of them by its next word, level by level.
    """
    check_size(len(text), order)
    positions, starts = index_positions(text, words, workers)
    starts = starts.astype(np.int32)
    trie, counts = Trie([np.arange(words, dtype=np.int32)], []), [np.diff(starts)]
    for length in range(1, order):
        size = 8 * len(text) + 12 * (sum(map(len, counts)) + len(counts[-1]))
        machine.require_memory(size, f"The n-grams of up to {length + 1} words", "Use shorter ones, or less text.")
        if length < order - 1:
            starts = _extend(trie, text, positions, starts, workers)
            counts.append(np.diff(starts))
        else:
            counts.append(_extend_last(trie, text, positions, starts, workers))
    return trie, counts


def _add_level(
    trie: Trie,
    text: np.ndarray,
    positions: np.ndarray,
    starts: np.ndarray,
    workers: int,
    take: Callable[[np.ndarray, np.ndarray], None],
) -> None:
    """``take`` gets the sorted positions piece by piece, with the new nodes' offsets among them.

    It may overwrite as many of ``positions`` as it has been given, since tasks that still run read only past those.
    """
    bits = len(trie.words[0]).bit_length(), len(text).bit_length()
    children, words = np.zeros(len(starts), np.int32), _level_spool(starts)

    def sort(_: int, span: tuple[int, int]) -> tuple[np.ndarray, ...]:
        keys = ngrams.pack_extensions(text, positions, starts[span[0] : span[1] + 1], len(trie.words), *bits)
        keys = ngrams.sort_keys(keys, bits[1], sum(bits) + (span[1] - span[0] - 1).bit_length())
        children[span[0] + 1 : span[1] + 1], *rest = ngrams.unpack_extensions(keys, span[1] - span[0], *bits)
        return tuple(rest)

    def collect(result: tuple[np.ndarray, ...]) -> None:
        words.append(result[0])
        take(result[2], result[1])

    tasks = parallel.balanced(starts, TASK_TOKENS, min(2 ** (63 - sum(bits)), TASK_TOKENS))
    parallel.run(sort, tasks, workers, collect)
    trie.words.append(words.finish())
    trie.children.append(children.cumsum(out=children))


def _level_spool(starts: np.ndarray) -> spool.Spool:
    return spool.Spool(np.int32, 4 * (int(starts[-1]) + 1), "The n-grams")


def _extend(trie: Trie, text: np.ndarray, positions: np.ndarray, starts: np.ndarray, workers: int) -> np.ndarray:
    """Add a level to the trie. Sort the positions for it, and return its nodes' offsets among them."""
    new_starts, size = _level_spool(starts), 0

    def take(piece: np.ndarray, offsets: np.ndarray) -> None:
        nonlocal size
        new_starts.append(offsets + size)
        positions[size : size + len(piece)] = piece
        size += len(piece)

    _add_level(trie, text, positions, starts, workers, take)
    new_starts.append(np.array([size]))
    return new_starts.finish()


def _extend_last(trie: Trie, text: np.ndarray, positions: np.ndarray, starts: np.ndarray, workers: int) -> np.ndarray:
    """Add the last level, and return its counts. They take the place of the positions, which nothing needs again."""
    size = 0

    def take(piece: np.ndarray, offsets: np.ndarray) -> None:
        nonlocal size
        positions[size : size + len(offsets)] = np.diff(offsets, append=np.int32(len(piece)))
        size += len(offsets)

    _add_level(trie, text, positions, starts, workers, take)
    positions.resize(size, refcheck=False)
    return positions
