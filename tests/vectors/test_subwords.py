"""Vectors that are composed from only the buckets in use."""

import pickle

import numpy as np
import pytest

import fastvec
from fastvec import FastTextKeyedVectors, KeyedVectors, UnknownWordError, Vocabulary, reference
from fastvec.text.character_ngrams import bucket_lists
from fastvec.vectors.composing import Subwords

WORDS = ["drink", "drank", "tea", "北京大学", 7, "</s>"]
UNSEEN = ["drinks", "teapot", "北京大"]
SIZES = 2, 4, 5000


def composing(width=5, tokenizer=None):
    rng, buckets = np.random.default_rng(0), np.unique(bucket_lists(WORDS, *SIZES)[1])
    own, ngrams = (rng.standard_normal((len(rows), width), np.float32) for rows in (WORDS, buckets))
    vocabulary = Vocabulary(WORDS, np.arange(len(WORDS)))
    return FastTextKeyedVectors._composing(vocabulary, Subwords(*SIZES, own, ngrams, buckets), tokenizer)


def assert_as_reference(wv, words):
    ngrams = np.zeros((wv.bucket, wv.vector_size))
    ngrams[wv.stored_buckets] = wv.vectors_ngrams
    own = dict(zip(wv, wv.vectors_vocab, strict=True))
    expected = [reference.character_ngrams.composed(word, own.get(word), ngrams, *SIZES[:2]) for word in words]
    np.testing.assert_allclose(wv[words], expected, atol=1e-6)


@pytest.mark.parametrize("width", [1, 5, 64, 301])
def test_vectors_equal_the_reference_alone_or_in_any_batch(width, monkeypatch):
    wv = composing(width)
    assert_as_reference(wv, WORDS + UNSEEN)
    alone = [wv[word] for word in WORDS + UNSEEN]
    monkeypatch.setattr("fastvec.vectors.composing.WORDS_PER_TASK", 2)
    np.testing.assert_array_equal(np.vstack([wv.vectors, wv[UNSEEN]]), alone)


@pytest.mark.parametrize("word", ["xyzzy", "", 8])
def test_a_word_with_no_trained_ngram_is_unknown(word):
    assert word not in composing()
    with pytest.raises(UnknownWordError):
        composing()[word]


def test_an_unseen_word_is_spelled_as_the_text_was():
    wv = composing(tokenizer=fastvec.Corpus.from_texts(["tea"]).tokenizer)
    np.testing.assert_array_equal(wv["DRINKS"], wv["drinks"])


def test_a_sentence_s_vector_has_its_unseen_words():
    wv = composing()
    expected = (wv.get_vector("tea", norm=True) + wv.get_vector("drinks", norm=True)) / 2
    np.testing.assert_allclose(wv.get_sentence_vector(["tea", "drinks"]), expected, atol=1e-6)


def test_a_vector_that_is_set_changes_only_that_word_s_own_row():
    wv, before = composing(), composing()
    wv[["tea", "teas"]] = np.eye(2, 5)
    assert_as_reference(wv, [*WORDS, "teas", *UNSEEN])
    np.testing.assert_array_equal(wv[["tea", "teas"]], np.eye(2, 5))
    np.testing.assert_array_equal(wv.vectors_vocab[:2], before.vectors_vocab[:2])
    np.testing.assert_array_equal(wv[UNSEEN], before[UNSEEN])


def test_folders_and_pickles_keep_the_ngrams(tmp_path):
    wv = composing()
    wv["milk"] = np.ones(5)
    wv.save(tmp_path / "wv")
    for again in fastvec.load(tmp_path / "wv"), KeyedVectors.load(tmp_path / "wv"), pickle.loads(pickle.dumps(wv)):
        np.testing.assert_array_equal(again[[*wv, *UNSEEN]], wv[[*wv, *UNSEEN]])
    assert b"fastvec.vectors" not in pickle.dumps(wv)
    limited = KeyedVectors.load(tmp_path / "wv", limit=3)
    assert list(limited) == WORDS[:2:-1]
    assert_as_reference(limited, WORDS + UNSEEN)
