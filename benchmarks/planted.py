"""Corpora of integer tokens with planted groups, on which the quality of vectors needs no evaluation set."""

from typing import NamedTuple

import numpy as np

import fastvec


class Planted(NamedTuple):
    """Token ``t`` is in the group ``t % groups``. ``options`` are the settings that people train such data with."""

    sentences: list[list[int]]
    groups: int
    options: dict

    def score(self, words, vectors):
        """The share of each token's ten nearest neighbours that are in its group."""
        groups = np.array(list(map(int, words))) % self.groups
        nearest = fastvec.cosine_topk(vectors, vectors, 10, exclude=np.arange(len(vectors))[:, None])[1]
        return float(np.mean(groups[nearest] == groups[:, None]))


def _draw(rng, own_groups, shape, tokens, groups, share):
    """Tokens of which this share is drawn from the given groups, and the rest from all."""
    own = rng.integers(tokens // groups, size=shape) * groups + own_groups
    return np.where(rng.random(shape) < share, own, rng.integers(tokens, size=shape))


def topics(lines=4000, words=200, groups=10, length=20, share=0.25, is_sorted=False):
    """Each line has a topic."""
    rng = np.random.default_rng(0)
    chosen = rng.integers(groups, size=(lines, 1))
    chosen = np.sort(chosen, axis=0) if is_sorted else chosen
    return Planted(_draw(rng, chosen, (lines, length), words, groups, share).tolist(), groups, {})


def walks(count=40_000, nodes=4000, groups=10, length=40, degree=20, share=0.36, **options):
    """Random walks on a graph of which this share of the edges was planted within the groups."""
    rng = np.random.default_rng(0)
    edges = _draw(rng, np.arange(nodes)[:, None] % groups, (nodes, degree), nodes, groups, share)
    steps = [rng.integers(nodes, size=count)]
    while len(steps) < length:
        steps.append(edges[steps[-1], rng.integers(degree, size=count)])
    return Planted(np.transpose(steps).tolist(), groups, {"epochs": 1} | options)


def baskets(count=40_000, items=500, groups=10, share=0.36):
    """Each basket has two to five items, and a window takes in all of it."""
    rng = np.random.default_rng(0)
    full = _draw(rng, rng.integers(groups, size=(count, 1)), (count, 5), items, groups, share).tolist()
    sentences = [basket[:size] for basket, size in zip(full, rng.integers(2, 6, size=count), strict=True)]
    return Planted(sentences, groups, {"window": 100, "epochs": 3, "vector_size": 32})


CORPORA = {
    "topics": topics,
    "topics, sorted": lambda: topics(lines=20_000, words=1000, is_sorted=True),
    "walks": walks,
    "baskets": baskets,
    "walks, alpha 0.25": lambda: walks(2500, 500, share=0.6, alpha=0.25, epochs=3, vector_size=32),
}
