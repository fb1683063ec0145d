"""Brings two sets of word vectors into one space, and finds the words whose use differs between them."""

from typing import NamedTuple

import numpy as np

from fastvec.formats.results import ResultTable
from fastvec.runtime import checks
from fastvec.runtime.errors import InputError, InputTypeError
from fastvec.runtime.sparse import is_sparse
from fastvec.text.vocabulary import Word
from fastvec.vectors import matrices
from fastvec.vectors.keyed_vectors import KeyedVectors
from fastvec.vectors.matrices import Doubles, Floats, Ids

PEERS = 400  # A word is ranked against about so many that are as frequent.
NORMAL_SPREAD = 1.4826  # The standard deviation of a normal distribution, over its median absolute deviation.
LEAST_SPREAD = 0.005  # Of distances. Copies of one model differ only by rounding.


class Change(NamedTuple):
    word: Word
    score: float
    distance: float
    neighbours_a: list[Word]
    neighbours_b: list[Word]


def vectors_of(model: object) -> KeyedVectors:
    if not isinstance(vectors := getattr(model, "wv", model), KeyedVectors):
        raise InputTypeError(f"Expected KeyedVectors or a model that has them, not {type(model).__name__}.")
    return vectors


def _shared(first: KeyedVectors, second: KeyedVectors) -> tuple[list[Ids], list[Floats]]:
    """On each side, the rows of the words that both have, and their vectors at length 1."""
    if is_sparse(first.vectors) or is_sparse(second.vectors):
        raise InputError("Sparse vectors cannot be rotated. Make dense ones first, as PpmiSvd does.")
    checks.same_width(("the first vectors", first.vector_size), ("the second", second.vector_size))
    theirs = second.vocabulary.matching_ids(first.index_to_key).astype(np.int64)
    rows = [np.flatnonzero(theirs >= 0), theirs[theirs >= 0]]
    if len(rows[0]) <= first.vector_size:
        raise InputError(
            f"The two share {len(rows[0]):,} words. Aligning {first.vector_size:,} dimensions needs more words than "
            "that, or else any vectors would fit."
        )
    taken = (each.vectors[ids].astype(np.float32) for each, ids in zip((first, second), rows, strict=True))
    return rows, [matrices.unit_rows("vectors", each) for each in taken]


def _rotation(source: Floats, target: Floats) -> Floats:
    """Orthogonal Procrustes (Schönemann, 1966)."""
    left, _, right = np.linalg.svd((source.T @ target).astype(np.float64))
    return (left @ right).astype(np.float32)


def align(vectors: object, onto: object) -> KeyedVectors:
    """Rotate word vectors so that the words which they share with others lie as near to those as they can.

    Two models have unrelated axes, even if they learnt from one text. The rotation keeps every length and cosine.

    Parameters
    ----------
    vectors : KeyedVectors, or a model that has them as `wv`
        The vectors to rotate. They stay as they are.
    onto : KeyedVectors, or a model that has them as `wv`
        The vectors whose space to take.

    Returns
    -------
    KeyedVectors
        All the words of `vectors`, with their counts.

    Raises
    ------
    InputError
        If the two differ in width, or share no more words than they have dimensions.

    Examples
    --------
    >>> old = fastvec.KeyedVectors.from_matrix(["a", "b", "c"], [[1, 0], [0, 1], [1, 1]])
    >>> new = fastvec.KeyedVectors.from_matrix(["a", "b", "c", "d"], [[0, 1], [1, 0], [1, 1], [3, 4]])
    >>> fastvec.align(new, old)["d"].round().tolist()
    [4.0, 3.0]
    """
    vectors = vectors_of(vectors)
    rotated = vectors.vectors.astype(np.float32, copy=False) @ _rotation(*_shared(vectors, vectors_of(onto))[1])
    return KeyedVectors._holding(vectors.vocabulary, rotated, vectors.tokenizer)


def _standard_scores(distances: Doubles, rarity: Doubles) -> Doubles:
    """How far each distance is above those of words as rare, in standard deviations that outliers do not sway."""
    order = np.argsort(rarity, kind="stable")
    groups = np.array_split(distances[order], max(len(order) // PEERS, 1))
    sizes = np.array(list(map(len, groups)))
    medians = [np.median(group) for group in groups]
    spreads = [NORMAL_SPREAD * np.median(abs(group - median)) for group, median in zip(groups, medians, strict=True)]
    median, spread = (np.interp(np.argsort(order), sizes.cumsum() - sizes / 2, each) for each in (medians, spreads))
    return (distances - median) / np.maximum(spread, LEAST_SPREAD)


def compare(a: object, b: object, *, topn: int | None = 50, neighbours: int = 5) -> ResultTable[Change]:
    """List the words that are used most differently in two models, each with its nearest words on both sides.

    Rare words move most even between two runs on one text. So after the models are aligned, each word's move is scored
    against those of the words that are as frequent. Vectors without counts are taken to be in order of frequency.

    Parameters
    ----------
    a, b : KeyedVectors, or models that have them as `wv`
        They must have one width, and should come from the same method and settings.
    topn : int or None
        The most words to list. `None` lists all that the two share.
    neighbours : int
        How many nearest words to give on each side.

    Returns
    -------
    ResultTable
        Rows of `word`, `score`, `distance`, `neighbours_a` and `neighbours_b`, by falling score. The distance is 1
        minus the cosine of the word's two vectors, and the score counts standard deviations above the usual distance.

    Raises
    ------
    InputError
        If the two differ in width, or share no more words than they have dimensions.

    Examples
    --------
    >>> before = fastvec.KeyedVectors.from_matrix(range(100), np.random.default_rng(0).normal(size=(100, 5)))
    >>> after = fastvec.KeyedVectors.from_matrix(range(100), before.vectors[:, ::-1])
    >>> after[17] = -after[17]
    >>> fastvec.compare(before, after)[0].word
    17
    """
    sides, neighbours = (vectors_of(a), vectors_of(b)), checks.integer("neighbours", neighbours, 0)
    topn = topn if topn is None else checks.integer("topn", topn)
    rows, units = _shared(*sides)
    # The direction that all words share grows with the text, and says nothing of any word.
    first, second = (matrices.unit_rows("vectors", each - each.mean(axis=0)) for each in units)
    distances = (1 - np.einsum("ij,ij->i", first @ _rotation(first, second), second, dtype=np.float64)).clip(0, 2)
    counts = [side.vocabulary.counts[ids] for side, ids in zip(sides, rows, strict=True)]
    has_counts = all(each.all() for each in counts)
    rarity = 1 / counts[0] + 1 / counts[1] if has_counts else np.add(rows[0], rows[1], dtype=np.float64)
    scores = _standard_scores(distances, rarity)

    order = np.argsort(-scores, kind="stable")[:topn]
    words = [side.vocabulary.take(ids[order]).words for side, ids in zip(sides, rows, strict=True)]
    found = (side.most_similar_batch(own, neighbours) for side, own in zip(sides, words, strict=True))
    nearest = ([[word for word, _ in each] for each in side] for side in found)
    return ResultTable(
        map(Change, words[0], scores[order].tolist(), distances[order].tolist(), *nearest), Change._fields
    )
