import math
import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest

import fastvec
from benchmarks.turns import run_in_turns
from fastvec import Corpus, DivergenceError, InputError, NotReadyError, TooLargeError, Word2Vec
from fastvec.training.windows import job, threads

MODES = [{"sg": sg, "hs": hs, "negative": negative} for sg in (0, 1) for hs, negative in ((1, 0), (0, 5), (1, 5))]
modes = pytest.mark.parametrize("mode", MODES, ids=str)


@pytest.fixture
def losses(monkeypatch):
    """What every call of the kernel reports."""
    seen, train = [], job.Trainer.train

    def spy(self, plan, *rates):
        result = train(self, plan, *rates)
        seen.append((result[0], rates, threading.get_ident()))
        return result

    monkeypatch.setattr(job.Trainer, "train", spy)
    return seen


@modes
@pytest.mark.parametrize("workers", [1, 3])
def test_example_e(drinks, mode, workers):
    model = Word2Vec(drinks * 5, vector_size=24, sample=0, workers=workers, **mode)
    assert [model.wv.most_similar(word)[0][0] for word in ("drink", "guzzle")] == ["guzzle", "drink"]
    assert len(model.losses) == 5
    assert model.losses[-1] < model.losses[0]


@modes
def test_one_worker_and_one_seed_give_the_same_bits(drinks, mode):
    first, second, other = (Word2Vec(drinks, workers=1, seed=seed, epochs=2, **mode) for seed in (1, 1, 2))
    assert first.wv.vectors.tobytes() == second.wv.vectors.tobytes() != other.wv.vectors.tobytes()
    assert first.losses == second.losses


@pytest.mark.parametrize("workers", [1, 2, 5])
def test_one_long_line_trains_every_pair_once_an_epoch_on_all_threads(write, rng, losses, workers):
    tokens = 700_000
    path = write(" ".join(map(str, rng.integers(50, size=tokens))))
    Word2Vec(corpus_file=path, sg=1, window=3, shrink_windows=False, sample=0, epochs=1, workers=workers)
    assert sum(loss.predictions for loss, _, _ in losses) == 6 * tokens - 12
    assert len({thread for _, _, thread in losses}) == workers


