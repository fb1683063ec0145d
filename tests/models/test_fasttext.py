import pickle

import numpy as np
import pytest

import fastvec
from fastvec import DivergenceError, FastText, InputError, ShapeError, Word2Vec
from fastvec.text.character_ngrams import bucket_lists

OPTIONS = {"vector_size": 16, "sample": 0, "workers": 1}
MODES = [{"sg": sg, "hs": hs, "negative": 5 * (not hs)} for sg in (0, 1) for hs in (0, 1)]
MORE = [["we", "sip", "lemonade", "thirstily"], ["they", "sip", "tea", "cold"]] * 100


@pytest.fixture
def model(drinks):
    return FastText(drinks, epochs=2, **OPTIONS)


def assert_same(one, other):
    for name in ("vectors", "vectors_vocab", "vectors_ngrams", "stored_buckets"):
        np.testing.assert_array_equal(getattr(one.wv, name), getattr(other.wv, name))
    assert one.losses == other.losses


def used_buckets(wv):
    return np.unique(bucket_lists(wv.index_to_key, wv.min_n, wv.max_n, wv.bucket)[1])


@pytest.mark.parametrize("mode", MODES, ids=str)
@pytest.mark.parametrize("run", [{}, {"workers": 2}, {"deterministic": True}], ids=str)
def test_words_with_the_same_contexts_are_nearest_and_an_unseen_form_is_near_its_word(drinks, mode, run):
    wv = FastText(drinks, **OPTIONS | mode | run).wv
    assert wv.most_similar("drink", topn=1)[0][0] == "guzzle"
    assert wv.most_similar("guzzled", topn=1)[0][0] in ("guzzle", "drink")


def test_only_the_used_buckets_are_stored(model):
    np.testing.assert_array_equal(model.wv.stored_buckets, used_buckets(model.wv))
    assert len(model.wv.vectors_ngrams) < 500


@pytest.mark.usefixtures("short_rounds")
@pytest.mark.parametrize("mode", MODES, ids=str)
def test_deterministic_training_gives_the_same_bits_on_any_threads(drinks, mode):
    assert_same(*(FastText(drinks, deterministic=True, **OPTIONS | mode | {"workers": count}) for count in (1, 3)))


def test_a_callback_changes_nothing_and_a_stopped_run_resumes(drinks, model, tmp_path):
    def stop(model):
        if len(model.losses) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        FastText(drinks, epochs=2, checkpoint=tmp_path / "run", callbacks=[stop], **OPTIONS)
    with pytest.raises(InputError, match="model 'FastText', not 'Word2Vec'"):
        Word2Vec(drinks, epochs=2, checkpoint=tmp_path / "run", **OPTIONS)
    epochs = []
    assert_same(FastText(drinks, epochs=2, checkpoint=tmp_path / "run", callbacks=[epochs.append], **OPTIONS), model)
    assert len(epochs) == 1


def test_new_words_bring_new_buckets_and_leave_the_old_vectors_until_training(model):
    words, before = list(model.wv), model.wv.vectors
    model.build_vocab(MORE, update=True)
    np.testing.assert_array_equal(model.wv.stored_buckets, used_buckets(model.wv))
    np.testing.assert_array_equal(model.wv[words], before)
    untrained = model.wv["lemonades"]
    model.train(MORE)
    assert np.linalg.norm(model.wv["lemonades"]) > 3 * np.linalg.norm(untrained)


def test_a_callback_may_add_words(drinks):
    model = FastText(drinks, epochs=2, callbacks=[lambda model: model.build_vocab(MORE, update=True)], **OPTIONS)
    np.testing.assert_array_equal(model.wv.stored_buckets, used_buckets(model.wv))
    assert model.wv.has_index_for("sip")
    assert model.losses[1] < model.losses[0]


