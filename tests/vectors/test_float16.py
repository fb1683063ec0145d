"""Vectors that are stored in float16 behave as the same values in float32."""

import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array

import fastvec
from fastvec import CosineIndex, InputError, KeyedVectors
from fastvec.cli import main

WORDS = [f"w{number}" for number in range(50)]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rows(rng):
    return (rng.normal(size=(50, 20)) * 300).astype(np.float32)  # Their squares would overflow float16.


@pytest.fixture
def narrow(rows):
    KeyedVectors.from_matrix(WORDS, rows).save("narrow", dtype=np.float16)
    return fastvec.load("narrow")


def exported(wv):
    wv.save_word2vec_format("out.bin", binary=True)
    return Path("out.bin").read_bytes()


@pytest.mark.parametrize(
    "ask",
    [
        lambda wv: wv["w1"],
        lambda wv: wv[WORDS],
        lambda wv: wv.get_vector("w1", norm=True),
        lambda wv: wv.get_normed_vectors(),
        lambda wv: wv.get_mean_vector(WORDS[:3]),
        lambda wv: wv.most_similar("w1"),
        lambda wv: wv.most_similar_batch(WORDS),
        lambda wv: wv.most_similar_cosmul(["w1", "w2"], ["w3"]),
        lambda wv: wv.distances("w1"),
        lambda wv: wv.n_similarity(WORDS[:2], WORDS[2:]),
        lambda wv: wv._borrowed(),
        exported,
    ],
)
def test_answers_are_those_of_the_rounded_values(narrow, rows, ask):
    found, expected = ask(narrow), ask(KeyedVectors.from_matrix(WORDS, rows.astype(np.float16)))
    np.testing.assert_equal(found, expected)
    assert getattr(found, "dtype", None) == getattr(expected, "dtype", None)


def test_they_stay_float16(narrow):
    narrow["new"] = np.full(20, 0.1)
    assert narrow["new"][0] == np.float16(0.1)
    narrow.unit_normalize_all()
    narrow.save("again")
    for wv in (narrow, fastvec.load("again"), pickle.loads(pickle.dumps(narrow)), narrow.vectors_for_all(["w1"])):
        assert wv.vectors.dtype == np.float16
    narrow.save("wide", dtype="float32")
    assert fastvec.load("wide").vectors.dtype == np.float32


def test_training_widens_them(narrow):
    narrow._replace_rows(np.array([1]), np.full((1, 20), 0.1, np.float32))
    assert narrow["w1"][0] == np.float32(0.1)


def test_a_file_is_read_or_converted_to_float16(rows):
    KeyedVectors.from_matrix(WORDS, rows).save_word2vec_format("in.vec")
    with pytest.raises(SystemExit, match="0"):
        main(["convert", "in.vec", "out", "--float16"])
    for wv in (fastvec.load("out"), KeyedVectors.load_word2vec_format("in.vec", datatype=np.float16)):
        assert wv.vectors.tobytes() == rows.astype(np.float16).tobytes()
    with pytest.raises(SystemExit, match="1"):
        main(["convert", "in.vec", "out.bin", "--float16"])


def test_what_float16_cannot_hold_is_refused_and_changes_nothing(narrow):
    wv = KeyedVectors.from_matrix(["small", "large"], [[65504], [-65520]])
    wv.save_word2vec_format("in.vec")
    for step, message in [
        (lambda: wv.save("out", dtype=np.float16), "'large' has a value too large"),
        (lambda: KeyedVectors.load("in.vec", datatype=np.float16), "'large' has a value too large"),
        (lambda: narrow.add_vector("large", np.full(20, 1e5)), "'large' has a value too large"),
        (lambda: wv.save("out", dtype=np.int8), "float32 or float16, not int8"),
        (lambda: KeyedVectors.from_matrix(["a"], csr_array([[1]])).save("out", dtype=np.float16), "Sparse"),
    ]:
        with pytest.raises(InputError, match=message):
            step()
    assert (sorted(os.listdir()), len(narrow)) == (["in.vec", "narrow"], 50)


def test_an_index_takes_mapped_float16_rows_and_rounds_no_others(rows):
    np.save("rows.npy", rows[:30].astype(np.float16))
    index = CosineIndex(np.load("rows.npy", mmap_mode="r"))
    index.add(rows[30:])
    index.save("index")
    expected = fastvec.cosine_topk(rows, np.vstack([np.load("rows.npy"), rows[30:]]))
    np.testing.assert_equal([index.search(rows), fastvec.load("index").search(rows)], [expected, expected])


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize("mode", ["r", "r+"])
def test_an_index_keeps_the_type_and_copies_a_map_only_if_it_is_writable(rows, dtype, mode):
    np.save("rows.npy", rows.astype(dtype))
    index = CosineIndex(mapped := np.load("rows.npy", mmap_mode=mode))
    assert np.shares_memory(index._segments.parts[0].rows.vectors, mapped) == (mode == "r")
    index.add(mapped[0])
    index.save("index")
    assert fastvec.load("index")._segments.parts[0].rows.vectors.dtype == dtype
