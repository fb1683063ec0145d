import numpy as np
import pytest

from fastvec import Corpus, Word2Vec
from fastvec._kernels.training import patches as kernel
from fastvec.reference import word2vec as reference
from fastvec.training import padded
from fastvec.training.huffman import HuffmanTree
from fastvec.training.windows import job, rounds, sampling, staleness
from fastvec.training.windows.compacting import compact
from tests.training.test_kernels import MODES, sampler_for, windows_of


@pytest.mark.parametrize("mode", MODES, ids=str)
def test_any_number_of_threads_gives_the_same_bits_and_learns(drinks, short_rounds, mode):
    one, three = (Word2Vec(drinks, vector_size=24, sample=0, deterministic=True, workers=n, **mode) for n in (1, 3))
    assert (one.wv.vectors.tobytes(), one.losses) == (three.wv.vectors.tobytes(), three.losses)
    assert one.wv.most_similar("drink")[0][0] == "guzzle"


@pytest.mark.parametrize("tokens", [3, 40, 30_000])
def test_every_pair_of_one_long_line_is_trained_once(short_rounds, monkeypatch, tokens):
    monkeypatch.setattr(sampling, "MARGIN_TOKENS", 0)
    options = {"sg": 1, "hs": 1, "negative": 0, "window": 2, "shrink_windows": False, "sample": 0, "min_count": 1}
    model = Word2Vec(
        Corpus.from_ids(np.arange(tokens) % 2), alpha=1e-12, min_alpha=0, epochs=2, deterministic=True, **options
    )
    assert model.get_latest_training_loss() == pytest.approx(2 * (4 * tokens - 6) * np.log(2))


@pytest.mark.usefixtures("float_isa")
def test_patches_combine_as_the_reference_does(rng):
    matrix = padded.aligned_copy(rng.normal(size=(30, 21)))
    base, expected, patches = matrix.copy(), matrix.astype(float), []
    direction, gains = padded.aligned_copy(np.full((1, 21), 21**-0.5))[0], np.array([1, 0.1, 0.8])
    for size in (0, 20, 30, 1, 15):
        ids, values = rng.permutation(30)[:size], padded.aligned_zeros(size, 21)
        kernel.gather(matrix, ids, values)
        values[:, :21] += rng.normal(1, size=(size, 21))
        patches.append(rounds.patch(ids, values, ids / 20))
        for row, own in zip(ids, values, strict=True):
            expected[row] = reference.merge(expected[row], own, base[row], direction, gains * row / 20)
    for span in [(0, 11), (11, 30)]:
        kernel.apply_patches(matrix, patches, *span, staleness.Curvature(direction, *gains, 0))
    np.testing.assert_allclose(matrix, expected, atol=1e-5)


@pytest.mark.parametrize("mode", MODES, ids=str)
def test_a_chunk_sums_the_rates_of_its_own_updates(rng, mode):
    counts = 1000 // np.arange(1, 301)
    sampler = sampler_for([rng.integers(200, 260, size=5000)], counts, sample=0, shrink_windows=False, **mode)
    tree = HuffmanTree.from_weights(counts) if mode["hs"] else None
    work, plan = job.Job(sampler, tree and tree.paths, None, 5000, 0), sampler.plan(1, 0, 5000)
    expected, sets = np.zeros((3, 300)), len(plan.noise) / 5000
    for centre, context in windows_of(plan):
        inputs = len(context) if mode["sg"] else 1
        np.add.at(expected[0], context, 1)
        expected[1, tree.paths.paths[centre, : tree.paths.lengths[centre]] if tree else []] += inputs
        expected[2, centre] += inputs
    np.add.at(expected[2], plan.noise, sampler.block_inputs / sets)

    ids, paths = compact(plan.words, plan.noise, work.tree, 300)
    summed = rounds.Chunk(plan, paths, ids, (0.3, 0.1), 5000).summed_rates(work)
    for rates, updates, used, tolerance in zip(summed, expected, ids, (0.01, 0.01, 0.2), strict=True):
        assert np.abs(rates[: len(used)] / 0.2 - updates[used]).sum() <= tolerance * updates.sum()
