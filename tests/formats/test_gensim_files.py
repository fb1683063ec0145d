"""gensim's saved models open here with the same numbers, and nothing in them is run."""

import os
import pickle
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest

import fastvec
from fastvec import FastText, FrozenPhrases, InputError, KeyedVectors, Phrases, Word2Vec
from fastvec.cli import main
from fastvec.formats.gensim import files

gensim = pytest.importorskip("gensim")

WHEEL = Path(gensim.__file__).parent / "test" / "test_data"
TREE = {"hs": 1, "negative": 0}


def assert_same_vectors(own, theirs):
    assert own.index_to_key == theirs.index_to_key
    np.testing.assert_allclose(
        own.vectors, theirs.vectors, rtol=0, atol=1e-6 * isinstance(own, fastvec.FastTextKeyedVectors)
    )
    assert own.vocabulary.counts.tolist() == list(theirs.expandos.get("count", [0] * len(theirs)))


@pytest.mark.parametrize("path", sorted(filter(files.class_name, WHEEL.rglob("*"))), ids=lambda path: path.name)
def test_whatever_gensim_opens_of_its_own_old_files_is_the_same_here(path):
    kind = files.KINDS.get(files.class_name(path))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            theirs = getattr(gensim.models.phrases if "Phrases" in kind else gensim.models, kind).load(str(path))
    except Exception:  # It must then open here, or be refused with a reason.
        try:
            assert fastvec.load(path) is not None
        except InputError as error:
            assert path.name in str(error)  # noqa: PT017
        return
    own = fastvec.load(path)
    if kind == "Doc2Vec":
        np.testing.assert_array_equal(own.dv[theirs.dv.index_to_key], theirs.dv.vectors)
    assert type(own).__name__ == kind
    if "Phrases" in kind:
        assert own.export_phrases() == pytest.approx(
            theirs.export_phrases() if kind == "Phrases" else theirs.phrasegrams
        )
        assert kind != "Phrases" or own.vocab == theirs.vocab
    else:
        assert_same_vectors(getattr(own, "wv", own), getattr(theirs, "wv", theirs))


@pytest.mark.parametrize(("name", "saving"), [("m.model", {}), ("m", {"sep_limit": 0}), ("m.gz", {"sep_limit": 0})])
@pytest.mark.parametrize("mode", [{}, TREE | {"sg": 1}, {"hs": 1}], ids=str)
@pytest.mark.parametrize("kind", [Word2Vec, FastText])
def test_a_model_opens_whole_trains_on_and_replaces_its_file(drinks, tmp_path, kind, mode, name, saving):
    options = (
        mode
        | {"vector_size": 12, "window": 3, "sample": 0, "epochs": 2}
        | ({"bucket": 300} if kind is FastText else {})
    )
    theirs, path = getattr(gensim.models, kind.KIND)(drinks, workers=1, **options), tmp_path / "saved" / name
    path.parent.mkdir()
    theirs.save(str(path), **saving)
    own = kind.load(path)
    assert_same_vectors(own.wv, theirs.wv)
    assert_same_vectors(KeyedVectors.load(path), theirs.wv)
    assert {name: getattr(own, name) for name in options if name != "bucket"}.items() <= options.items()
    if kind is FastText:
        np.testing.assert_allclose(own.wv["drinking"], theirs.wv["drinking"], atol=1e-6)
    elif own.hs:
        np.testing.assert_allclose(
            own.score(drinks[:9]), theirs.score(drinks[:9], 9), rtol=0.04
        )  # gensim's goes by tables.
    if own.negative:
        np.testing.assert_array_equal(own.syn1neg, theirs.syn1neg)

    own.build_vocab([["we", "sip", "tea"]] * 9, update=True)
    own.train(drinks, epochs=1)
    assert own.losses[0] < kind(drinks, **options | {"epochs": 1}).losses[0]
    own.save(path)
    assert os.listdir(path.parent) == [name]
    np.testing.assert_array_equal(fastvec.load(path).wv.vectors, own.wv.vectors)


