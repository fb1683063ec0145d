import numpy as np
import pytest

from fastvec import Corpus, Word2Vec, _kernels
from fastvec.reference import word2vec as reference
from fastvec.training import rounds, rows, sampling

MODES = [{"sg": sg, "hs": hs, "negative": negative} for sg in (0, 1) for hs, negative in ((1, 0), (0, 5), (1, 5))]


@pytest.mark.parametrize("mode", MODES, ids=str)
def test_any_number_of_threads_gives_the_same_bits_and_learns(drinks, monkeypatch, mode):
    monkeypatch.setattr(rounds, "THREADED_TOKENS", 0)
    one, three = (Word2Vec(drinks, vector_size=24, sample=0, deterministic=True, workers=n, **mode) for n in (1, 3))
    assert (one.wv.vectors.tobytes(), one.losses) == (three.wv.vectors.tobytes(), three.losses)
    assert one.wv.most_similar("drink")[0][0] == "guzzle"


@pytest.mark.parametrize("tokens", [3, 40, 30_000])
def test_every_pair_of_one_long_line_is_trained_once(rng, monkeypatch, tokens):
    monkeypatch.setattr(sampling, "MARGIN_TOKENS", 0)
    options = {"sg": 1, "hs": 1, "negative": 0, "window": 2, "shrink_windows": False, "sample": 0, "min_count": 1}
    model = Word2Vec(
        Corpus.from_ids(np.arange(tokens) % 2), alpha=1e-12, min_alpha=0, epochs=2, deterministic=True, **options
    )
    assert model.get_latest_training_loss() == pytest.approx(2 * (4 * tokens - 6) * np.log(2))


@pytest.mark.usefixtures("float_isa")
def test_patches_combine_as_the_reference_does(rng):
    matrix = rows.aligned_copy(rng.normal(size=(30, 21)))
    base, expected, patches = matrix.copy(), matrix.astype(float), []
    for size in (0, 20, 30, 1, 15):
        ids, values = rng.permutation(30)[:size], rows.aligned_zeros(size, 21)
        _kernels.vectorised("patches").gather(matrix, ids, values)
        values[:, :21] += rng.normal(1, size=(size, 21))
        patches.append(rounds.patch(ids, values))
        for row, own in zip(ids, values, strict=True):
            expected[row] = reference.merge(expected[row], own, base[row], most=min(row / 20, 1))
    for span in [(0, 11), (11, 30)]:
        rounds.apply_patches(matrix, patches, span, np.arange(30.0), 1 / 20)
    np.testing.assert_allclose(matrix, expected, atol=1e-5)
