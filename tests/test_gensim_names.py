"""The rest of what gensim's programs call gives gensim's results."""

import json
import os
import tempfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastvec
from fastvec import KeyedVectors, Word2Vec

gensim = pytest.importorskip("gensim")


@pytest.fixture
def both(rng):
    words, matrix = [f"w{number}" for number in range(30)], rng.normal(size=(30, 6)).astype(np.float32)
    own, theirs = KeyedVectors(6, count=30), gensim.models.KeyedVectors(6)
    for wv in (own, theirs):
        wv.add_vectors(words, matrix)
        wv.fill_norms()
    return own, theirs


def assert_close(actual, expected):
    np.testing.assert_equal(type(actual) is list, type(expected) is list)
    if isinstance(expected, list):
        assert [pytest.approx(tuple(pair), abs=1e-5) for pair in expected] == actual
    else:
        np.testing.assert_allclose(actual, expected, atol=1e-5)


@pytest.mark.parametrize(
    "ask",
    [
        lambda wv: wv.norms,
        lambda wv: wv.similarity("w1", "w2").round(2),
        lambda wv: wv.distance("w1", "w2").round(2),
        lambda wv: wv.most_similar("w9", clip_start=5, clip_end=20),
        lambda wv: wv.most_similar(["w9"], None, None, 5, 20),
        lambda wv: wv.most_similar("w9", clip_start=5, restrict_vocab=8),
        lambda wv: wv.rank_by_centrality(["w1", "w7", "none", "w3"]),
        lambda wv: wv.rank_by_centrality(["w1", "w7", "w3"], use_norm=False),
        lambda wv: wv.wmdistance(["w1", "w2", "w1", "none"], ["w2", "w8", "w9"]),
        lambda wv: wv.wmdistance(["w1", "w2"], ["w3"], norm=False),
        lambda wv: wv.wmdistance(["w1"], ["none"]),
    ],
)
def test_queries(both, ask):
    assert_close(*map(ask, both))


def test_a_similarity_is_still_a_float_and_init_sims_normalises(both):
    own, theirs = both
    assert json.loads(json.dumps(own.similarity("w1", "w2"))) == own.similarity("w1", "w2")
    own.init_sims(replace=True)
    assert_close(own.vectors, theirs.get_normed_vectors())


@given(st.text(st.sampled_from("aB_1 é.ßΣ中'²"), max_size=30), st.booleans())
def test_simple_preprocess(text, deacc):
    expected = gensim.utils.simple_preprocess(text, deacc, 2, 5)
    assert (
        fastvec.simple_preprocess(text, deacc, 2, 5)
        == fastvec.simple_preprocess(text.encode(), deacc, 2, 5)
        == expected
    )


def test_simple_preprocess_keeps_marks_in_their_words():
    assert fastvec.simple_preprocess("Vie\u0323\u0302t हिन्दी") == ["việt", "हिन्दी"]


def test_corpora(write, tmp_path):
    path = write("a b c d e\nf g", "texts/b.txt")
    write("h i\n\nj k l\nm", "texts/a.txt")
    assert list(fastvec.Text8Corpus(path, 3)) == [["a", "b", "c"], ["d", "e", "f"], ["g"]]
    for options in ({}, {"max_sentence_length": 2, "limit": 3}):
        expected = list(gensim.models.word2vec.PathLineSentences(str(tmp_path / "texts"), **options))
        assert list(fastvec.PathLineSentences(tmp_path / "texts", **options)) == expected
    assert fastvec.ENGLISH_CONNECTOR_WORDS == gensim.models.phrases.ENGLISH_CONNECTOR_WORDS


@pytest.mark.parametrize("kind", [Word2Vec, fastvec.FastText])
def test_reset_from_trains_as_build_vocab_does(drinks, kind):
    other, model = kind(drinks, vector_size=4, epochs=1), kind(vector_size=8, workers=1)
    before = other.wv.vectors.copy()
    model.reset_from(other)
    model.train(drinks, total_examples=other.corpus_count)
    np.testing.assert_array_equal(model.wv.vectors, kind(drinks, vector_size=8, workers=1).wv.vectors)
    np.testing.assert_array_equal(other.wv.vectors, before)


def test_vocabulary_options_and_saving_over_a_temporary_file(drinks, tmp_path):
    model = Word2Vec(max_vocab_size=4)
    model.build_vocab(drinks, sample=0)
    assert (set(model.wv), model.sample) == ({"i", "we", "you", "they"}, 0)
    with tempfile.NamedTemporaryFile(dir=tmp_path, delete=False) as file:
        model.save(file.name)
    model.save(file.name)
    opened = fastvec.load(file.name)
    with pytest.raises(fastvec.InputError, match="holds a Word2Vec"):
        model.wv.save(file.name)
    os.truncate(file.name, 500)
    with pytest.raises(fastvec.SavedFolderError, match="damaged"):
        Word2Vec.load(file.name)
    os.remove(file.name)
    assert (opened.max_vocab_size, opened.wv.vectors.tolist()) == (4, model.wv.vectors.tolist())