def test_vectors_keep_integer_keys_attributes_and_no_spare_rows(tmp_path):
    theirs = gensim.models.KeyedVectors(2, count=5, dtype=np.float64)
    for key in ("tea", np.int64(70), "é"):
        theirs.add_vector(key, np.array([len(str(key)), 0.5]))
    theirs.set_vecattr("tea", "price", 1.5)
    theirs.save(str(tmp_path / "kv"), pickle_protocol=5)
    own = fastvec.load(tmp_path / "kv")
    assert (list(own), own[70].tolist(), own.get_vecattr("tea", "price")) == (["tea", 70, "é"], [2, 0.5], 1.5)


@pytest.mark.parametrize("freezes", [False, True])
def test_phrases_join_as_in_gensim_also_in_a_second_pass(drinks, tmp_path, freezes):
    options = {"threshold": 0.05, "scoring": "npmi", "connector_words": frozenset(["drink", "tea", "cars"])}
    text = drinks[:500]
    for _ in range(2):
        theirs = gensim.models.Phrases(text, **options)
        (theirs.freeze() if freezes else theirs).save(str(tmp_path / "phrases"))
        own = Phrases.load(tmp_path / "phrases")
        assert type(own) is (FrozenPhrases if freezes else Phrases)
        expected = list((theirs.freeze() if freezes else theirs)[text])
        assert list(own[text]) == [own[sentence] for sentence in text] == expected != text
        text = expected


def test_opened_phrases_learn_on_as_gensims_do(drinks, tmp_path):
    theirs = gensim.models.Phrases(drinks[:50], min_count=2, threshold=0.5, connector_words=frozenset(["tea"]))
    theirs.save(str(tmp_path / "phrases"))
    own = fastvec.load(tmp_path / "phrases")
    for phrases in (own, theirs):
        phrases.add_vocab(drinks[50:200])
    assert own.vocab == theirs.vocab
    assert own.export_phrases() == pytest.approx(theirs.export_phrases())


class Calls:
    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


@pytest.fixture
def theirs(drinks):
    return gensim.models.Word2Vec(drinks, vector_size=4, epochs=1)


@pytest.mark.parametrize("protocol", [0, 2, 4])
def test_a_function_that_a_pickle_calls_is_not_called(theirs, tmp_path, protocol):
    mark, path = tmp_path / "called", tmp_path / "model"
    theirs.comment = Calls(os.mkdir, str(mark))
    path.write_bytes(pickle.dumps(theirs, protocol))
    with pytest.raises(InputError, match=r"asks for '\w+\.mkdir'"):
        fastvec.load(path)
    theirs.comment = Calls(gensim.utils.pickle, "x", str(mark))  # One of gensim's own gets a stand-in.
    path.write_bytes(pickle.dumps(theirs, protocol))
    assert len(fastvec.load(path).wv) == len(theirs.wv)
    assert not mark.exists()


def test_bad_files_are_refused_with_their_cause(theirs, tmp_path):
    path = tmp_path / "model"
    theirs.save(str(path), sep_limit=0)
    with pytest.raises(InputError, match="holds gensim's Word2Vec, not a FastText"):
        FastText.load(path)
    with pytest.raises(InputError, match="it is a file"):
        KeyedVectors(2).save(path)
    np.save(tmp_path / "model.wv.vectors.npy", np.full((len(theirs.wv), 4), np.nan))
    with pytest.raises(InputError, match="vectors hold NaN"):
        fastvec.load(path)
    (tmp_path / "model.wv.vectors.npy").unlink()
    with pytest.raises(InputError, match=r"model\.wv\.vectors\.npy is missing"):
        fastvec.load(path)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match="truncated or damaged"):
        fastvec.load(path)


def test_a_changed_byte_gives_a_model_or_a_clear_error(theirs, tmp_path, rng):
    whole, refused = pickle.dumps(theirs, 4), 0
    for place in rng.integers(len(whole), size=200):
        (tmp_path / "model").write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        try:
            fastvec.load(tmp_path / "model")
        except InputError:
            refused += 1
    assert 0 < refused < 200


def test_the_command_needs_no_gensim(theirs, tmp_path, capsys):
    theirs.save(path := str(tmp_path / "model"))
    code = "import sys; sys.modules['gensim'] = None; from fastvec.cli import main; main()"
    found = subprocess.run(
        [sys.executable, "-c", code, "similar", path, "tea"], check=True, capture_output=True, text=True
    )
    assert theirs.wv.most_similar("tea")[0][0] in found.stdout
    with pytest.raises(SystemExit):
        main(["info", path])
    assert "Word2Vec" in capsys.readouterr().out
