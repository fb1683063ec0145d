"""``allowed`` on every search."""

import numpy as np
import pytest
from scipy.sparse import csr_array

import fastvec
from fastvec import CosineIndex, InputError, KeyedVectors, UnknownWordError, cosine_topk, reference


@pytest.mark.parametrize("metric", ["cosine", "dot"])
@pytest.mark.parametrize("kind", [np.asarray, csr_array])
@pytest.mark.parametrize("allowed", [[7, 2, 2, 5], {2, 5, 7}, np.uint8([2, 5, 7]), [n in (2, 5, 7) for n in range(9)]])
def test_only_allowed_rows_are_found(rng, metric, kind, allowed):
    rows, ids = rng.normal(size=(9, 4)).astype(np.float32), np.array([2, 5, 7])
    scores, places = reference.cosine_topk(rows, rows[ids], metric=metric)
    index = CosineIndex(kind(rows), metric=metric)
    np.testing.assert_equal(index.search(rows, allowed=allowed), (scores, ids[places]))
    np.testing.assert_equal(cosine_topk(rows, kind(rows), metric=metric, allowed=allowed), (scores, ids[places]))
    expected = np.zeros((9, 9), np.float32)
    np.put_along_axis(expected, ids[places], np.where(scores >= 0.25, scores, 0), axis=1)
    np.testing.assert_array_equal(index.search_above(rows, 0.25, allowed=allowed).toarray(), expected)


def test_an_empty_filter_finds_nothing():
    assert cosine_topk(np.eye(2), np.eye(2), allowed=[])[1].shape == (2, 0)
    wv = KeyedVectors.from_matrix(["a", "b"], np.eye(2))
    assert wv.most_similar("a", allowed=[]) == wv.most_similar_cosmul("a", allowed=[]) == []


@pytest.mark.parametrize(
    ("allowed", "message"),
    [
        ([True], "mask of 1"),
        ([2], "0 to 1"),
        ([-1], "0 to 1"),
        ([0.0], "row ids"),
        ([[0]], "one list"),
        (1, "one list"),
    ],
)
def test_a_bad_filter_is_refused(allowed, message):
    with pytest.raises(InputError, match=message):
        cosine_topk([1, 0], np.eye(2), allowed=allowed)


@pytest.mark.parametrize(
    "ask",
    [
        lambda wv, **options: wv.most_similar(30, **options),
        lambda wv, **options: wv.most_similar_batch([30], **options)[0],
        lambda wv, **options: wv.most_similar_cosmul([30, 31], [32], **options),
        lambda wv, **options: wv.similar_by_word(30, **options),
        lambda wv, **options: wv.similar_by_vector(wv[30], **options),
    ],
)
def test_words_are_filtered_by_word_or_by_mask(rng, ask, monkeypatch):
    monkeypatch.setattr("fastvec.vectors.search.dense_index.MIN_BOUNDED_VALUES", 0)
    wv = KeyedVectors.from_matrix([*range(39, 0, -1), "tea"], rng.normal(size=(40, 8)))
    words = [1, 2, 3, 30, 39, "tea"]
    expected = [pair for pair in ask(wv, topn=40) if pair[0] in words][:3]
    mask = [word in words for word in wv]
    for allowed in (words, set(words), iter(words), mask, np.array(mask)):
        assert ask(wv, topn=3, allowed=allowed) == expected
    with pytest.raises(UnknownWordError):
        ask(wv, allowed=np.array([0]))
    with pytest.raises(InputError, match="list of words"):
        ask(wv, allowed="tea")


def test_all_the_scores_are_those_of_the_allowed_words():
    wv = KeyedVectors.from_matrix(["up", "left", "down"], [[0, 1], [-1, 0], [0, -1]])
    assert wv.most_similar("up", topn=None, allowed=["down", "left"]).tolist() == [0, -1]


def test_documents_are_filtered():
    index = fastvec.DocumentIndex([["tea"], ["green", "tea"], ["milk"]])
    assert index.search(["tea"], allowed=[1, 2]) == index.search(["tea"])[1:] != []
