"""A subclass that overrides one method gives unseen words a vector wherever a word is accepted."""

import numpy as np
import pytest

from fastvec import KeyedVectors, UnknownWordError

STORED = {"man": [1, 0, 0], "woman": [0, 1, 0], "king": [1, 0, 1], "queen": [0, 1, 1], "rock": [-1, -2, 0]}
UNSEEN = {"kingly": np.array([1, 0.1, 1], np.float32), "rock": np.array([9, 9, 9], np.float32)}


class Composing(KeyedVectors):
    def _unseen_vectors(self, words):
        return {word: UNSEEN[word] for word in words if word in UNSEEN}


@pytest.fixture
def wv():
    return Composing.from_matrix(list(STORED), list(STORED.values()))


@pytest.fixture
def whole():
    return KeyedVectors.from_matrix([*STORED, "kingly"], [*STORED.values(), UNSEEN["kingly"]])


@pytest.mark.parametrize(
    "ask",
    [
        lambda wv: wv["kingly"],
        lambda wv: wv[["rock", "kingly", "man"]],
        lambda wv: wv.get_vector("kingly", norm=True),
        lambda wv: wv.get_mean_vector(["kingly", "absent", "man"]),
        lambda wv: wv.most_similar("kingly"),
        lambda wv: wv.most_similar(["kingly", "woman"], "man"),
        lambda wv: wv.most_similar_cosmul(["kingly", "woman"], "man"),
        lambda wv: wv.most_similar_batch(["kingly", "rock"], 1),
        lambda wv: wv.similarity("man", "kingly"),
        lambda wv: wv.n_similarity(["kingly", "absent"], ["queen"]),
        lambda wv: wv.distances("man", ["kingly"]),
        lambda wv: wv.doesnt_match(["kingly", "king", "rock"]),
        lambda wv: wv.closer_than("kingly", "queen"),
        lambda wv: wv.rank("woman", "kingly"),
        lambda wv: wv.find_word(" kingly"),
        lambda wv: wv.vectors_for_all(["kingly", "absent", "man"], copy_vecattrs=True).vectors,
    ],
)
def test_queries_treat_it_as_a_stored_word(wv, whole, ask):
    np.testing.assert_equal(ask(wv), ask(whole))


def test_it_has_a_vector_but_no_row(wv):
    assert ("kingly" in wv, wv.has_index_for("kingly"), "absent" in wv) == (True, False, False)
    with pytest.raises(UnknownWordError, match="absent"):
        wv[["kingly", "absent"]]


def test_it_can_be_in_a_question_but_is_no_answer(wv, write):
    result = wv.evaluate_word_analogies(write("man Kingly woman queen\nwoman queen man kingly\n"))
    assert (result.accuracy, result.skipped) == (1, 1)


def test_pairs_use_it_but_not_a_word_beyond_the_restriction(wv, whole, write):
    pairs = write("kingly king 9\nman woman 5\nKINGLY queen 6\nrock man 1\nabsent man 1\n")
    assert wv.evaluate_word_pairs(pairs) == whole.evaluate_word_pairs(pairs)
    assert wv.evaluate_word_pairs(pairs, restrict_vocab=4).skipped == 2


def test_mean_vectors_use_it(wv, whole):
    sklearn = pytest.importorskip("fastvec.sklearn")
    means = [sklearn.MeanVectorizer(each).fit_transform(["absent kingly man", "absent"]) for each in (wv, whole)]
    np.testing.assert_array_equal(*means)


def test_inference_can_be_turned_off(wv):
    assert list(wv.vectors_for_all(["kingly", "man"], allow_inference=False)) == ["man"]
