import functools
import gzip
import importlib.util
import os
import pickle

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from fastvec import InputError, KeyedVectors, TooLargeError
from fastvec._kernels.formats import vectorfile
from fastvec.runtime import files

load = KeyedVectors.load_word2vec_format
ROWS = "café 1.5 -2\nb\xa0c 3e-1 +.5\n"
EXPECTED = (["café", "b\xa0c"], [[1.5, -2], [np.float32(0.3), 0.5]])


@pytest.fixture(autouse=True, params=sorted({"fastvec._kernels.formats.vectorfile", vectorfile.__name__}))
def parser(request, monkeypatch):
    for module in ("word2vec_reader", "word2vec_writer"):
        monkeypatch.setattr(f"fastvec.formats.{module}.vectorfile", build(request.param))


@functools.cache
def build(name):
    """Without an import, which would make it the package's choice."""
    spec = importlib.util.find_spec(name)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


def content(wv):
    return wv.index_to_key, wv.vectors.tolist()


def binary(ending=b"", words=EXPECTED[0], rows=EXPECTED[1]):
    words = [word if isinstance(word, bytes) else word.encode() for word in words]
    return b"2 2\n" + b"".join(
        w + b" " + np.float32(row).tobytes() + ending for w, row in zip(words, rows, strict=True)
    )


@pytest.mark.parametrize("block", [12, 1000])
@pytest.mark.parametrize(
    "text",
    [
        "2 2\n" + ROWS,
        ROWS,
        "1 2\n" + ROWS,
        "2 2\n" + ROWS[:-1],
        ("2 2\n" + ROWS).replace("\n", " \n"),
        ("2 2\n" + ROWS).replace("\n", "\r\n"),
        ROWS.replace("\n", "\r"),
        ROWS.replace(" ", "  "),
        "\ufeff2 2\n" + ROWS,
        "\n2 2\n\n" + ROWS + "\n \n",
    ],
)
def test_text_files_as_tools_and_editors_write_them(write, monkeypatch, text, block):
    monkeypatch.setattr(files, "BLOCK_BYTES", block)
    assert content(load(write(text))) == EXPECTED
    assert load(write(text), limit=1).index_to_key == ["café"]


@pytest.mark.parametrize("ending", [b"", b"\n"])
def test_binary_files_with_and_without_newlines(write, monkeypatch, ending):
    assert content(load(write(binary(ending)))) == EXPECTED
    assert load(write(binary(ending)[:-3]), limit=1).index_to_key == ["café"]
    monkeypatch.setattr(files, "BLOCK_BYTES", 5)
    assert content(load(write(binary(ending)), binary=True)) == EXPECTED


def test_glove_words_may_hold_spaces_or_be_numbers(write):
    wv = load(write("1 0.5 0.5\n. . . 1.0 2.0\nroute 66 3.0 4.0\n0.5 5 6\nat a@b.c 7 8\n"))
    assert content(wv) == (["1", ". . .", "route 66", "0.5", "at a@b.c"], [[0.5, 0.5], [1, 2], [3, 4], [5, 6], [7, 8]])
    assert content(load(write("3 5\n4 1\n"), no_header=True)) == (["3", "4"], [[5], [1]])


def test_a_named_encoding(write):
    for encoding in ("cp1252", "utf-16"):
        assert content(load(write(f"2 2\n{ROWS}".encode(encoding)), encoding=encoding)) == EXPECTED


words = st.text(st.characters(codec="utf-8", exclude_characters=" \r\n\0\ufeff"), min_size=1)
values = st.floats(width=32, allow_nan=False, allow_infinity=False)


@pytest.mark.parametrize(
    ("name", "options"),
    [("v.vec", {}), ("v.bin", {"binary": True}), ("v.txt.gz", {"write_header": False}), ("v.bin.xz", {"binary": True})],
)
@given(st.lists(words, min_size=4, max_size=4, unique=True), arrays(np.float32, (4, 3), elements=values))
def test_every_format_gives_back_the_same_bits(tmp_path, name, options, words, matrix):
    assume("write_header" not in options or "\t" not in words[0])
    KeyedVectors.from_matrix(words, matrix).save_word2vec_format(tmp_path / name, **options)
    loaded = load(tmp_path / name, binary=options.get("binary"))
    assert (loaded.index_to_key, loaded.vectors.tobytes()) == (words, matrix.tobytes())


