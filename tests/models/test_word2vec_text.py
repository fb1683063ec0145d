"""More text reaches a word2vec model in the form of its own, whichever way it is given."""

import copy

import numpy as np
import pytest

from fastvec import Corpus, InputError, KeyedVectors, LineSentence, Phrases, Word2Vec

CITIES = [["we", "love", "new", "york"], ["new", "york", "is", "big"], ["they", "love", "big", "rome"]] * 20
OPTIONS = {"hs": 1, "negative": 5, "vector_size": 8, "sample": 0, "epochs": 1, "workers": 1}
BASKETS = [[10, 20, 30], [20, -40, 0]] * 10


def as_strings(sentences):
    return [list(map(str, sentence)) for sentence in sentences]


def as_integers(sentences):
    return [list(map(int, sentence)) for sentence in sentences]


def assert_same(model, other):
    assert model.wv.index_to_key == other.wv.index_to_key
    np.testing.assert_array_equal(model.wv.expandos["count"], other.wv.expandos["count"])
    np.testing.assert_array_equal(model.wv.vectors, other.wv.vectors)


@pytest.fixture
def phrases():
    return Phrases([["new", "york"]] * 9 + [["other"]] * 9, scoring="npmi")


@pytest.mark.parametrize("update", [False, True])
@pytest.mark.parametrize("form", ["lists", "generator", "lines", "corpus", "file", "joined lists"])
@pytest.mark.parametrize("tokenizer", ["words", str.split], ids=["words", "function"])
def test_training_on_joins_the_models_phrases(phrases, write, form, update, tokenizer):
    path = write("\n".join(map(" ".join, CITIES)))
    joined = phrases[Corpus.from_files(path, tokenizer=tokenizer)]
    model, expected = Word2Vec(joined, **OPTIONS), Word2Vec(joined, **OPTIONS)
    sources = {"lists": CITIES, "generator": iter(CITIES), "lines": LineSentence(path), "joined lists": list(joined)}
    sources["corpus"] = Corpus.from_tokens(CITIES)
    given = {"corpus_file": path} if form == "file" else {"corpus_iterable": sources[form]}
    if update:
        model.build_vocab(**given, update=True)
        expected.build_vocab(joined, update=True)
    assert model.train(**given) == expected.train(joined) == (200, 200)
    assert "york" not in model.wv
    assert_same(model, expected)


def test_scores_and_predictions_join_the_models_phrases(phrases):
    model = Word2Vec(phrases[CITIES], **OPTIONS)
    assert model.score([["love", "new", "york"]]) == model.score([["love", "new_york"]]) < 0
    assert model.predict_output_word(["new", "york"]) == model.predict_output_word(["new_york"])
    with pytest.raises(InputError, match="from_texts"):
        model.train(["we love new york"])


def test_an_update_leaves_out_what_the_corpus_leaves_out(phrases):
    model = Word2Vec(phrases[CITIES], **OPTIONS)
    model.build_vocab(Corpus.from_tokens([["new", "york", "a"]] * 9 + [["b", "a"]] * 6, min_count=7), update=True)
    assert ("a" in model.wv, "b" in model.wv) == (True, False)


@pytest.mark.parametrize(("own", "other"), [(as_integers, as_strings), (as_strings, as_integers)])
def test_item_ids_are_the_same_as_integers_and_as_strings(own, other):
    model, more = Word2Vec(own(BASKETS), **OPTIONS), BASKETS + [[10, 50]] * 6
    expected, mixed = copy.deepcopy(model), copy.deepcopy(model)
    for each, text in [(model, other(more)), (expected, own(more)), (mixed, own(more[:23]) + other(more[23:]))]:
        each.build_vocab(text, update=True)
        each.train(text)
    assert model.wv.index_to_key == own([[20, 10, 30, -40, 0, 50]])[0]
    assert_same(model, expected)
    assert_same(mixed, expected)
    np.testing.assert_array_equal(model.score(other(more)), model.score(own(more)))

    model.build_vocab_from_freq({60: 3, "60": 3, other([[50]])[0][0]: 1}, update=True)
    assert model.wv.expandos["count"][-2:].tolist() == [7, 6]
    model.start_from(KeyedVectors.from_matrix(other([[10]])[0], np.ones((1, 8))), freeze=other([[10]])[0])
    model.train(more)
    assert (model.wv[own([[10]])[0]] == 1).all()


def test_a_file_of_ids_trains_a_model_of_integers_and_its_phrases(write):
    model = Word2Vec(Phrases([[10, 20]] * 9 + [[0]] * 9, scoring="npmi")[BASKETS], **OPTIONS)
    words, path = list(model.wv.index_to_key), write("10 20 30\n20 -40 0\n" * 10)
    model.build_vocab(corpus_file=path, update=True)
    assert (model.wv.index_to_key, model.train(LineSentence(path))) == (words, (50, 50))
    assert model.predict_output_word(["10", "20", "30"]) == model.predict_output_word(["10_20", 30])


def test_ids_that_only_look_alike_stay_apart():
    model = Word2Vec([[7, 8]] * 5, **OPTIONS)
    model.build_vocab([["007", "+7", "٧"]] * 5, update=True)
    assert model.wv.index_to_key == [7, 8, "007", "+7", "٧"]
    both = Word2Vec([[7, "8"]] * 5, **OPTIONS)
    both.build_vocab([["7", 8]] * 5, update=True)
    assert both.wv.index_to_key == [7, "8", "7", 8]