def test_the_rate_falls_linearly_over_the_whole_run(drinks, losses):
    Word2Vec(drinks, alpha=0.04, min_alpha=0.01, epochs=3, workers=1)
    starts, ends = np.array([rates for _, rates, _ in losses]).T
    np.testing.assert_allclose([*starts[:: len(starts) // 3], ends[-1]], [0.04, 0.03, 0.02, 0.01])
    np.testing.assert_allclose(starts[1:], ends[:-1])


def test_the_loss_is_a_mean_that_compares_across_threads(drinks):
    untrained = Word2Vec([["a", "b"]] * 50, hs=1, negative=0, sample=0, alpha=1e-12, min_alpha=0, epochs=1)
    assert untrained.losses == pytest.approx([math.log(2)])
    one, four = (Word2Vec(drinks * 20, sg=1, sample=0, epochs=2, workers=workers).losses for workers in (1, 4))
    assert one[-1] == pytest.approx(four[-1], rel=0.02)


def test_every_kind_of_source_gives_the_same_model(drinks, write):
    sources = [
        {"sentences": drinks},
        {"sentences": (sentence for sentence in drinks)},
        {"sentences": Corpus.from_tokens(drinks, order="first-seen")},
        {"corpus_file": write("\n".join(map(" ".join, drinks)))},
    ]
    assert len({Word2Vec(**source, workers=1).wv.vectors.tobytes() for source in sources}) == 1


def test_a_second_corpus_is_mapped_by_word(drinks):
    results = []
    for corpus in (drinks, Corpus.from_tokens(drinks, vocabulary=["wine", "absent", "i"])):
        model = Word2Vec(workers=1)
        model.build_vocab(drinks)
        model.train(corpus)
        results.append(model.wv.vectors)
    np.testing.assert_array_equal(*results)


@modes
def test_a_saved_model_trains_on_as_the_original_does(drinks, tmp_path, mode):
    model = Word2Vec(Corpus.from_texts(map(" ".join, drinks)), vector_size=10, epochs=1, workers=1, **mode)
    model.save(tmp_path / "model")
    files = {path: path.read_bytes() for path in (tmp_path / "model").iterdir()}
    loaded = fastvec.load(tmp_path / "model")
    loaded.workers = 1
    for each in (model, loaded):
        each.train(drinks)
    np.testing.assert_array_equal(loaded.wv.vectors, model.wv.vectors)
    assert (loaded.losses, loaded.wv.tokenizer) == (model.losses, model.wv.tokenizer)
    assert all(path.read_bytes() == content for path, content in files.items())


def test_integer_words_are_keys_and_never_positions(tmp_path):
    Word2Vec([[900, 7, 7]] * 9, sample=0).save(tmp_path / "model")
    wv = fastvec.load(tmp_path / "model").wv
    assert wv.index_to_key == [7, 900]
    assert wv.most_similar(7)[0][0] == 900
    with pytest.raises(KeyError):
        wv[0]


def test_callbacks_see_current_vectors_and_queries_are_never_stale(drinks):
    events, scores = [], []

    class Recorder(fastvec.CallbackAny2Vec):
        def on_train_begin(self, model):
            events.append("begin")

        def on_epoch_begin(self, model):
            events.append(len(model.losses))

        def on_train_end(self, model):
            events.append("end")

    def query(model):
        word, score = model.wv.most_similar("drink")[0]
        assert score == pytest.approx(model.wv.similarity("drink", word))
        scores.append(score)

    model = Word2Vec(drinks, sg=1, sample=0, epochs=3, workers=1, callbacks=[Recorder(), query])
    assert (events, len(set(scores))) == (["begin", 0, 1, 2, "end"], 3)
    np.testing.assert_array_equal(model.wv.vectors, Word2Vec(drinks, sg=1, sample=0, epochs=3, workers=1).wv.vectors)


def test_errors_in_the_corpus_or_a_callback_reach_the_caller(drinks):
    def broken_corpus():
        yield from drinks
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        Word2Vec(broken_corpus())
    with pytest.raises(ZeroDivisionError):
        Word2Vec(drinks * 5, workers=3, callbacks=[lambda model: 1 / 0])


@pytest.mark.parametrize("workers", [1, 3])
def test_ctrl_c_stops_after_the_tasks_in_hand_and_keeps_what_was_learnt(rng, monkeypatch, workers):
    corpus, model = Corpus.from_ids(rng.integers(100, size=2_000_000)), Word2Vec(sg=1, sample=0, workers=workers)
    model.build_vocab(corpus)
    before, calls, train = model.wv.vectors, [], job.Trainer.train

    def interrupt(*arguments):
        calls.append(ticket := object())
        if calls[3:4] == [ticket]:
            os.kill(os.getpid(), signal.SIGINT)
        return train(*arguments)

    monkeypatch.setattr(job.Trainer, "train", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.train(corpus)
    assert len(calls) <= 4 + 4 * workers
    assert not np.array_equal(model.wv.vectors, before)


@modes
@pytest.mark.parametrize("alpha", [3, 1e30])
def test_divergence_names_alpha_and_overwrites_nothing(drinks, mode, alpha):
    model = Word2Vec(drinks, sample=0, epochs=1, **mode)
    before = [matrix.copy() for matrix in (model.wv.vectors, model.syn1, model.syn1neg)]
    with pytest.raises(DivergenceError, match="alpha"):
        model.train(drinks, start_alpha=alpha, epochs=3)
    assert all(map(np.array_equal, before, (model.wv.vectors, model.syn1, model.syn1neg)))
    assert len(model.losses) == 1


@pytest.mark.parametrize("workers", [16, 64])
@pytest.mark.parametrize("mode", [mode for mode in MODES if not (mode["hs"] and mode["negative"])], ids=str)
@pytest.mark.parametrize("run", [threads.ThreadsBackend.run, run_in_turns], ids=["real", "stepped in turn"])
def test_many_threads_learn_as_one_does(drinks, monkeypatch, mode, workers, run):
    """On few cores, real threads show what pre-emption does, and stepped ones what running at once would."""
    once = Corpus.from_tokens(drinks)
    corpus = Corpus.from_ids(np.tile(once.ids.reshape(-1, 4), (90, 1)), words=once.vocabulary)
    alone = Word2Vec(corpus, vector_size=32, sample=0, epochs=2, workers=1, **mode)
    monkeypatch.setattr(threads.ThreadsBackend, "run", run)
    trainers, make = [], threads.ThreadsBackend.trainer
    monkeypatch.setattr(threads.ThreadsBackend, "trainer", lambda self: trainers.append(self.workers) or make(self))
    model = Word2Vec(corpus, vector_size=32, sample=0, epochs=2, workers=workers, **mode)
    assert len(trainers) >= min(workers, 16) <= trainers[0]
    assert model.losses[-1] < 1.04 * alone.losses[-1]
    assert model.wv.most_similar("drink")[0][0] == "guzzle"


def test_progress_shows_rate_and_time_left_only_when_asked(drinks, capsys):
    Word2Vec(drinks)
    assert capsys.readouterr() == ("", "")
    Word2Vec(drinks, progress=True)
    out, err = capsys.readouterr()
    assert not out
    assert all(part in err for part in ("Epoch 5/5", "words/s", "0:00:00"))


def test_training_both_losses_says_so_unless_both_were_asked_for(drinks, write, tmp_path, caplog):
    Word2Vec(drinks, hs=1, negative=5, epochs=1)
    text = write("\n".join(map(" ".join, drinks)))
    result = subprocess.run(
        [sys.executable, "-m", "fastvec", "train", text, "-o", tmp_path / "model", "--loss", "both", "--workers", "1"],
        capture_output=True,
        check=True,
        text=True,
    )
    assert "both losses" not in caplog.text + result.stderr
    Word2Vec(drinks, hs=1, epochs=1).save(tmp_path / "model")
    assert Word2Vec.load(tmp_path / "model").negative == 5
    assert caplog.text.count("both losses") == 1


@pytest.mark.parametrize(
    "option",
    [
        {"vector_size": 0},
        {"vector_size": 1.5},
        {"vector_size": 10**12},
        {"window": 0},
        {"epochs": 0},
        {"negative": -1},
        {"negative": 0},
        {"alpha": 0},
        {"alpha": math.nan},
        {"min_alpha": -1},
        {"sample": -1},
        {"sg": 2},
        {"seed": -1},
        {"workers": 0},
        {"callbacks": [3]},
    ],
    ids=str,
)
def test_bad_options_are_refused_before_any_text_is_read(option):
    with pytest.raises(InputError, match=next(iter(option))[:8]):
        Word2Vec(corpus_file="missing.txt", **option)


@pytest.mark.parametrize(
    ("sentences", "message"),
    [
        ([], "no words"),
        ([["a", "b"]], "min_count=5"),
        ([["a"] * 9], "at least two"),
        ([["a"], ["b"]] * 9, "No sentence has two words"),
        (["some text"] * 9, r"Corpus\.from_texts"),
    ],
)
def test_text_that_cannot_be_trained_on(sentences, message):
    with pytest.raises(InputError, match=message):
        Word2Vec(sentences)


def test_a_run_that_learnt_nothing_says_so():
    with pytest.warns(UserWarning, match="Nothing was learnt"):
        Word2Vec([["a", "x", "y"], ["b", "z"]] + [["a"], ["b"]] * 9)


def test_a_model_too_large_for_memory_is_refused():
    with pytest.raises(TooLargeError, match="vector_size"):
        Word2Vec(Corpus.from_ids(np.arange(10**6)), min_count=1, vector_size=10**6)


def test_training_needs_a_vocabulary_that_matches(drinks):
    model = Word2Vec()
    with pytest.raises(NotReadyError, match="build_vocab"):
        model.train(drinks)
    model.build_vocab(drinks)
    model.vector_size = 200
    with pytest.raises(InputError, match="changed since build_vocab"):
        model.train(drinks)
