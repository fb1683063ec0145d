"""A small batch on a large model trains only the rows that it can touch."""

import copy
import pickle
import tracemalloc

import numpy as np
import pytest

import fastvec
from benchmarks import planted
from fastvec import DivergenceError, Word2Vec
from fastvec.training.windows import batches

WORDS = 50_000
TREE = {"hs": 1, "negative": 0}
BATCH = np.random.default_rng(0).integers(WORDS, size=(10, 20)).tolist()


def large(**options):
    model = Word2Vec(**{"vector_size": 32, "min_count": 1, "workers": 1} | options)
    model.build_vocab_from_freq({word: 10 + 10**6 // (word + 100) for word in range(WORDS)})
    return model


def weights(model):
    return [model.wv.vectors, model.syn1, model.syn1neg]


@pytest.fixture
def whole(monkeypatch):
    """Makes every later call train copies of all the rows."""
    return lambda: monkeypatch.setattr(batches, "LEAST_MODEL_WORDS", 2**31)


@pytest.mark.parametrize("options", [{"sg": 0}, {"sg": 1}, {"deterministic": True}], ids=str)
def test_on_the_tree_it_gives_the_bits_of_the_whole_model(whole, options):
    def trained():
        model = large(**TREE, **options)
        model.wv.vectors_lockf = np.linspace(0, 1, WORDS, dtype=np.float32)
        model.train(BATCH)
        model.build_vocab(BATCH[:3] * 2 + [["new", 5]], update=True)
        counts = model.train([*BATCH[:5], ["new", 5]])
        return [*weights(model), model.losses, counts]

    small = trained()
    whole()
    for actual, expected in zip(small, trained(), strict=True):
        np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("options", [{"sg": 0}, {"sg": 1}, {"sg": 1, "deterministic": True}], ids=str)
def test_with_noise_many_batches_learn_as_well(whole, options):
    text = planted.topics(6000, share=0.3)

    def score():
        model = large(sample=0, **options)
        for start in range(0, 6000, 200):
            model.train(text.sentences[start : start + 200], epochs=2, end_alpha=model.alpha / 2)
        return text.score(range(200), model.wv[list(range(200))]), np.mean(model.losses[-10:])

    (small, small_loss), _, (expected, loss) = score(), whole(), score()
    assert small > expected - 0.06 > 0.55
    assert small_loss == pytest.approx(loss, rel=0.03)


def test_noise_follows_the_counts_of_the_whole_model():
    model = large()
    batch = batches.small_batch(model._snapshot(), np.arange(5, dtype=np.int32), 10_000)
    expected = model.wv.vocabulary.counts**0.75
    for cut in (100, 1000, 20_000):
        share = batch.noise.shares[batch.rows.outputs < cut].sum()
        assert share == pytest.approx(expected[:cut].sum() / expected.sum(), abs=0.01)


@pytest.mark.parametrize("options", [{}, TREE], ids=str)
def test_its_memory_does_not_grow_with_the_model(options):
    model = large(vector_size=256, **options)
    model.train(BATCH)
    tracemalloc.start()
    model.train(BATCH, epochs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < model.wv.vectors.nbytes / 4


def test_it_changes_nothing_that_was_handed_out_and_queries_see_it(tmp_path):
    model = large(hs=1, negative=5)
    model.train(BATCH)
    model.save(tmp_path / "model")
    for each in (model, fastvec.load(tmp_path / "model")):
        each.train(BATCH)
        twin, held, nearest = copy.copy(each), weights(each), each.wv.most_similar(BATCH[0][0])
        before = pickle.dumps([held, weights(twin)])
        each.train(BATCH, start_alpha=0.2)
        assert pickle.dumps([held, weights(twin)]) == before
        assert not any(map(np.array_equal, held, weights(each)))
        assert each.wv.most_similar(BATCH[0][0]) != nearest
    fastvec.Word2Vec.load(tmp_path / "model", mmap=None)


def test_divergence_puts_back_what_callbacks_had_seen():
    model = large()
    model.train(BATCH)
    before = [matrix.copy() for matrix in weights(model)]
    with pytest.raises(DivergenceError):
        model.train(BATCH * 5, callbacks=[lambda model: setattr(model, "alpha", 1e30)])
    assert all(map(np.array_equal, before, weights(model)))


def test_a_callback_may_set_vectors_and_count_more_text():
    model, word = large(sample=0), BATCH[0][0]

    def change(model):
        model.wv[word] = np.full(32, 0.5)
        model.build_vocab([[f"new{len(model.losses)}", word]], update=True)

    model.train(BATCH, epochs=2, callbacks=[change])
    assert model.wv[word].tolist() == [0.5] * 32
    model.train([["new1", "new2"]] * 9)
    assert len(model.syn1neg) == WORDS + 2


def test_it_resumes_from_a_checkpoint_with_the_same_bits(tmp_path):
    def stop(model):
        if len(model.losses) == 3:
            raise InterruptedError

    stopped, unbroken = large(), large()
    with pytest.raises(InterruptedError):
        stopped.train(BATCH, checkpoint=tmp_path / "run", callbacks=[stop])
    stopped.train(BATCH, checkpoint=tmp_path / "run")
    unbroken.train(BATCH)
    assert all(map(np.array_equal, weights(stopped), weights(unbroken)))
