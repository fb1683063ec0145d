"""Whole models to and from fastText's files."""

import pickle

import numpy as np
import pytest

import fastvec
from fastvec import FastText, FastvecError, load_facebook_model, save_facebook_model
from fastvec.cli import main
from tests.formats.test_fasttext import model_bytes

TEXT = [["we", "drink", "tea", "</s>"], ["мы", "пьём", "чай", "tea"], ["北京", "大学", "tea"]] * 50
UNSEEN = ["drinks", "teapot", "чайник", "北京大学"]
OPTIONS = [{}, {"sg": 1, "min_n": 1, "max_n": 3}, {"hs": 1, "negative": 0}, {"max_n": 0}, {"bucket": 0}]


def trained(text=TEXT, **options):
    return FastText(text, **{"vector_size": 7, "bucket": 3000, "sample": 0, "window": 2, "workers": 1} | options)


def known(model):
    return [word for word in [*model.wv, *UNSEEN] if word in model.wv]


@pytest.mark.parametrize("name", ["model.bin", "model.bin.gz"])
@pytest.mark.parametrize("options", OPTIONS)
def test_a_model_comes_back_the_same_and_trains_on(tmp_path, name, options):
    model = trained(**options)
    model.build_vocab([["milk", "tea"]] * 500, update=True)  # The counts no longer fall.
    save_facebook_model(model, tmp_path / name)
    again, words = load_facebook_model(tmp_path / name), known(model)
    assert set(known(again)) == set(words)
    np.testing.assert_array_equal(again.wv[words], model.wv[words])
    assert (again.sg, again.hs, again.negative, again.window) == (model.sg, model.hs, model.negative, 2)
    if model.negative:
        np.testing.assert_array_equal(again.syn1neg, model.syn1neg[model.wv.vocabulary.ids(again.wv)])
    again.save(tmp_path / "folder")
    for each in fastvec.load(tmp_path / "folder"), pickle.loads(pickle.dumps(again)), again:
        each.build_vocab([["we", "sip", "tea"]] * 50, update=True)
        each.train([["we", "sip", "tea"]] * 50, epochs=2)
        assert each.wv.has_index_for("sip")
        assert (each.wv["tea"] != model.wv["tea"]).any()


def test_a_model_can_be_saved_over_the_file_that_it_maps(write):
    model = load_facebook_model(path := write(model_bytes(), "model.bin"))
    save_facebook_model(model, path)
    np.testing.assert_array_equal(fastvec.load(path)[UNSEEN], model.wv[UNSEEN])


@pytest.mark.parametrize("options", OPTIONS)
def test_fasttext_gives_the_same_vectors(tmp_path, options):
    fasttext = pytest.importorskip("fasttext")
    model = trained([*TEXT, *[[7, 123]] * 9], **options)
    model.wv[["tea", "added"]] = np.eye(2, 7)
    save_facebook_model(model, tmp_path / "model.bin")
    theirs, words = fasttext.load_model(str(tmp_path / "model.bin")), known(model)
    np.testing.assert_allclose([theirs.get_word_vector(str(word)) for word in words], model.wv[words], atol=1e-6)
    theirs.save_model(str(tmp_path / "theirs.bin"))
    np.testing.assert_allclose(fastvec.load(tmp_path / "theirs.bin")[map(str, words)], model.wv[words], atol=1e-6)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda: fastvec.Word2Vec(TEXT), "Only a FastText"),
        (FastText, "no vocabulary"),
        (lambda: trained([["a\0b", "c"]] * 9), "NUL"),
        (lambda: trained([[7, "7"]] * 9), "'7' stands twice"),
    ],
)
def test_what_the_format_cannot_hold_leaves_the_old_file(write, model, message):
    path = write("old", "model.bin")
    with pytest.raises(FastvecError, match=message):
        save_facebook_model(model(), path)
    assert path.read_text() == "old"


@pytest.mark.parametrize(
    ("content", "message"),
    [(model_bytes([]), "too few words"), (model_bytes()[:-4] + b"\xff" * 4, "NaN"), (model_bytes(window=0), "window")],
    ids=["empty", "NaN", "window"],
)
def test_a_model_that_cannot_be_trained_is_refused(write, content, message):
    with pytest.raises(FastvecError, match=message):
        load_facebook_model(write(content, "model.bin"))


def test_the_command_drops_no_ngrams_unasked(tmp_path, capsys):
    model = FastText(TEXT, vector_size=8, bucket=100)
    model.save(tmp_path / "model")
    command = ["convert", str(tmp_path / "model"), str(tmp_path / "model.bin")]
    with pytest.raises(SystemExit):
        main(command)
    assert "--to fasttext" in capsys.readouterr().err
    with pytest.raises(SystemExit) as ended:
        main([*command, "--to", "fasttext"])
    assert not ended.value.code
    assert np.allclose(load_facebook_model(tmp_path / "model.bin").wv["drinks"], model.wv["drinks"], atol=1e-6)
