import copy
import io
import pickle
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import joblib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastvec
from fastvec import InputError, KeyedVectors, LineSentence, NotReadyError, Word2Vec
from fastvec.reference import word2vec as reference
from fastvec.training.huffman import HuffmanTree

losses = pytest.mark.parametrize("loss", [{"hs": 1, "negative": 0}, {}], ids=["tree", "noise"])


@losses
def test_new_words_find_their_neighbours_and_nothing_learnt_is_lost(drinks, tmp_path, loss):
    Word2Vec(drinks, sg=1, sample=0, vector_size=24, workers=1, **loss).save(tmp_path / "model")
    model = Word2Vec.load(tmp_path / "model")
    before, more = copy.deepcopy(model), [["sip" if word == "drink" else word for word in line] for line in drinks]
    model.build_vocab(once := iter(more), update=True)
    for old, new in [(before.wv.vectors, model.wv.vectors), (before.syn1, model.syn1), (before.syn1neg, model.syn1neg)]:
        np.testing.assert_array_equal(new[: len(old)], old)
    assert model.wv.get_vecattr("guzzle", "count") == 2 * before.wv.get_vecattr("guzzle", "count")
    assert model.train(once, total_examples=model.corpus_count, epochs=3) == (36_000, 36_000)
    assert {word for word, _ in model.wv.most_similar("sip", topn=2)} == {"drink", "guzzle"}


@given(st.lists(st.integers(1, 10**6), min_size=3, max_size=50), st.integers(2, 10))
def test_a_grown_tree_keeps_each_old_path_and_sums_to_one(weights, old):
    weights, rng = np.array(weights, float), np.random.default_rng(0)
    small = HuffmanTree.from_weights(weights[:old])
    paths = [
        [
            (list(nodes[:size]), [int(code) >> bit & 1 for bit in range(size)])
            for nodes, size, code in zip(*tree.paths, strict=True)
        ]
        for tree in (small, small.grown(weights))
    ]
    for (nodes, branches), (new_nodes, new_branches) in zip(*paths, strict=False):
        assert (new_nodes[-len(nodes) :], new_branches[-len(nodes) :]) == (nodes, branches)
    assert reference.leaf_probabilities(rng.normal(size=3), rng.normal(size=(49, 3)), paths[1]).sum() == pytest.approx(
        1
    )


def test_a_thousand_updates_keep_the_tree_within_its_depth():
    tree, weights = HuffmanTree.from_weights(np.array([1e9, 1])), np.array([1e9, 1, *[1e-3] * 1000])
    for size in range(3, len(weights)):
        tree = tree.grown(weights[:size])
    assert tree.paths.lengths.max() <= 64


@pytest.mark.parametrize("options", [{"sg": 0}, {"sg": 1}, {"sg": 1, "deterministic": True}], ids=str)
@pytest.mark.parametrize("freeze", [True, False, ["beer"]], ids=str)
def test_starting_from_other_vectors_and_freezing_them(drinks, rng, tmp_path, freeze, options):
    given = KeyedVectors.from_matrix(["beer", "absent", "wine"], rng.normal(size=(3, 8)))
    model = Word2Vec(vector_size=8, workers=4, **options)
    model.build_vocab(drinks)
    model.start_from(given, freeze=freeze)
    np.testing.assert_array_equal(model.wv["wine"], given["wine"])
    model.save(tmp_path / "model")
    model, tea = fastvec.load(tmp_path / "model"), model.wv["tea"]
    model.train(drinks * 9)
    unchanged = [
        np.array_equal(model.wv[word], old)
        for word, old in [("beer", given["beer"]), ("wine", given["wine"]), ("tea", tea)]
    ]
    assert unchanged == [bool(freeze), freeze is True, False]


def test_mistakes_leave_the_model_usable(drinks):
    model = Word2Vec(vector_size=8)
    with pytest.raises(NotReadyError, match="update=True"):
        model.build_vocab(drinks, update=True)
    model.build_vocab(drinks)
    with pytest.raises(InputError, match="widths differ"):
        model.start_from(KeyedVectors.from_matrix(["beer"], [[1, 2]]))
    model.train(drinks)
    assert len(model.losses) == 5


def test_gensims_options_are_accepted_or_refused(drinks):
    assert (
        len(Word2Vec(drinks, batch_words=5, compute_loss=True, max_vocab_size=None, max_final_vocab=10, sample=0).wv)
        == 10
    )
    assert Word2Vec(drinks, trim_rule=lambda word, *_: 0 if word in ("we", "tea") else 1, sample=0).wv.index_to_key == [
        "we",
        "tea",
    ]
    assert len(Word2Vec(drinks, max_vocab_size=10, sample=0).wv) <= 10
    with pytest.raises(TypeError, match="'size'"):
        Word2Vec(size=10)