def test_a_model_that_stores_every_bucket_trains_on_alike(drinks):
    some, every = (FastText(drinks, bucket=5000, epochs=1, **OPTIONS) for _ in range(2))
    table = np.zeros((5000, 16), np.float32)
    table[some.wv.stored_buckets] = some.wv.vectors_ngrams
    every.wv._hold_subwords(every.wv.vocabulary, every.wv._subwords._replace(vectors_ngrams=table, buckets=None))
    for model in (some, every):
        model.train(drinks)
    np.testing.assert_array_equal(some.wv.vectors, every.wv.vectors)
    assert len(every.wv.vectors_ngrams) == 5000


def test_frozen_words_keep_their_vectors_though_their_ngrams_learn(drinks, model):
    other = FastText(**OPTIONS, min_n=1)
    other.build_vocab(drinks)
    other.start_from(model.wv, freeze=["drink"])
    np.testing.assert_array_equal(other.wv.vectors, model.wv.vectors)
    other.train(drinks)
    np.testing.assert_array_equal(other.wv["drink"], model.wv["drink"])
    assert not np.allclose(other.wv["drive"], model.wv["drive"])


def test_a_run_that_diverges_leaves_the_model_as_it_was(drinks, model):
    before = pickle.loads(pickle.dumps(model))
    with pytest.raises(DivergenceError, match="alpha"):
        model.train(drinks, start_alpha=50)
    assert_same(model, before)


def test_a_saved_or_pickled_model_trains_on_alike(drinks, model, tmp_path):
    model.save(tmp_path / "model")
    copies = fastvec.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))
    for each in (model, *copies):
        each.train(drinks)
        assert_same(each, model)


@pytest.mark.parametrize("options", [{"max_n": 0}, {"bucket": 0}])
def test_ngrams_can_be_turned_off(drinks, options):
    wv = FastText(drinks, **OPTIONS, **options).wv
    assert "guzzled" not in wv
    np.testing.assert_array_equal(wv.vectors, wv.vectors_vocab)


def test_integers_have_no_ngrams():
    assert not len(FastText([[1001, 1002, 1003]] * 50, **OPTIONS).wv.vectors_ngrams)


def test_scores_and_predictions_use_the_composed_vectors(drinks):
    model, plain = FastText(drinks, hs=1, negative=2, **OPTIONS), Word2Vec(hs=1, negative=2, **OPTIONS)
    plain.build_vocab(drinks)
    plain.start_from(model.wv)
    plain._layer = model._layer
    np.testing.assert_array_equal(model.score(drinks[:9]), plain.score(drinks[:9]))
    assert model.predict_output_word(["drink"]) == plain.predict_output_word(["drink"])


@pytest.mark.parametrize(
    ("options", "message"),
    [({"min_n": 4, "max_n": 3}, "min_n=4 is above"), ({"bucket": -1}, "bucket"), ({"word_ngrams": 0}, "max_n=0")],
)
def test_bad_settings_are_refused_before_the_text_is_read(options, message):
    with pytest.raises(InputError, match=message):
        FastText(corpus_file="missing.txt", **options)


def test_changed_ngram_settings_are_refused(drinks, model):
    model.max_n = 5
    with pytest.raises(ShapeError, match="max_n"):
        model.train(drinks)


@pytest.mark.parametrize("name", ["vectors_vocab_lockf", "vectors_ngrams_lockf"])
def test_gensims_ways_to_freeze_rows_are_refused_and_not_ignored(name):
    wv = FastText().wv
    with pytest.raises(InputError, match="set vectors_lockf"):
        setattr(wv, name, np.zeros(1))
    with pytest.raises(ValueError, match="read-only"):
        getattr(wv, name)[0] = 0


def test_a_known_word_in_capitals_is_that_word():
    wv = fastvec.FastText(fastvec.Corpus.from_texts(["tea in France", "cars in Spain"] * 50), vector_size=8).wv
    assert np.array_equal(wv["FRANCE"], wv["france"])
    assert wv.most_similar("France") == wv.most_similar("france")
