"""Agreement with gensim, where it is installed."""

import numpy as np
import pytest

from fastvec import KeyedVectors

gensim = pytest.importorskip("gensim")
datapath = pytest.importorskip("gensim.test.utils").datapath
pytestmark = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning", "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)


def assert_same(ours, theirs):
    assert ours.index_to_key == theirs.index_to_key
    np.testing.assert_array_equal(ours.vectors, theirs.vectors)


@pytest.mark.parametrize("binary", [False, True])
def test_files_round_trip_in_both_directions(tmp_path, rng, binary):
    ours = KeyedVectors.from_matrix(["a", "học_sinh", "北京", "b\xa0c"], rng.normal(size=(4, 30)))
    ours.save_word2vec_format(tmp_path / "ours", binary=binary)
    theirs = gensim.models.KeyedVectors.load_word2vec_format(tmp_path / "ours", binary=binary)
    assert_same(ours, theirs)
    theirs.save_word2vec_format(tmp_path / "theirs", binary=binary)
    assert_same(KeyedVectors.load(tmp_path / "theirs"), theirs)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("word2vec_pre_kv_c", {}),
        ("lee_fasttext.vec", {}),
        ("euclidean_vectors.bin", {"binary": True}),
        ("test_glove.txt", {"no_header": True}),
    ],
)
def test_files_from_other_tools_load_to_the_same_values(name, options):
    assert_same(
        KeyedVectors.load(datapath(name)), gensim.models.KeyedVectors.load_word2vec_format(datapath(name), **options)
    )


def test_queries_and_evaluations_agree():
    ours = KeyedVectors.load(datapath("euclidean_vectors.bin"))
    theirs = gensim.models.KeyedVectors.load_word2vec_format(datapath("euclidean_vectors.bin"), binary=True)
    for method in ("most_similar", "most_similar_cosmul"):
        found, expected = (getattr(wv, method)(["war", "israel"], ["peace"]) for wv in (ours, theirs))
        assert found == [(word, pytest.approx(score, abs=1e-5)) for word, score in expected]
    found, expected = (wv.evaluate_word_analogies(datapath("questions-words.txt")) for wv in (ours, theirs))
    assert found[0] == expected[0]
    assert found[1][-1]["correct"] == expected[1][-1]["correct"]
    found, expected = (wv.evaluate_word_pairs(datapath("wordsim353.tsv")) for wv in (ours, theirs))
    assert (found[0][0], found[1][0], found[2]) == pytest.approx(
        (expected[0][0], expected[1][0], expected[2]), abs=1e-3
    )