def test_a_vocabulary_from_counts():
    model = Word2Vec(min_count=2)
    model.build_vocab_from_freq({"b": 2, "a": 9, "rare": 1})
    model.build_vocab_from_freq({"b": 1, "c": 3}, update=True)
    assert (model.wv.index_to_key, model.wv.expandos["count"].tolist()) == (["a", "b", "c"], [9, 3, 3])


@pytest.mark.parametrize("sg", [0, 1])
def test_scores_and_predictions_match_the_reference(drinks, sg):
    model = Word2Vec(drinks, sg=sg, hs=1, sample=0, vector_size=9)
    (nodes, size, code), inputs = (
        (array[model.wv.get_index("beer")] for array in model._layer.tree.paths),
        model.wv[["we", "drink"]],
    )
    path = model.syn1[nodes[:size]], [int(code) >> bit & 1 for bit in range(size)]
    whole, empty = model.score([["beer", "unknown", "beer"], []])
    assert (whole, empty) == pytest.approx((-2 * reference.loss(model.wv[["beer"]], *path), 0), rel=1e-4)
    chances = np.exp(model.syn1neg @ inputs.mean(axis=0))
    expected = model.wv.index_to_key[chances.argmax()], pytest.approx(chances.max() / chances.sum(), rel=1e-4)
    assert model.predict_output_word(["we", "drink", "unknown"], topn=1) == [expected]
    assert model.predict_output_word(["unknown"]) is None


def test_line_sentences(write):
    path = write("\ufeffa B c\r\n\nd\n")
    assert list(LineSentence(path)) == list(LineSentence(io.BytesIO(path.read_bytes()))) == [["a", "B", "c"], ["d"]]
    assert list(LineSentence(path, max_sentence_length=2, limit=1)) == [["a", "B"], ["c"]]
    assert Word2Vec(LineSentence(path), min_count=1, sample=0).wv.index_to_key == ["a", "B", "c", "d"]


def test_models_survive_copy_joblib_and_processes(drinks, tmp_path):
    model = Word2Vec(drinks, hs=1, workers=1)
    expected = model.wv.most_similar("drink")
    joblib.dump(model, tmp_path / "model")
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert pool.submit(model.wv.most_similar, "drink").result() == expected
    for twin in (
        copy.copy(model),
        copy.deepcopy(model),
        pickle.loads(pickle.dumps(model)),
        joblib.load(tmp_path / "model", "r"),
    ):
        assert twin.wv.most_similar("drink") == expected
        twin.train(drinks)
        assert twin.wv.most_similar("drink") != expected == model.wv.most_similar("drink")


@losses
def test_surprising_text_is_not_divergence(drinks, loss):
    model = Word2Vec(drinks, sg=1, sample=0, vector_size=16, epochs=20, workers=1, **loss)
    model.train([["beer", "aloud"], ["cars", "tea"]], epochs=1)
    assert model.losses[-1] > 2 * model.losses[-2]
    with pytest.raises(fastvec.DivergenceError, match="alpha=5"):
        model.train(drinks, epochs=1, start_alpha=5)


def test_min_alpha_is_a_floor_even_above_alpha(drinks, tmp_path, caplog):
    low, level = (Word2Vec(drinks, alpha=alpha, min_alpha=0.01, epochs=1, workers=1) for alpha in (0.001, 0.01))
    assert caplog.text.count("the rate stays at 0.01") == 1
    low.save(tmp_path / "model")
    np.testing.assert_array_equal(Word2Vec.load(tmp_path / "model").wv.vectors, level.wv.vectors)


def test_a_callback_may_reset_the_running_loss(drinks):
    sums = []

    def take(model):
        sums.append(model.get_latest_training_loss())
        model.running_training_loss = 0.0

    Word2Vec(drinks, epochs=3, workers=1, callbacks=[take])
    assert sum(sums) == pytest.approx(Word2Vec(drinks, epochs=3, workers=1).get_latest_training_loss())


def test_what_was_changed_before_saving_still_opens(drinks, tmp_path):
    word2vec = Word2Vec(drinks, vector_size=8, epochs=1, max_final_vocab=np.int64(100))
    word2vec.vector_size = 2
    for model in (word2vec, fastvec.PpmiSvd(drinks, vector_size=8)):
        model.wv.vectors = model.wv.vectors[:, :2]
        model.save(tmp_path / model.KIND)
        np.testing.assert_array_equal(fastvec.load(tmp_path / model.KIND).wv.vectors, model.wv.vectors)
    loaded = Word2Vec.load(tmp_path / "Word2Vec")
    for use in (lambda: loaded.train(drinks), lambda: loaded.predict_output_word(["drink"])):
        with pytest.raises(InputError, match="have changed"):
            use()


def test_gensims_positions_in_a_context_and_its_rows_of_syn1(drinks):
    model = Word2Vec(drinks, hs=1, sample=0, vector_size=8, epochs=1)
    by_word = model.predict_output_word(["we", "beer"])
    assert (
        model.predict_output_word([model.wv.get_index("we"), "beer"]) == by_word != model.predict_output_word(["beer"])
    )
    assert model.syn1.shape == model.syn1neg.shape
    assert Word2Vec([[5, 6, 7]] * 9, sample=0).predict_output_word([0]) is None


