"""fastText: word2vec on rows that are composed from their parts, once for each stretch of text."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np

from fastvec.reference.word2vec import Floats, Model, Window, merge

Parts = Sequence[Sequence[int]]  # For each word, its own input row and those of its n-grams.


def compose(inputs: Floats, parts: Parts) -> Floats:
    return np.array([inputs[list(rows)].mean(axis=0) for rows in parts])


def train_stretch(
    model: Model, parts: Parts, windows: Sequence[Window], rates: Sequence[float], sg: bool, cbow_mean: bool = True
) -> tuple[Floats, Floats, float]:
    """Train the outputs and a composed row for each word. Return those rows before and after, and the loss."""
    before = compose(model.inputs, parts)
    on_words = dataclasses.replace(model, inputs=before.copy())
    return before, on_words.inputs, on_words.train(windows, rates, sg, cbow_mean)


def scatter(
    inputs: Floats, parts: Parts, before: Floats, after: Floats, direction: Floats, gains: Mapping[int, Sequence[float]]
) -> None:
    """Add each word's whole change to every one of its parts, in the order of ``gains``.

    The words before it have changed the parts that it shares with them, so it merges its change as a worker does.
    """
    for word, own_gains in gains.items():
        (now,) = compose(inputs, [parts[word]])
        np.add.at(inputs, list(parts[word]), merge(now, after[word], before[word], direction, own_gains) - now)
