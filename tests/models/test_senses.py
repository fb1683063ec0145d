import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastvec
from fastvec import Corpus, InputError, KeyedVectors, Senses, UnknownWordError, Word2Vec
from fastvec.cli import main
from fastvec.models import sense_clusters
from fastvec.reference import senses as reference


@given(st.lists(st.lists(st.integers(0, 7), max_size=26), min_size=1, max_size=3), st.sampled_from([2, 17]))
def test_contexts_match_the_reference(float_isa, documents, width):
    rng = np.random.default_rng(0)
    vectors, counts = rng.normal(size=(7, width)).astype(np.float32) + 1, 10 ** np.arange(7)
    word_of, ids = np.int32([*range(7), -1]), np.concatenate(documents).astype(np.int32)
    bounds = np.cumsum([0, *map(len, documents)])
    actual = sense_clusters.Contexts(vectors, counts).at(ids, word_of, bounds, np.arange(len(ids)))
    expected = [
        reference.context(word_of[words].tolist(), at, vectors, counts)
        for words in documents
        for at in range(len(words))
    ]
    np.testing.assert_allclose(actual[:, :width], np.reshape(expected, (-1, width)), atol=1e-3)


def test_clusters_match_the_reference(rng, monkeypatch):
    monkeypatch.setattr(sense_clusters, "LEAST_CONTEXTS", 12)
    topics, sizes = rng.normal(size=(12, 3, 24)), rng.integers(40, 120, 12)
    contexts, own = (
        np.zeros((12, 120, 24), np.float32),
        sense_clusters.units(topics[:, :2].sum(axis=1)).astype(np.float32),
    )
    for word, size in enumerate(sizes):
        contexts[word, :size] = sense_clusters.units(
            topics[word, rng.integers(word % 3 + 1, size=size)] + rng.normal(size=(size, 24))
        )
    centres, counts = sense_clusters.senses(contexts, own)
    limits = sense_clusters.JOINING_COSINE, sense_clusters.LEAST_LEANING, sense_clusters.LEAST_CONTEXTS
    for word, size in enumerate(sizes):
        expected = reference.senses(contexts[word, :size], own[word], *limits)
        assert counts[word][counts[word] > 0].tolist() == list(map(len, expected))
        sums = np.array([each.sum(axis=0) for each in expected])
        np.testing.assert_allclose(centres[word][counts[word] > 0], sense_clusters.units(sums), atol=1e-5)
    assert set(np.count_nonzero(counts, axis=1)) >= {1, 2}


@pytest.fixture(scope="module")
def text():
    """Twelve topics of twenty words. "bank" is in the first, and half as often in the second."""
    rng = np.random.default_rng(0)
    lines = [[f"t{topic}w{word}" for word in rng.integers(20, size=8)] for topic in rng.integers(12, size=4000)]
    chances = {"t0w": 0.6, "t1w": 0.3}
    return [[*line[:4], "bank", *line[4:]] if rng.random() < chances.get(line[0][:3], 0) else line for line in lines]


@pytest.fixture(scope="module")
def senses(text):
    return Senses(Word2Vec(text, vector_size=24, sg=1, sample=0, workers=1), text)


def test_a_word_of_two_topics_has_two_senses_and_the_others_one(senses, text):
    first, second = senses["bank"]
    assert (first.name, second.name, first.share + second.share) == ("bank#1", "bank#2", pytest.approx(1))
    assert {word[:3] for word in first.nearest} == {"t0w"}
    assert {word[:3] for word in second.nearest} == {"t1w"}
    assert repr(senses) == "<Senses: 1 of 241 words have several>"
    assert senses["t5w1"][0][:2] == ("t5w1", 1)
    names = {"t0w": "bank#1", "t1w": "bank#2"}
    tagged = senses.tag(text)
    assert list(tagged) == [[names[line[0][:3]] if word == "bank" else word for word in line] for line in text]
    assert "bank" not in tagged.vocabulary
    assert Word2Vec(tagged, vector_size=24, sg=1, sample=0).wv.most_similar("bank#2")[0][0].startswith("t1w")
    with pytest.raises(InputError, match="tagged"):
        senses.tag(tagged)


def test_the_plot_names_each_sense(senses):
    labels = {label.get_text() for label in senses.plot(["bank", "t5w1"]).axes[0].texts}
    assert labels >= {"bank#1", "bank#2", "t5w1", *senses["bank"][1].nearest}


@pytest.mark.parametrize(
    ("context", "name"),
    [("T1W3, bank!", "bank#2"), (["t1w3"], "bank#2"), ("t0w1", "bank#1"), ("zzz", "bank#1"), ([], "bank#1")],
)
def test_choose(senses, context, name):
    assert senses.choose("bank", context).name == name


def test_senses_are_the_same_after_storing_and_on_any_threads(senses, text, tmp_path):
    senses.save(tmp_path / "senses")
    for other in (
        fastvec.load(tmp_path / "senses"),
        pickle.loads(pickle.dumps(senses)),
        Senses(senses.wv, text, workers=3),
    ):
        assert other["bank"] == senses["bank"]
        assert list(other.tag(text[:200])) == list(senses.tag(text[:200]))


def test_bad_input(senses, text):
    with pytest.raises(UnknownWordError, match="'bank'"):
        senses.choose("bankk", "t1w3")
    with pytest.raises(InputError, match="shares fewer than two words"):
        Senses(senses.wv, ["nothing known"])
    assert list(senses.tag(["unknown words", ""])) == [["unknown", "words"], []]
    assert len(Senses(KeyedVectors.from_matrix(["a", "b"], np.eye(2)), Corpus.from_texts(["a b"]))["a"]) == 1


def test_the_command(senses, text, write, tmp_path, capsys):
    senses.wv.save_word2vec_format(vectors := tmp_path / "vectors.txt")
    path, folder = write("\n".join(map(" ".join, text))), tmp_path / "senses"
    for arguments in ([vectors, "--text", path], [vectors, "--text", path, "-o", folder], [folder]):
        with pytest.raises(SystemExit):
            main(["senses", *map(str, arguments), "bank", "--json"])
        assert [json.loads(line)["name"] for line in capsys.readouterr().out.splitlines()] == ["bank#1", "bank#2"]