def small(sentences=None, **options):
    return Word2Vec(sentences, **{"sg": 1, "sample": 0, "vector_size": 16, "workers": 1} | options)


def respelt(sentences, old, new):
    return [[new if word == old else word for word in line] for line in sentences]


@losses
@pytest.mark.parametrize("update", [False, True])
@pytest.mark.parametrize("is_saved", [False, True])
def test_a_word_added_to_wv_trains_on(drinks, tmp_path, loss, update, is_saved):
    model, more = small(drinks, **loss), respelt(drinks, "drink", "sip")
    model.wv["sip"] = model.wv["cars"]
    if is_saved:
        model.save(tmp_path / "model")
        model = Word2Vec.load(tmp_path / "model")
    before = model.wv.vectors
    if update:
        model.build_vocab(more, update=True)
    np.testing.assert_array_equal(model.wv.vectors, before)
    model.train(more)
    assert {word for word, _ in model.wv.most_similar("sip", topn=2)} == {"drink", "guzzle"}


def test_a_word_added_to_wv_can_be_scored_and_be_a_context(drinks):
    model = small(drinks, hs=1, negative=5)
    model.wv["sip"] = model.wv["drink"]
    assert model.predict_output_word(["sip"]) == model.predict_output_word(["drink"])
    assert model.score([["sip", "beer"]]) > model.score([["sip", "cars"]])


def test_a_word_that_a_callback_adds_stays(drinks):
    def add(model):
        model.wv[f"epoch{len(model.losses)}"] = np.full(16, len(model.losses))

    model = small(drinks, epochs=2, callbacks=[add])
    assert model.wv[["epoch1", "epoch2"]].tolist() == [[1] * 16, [2] * 16]
    np.testing.assert_array_equal(model.wv.vectors[:-2], small(drinks, epochs=2).wv.vectors)


@pytest.mark.parametrize("source", ["trained", "started_from", "assigned"])
def test_build_vocab_never_discards_vectors(drinks, source):
    model = trained = small(drinks, epochs=1)
    if source == "started_from":
        (model := small()).build_vocab(drinks)
        model.start_from(trained.wv)
    elif source == "assigned":
        (model := small()).wv = trained.wv
    before = model.wv.vectors
    for rebuild in (lambda: model.build_vocab(drinks), lambda: model.build_vocab_from_freq({"a": 9, "b": 9})):
        with pytest.raises(InputError, match="update=True"):
            rebuild()
    model.build_vocab(drinks, update=True)
    np.testing.assert_array_equal(model.wv.vectors, before)
    assert model.train(drinks, epochs=1) == (12_000, 12_000)


def test_an_untrained_model_may_choose_its_words_again(drinks):
    model = small(vector_size=3)
    model.build_vocab(drinks)
    model.build_vocab([["a", "b"]] * 5)
    assert model.wv.index_to_key == ["a", "b"]


def test_output_weights_never_meet_other_words(drinks):
    model = small(drinks, epochs=1)
    model.wv = KeyedVectors.from_matrix(model.wv.index_to_key[::-1], model.wv.vectors[::-1])
    with pytest.raises(InputError, match="words of wv have changed"):
        model.train(drinks)


def test_a_model_pickled_without_a_history_trains_on(drinks):
    model = small(drinks)
    state = {name: value for name, value in vars(copy.copy(model)).items() if name not in ("_history", "_layer_words")}
    (old := Word2Vec.__new__(Word2Vec)).__setstate__(state)
    for each in (model, old):
        each.train(drinks[:300])
    np.testing.assert_array_equal(old.wv.vectors, model.wv.vectors)


@pytest.mark.parametrize("error", [KeyboardInterrupt, fastvec.DivergenceError])
def test_a_failed_call_keeps_the_freeze_that_came_with_its_start(drinks, error):
    class Starter(fastvec.CallbackAny2Vec):
        def on_train_begin(self, model):
            model.start_from(fastvec.KeyedVectors.from_matrix(["tea"], np.ones((1, model.vector_size))), freeze=True)

        def on_epoch_begin(self, model):
            raise error

    model = small(drinks)
    with pytest.raises(error):
        model.train(drinks, callbacks=[Starter()])
    model.train(drinks)
    assert (model.wv["tea"] == 1).all()


def test_a_finished_call_keeps_its_settings_if_the_last_callback_fails(drinks):
    class Failing(fastvec.CallbackAny2Vec):
        def on_train_end(self, model):
            raise ZeroDivisionError

    model = small(drinks)
    with pytest.raises(ZeroDivisionError):
        model.train(drinks, epochs=7, start_alpha=0.01, callbacks=[Failing()])
    assert (model.alpha, model.epochs) == (0.01, 7)
