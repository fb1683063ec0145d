"""GloVe's loss and its AdaGrad step."""

import numpy as np

from fastvec.reference.counts import Floats


def loss(word: Floats, context: Floats, biases: float, count: float, weight: float) -> float:
    return float(weight * (word @ context + biases - np.log(count)) ** 2 / 2)


def step(vectors: Floats, biases: Floats, row: int, column: int, count: float, weight: float, rate: float) -> float:
    """Update one cell's two words in place, and return its loss.

    Both arrays are indexed by side (word or context), by word, and by 0 for the value or 1 for its summed squares.
    As in Stanford's program, the sums start at 1 and the biases do not use the rate.
    """
    word, context, own_biases = vectors[0, row], vectors[1, column], (biases[0, row], biases[1, column])
    bias = own_biases[0][0] + own_biases[1][0]
    lost, error = loss(word[0], context[0], bias, count, weight), weight * (word[0] @ context[0] + bias - np.log(count))
    changes = [rate * error * context[0], rate * error * word[0], error, error]
    for values, change in zip((word, context, *own_biases), changes, strict=True):
        values[0] -= change / np.sqrt(values[1])
        values[1] += change**2
    return lost
