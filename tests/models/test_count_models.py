import numpy as np
import pytest
from scipy import sparse

import fastvec
from fastvec import Corpus, DivergenceError, GloVe, InputError, KeyedVectors, PpmiSvd, cooccurrence, ppmi
from fastvec._kernels.training import factors, sampling
from fastvec.models import glove, ppmi_svd
from fastvec.reference import glove as reference
from fastvec.training import padded


def ppmi_vectors(text):
    corpus = Corpus.from_tokens(text)
    return KeyedVectors.from_matrix(corpus.vocabulary, ppmi(cooccurrence(corpus)))


@pytest.mark.parametrize(
    "method", [ppmi_vectors, lambda text: PpmiSvd(text, vector_size=12).wv, lambda text: GloVe(text, vector_size=12).wv]
)
def test_example_e(drinks, method):
    assert [found[0][0] for found in method(drinks).most_similar_batch(["drink", "guzzle"])] == ["guzzle", "drink"]


@pytest.mark.usefixtures("float_isa")
@pytest.mark.parametrize("width", [1, 7, 16, 33, 100, 300])
def test_glove_steps_match_the_reference(rng, width):
    settings = glove.GloVeSettings(width, 5, 1, "count", 10, 0.75, 1, 0.05, 1, 1)
    backend = glove.GloVeLearner((sparse.csr_array(np.eye(6)), None, None), settings, 1)
    backend.vectors[:, :, 0] *= width**0.75
    vectors, biases = backend.vectors.astype(float), backend.biases.astype(float)
    cells = (*rng.integers(6, size=(2, 50), dtype=np.int32), *rng.uniform(0.1, 1, (2, 50)).astype(np.float32))
    expected = sum(reference.step(vectors, biases, *cell, 0.05) for cell in zip(*cells, strict=True))
    kernel = factors
    loss = kernel.glove_steps(backend.vectors, backend.biases, *cells[:2], np.log(cells[2]), cells[3], 0.05)
    assert loss == pytest.approx(expected, rel=1e-4)
    np.testing.assert_allclose(backend.vectors, vectors, atol=1e-4)
    np.testing.assert_allclose(backend.biases, biases, atol=2e-4)


def test_the_reference_step_follows_the_gradient(rng):
    vectors, biases = np.ones((2, 1, 2, 3)), np.ones((2, 1, 2))
    word, context = vectors[:, 0, 0] = rng.normal(size=(2, 3))
    reference.step(vectors, biases, 0, 0, 5, 0.3, 0.1)
    slopes = [
        (reference.loss(word + h, context, 2, 5, 0.3) - reference.loss(word - h, context, 2, 5, 0.3)) / 2e-6
        for h in np.eye(3) * 1e-6
    ]
    np.testing.assert_allclose((word - vectors[0, 0, 0]) / 0.1, slopes, rtol=1e-6)


