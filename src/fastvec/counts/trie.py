"""N-grams as a trie of sorted arrays, which bags of words and language models share."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.counts import ngrams
from fastvec.counts.positions import MAX_TEXT, index_positions
from fastvec.runtime import machine, parallel, spool
from fastvec.runtime.errors import InputError
from fastvec.runtime.pickling import Pickled

TASK_TOKENS = 1 << 15

Ints = NDArray[np.int32]  # Words, nodes, positions and counts all fit, since a text has at most MAX_TEXT tokens.
Mask = NDArray[np.bool_]


@dataclass
class Trie(Pickled):
    """Level n holds the n-grams of n + 1 words, in the order of their words' ids. Level 0 has every word.

    A node is an n-gram's place in its level. ``words[n][node]`` is its last word, and its extensions by one more word
    are the nodes from ``children[n][node]`` up to ``children[n][node + 1]`` of level n + 1.
    """

    words: list[Ints]
    children: list[Ints]

    def child(self, level: int, nodes: Ints, words: Ints) -> Ints:
        """The extension of each node of this level by each word, or -1."""
        return ngrams.find_children(self.children[level], self.words[level + 1], nodes, words)

    def walk(self, text: Ints) -> Iterator[Ints]:
        """For each level, the node of the n-gram that starts at each position of a flat text, or -1."""
        nodes = text
        yield nodes
        for level in range(len(self.children)):
            nodes = self.child(level, nodes, text[level + 1 :])
            yield nodes

    def spell(self, level: int, nodes: NDArray[np.intp]) -> list[Ints]:
        """The first word of each of these nodes, the second, and so on."""
        if not level:
            return [self.words[0][nodes]]
        parents = np.searchsorted(self.children[level - 1], nodes.astype(np.int32), "right") - 1
        return [*self.spell(level - 1, parents), self.words[level][nodes]]

    def pruned(self, wanted: list[Mask]) -> tuple["Trie", list[Mask]]:
        """The trie of the wanted nodes and of what they need, and a mask of the nodes that stay in each level."""
        kept = [mask.copy() for mask in wanted]
        offsets: list[Ints] = []
        for level in reversed(range(len(self.children))):
            offsets.insert(0, np.concatenate([[0], kept[level + 1].cumsum()]).astype(np.int32)[self.children[level]])
            kept[level] |= offsets[0][1:] > offsets[0][:-1]
            kept[0][self.words[level + 1][kept[level + 1]]] = True
        new_ids = kept[0].cumsum(dtype=np.int32) - 1
        words = [new_ids[old[mask]] for old, mask in zip(self.words, kept, strict=True)]
        children = [bounds[np.append(mask, True)] for bounds, mask in zip(offsets, kept, strict=False)]
        return Trie(words, children), kept

    def preorder_ranks(self, counted: list[Mask]) -> list[Ints]:
        """How many counted nodes come before each node, when a node comes just before its extensions."""
        sizes = [mask.astype(np.int32) for mask in counted]  # Of each node's subtree, once its level has been visited.
        before = [np.zeros(len(size) + 1, np.int32) for size in sizes]
        for level in reversed(range(len(sizes))):
            if level < len(self.children):
                sizes[level] += np.diff(before[level + 1][self.children[level]])
            sizes[level].cumsum(out=before[level][1:])
        ranks = [before[0][:-1]]
        for level, children in enumerate(self.children):
            shifts = ranks[level] + counted[level] - before[level + 1][children[:-1]]
            ranks.append(before[level + 1][:-1] + shifts.repeat(np.diff(children)))
        return ranks


def check_size(tokens: int, order: int) -> None:
    """Refuse a text whose n-grams cannot be counted here."""
    if tokens > MAX_TEXT:
        raise InputError(f"N-grams can be counted in at most {MAX_TEXT:,} tokens and sentence ends, not {tokens:,}.")
    machine.require_memory(8 * tokens, f"Counting the {order}-grams of {tokens:,} tokens", "Use less text.")


def count_ngrams(text: Ints, words: int, order: int, workers: int) -> tuple[Trie, list[Ints]]:
    """The trie of a flat text's n-grams of up to ``order`` words, and the counts of each level.

    The positions are sorted by their first word, and then each group of them by its next word, level by level. An
    n-gram's count is the size of its group.
    """
    check_size(len(text), order)
    positions, word_starts = index_positions(text, words, workers)
    starts = word_starts.astype(np.int32)
    trie, counts = Trie([np.arange(words, dtype=np.int32)], []), [np.diff(starts)]
    for length in range(2, order + 1):
        size = 8 * len(text) + 12 * (sum(map(len, counts)) + len(counts[-1]))
        machine.require_memory(size, f"The n-grams of up to {length} words", "Use shorter ones, or less text.")
        starts = _add_level(trie, text, positions, starts, workers, is_last=length == order)
        counts.append(positions if length == order else np.diff(starts))
    return trie, counts


def _add_level(trie: Trie, text: Ints, positions: Ints, starts: Ints, workers: int, *, is_last: bool) -> Ints:
    """Split each group ``positions[starts[node]:starts[node + 1]]`` by its next word. Return the new groups' starts.

    The sorted positions overwrite the old ones. After the last level nothing needs positions or starts, so to save
    memory ``positions`` becomes that level's counts instead.
    """
    bits = word_bits, position_bits = len(trie.words[0]).bit_length(), len(text).bit_length()
    words, new_starts = (spool.Spool(np.int32, 4 * (int(starts[-1]) + 1), "The n-grams") for _ in range(2))
    children, written = np.zeros(len(starts), np.int32), 0

    def sort(_: int, span: tuple[int, int]) -> list[Ints]:
        first, last = span
        keys = ngrams.pack_extensions(text, positions, starts[first : last + 1], len(trie.words), *bits)
        keys = ngrams.sort_keys(keys, position_bits, position_bits + word_bits + (last - first - 1).bit_length())
        children[first + 1 : last + 1], *extensions = ngrams.unpack_extensions(keys, last - first, *bits)
        return extensions

    def collect(extensions: list[Ints]) -> None:
        nonlocal written
        last_words, offsets, piece = extensions
        words.append(last_words)
        if is_last:
            piece = np.diff(offsets, append=np.int32(len(piece)))
        else:
            new_starts.append(offsets + written)
        positions[written : written + len(piece)] = piece  # Tasks that still run read only past these.
        written += len(piece)

    most_groups = min(2 ** (63 - sum(bits)), TASK_TOKENS)  # A key must have room for the number of its group.
    parallel.run(sort, parallel.balanced(starts, TASK_TOKENS, most_groups), workers, collect)
    trie.words.append(words.finish())
    trie.children.append(children.cumsum(out=children))
    if is_last:
        positions.resize(written, refcheck=False)
    new_starts.append(np.array([written]))
    return new_starts.finish()