def test_a_first_word_that_looks_like_columns_needs_a_header(tmp_path):
    with pytest.raises(InputError, match="holds a tab"):
        KeyedVectors.from_matrix(["a\t0"], [[1.0]]).save_word2vec_format(tmp_path / "v", write_header=False)


@pytest.mark.parametrize("options", [{}, {"binary": True}, {"write_header": False}])
def test_a_file_of_many_blocks_is_recognised_and_read(tmp_path, rng, monkeypatch, options):
    monkeypatch.setattr(files, "BLOCK_BYTES", 3000)
    wv = KeyedVectors.from_matrix(map(str, range(3000)), rng.normal(size=(3000, 50)))
    wv.save_word2vec_format(tmp_path / "v", **options)
    assert content(load(tmp_path / "v")) == content(wv)
    np.testing.assert_array_equal(load(tmp_path / "v", limit=1234).vectors, wv.vectors[:1234])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("just some prose\n", "line 1: expected a header"),
        ("3 2\n" + ROWS, "truncated at line 3: it ends after 2 of the 3"),
        ("1 2\n" + ROWS + "d 1 2\n", "line 4: more vectors than the 1"),
        (ROWS + "\nd 1\n", "line 4: expected a word and 2 numbers, but found 1"),
        (ROWS + "d 0.5 1.5 2.5\n", "line 3: .* found 3"),
        (ROWS + "d 1 2 3\n", "line 3: .* found 3"),
        (ROWS + "d 1 nan\n", "line 3: .*'nan' is not a finite"),
        (ROWS + "d 1e60 1\n", "line 3: .*'1e60' is not a finite"),
        (ROWS + "d 1,5 2\n", "line 3: .*'1,5'"),
        (ROWS + "d 1.5.2\n", "line 3"),
        (ROWS + "d 1 2x\n", "line 3"),
        ("a\t1\t2\n", "line 1: .*tabs"),
        ("2 0\na\nb\n", "0 dimensions"),
        ("99999999999 300\na 1\n", "promises 99,999,999,999 vectors"),
        (ROWS.encode() + b"\n\xe9 1 2\n", "line 4: .*unicode_errors=.*encoding="),
        (binary()[:-1], "truncated: it ends after 1 of the 2"),
        (binary() + b"c 12345678", "goes on after"),
        (binary(rows=[[1, 2], [3, np.inf]]), "vector 2: NaN or infinity"),
        (binary(words=["a", b"caf\xc3"]), "vector 2: .*unicode_errors="),
        (pickle.dumps({}), "pickle.*fastvec.load"),
    ],
)
def test_bad_files(write, text, message):
    with pytest.raises(InputError, match=message):
        load(write(text))


def test_a_compressed_header_that_promises_too_much_is_refused(write):
    with pytest.raises(TooLargeError, match="limit="):
        load(write(gzip.compress(b"99999999999 300\na 1\n"), "v.gz"))


def test_a_word_cut_inside_a_character_can_be_kept(write):
    assert load(write(binary(words=["a", b"caf\xc3"])), unicode_errors="replace").index_to_key == ["a", "caf\ufffd"]


def test_of_a_repeated_word_the_first_row_counts(write):
    with pytest.warns(UserWarning, match="such as 'a'"):
        assert content(load(write("3 1\na 1\nb 2\na 3\n"))) == (["a", "b"], [[1], [2]])


@pytest.mark.parametrize("word", ["new york", "a\nb", "a\r", "", 1])
@pytest.mark.parametrize("binary", [False, True])
def test_a_word_that_could_not_be_read_back_is_refused_before_writing(write, word, binary):
    path = write("precious")
    with pytest.raises(InputError, match=r"cannot be written|both an integer and a string"):
        KeyedVectors.from_matrix(["1", word], np.eye(2)).save_word2vec_format(path, binary=binary)
    assert (path.read_text(), os.listdir(path.parent)) == ("precious", [path.name])


def test_a_tab_after_the_word_is_refused_without_a_header_too(write):
    with pytest.raises(InputError, match=r"line 1.*tabs"):
        KeyedVectors.load(write("king\t0.5 0.25 -0.1\nqueen\t0.45 0.3 0.2\n"))
