"""Nothing shares state by accident."""

import copy
import json
import operator
import pickle
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from fastvec import NNLM, Corpus, KeyedVectors, bag_of_words


@pytest.mark.parametrize(
    "change",
    [
        lambda wv: wv.index_to_key.sort(),
        lambda wv: wv.index_to_key.reverse(),
        lambda wv: wv.index_to_key.append("x"),
        lambda wv: random.Random(0).shuffle(wv.index_to_key),
        lambda wv: operator.iadd(wv.index_to_key, ["x"]),
        lambda wv: wv.key_to_index.pop("to"),
        lambda wv: wv.key_to_index.update(x=0),
        lambda wv: operator.setitem(wv.key_to_index, "to", 1),
    ],
)
def test_the_words_cannot_be_parted_from_their_vectors(change):
    corpus = Corpus.from_texts(["to be or not to be"])
    wv = KeyedVectors.from_matrix(corpus.vocabulary, np.eye(4))
    with pytest.raises(TypeError, match="read-only"):
        change(wv)
    assert wv.index_to_key == corpus.vocabulary.words == ["to", "be", "or", "not"]
    assert wv.key_to_index == corpus.vocabulary.index == {"to": 0, "be": 1, "or": 2, "not": 3}


def test_the_words_follow_additions_and_their_copies_are_plain():
    wv = KeyedVectors.from_matrix(["a"], [[1]])
    for word in "bc":
        assert len(wv.index_to_key) == len(wv.key_to_index) == len(wv)
        wv[word] = [2]
    assert json.dumps([wv.index_to_key, wv.key_to_index]) == '[["a", "b", "c"], {"a": 0, "b": 1, "c": 2}]'
    for clone in (copy.copy, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))):
        assert (type(clone(wv.index_to_key)), type(clone(wv.key_to_index))) == (list, dict)


def test_a_copy_has_its_own_vectors_lockf():
    wv = KeyedVectors.from_matrix(["a"], [[1]])
    copy.copy(wv).vectors_lockf[0] = 0
    assert wv.vectors_lockf[0] == 1


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_scores_that_overlap_leave_blas_as_it_was(drinks):
    model = NNLM(drinks[:99], vector_size=4, hidden_size=4, epochs=1)
    first_is_in, second_is_in = threading.Event(), threading.Event()

    def sentence(arrive, wait):
        arrive.set()
        wait()
        yield "we"

    if (before := blas_threads()) <= {1}:
        pytest.skip("BLAS has only one thread here.")
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(model.score, sentence(first_is_in, second_is_in.wait))
        first_is_in.wait()
        assert model.score(sentence(second_is_in, first.result)) == first.result()
        assert blas_threads() == before


@pytest.mark.parametrize("copied", [lambda corpus: corpus, copy.deepcopy], ids=["original", "copy"])
def test_a_corpus_words_cannot_be_scrambled(copied):
    corpus = copied(Corpus.from_texts(["to be or not to be"], min_count=2))
    for change in (corpus.vocabulary.words.sort, corpus.vocabulary.index.clear, bag_of_words(corpus).terms.sort):
        with pytest.raises(TypeError, match="read-only"):
            change()
    assert list(corpus) == [["to", "be", "or", "not", "to", "be"]]
