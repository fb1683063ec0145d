"""gensim's names mean what gensim's do."""

import copy

import numpy as np
import pytest

from fastvec import CallbackAny2Vec, Corpus, DivergenceError, InputError, Word2Vec

OPTIONS = {"vector_size": 8, "epochs": 1, "workers": 1}


@pytest.fixture
def classes():
    return Word2Vec, pytest.importorskip("gensim.models").Word2Vec


@pytest.mark.parametrize("sample", [1e-2, 100])
def test_subsampling_goes_by_the_latest_text_that_counted_a_word(classes, drinks, sample):
    more, used = [["we", "sip", "tea", f"cup{line % 50}"] for line in range(300)], []
    for kind in classes:
        model = kind(drinks, sample=sample, **OPTIONS)
        model.build_vocab(more, update=True)
        used.append([model.train(text, total_examples=len(text), epochs=20)[0] for text in (more, drinks)])
    assert used[0] == pytest.approx(used[1], rel=0.02)


def test_the_tokens_that_train_reports_are_those_that_it_trains_on(drinks):
    model = Word2Vec(drinks, sample=1e-2, **OPTIONS)
    model.build_vocab(more := [["we", "sip"] * 5000], update=True)
    used, _ = model.train(more)
    assert used == pytest.approx(1614, abs=1)
    assert model.get_latest_training_loss() / model.losses[-1] == pytest.approx(used, rel=0.1)
    assert model.train(Corpus.from_tokens(more, vocabulary=["we"]))[0] == used


def test_a_calls_options_are_remembered(classes, drinks):
    for kind in classes:
        model = kind(**OPTIONS)
        model.build_vocab(drinks, min_count=2)
        model.build_vocab(drinks, min_count=3, update=True)
        model.train(drinks, total_examples=len(drinks), epochs=2, start_alpha=0.01, end_alpha=0.002)
        assert (model.min_count, model.epochs, model.alpha, model.min_alpha) == (2, 2, 0.01, 0.002)


def test_the_options_of_a_call_that_failed_are_forgotten(drinks):
    model = Word2Vec(drinks, sample=0, alpha=0.03, **OPTIONS)
    with pytest.raises(DivergenceError):
        model.train(drinks, start_alpha=1e30, epochs=3)
    assert (model.alpha, model.epochs) == (0.03, 1)


@pytest.mark.parametrize("batch", [[["other", "words"]], [], [[]], [["we"], ["other"]]], ids=str)
def test_a_batch_with_nothing_to_learn_is_no_error(classes, drinks, batch):
    ours, theirs = (kind(drinks, sample=0, **OPTIONS) for kind in classes)
    before = ours.wv.vectors, list(ours.losses)
    assert ours.train(batch, epochs=2) == theirs.train(batch, total_examples=1, epochs=2)
    np.testing.assert_equal((ours.wv.vectors, ours.losses), before)


def test_a_used_up_generator_is_an_error(drinks):
    model = Word2Vec(once := iter(drinks), **OPTIONS)
    with pytest.raises(InputError, match="no words"):
        model.train(once)


@pytest.mark.parametrize("options", [{"sg": 0}, {"sg": 1}, {"deterministic": True}], ids=str)
@pytest.mark.parametrize("in_place", [False, True])
def test_vectors_lockf_that_a_callback_sets_holds_from_the_next_epoch(drinks, options, in_place):
    model, seen = Word2Vec(**OPTIONS | options), []
    model.build_vocab(drinks)
    model.wv.vectors_lockf = np.ones(len(model.wv), np.float32)

    def lock_in_the_second_epoch(model):
        seen.append(model.wv[["tea", "beer"]])
        lockf = model.wv.vectors_lockf if in_place else np.ones(len(model.wv))
        lockf[model.wv.get_index("tea")] = len(seen) != 1
        model.wv.vectors_lockf = lockf

    model.train(drinks, epochs=3, callbacks=[lock_in_the_second_epoch])
    assert np.diff(seen, axis=0).any(axis=2).tolist() == [[False, True], [True, True]]


def test_a_rate_that_a_callback_sets_holds_at_once(classes, drinks):
    class Brake(CallbackAny2Vec):
        def on_epoch_end(self, model):
            seen.append(model.wv.vectors.copy())
            model.alpha = model.min_alpha = 1e-20

    for kind in classes:
        seen = []
        kind(drinks, callbacks=[Brake()], **OPTIONS | {"epochs": 2})
        np.testing.assert_array_equal(*seen)


def test_weights_that_a_callback_keeps_do_not_change_afterwards(drinks):
    kept, copies = [], []

    def keep(model):
        kept.append((model.syn1, model.syn1neg, copy.copy(model)))
        copies.append((model.syn1.copy(), model.syn1neg.copy()) * 2)

    Word2Vec(drinks, hs=1, negative=5, callbacks=[keep], **OPTIONS | {"epochs": 2})
    np.testing.assert_equal([(syn1, syn1neg, twin.syn1, twin.syn1neg) for syn1, syn1neg, twin in kept], copies)


def test_what_a_callback_has_set_holds_in_a_resumed_run(drinks, tmp_path):
    def hold_back(model):
        if len(model.losses) == 1:
            model.wv.vectors_lockf, model.alpha = np.full(1, 0.5), 0.01

    options = OPTIONS | {"epochs": 3}
    whole = Word2Vec(drinks, callbacks=[hold_back], **options)
    options["checkpoint"] = tmp_path / "run"
    with pytest.raises(ZeroDivisionError):
        Word2Vec(drinks, callbacks=[hold_back, lambda model: 1 / (2 - len(model.losses))], **options)
    np.testing.assert_array_equal(Word2Vec(drinks, callbacks=[hold_back], **options).wv.vectors, whole.wv.vectors)
