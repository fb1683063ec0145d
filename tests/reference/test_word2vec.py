import itertools

import numpy as np
import pytest

from fastvec.reference import word2vec as reference

RATE = 1e-7


def slopes(function, matrix, step=1e-5):
    result = np.zeros_like(matrix)
    for at in np.ndindex(matrix.shape):
        value, sides = matrix[at], []
        for matrix[at] in (value + step, value - step):
            sides.append(function())
        matrix[at], result[at] = value, (sides[0] - sides[1]) / (2 * step)
    return result


@pytest.mark.parametrize("mode", ["skip-gram", "mean", "sum"])
@pytest.mark.parametrize(("hs", "noise"), [(True, []), (False, [0, 2, 4, 4]), (True, [3, 1])])
def test_steps_follow_the_gradient_of_the_loss(rng, mode, hs, noise):
    paths = reference.huffman_paths([5, 4, 3, 2, 1]) if hs else None
    weights = [rng.normal(size=(rows, 3)) for rows in (5, 4, 5)]
    centre, context = 2, [0, 1, 1, 4]

    def loss():
        inputs, nodes, outputs = weights
        hidden = {"skip-gram": inputs[context], "mean": inputs[context].mean(0), "sum": inputs[context].sum(0)}[mode]
        false = [word for word in noise if word != centre]
        tree = reference.loss(hidden, nodes[paths[centre][0]], paths[centre][1]) if hs else 0
        return tree + (reference.loss(hidden, outputs[[centre, *false]], [1] + [0] * len(false)) if noise else 0)

    model = reference.Model(*(matrix.copy() for matrix in weights), paths, itertools.repeat(noise))
    assert model.train([(centre, context)], [RATE], mode == "skip-gram", mode == "mean") == pytest.approx(loss())
    # As in word2vec.c, a mean hands each word the whole error and a sum divides it.
    factors = {"skip-gram": 1, "mean": len(context), "sum": 1 / len(context)}[mode], 1, 1
    for before, after, factor in zip(weights, (model.inputs, model.nodes, model.outputs), factors, strict=True):
        np.testing.assert_allclose((before - after) / RATE, factor * slopes(loss, before), atol=1e-4)


def test_leaf_probabilities_sum_to_one(rng):
    paths = reference.huffman_paths(rng.random(40))
    assert reference.leaf_probabilities(rng.normal(size=8), rng.normal(size=(39, 8)), paths).sum() == pytest.approx(1)


@pytest.mark.parametrize("seed", range(5))
def test_no_prefix_code_is_shorter(seed):
    weights = np.random.default_rng(seed).integers(1, 30, 6)
    every = np.array(list(itertools.product(range(1, 6), repeat=6)))
    best = (every[(0.5**every).sum(axis=1) <= 1] @ weights).min()  # Kraft's inequality picks the possible lengths.
    assert sum(len(rows) * w for (rows, _), w in zip(reference.huffman_paths(weights), weights, strict=True)) == best


def test_random_bits_are_splitmix64():
    assert reference.random_bits(0, np.arange(1, 3)).tolist() == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]