@pytest.mark.parametrize("size", [1, 2, 5, 64, 1000])
def test_a_shuffle_in_parts_has_each_number_once(size):
    order = np.concatenate([sampling.shuffled(size, 0, size // 2, 3), sampling.shuffled(size, size // 2, size, 3)])
    assert sorted(order) == list(range(size))
    assert size < 1000 or abs(np.corrcoef(order, np.arange(size))[0, 1]) < 0.1


@pytest.mark.usefixtures("float_isa")
@pytest.mark.parametrize("dtype", [np.int8, np.int64, np.float32, np.float64])
@pytest.mark.parametrize("run", [1, 7])
def test_runs_hold_every_cell_above_zero_once(rng, dtype, run):
    dense = (rng.integers(9, size=(12, 12)) * (rng.random((12, 1)) < 0.7)).astype(dtype)
    counts = sparse.csr_array(dense)
    counts.data[0] = 0
    backend = glove.GloVeLearner(
        (counts, None, None), glove.GloVeSettings(4, 5, 1, "count", 10, 0.75, 1, 0.05, 1, 1), 1
    )
    *places, values = factors.gather_runs(*backend.cells, np.arange(0, counts.nnz, run)[::-1].copy(), run)
    assert values.all()
    np.testing.assert_array_equal(sparse.coo_array((values, places), (12, 12)).toarray(), counts.toarray())


@pytest.mark.usefixtures("float_isa")
@pytest.mark.parametrize("width", [16, 32, 48, 96, 112, 320])
def test_the_sparse_product(rng, width):
    matrix = sparse.csr_array((rng.random((40, 30)) * (rng.random((40, 30)) < 0.1)).astype(np.float32))
    dense, result = padded.aligned_copy(rng.normal(size=(30, width))), padded.aligned_copy(np.ones((40, width)))
    ppmi_svd.multiply(matrix, dense, result, 2)
    np.testing.assert_allclose(result, matrix @ dense, atol=1e-5)


@pytest.mark.parametrize(("size", "exponent"), [(3, 0.5), (8, 1), (8, 0), (31, 0.5)])
def test_the_svd_matches_lapacks(drinks, size, exponent):
    model = PpmiSvd(drinks, vector_size=size, exponent=exponent, iterations=30)
    left, values, _ = np.linalg.svd(ppmi(cooccurrence(drinks)).toarray().astype(float))
    np.testing.assert_allclose(model.singular_values, values[:size], atol=1e-4)
    expected = left[:, :size] * values[:size] ** exponent
    np.testing.assert_allclose(model.wv.vectors @ model.wv.vectors.T, expected @ expected.T, atol=2e-3)


@pytest.mark.parametrize(("kind", "options"), [(GloVe, {"weighting": "count", "window": 5}), (PpmiSvd, {})])
def test_a_matrix_a_corpus_and_one_on_disk_give_the_same_saved_model(drinks, tmp_path, kind, options):
    corpus, options = Corpus.from_tokens(drinks), options | {"vector_size": 8, "workers": 1}
    model = kind(cooccurrence(corpus), words=corpus.vocabulary, **options)
    fastvec.configure(memory=2000)
    kind(drinks, **options).save(tmp_path / "model")
    loaded = fastvec.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.wv.vectors, model.wv.vectors)
    assert (type(loaded), loaded.losses, loaded.settings) == (kind, model.losses, model.settings)


def test_glove_reports_falling_losses_to_callbacks(drinks):
    seen = []
    model = GloVe(drinks, epochs=3, callbacks=[lambda model: seen.append(model.losses[-1])])
    assert seen == model.losses == sorted(seen, reverse=True)


@pytest.mark.parametrize("alpha", [300, 1e30])
def test_glove_divergence_names_alpha(drinks, alpha):
    with pytest.raises(DivergenceError, match="alpha"):
        GloVe(drinks, alpha=alpha)


@pytest.mark.parametrize("kind", [GloVe, PpmiSvd])
@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ([], {}, "no words"),
        ([["a"], ["b"]] * 9, {}, "No two words"),
        ([["a", "b"]], {"window": 0}, "window"),
        (sparse.csr_array([[1, -1], [0, 1]]), {}, "not negative"),
        (sparse.csr_array([[1, 1]]), {}, "square"),
        (np.eye(2), {"words": ["a"]}, "square"),
        (np.eye(2), {}, "words="),
    ],
)
def test_bad_input(kind, source, options, message):
    with pytest.raises(InputError, match=message):
        kind(source, **options)


def test_more_dimensions_than_words(drinks):
    with pytest.raises(InputError, match="31 words has no 100 dimensions"):
        PpmiSvd(drinks)


@pytest.mark.parametrize(("kind", "close_gaps"), [(GloVe, True), (PpmiSvd, False)])
def test_only_glove_closes_its_windows_over_rare_words(drinks, kind, close_gaps):
    corpus = Corpus.from_tokens([[*s[:2], f"rare{at}", *s[2:]] for at, s in enumerate(drinks[:300])], min_count=5)
    options = {"vector_size": 4, "window": 2, "weighting": "count", "workers": 1}
    expected = kind(cooccurrence(corpus, 2, close_gaps=close_gaps), words=corpus.vocabulary, **options)
    np.testing.assert_array_equal(kind(corpus, **options).wv.vectors, expected.wv.vectors)
