import os
import subprocess
import sys

import numpy as np
import pytest

import fastvec
from benchmarks import planted
from fastvec import Corpus, CosineIndex, DivergenceError, FastText, InputError, MissingExtraError, Word2Vec
from fastvec.cli import main
from fastvec.training.windows.cuda import trainer
from tests.training.test_kernels import MODES

needs_gpu = pytest.mark.usefixtures("cupy")
FOUR_MODES = [mode for mode in MODES if not (mode["hs"] and mode["negative"])]
# With these, every decision loses ln 2, so the loss counts them.
UNLEARNT = {"sg": 1, "hs": 1, "negative": 0, "shrink_windows": False, "sample": 0, "alpha": 1e-12, "min_alpha": 0}


@needs_gpu
@pytest.mark.parametrize("mode", MODES, ids=str)
@pytest.mark.parametrize("kind", [Word2Vec, FastText])
def test_it_learns_with_the_losses_of_the_cpu(drinks, kind, mode):
    on_gpu, on_cpu = (kind(drinks, vector_size=24, sample=0, backend=name, **mode) for name in ("cuda", "cpu"))
    assert on_gpu.wv.most_similar("drink")[0][0] == "guzzle"
    np.testing.assert_allclose(on_gpu.losses, on_cpu.losses, rtol=0.05)


@needs_gpu
@pytest.mark.parametrize("mode", FOUR_MODES, ids=str)
@pytest.mark.parametrize("name", planted.CORPORA)
def test_small_corpora_get_vectors_as_good_as_one_threads(name, mode):
    corpus = planted.CORPORA[name]()

    def score(**options):
        wv = Word2Vec(corpus.sentences, **mode | corpus.options | options).wv
        return corpus.score(wv.index_to_key, wv.vectors)

    assert score(backend="cuda") > score(workers=1) - 0.05


@needs_gpu
@pytest.mark.parametrize("mode", FOUR_MODES, ids=str)
@pytest.mark.parametrize("kind", [Word2Vec, FastText])
def test_a_long_run_of_a_few_rare_words_does_not_diverge(rng, kind, mode):
    """There, all teams train the same rows, which the counts of the whole text do not tell."""
    varied, repeated = rng.integers(20_000, size=(150_000, 40)), rng.integers(10, size=(5000, 40))
    corpus = Corpus.from_ids(np.vstack([varied, repeated]), words=[f"item{number}" for number in range(20_000)])
    model = kind(corpus, backend="cuda", epochs=1, sample=0, **mode)
    assert np.abs(model.wv.vectors).max() < 5


@needs_gpu
@pytest.mark.parametrize("tokens", [3, 40, 30_000])
def test_every_pair_of_one_long_line_is_trained_once(tokens):
    model = Word2Vec(
        Corpus.from_ids(np.arange(tokens) % 2), window=2, min_count=1, epochs=2, backend="cuda", **UNLEARNT
    )
    assert model.get_latest_training_loss() == pytest.approx(2 * (4 * tokens - 6) * np.log(2))


@needs_gpu
@pytest.mark.parametrize("backends", [("cuda", "cuda"), ("cuda", "cpu"), ("cpu", "cuda")])
def test_a_checkpoint_resumes_on_either_backend_with_each_pair_trained_once(tmp_path, backends):
    corpus, seen = Corpus.from_ids(np.arange(20_000) % 2), []
    options = UNLEARNT | {"window": 2, "epochs": 3, "checkpoint": tmp_path / "run", "checkpoint_interval": 0}

    def stop_once(model):
        seen.append(len(model.losses))
        if seen == [1, 2]:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Word2Vec(corpus, backend=backends[0], callbacks=[stop_once], **options)
    model = Word2Vec(corpus, backend=backends[1], callbacks=[stop_once], **options)
    assert seen == [1, 2, 2, 3]
    assert model.get_latest_training_loss() == pytest.approx(3 * (4 * 20_000 - 6) * np.log(2))


@needs_gpu
def test_a_vector_that_a_callback_sets_is_kept_while_it_is_frozen(drinks):
    model = Word2Vec(vector_size=8, sample=0, backend="cuda")
    model.build_vocab(drinks)
    model.start_from(Word2Vec(drinks, vector_size=8, epochs=1).wv, freeze=["tea"])
    before = model.wv["milk"].copy()

    def change(model):
        if len(model.losses) == 1:
            model.wv["tea"] = np.full(8, 0.25)

    model.train(drinks, epochs=2, callbacks=[change])
    assert model.wv["tea"].tolist() == [0.25] * 8
    assert not np.allclose(model.wv["milk"], before)


@needs_gpu
@pytest.mark.parametrize("mode", FOUR_MODES, ids=str)
def test_a_small_batch_on_a_large_model_moves_only_its_words(mode):
    model = Word2Vec(vector_size=8, min_count=1, sample=0, backend="cuda", **mode)
    model.build_vocab_from_freq({f"w{word}": 5 + 10_000 // (word + 1) for word in range(50_000)})
    before = model.wv.vectors.copy()
    model.train([["w3", "w900", "w40000"]] * 20, epochs=5)
    moved = np.flatnonzero((model.wv.vectors != before).any(axis=1))
    assert {model.wv.index_to_key[row] for row in moved} == {"w3", "w900", "w40000"}


@needs_gpu
def test_divergence_and_too_wide_vectors_are_clear_errors(drinks):
    with pytest.raises(DivergenceError, match="alpha"):
        Word2Vec(drinks, alpha=500, sample=0, backend="cuda")
    with pytest.raises(InputError, match="at most 4,096"):
        Word2Vec(drinks, vector_size=trainer.MAX_VECTOR_SIZE + 1, backend="cuda")


@needs_gpu
def test_the_command_saves_a_model_that_needs_no_gpu(drinks, write, tmp_path, monkeypatch):
    text = write("\n".join(map(" ".join, drinks)))
    with pytest.raises(SystemExit) as ended:
        main(["train", str(text), "-o", str(tmp_path / "model"), "--backend", "cuda", "--sample", "0"])
    assert ended.value.code == 0
    monkeypatch.setitem(sys.modules, "cupy", None)
    model = fastvec.load(tmp_path / "model")
    assert model.wv.most_similar("drink")[0][0] == "guzzle"
    model.train(drinks, epochs=1)


def test_without_cupy_the_error_gives_the_install_command_before_any_text_is_read(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    with pytest.raises(MissingExtraError, match=r"pip install \"\.\[cuda\]\""):
        Word2Vec(corpus_file="missing.txt", backend="cuda")
    with pytest.raises(MissingExtraError, match=r"pip install \"\.\[cuda\]\""):
        CosineIndex(np.eye(2), backend="cuda")


@needs_gpu
def test_with_the_device_hidden_the_command_says_so_before_any_text_is_read(tmp_path):
    command = [sys.executable, "-m", "fastvec", "train", "missing.txt", "-o", tmp_path / "model", "--backend", "cuda"]
    ended = subprocess.run(command, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}, capture_output=True, text=True)
    assert ended.returncode
    assert "needs an NVIDIA GPU" in ended.stderr
    assert "Traceback" not in ended.stderr


def test_what_a_gpu_cannot_do_is_refused():
    from scipy import sparse

    with pytest.raises(InputError, match="no fixed order"):
        Word2Vec(backend="cuda", deterministic=True)
    with pytest.raises(InputError, match="dense vectors"):
        CosineIndex(sparse.eye(2), backend="cuda")
    with pytest.raises(InputError, match="'cpu', 'cuda'"):
        CosineIndex(np.eye(2), backend="gpu")
